/* SPDX-License-Identifier: MIT */
/* A line of the data cache, and the accesses to it. */
#ifndef TRACE_CACHE_LINE_H
#define TRACE_CACHE_LINE_H

#include "report.h"
#include "symbols.h"

enum sharing {
	SHARING_NONE	= 0,
	SHARING_FALSE	= 1 << 0,	/* the threads use different offsets */
	SHARING_TRUE	= 1 << 1,	/* they use the same */
	SHARING_BOTH	= SHARING_FALSE | SHARING_TRUE,
};

/* A thread on a CPU. */
struct visitor {
	struct task task;
	s32 cpu;
	u32 number;
	u64 named_at;		/* the time of task.name */
};

/* An instruction that accesses data. */
struct site {
	struct place place;
	struct symbol_hit function;
	s32 pid;		/* if the place is in no file */
	u32 number;
	u64 shown_samples;
};

/* An atomic operation that returns a value is both a load and a store. */
struct access_counts {
	u64 samples;
	u64 loads;
	u64 stores;
	u64 peer_loads;		/* served by another core's cache, or by another socket */
	u64 latency_sum;
	u64 with_latency;
};

/* The samples of one visitor, at one site, for one offset of a line. */
struct access {
	struct access *next;
	const struct visitor *visitor;
	struct site *site;
	u32 offset;
	struct bounds times;	/* first > last if no sample had one */
	struct access_counts counts;
};

struct cache_line {
	/* Where its latest sample saw it. */
	u64 address;
	u64 physical_address;
	u64 time;
	s32 pid;

	struct statistics statistics;
	struct access_counts counts;
	u64 loads_from[SPE_LEVELS];
	struct access *accesses;

	/* The verdict, and the contended samples that speak for each kind. */
	enum sharing sharing;
	u64 false_samples;
	u64 true_samples;
};

/*
 * Who contends with whom. A thread cannot with itself, wherever it runs; but the
 * idle thread, or an unknown one, is another on each CPU.
 */
static inline u64 contender_of(s32 tid, s32 cpu)
{
	return tid && tid != UNKNOWN_ID ? (u32)tid : BIT(32) | (u32)cpu;
}

/* sharing.c: sets the verdict of @line, which several CPUs touched. */
void sharing_judge(struct cache_line *line, struct array *scratch);

struct cache_summary {
	struct cache_line *const *lines;	/* those to show, in order */
	size_t shown;
	size_t count;
	u64 samples;
	u64 contended;
};

/* cache-line-print.c */
void cache_summary_print(struct report *report, const struct cache_summary *summary);

#endif
