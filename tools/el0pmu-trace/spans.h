/* SPDX-License-Identifier: MIT */
/*
 * Ranges of addresses that are laid over each other in order, as the mappings
 * of a process are, or inlined calls within a function. The index finds the
 * one on top at an address, however deep the pile.
 */
#ifndef TRACE_SPANS_H
#define TRACE_SPANS_H

#include "util.h"

#define NO_SPAN SIZE_MAX

struct span {
	u64 start;
	u64 end;		/* the first address after it */
};

/* A segment tree. Its leaves are the stretches from one edge to the next. */
struct span_index {
	struct array edges;	/* u64, sorted, from 0 */
	size_t *node_starts;	/* where each node's list starts in @numbers */
	u32 *numbers;
};

struct span_hit {
	size_t top;		/* the last span so far that covers the address, or NO_SPAN */
	size_t next;		/* the first later one that does, or NO_SPAN */
	u64 first, last;	/* the addresses that have the same answer */
};

/* Indexes @count spans that lie @stride bytes apart. They are numbered from 0. */
struct span_index span_index_build(const struct span *spans, size_t count, size_t stride);
/* Looks at @address as it was when only the first @laid spans were there. */
struct span_hit span_index_find(const struct span_index *index, u64 address, size_t laid);

#endif
