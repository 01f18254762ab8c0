/* SPDX-License-Identifier: GPL-2.0-only */
/* Choosing the cases that apply to this machine, and giving each a known start. */
#ifndef SELFTESTS_EL0PMU_CASES_H
#define SELFTESTS_EL0PMU_CASES_H

void case_register(const char *name, unsigned int needs);
void case_begin(void);
void cases_prepare(const char *program, unsigned int wanted);
int cases_main(int argc, char **argv, int (*run)(int argc, char **argv));

#endif
