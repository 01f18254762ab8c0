/* SPDX-License-Identifier: MIT */
/* What the views that group SPE samples have in common. */
#ifndef TRACE_REPORT_H
#define TRACE_REPORT_H

#include <stdio.h>

#include "commands.h"
#include "gaps.h"
#include "recording.h"

struct report {
	const struct options *options;
	struct recording *recording;
	struct search search;
	struct gaps gaps;
	struct sheet sheet;
	u64 records;		/* in the input */
	u64 excluded;		/* by the filters */
};

/*
 * Starts the output, once all gaps have been counted. A table gets the first
 * words of its title, and JSON the first cells of its object.
 */
void report_begin(struct report *report);
/* Ends it, with the notes. */
void report_end(struct report *report);

/* "1 line" or "2 lines". */
const char *report_count(u64 count, const char *noun);
/* @id in decimal, or "-". */
const char *report_id(s32 id);

/* The percentiles and the maximum: as four columns of a table, or as cells. */
void report_print_latencies(const struct digest *digest);
void report_write_latencies(struct sheet *sheet, const struct digest *digest);

/* Cells for the source line of a place, and for the calls that it was inlined into. */
void report_write_source(struct sheet *sheet, const struct frame *frame);

#endif
