// SPDX-License-Identifier: MIT
/*
 * Measuring what the library adds to the counts, by running empty spans in two hidden regions.
 *
 * Each figure is a least, or the difference of two, so that on a real core too little is taken
 * out rather than too much.
 */
#include "profile.h"

/* A round that was disturbed is taken again. */
#define GOOD_ROUNDS	16
#define MOST_ROUNDS	64

struct probe {
	struct el0pmu_recorder *recorder;
	struct el0pmu_region *outer, *inner;
	el0pmu_empty_spans *empty;
};

/* What an outer span holds. */
enum content { ONE_SPAN, TWO_SPANS, CAREFUL_END, CAREFUL_BEGIN_AND_END };

/*
 * This is in another file than the two functions, so that it calls them as a program does: in
 * the shared library, through the PLT.
 */
static __attribute__((noinline)) void empty_spans(struct el0pmu_region *region, int twice)
{
	struct el0pmu_span span;

	el0pmu_region_begin(region, &span);
	el0pmu_region_end(region, &span);
	/* Out of line, the second span would come with a branch back. */
	if (likely(twice)) {
		el0pmu_region_begin(region, &span);
		el0pmu_region_end(region, &span);
	}
}

static struct el0pmu_node *child(const struct el0pmu_node *node, const struct el0pmu_region *region)
{
	return node ? node->child[region->index] : NULL;
}

/* The least that an empty span counts. Only the total can say what one span added. */
static bool measure_own(const struct probe *probe, int64_t *least)
{
	struct el0pmu_tree *tree = &probe->recorder->tree;
	struct el0pmu_node *node = el0pmu_node_child(tree, tree->root, probe->inner);
	unsigned int good = 0;

	for (int round = 0; node && round < MOST_ROUNDS && good < GOOD_ROUNDS; round++) {
		uint64_t serial = probe->recorder->serial;
		uint64_t left_out = node->multiplexed + node->failed;

		for (unsigned int i = 0; i < tree->events; i++)
			*el0pmu_node_total(node, i) = 0;
		probe->empty(probe->inner, false);
		if (probe->recorder->serial != serial + 1 || !probe->recorder->set ||
		    probe->recorder->top->down || node->multiplexed + node->failed != left_out)
			continue;
		for (unsigned int i = 0; i < tree->events; i++) {
			int64_t count = *el0pmu_node_total(node, i);

			least[i] = good ? MIN(least[i], count) : count;
		}
		good++;
	}
	return good;
}

/* What one outer span counts, less what it was excused from. False if that is not to be used. */
static bool measure_round(const struct probe *probe, enum content content, int64_t *counts)
{
	bool recursive = content == CAREFUL_BEGIN_AND_END;
	unsigned int excuses_due = recursive ? 2 : content == CAREFUL_END;
	struct el0pmu_recorder *recorder = probe->recorder;
	struct el0pmu_node *inner = child(child(recorder->tree.root, probe->outer), probe->inner);
	struct el0pmu_region *region = recursive ? probe->outer : probe->inner;
	uint64_t excuses = recorder->excuses;
	struct el0pmu_span span;
	int err;

	if (content == CAREFUL_END && inner)
		el0pmu_node_distrust(inner);
	for (unsigned int i = 0; i < recorder->tree.events; i++)
		counts[i] = recorder->excused[i];

	el0pmu_region_begin(probe->outer, &span);
	probe->empty(region, content == TWO_SPANS);
	err = el0pmu_region_end(probe->outer, &span);

	if (err || (span.flags & EL0PMU_MULTIPLEXED))
		return false;
	for (unsigned int i = 0; i < recorder->tree.events; i++)
		counts[i] += span.count[i] - recorder->excused[i];
	return !EL0PMU_HAS_LANES || recorder->excuses - excuses == excuses_due;
}

static bool measure_outer(const struct probe *probe, enum content content, int64_t *least)
{
	unsigned int good = 0;

	for (int round = 0; round < MOST_ROUNDS && good < GOOD_ROUNDS; round++) {
		int64_t counts[EL0PMU_MAX_EVENTS];

		if (!measure_round(probe, content, counts))
			continue;
		for (unsigned int i = 0; i < probe->recorder->tree.events; i++)
			least[i] = good ? MIN(least[i], counts[i]) : counts[i];
		good++;
	}
	return good;
}

static struct probe new_probe(struct el0pmu_profile *profile, struct el0pmu_recorder *recorder)
{
	return (struct probe){
		recorder, profile->region[EL0PMU_PROBE_OUTER], profile->region[EL0PMU_PROBE_INNER],
		empty_spans,
	};
}

/* The first two @costs, and what an outer span counts with @one span in it. */
static bool measure_usual(const struct probe *probe, struct el0pmu_costs *costs, int64_t *one)
{
	*costs = (struct el0pmu_costs){ 0 };
	el0pmu_recorder_set_costs(probe->recorder, costs);
	if (!measure_own(probe, costs->own) || !measure_outer(probe, ONE_SPAN, one) ||
	    !measure_outer(probe, TWO_SPANS, costs->nested))
		return false;
	for (unsigned int i = 0; i < probe->recorder->tree.events; i++)
		costs->nested[i] = MAX(costs->nested[i] - one[i], 0);
	return true;
}

bool el0pmu_costs_measure(struct el0pmu_profile *profile, struct el0pmu_recorder *recorder,
			  struct el0pmu_costs *costs)
{
	const struct probe probe = new_probe(profile, recorder);
	int64_t one[EL0PMU_MAX_EVENTS];

	if (!measure_usual(&probe, costs, one) ||
	    !measure_outer(&probe, CAREFUL_END, costs->careful_end) ||
	    !measure_outer(&probe, CAREFUL_BEGIN_AND_END, costs->careful_begin))
		return false;
	for (unsigned int i = 0; i < recorder->tree.events; i++) {
		costs->careful_begin[i] -= costs->careful_end[i];
		costs->careful_end[i] -= one[i];
	}
	return true;
}

bool el0pmu_costs_of_caller(struct el0pmu_profile *profile, struct el0pmu_recorder *recorder,
			    el0pmu_empty_spans *empty, struct el0pmu_costs *costs)
{
	struct probe probe = new_probe(profile, recorder);
	int64_t one[EL0PMU_MAX_EVENTS];
	struct el0pmu_costs ours;

	if (!measure_usual(&probe, &ours, one))
		return false;
	probe.empty = empty;
	if (!measure_usual(&probe, costs, one))
		return false;
	for (unsigned int i = 0; i < recorder->tree.events; i++) {
		costs->own[i] -= ours.own[i];
		costs->nested[i] -= ours.nested[i];
	}
	return true;
}
