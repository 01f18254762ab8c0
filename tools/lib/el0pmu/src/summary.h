/* SPDX-License-Identifier: MIT */
/* Threads' trees, added up into the rows of a report. */
#ifndef EL0PMU_SUMMARY_H
#define EL0PMU_SUMMARY_H

#include "profile.h"

/* One event of a row. */
struct el0pmu_figures {
	struct el0pmu_stats stats;
	bool has_self;
	uint64_t self, removed;
};

/* A region on one path, or on all of them. */
struct el0pmu_row {
	struct el0pmu_region *region;
	/* On a path: where it stands in the tree, from depth 1; and the next row, parents first. */
	unsigned int depth;
	struct el0pmu_row *parent, *next;
	/* private: */
	struct el0pmu_row **child;
	struct el0pmu_source *sources;
	bool whole_region;
};

/* The rows of all threads, of one, or of those that are not apart. */
struct el0pmu_view {
	/* The thread's id, or "others". Both are empty for all threads. */
	char thread[12], thread_name[EL0PMU_THREAD_NAME_SIZE];
	/* One row for each region, and one for each path. */
	struct el0pmu_row *regions, *paths;
	bool nested;
	struct el0pmu_view *next;
};

/* Threads may go on measuring. A summary has the nodes that there were when it was made. */
struct el0pmu_summary {
	struct el0pmu_profile *profile;
	unsigned int backends;
	char trouble[sizeof(((struct el0pmu_profile *)0)->trouble)];
	/* All threads, and then any that are apart. */
	struct el0pmu_view all;
	/* The histogram behind the latest figures. */
	struct el0pmu_sum *sum;
	struct el0pmu_arena arena;
};

/* Free it even if this fails. */
int el0pmu_summary_make(struct el0pmu_summary *summary, struct el0pmu_profile *profile);
void el0pmu_summary_free(struct el0pmu_summary *summary);

/* Also leaves the event's histogram in @summary->sum. */
void el0pmu_row_figures(struct el0pmu_summary *summary, const struct el0pmu_row *row,
			unsigned int event, struct el0pmu_figures *figures);

/* The total of each event. */
void el0pmu_row_totals(const struct el0pmu_summary *summary, const struct el0pmu_row *row,
		       uint64_t *totals);

/* Whether more than half of what was counted was the library's own. */
bool el0pmu_near_overhead(const struct el0pmu_summary *summary, unsigned int event,
			  const struct el0pmu_figures *figures);

/* report_table.c and report_data.c */
void el0pmu_put_table(struct el0pmu_summary *summary, FILE *out);
void el0pmu_put_json_report(struct el0pmu_summary *summary, FILE *out);
void el0pmu_put_csv_report(struct el0pmu_summary *summary, FILE *out, bool with_paths);

#endif
