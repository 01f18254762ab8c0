// SPDX-License-Identifier: MIT
/* Top-down analysis of a region: one shared set for each part of the plan. */
#include <stdlib.h>
#include <string.h>

#include "set.h"
#include "topdown.h"

struct el0pmu_topdown {
	struct el0pmu_plan plan;
	struct el0pmu_set *set[EL0PMU_TERMS];
	bool begun;
	uint64_t start[EL0PMU_TERMS][1 + EL0PMU_TERMS];
};

int el0pmu_topdown_open_plan(struct el0pmu_topdown **result, const struct el0pmu_plan *plan,
			     unsigned int flags)
{
	struct el0pmu_topdown *topdown = calloc(1, sizeof(*topdown));
	int err = 0;

	if (!topdown)
		return el0pmu_fail(ENOMEM, "cannot allocate a top-down analysis");
	topdown->plan = *plan;
	/* Only ratios within a part are used, so taking turns needs no scaling. */
	for (unsigned int p = 0; p < plan->nr_parts && !err; p++)
		err = el0pmu_open_events(&topdown->set[p], &plan->part[p].events,
					 flags | EL0PMU_SHARE);
	if (err)
		el0pmu_topdown_close(topdown);
	else
		*result = topdown;
	return err;
}

int el0pmu_topdown_open(struct el0pmu_topdown **topdown, unsigned int flags)
{
	struct el0pmu_plan plan;
	struct el0pmu_pmu pmu;

	*topdown = NULL;
	return el0pmu_pmu_find_any(&pmu) ?: el0pmu_plan_make(&plan, &pmu) ?:
	       el0pmu_topdown_open_plan(topdown, &plan, flags);
}

void el0pmu_topdown_close(struct el0pmu_topdown *topdown)
{
	for (unsigned int p = 0; topdown && p < topdown->plan.nr_parts; p++)
		el0pmu_close(topdown->set[p]);
	free(topdown);
}

static int read_parts(struct el0pmu_topdown *topdown, uint64_t counts[][1 + EL0PMU_TERMS])
{
	for (unsigned int p = 0; p < topdown->plan.nr_parts; p++) {
		unsigned int size = topdown->plan.part[p].events.count;
		int err = el0pmu_read(topdown->set[p], counts[p], size);

		if (err < 0)
			return err;
	}
	return 0;
}

int el0pmu_topdown_begin(struct el0pmu_topdown *topdown)
{
	int err = el0pmu_check_owner(to_set(topdown->set[0]));

	if (err)
		return err;
	if (topdown->begun)
		return el0pmu_fail_static(EINVAL, "top-down measurements do not nest");
	err = read_parts(topdown, topdown->start);
	topdown->begun = !err;
	return err;
}

int el0pmu_topdown_end(struct el0pmu_topdown *topdown)
{
	uint64_t now[EL0PMU_TERMS][1 + EL0PMU_TERMS];
	int err = read_parts(topdown, now);

	if (err)
		return err;
	if (!topdown->begun)
		return el0pmu_fail_static(EINVAL, "the top-down measurement has not begun");
	topdown->begun = false;
	for (unsigned int p = 0; p < topdown->plan.nr_parts; p++) {
		struct el0pmu_part *part = &topdown->plan.part[p];

		for (unsigned int i = 0; i < part->events.count; i++)
			now[p][i] -= topdown->start[p][i];
		el0pmu_part_add(part, now[p]);
	}
	return 0;
}

void el0pmu_topdown_reset(struct el0pmu_topdown *topdown)
{
	topdown->begun = false;
	for (unsigned int p = 0; p < topdown->plan.nr_parts; p++)
		memset(topdown->plan.part[p].count, 0, sizeof(topdown->plan.part[p].count));
}

int el0pmu_topdown_get(const struct el0pmu_topdown *topdown, struct el0pmu_topdown_result *result)
{
	return el0pmu_plan_result(&topdown->plan, result);
}

static void print_share(FILE *out, const char *name, double share)
{
	fprintf(out, "  %-18s %6.1f%% ", name, 100 * share);
	el0pmu_put_bar(out, share);
	fputc('\n', out);
}

void el0pmu_topdown_print(const struct el0pmu_topdown_result *result, FILE *out)
{
	if (result->flags & EL0PMU_TOPDOWN_STALLS_ONLY) {
		fputs("stalled cycles (no slot events, so no four-way split)\n", out);
		print_share(out, "frontend stalled", result->frontend_bound);
		print_share(out, "backend stalled", result->backend_bound);
	} else {
		fprintf(out, "top-down level 1 (%s formula)\n", result->formula);
		print_share(out, "frontend bound", result->frontend_bound);
		print_share(out, "backend bound", result->backend_bound);
		print_share(out, "bad speculation", result->bad_speculation);
		print_share(out, "retiring", result->retiring);
	}
	if (result->flags & EL0PMU_TOPDOWN_SPLIT)
		fputs("  The events took turns, so this assumes a steady load.\n", out);
	if (result->flags & EL0PMU_TOPDOWN_OUT_OF_RANGE)
		fputs("  OUT OF RANGE: the formula does not fit this core or this load.\n", out);
}
