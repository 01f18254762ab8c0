/* SPDX-License-Identifier: MIT */
/* Words for what SPE packets encode. They are safe as they are in CSV and JSON. */
#ifndef TRACE_SPE_NAMES_H
#define TRACE_SPE_NAMES_H

#include "spe-packet.h"
#include "text.h"

/* Room for the names of all events at once, and more than any other list needs. */
#define SPE_NAMES_SIZE 512

bool spe_is_load(unsigned int class, u8 subclass);
/* "load", "store", "branch", "other" or "reserved". */
const struct word *spe_operation_name(unsigned int class, u8 subclass);

/* These write words with spaces between, or nothing. */
char *spe_put_operation_details(char *out, unsigned int class, u8 subclass);
char *spe_put_events(char *out, u64 events);

/* Where a load's data came from. Each CPU has its own codes; NULL if not known. */
const char *spe_source_name(u64 midr, u64 source);

#endif
