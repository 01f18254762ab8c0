/* SPDX-License-Identifier: MIT */
/* The best few of many items, without sorting all the others. */
#ifndef TRACE_RANKING_H
#define TRACE_RANKING_H

#include "util.h"

struct ranking {
	size_t wanted;		/* 0 for all */
	size_t item_size;
	int (*compare)(const void *a, const void *b);	/* the better first */
	struct array items;
	bool trimmed;
};

/* Copies @item if it may be among the best. */
void ranking_offer(struct ranking *ranking, const void *item);
/* Leaves the best in ranking->items, in order. */
void ranking_finish(struct ranking *ranking);

#endif
