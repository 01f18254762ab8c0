// SPDX-License-Identifier: MIT
/* The ratios that a profile's events allow: IPC, miss rates and top-down. */
#include <linux/el0pmu_events.h>
#include <stdlib.h>
#include <string.h>

#include "metrics.h"

#define TOPDOWN		"topdown"
#define SEPARATORS	", \t\r\n"

#define NUMBER(name, number) name = (number),
enum { EL0PMU_COMMON_EVENTS(NUMBER) };

/* A miss rate if the accesses are counted, and else the misses for a thousand instructions. */
#define MISSES(misses, accesses, name, label)					\
	{ misses, accesses, 100, name "_miss_rate", label " miss rate" },	\
	{ misses, inst_retired, 1000, name "_mpki", label " misses per 1,000 instructions" }

/* For each event, the first that has its divisor wins. */
static const struct {
	uint16_t dividend, divisor, per;
	const char *name, *label;
} ratios[] = {
	{ inst_retired, cpu_cycles, 1, "ipc", "instructions per cycle" },
	{ br_mis_pred, br_pred, 100, "branch_miss_rate", "branch miss rate" },
	MISSES(br_mis_pred, br_retired, "branch", "branch"),
	MISSES(br_mis_pred_retired, br_retired, "branch", "branch"),
	MISSES(l1d_cache_refill, l1d_cache, "l1d", "L1D"),
	MISSES(l1i_cache_refill, l1i_cache, "l1i", "L1I"),
	MISSES(l2d_cache_refill, l2d_cache, "l2", "L2"),
	MISSES(l3d_cache_refill, l3d_cache, "l3", "L3"),
	MISSES(ll_cache_miss_rd, ll_cache_rd, "llc", "LLC"),
	MISSES(l1d_tlb_refill, l1d_tlb, "dtlb", "dTLB"),
	MISSES(l1i_tlb_refill, l1i_tlb, "itlb", "iTLB"),
	MISSES(l2d_tlb_refill, l2d_tlb, "l2_tlb", "L2 TLB"),
};

/* The first event with this @number that counts the same modes as @like, or -1. */
static int find(const struct el0pmu_events *events, unsigned int number,
		const struct el0pmu_event *like)
{
	for (unsigned int i = 0; i < events->count; i++) {
		const struct el0pmu_event *event = &events->event[i];

		if (event->number == number && event->user == like->user &&
		    event->kernel == like->kernel)
			return i;
	}
	return -1;
}

static struct el0pmu_ratio ratio_of(const struct el0pmu_events *events,
				    const struct el0pmu_event *event)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(ratios); i++) {
		int divisor = find(events, ratios[i].divisor, event);

		if (event->number == ratios[i].dividend && divisor >= 0)
			return (struct el0pmu_ratio){ ratios[i].name, ratios[i].label, divisor,
						      ratios[i].per };
	}
	return (struct el0pmu_ratio){ 0 };
}

void el0pmu_metrics_find(struct el0pmu_metrics *metrics, const struct el0pmu_events *events,
			 const struct el0pmu_formula *formula)
{
	const struct el0pmu_events *needed = &metrics->plan.part->events;

	*metrics = (struct el0pmu_metrics){ 0 };
	for (unsigned int i = 0; i < events->count; i++)
		metrics->ratio[i] = ratio_of(events, &events->event[i]);
	if (!formula)
		return;
	metrics->plan.formula = *formula;
	if (el0pmu_plan_split(&metrics->plan, EL0PMU_TERMS))
		metrics->plan.nr_parts = 0;
	for (unsigned int i = 0; i < needed->count; i++) {
		int place = find(events, needed->event[i].number, &needed->event[i]);

		metrics->place[i] = place;
		if (place < 0)
			metrics->plan.nr_parts = 0;
	}
}

/* Appends those of the formula's events that are not there yet. */
static int add_topdown(struct el0pmu_events *events, struct el0pmu_formula *formula)
{
	struct el0pmu_plan plan;
	struct el0pmu_pmu pmu;
	int err = el0pmu_pmu_find_any(&pmu) ?: el0pmu_plan_make(&plan, &pmu);

	if (err)
		return err;
	/* Parts that took turns would leave most spans multiplexed. */
	if (plan.nr_parts > 1)
		return el0pmu_fail(E2BIG, "top-down for regions needs all its events counted at once, and too few counters are free; el0pmu_topdown_open() lets them take turns");
	*formula = plan.formula;
	for (unsigned int i = 0; i < plan.part->events.count && !err; i++) {
		const struct el0pmu_event *event = &plan.part->events.event[i];

		if (find(events, event->number, event) < 0)
			err = el0pmu_events_parse(events, event->name);
	}
	return err;
}

