/* SPDX-License-Identifier: MIT */
/* Keys that are equal for two spellings of one thing. Both are allocated. */
#ifndef EL0PMU_DIFF_KEYS_H
#define EL0PMU_DIFF_KEYS_H

char *key_of_subject(const char *name);
char *key_of_event(const char *name);

#endif
