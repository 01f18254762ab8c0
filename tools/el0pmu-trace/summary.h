/* SPDX-License-Identifier: MIT */
/* A summary that is ready to print. */
#ifndef TRACE_SUMMARY_H
#define TRACE_SUMMARY_H

#include "report.h"
#include "symbols.h"

/* A group of samples. What its view does not go by is left unknown. */
struct summary_row {
	u64 weight;
	const struct statistics *statistics;
	u64 pc;			/* the highest */
	struct place place;	/* of that instruction */
	struct symbol_hit function;
	struct task task;
};

struct summary {
	const struct summary_row *rows;		/* the heaviest first */
	size_t shown;
	size_t groups;
	struct summary_row total;
};

void summary_print(struct report *report, const struct summary *summary);

#endif