/* Blanks out each "topdown" in @list, and says whether there was one. */
static bool take_topdown(char *list)
{
	bool found = false;

	while (*(list += strspn(list, SEPARATORS))) {
		size_t length = strcspn(list, SEPARATORS);

		if (length == strlen(TOPDOWN) && !strncasecmp(list, TOPDOWN, length)) {
			memset(list, ' ', length);
			found = true;
		}
		list += length;
	}
	return found;
}

int el0pmu_metrics_parse(struct el0pmu_metrics *metrics, struct el0pmu_events *events,
			 const char *list)
{
	struct el0pmu_formula formula;
	char *rest = strdup(list ?: "");
	bool topdown;
	int err = 0;

	if (!rest)
		return el0pmu_fail(ENOMEM, "cannot allocate a list of events");
	topdown = take_topdown(rest);
	if (!topdown || rest[strspn(rest, SEPARATORS)])
		err = el0pmu_events_parse(events, rest);
	free(rest);
	if (!err && topdown)
		err = add_topdown(events, &formula);
	if (!err)
		el0pmu_metrics_find(metrics, events, topdown ? &formula : NULL);
	return err;
}

int el0pmu_metrics_topdown(const struct el0pmu_metrics *metrics, const uint64_t *totals,
			   struct el0pmu_topdown_result *result)
{
	struct el0pmu_plan plan;

	if (!metrics->plan.nr_parts)
		return el0pmu_fail_static(ENOENT, "the profile was not opened with 'topdown' among its events");
	if (!totals[metrics->place[0]])
		return el0pmu_fail_static(ENODATA, "no top-down result: the region has counted no cycles");
	plan = metrics->plan;
	for (unsigned int i = 0; i < plan.part->events.count; i++)
		plan.part->count[i] = totals[metrics->place[i]];
	return el0pmu_plan_result(&plan, result);
}

/* Each share stands beside the event that it chiefly comes from. */
static struct el0pmu_metric share_of(const struct el0pmu_topdown_result *result,
				     enum el0pmu_term term)
{
	bool stalls = result->flags & EL0PMU_TOPDOWN_STALLS_ONLY;
	const struct el0pmu_metric shares[EL0PMU_TERMS] = {
		[EL0PMU_FRONTEND] = { stalls ? "frontend_stalled" : "frontend_bound", NULL,
				      result->frontend_bound, true },
		[EL0PMU_BACKEND] = { stalls ? "backend_stalled" : "backend_bound", NULL,
				     result->backend_bound, true },
		[EL0PMU_OP_SPEC] = { "bad_speculation", NULL, result->bad_speculation, true },
		[EL0PMU_OP_RETIRED] = { "retiring", NULL, result->retiring, true },
	};

	return shares[term];
}

struct el0pmu_metric el0pmu_metric_of(const struct el0pmu_metrics *metrics, const uint64_t *totals,
				      unsigned int event)
{
	const struct el0pmu_ratio *ratio = &metrics->ratio[event];
	const struct el0pmu_part *part = metrics->plan.part;
	struct el0pmu_topdown_result result;

	if (ratio->name && totals[ratio->divisor]) {
		bool is_share = ratio->per == 100;
		double value = (double)totals[event] / totals[ratio->divisor];

		return (struct el0pmu_metric){ ratio->name, ratio->label,
					       is_share ? value : value * ratio->per, is_share };
	}
	/* A program that reads the shares could not see that they are out of range. */
	for (unsigned int i = 1; metrics->plan.nr_parts && i < part->events.count; i++)
		if (metrics->place[i] == event &&
		    !el0pmu_metrics_topdown(metrics, totals, &result) &&
		    !(result.flags & EL0PMU_TOPDOWN_OUT_OF_RANGE))
			return share_of(&result, part->term[i - 1]);
	return (struct el0pmu_metric){ 0 };
}
