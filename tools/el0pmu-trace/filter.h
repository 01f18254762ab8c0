/* SPDX-License-Identifier: MIT */
/* --pid, --tid, --cpu and --op: which samples count. */
#ifndef TRACE_FILTER_H
#define TRACE_FILTER_H

#include "timeline.h"

/* All zeros lets everything through. */
struct filter {
	bool active;
	struct array pids, tids, cpus;	/* struct bounds */
	u32 operations;			/* a bit for each enum spe_operation */
};

/* Adds a list such as "1,4-7" to @ids. Fails if it is not one. */
bool filter_parse_ids(struct array *ids, const char *list);
/* Likewise for "load,store". */
bool filter_parse_operations(u32 *operations, const char *list);

bool filter_has_id(const struct array *ids, s32 id);

#endif
