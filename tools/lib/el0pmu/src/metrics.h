/* SPDX-License-Identifier: MIT */
/* The ratios that a profile's events allow: IPC, miss rates and top-down. */
#ifndef EL0PMU_METRICS_H
#define EL0PMU_METRICS_H

#include "topdown.h"

/* An event that is divided by another. */
struct el0pmu_ratio {
	/* NULL if the event has none. */
	const char *name, *label;
	unsigned int divisor;
	/* The ratio is for this many of the divisor. */
	unsigned int per;
};

struct el0pmu_metrics {
	struct el0pmu_ratio ratio[EL0PMU_MAX_EVENTS];
	/* A plan of one part, or of none; and where the profile has each of its events. */
	struct el0pmu_plan plan;
	unsigned int place[1 + EL0PMU_TERMS];
};

/* What a report gives beside one event. */
struct el0pmu_metric {
	/* For programs and for people; NULL if there is nothing to give. */
	const char *name, *label;
	double value;
	/* A share from 0 to 1, which people read as a percentage. */
	bool is_share;
};

/* Fills @events from a @list in which "topdown" stands for its events, and finds their metrics. */
int el0pmu_metrics_parse(struct el0pmu_metrics *metrics, struct el0pmu_events *events,
			 const char *list);

/* Finds the metrics of @events. It has top-down if they hold all that @formula, if any, needs. */
void el0pmu_metrics_find(struct el0pmu_metrics *metrics, const struct el0pmu_events *events,
			 const struct el0pmu_formula *formula);

/* -ENOENT if the profile has no top-down; otherwise as el0pmu_plan_result(). */
int el0pmu_metrics_topdown(const struct el0pmu_metrics *metrics, const uint64_t *totals,
			   struct el0pmu_topdown_result *result);

/* The metric beside @event, given the @totals of all events. */
struct el0pmu_metric el0pmu_metric_of(const struct el0pmu_metrics *metrics, const uint64_t *totals,
				      unsigned int event);

#endif
