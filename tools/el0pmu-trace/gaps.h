/* SPDX-License-Identifier: MIT */
/* The samples that could not be attributed: how many, and why. */
#ifndef TRACE_GAPS_H
#define TRACE_GAPS_H

#include "lines.h"
#include "sheet.h"

/* What a sample lacks. Of the last three, it counts only under the first. */
enum gap {
	GAP_THREAD,
	GAP_FILE,
	GAP_SYMBOL,
	GAP_LINE,
	GAPS
};

struct gaps {
	bool bare_buffer;
	enum gap deepest;	/* the last that the view looks for */
	u64 samples[GAPS];
	struct table causes;
};

/* @why must be a literal. */
void gaps_add(struct gaps *gaps, enum gap gap, const char *why, u64 samples);
/* Counts the @samples of a place in process @pid, if it lacks something. */
void gaps_check(struct gaps *gaps, const struct place *place, s32 pid, bool has_symbol,
		u64 samples);
/* Makes a note of each cause, the largest first. */
void gaps_explain(const struct gaps *gaps);
void gaps_write_json(const struct gaps *gaps, struct sheet *sheet);

#endif
