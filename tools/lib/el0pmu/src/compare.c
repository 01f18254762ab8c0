// SPDX-License-Identifier: MIT
/* el0pmu_compare(): measuring functions for a comparison. */
#include "comparison.h"
#include "passes.h"

/*
 * A batch grows until the quickest candidate takes the first of these times, or the slowest
 * the second. All have the same batch, so that equal candidates are measured alike.
 */
#define LONG_ENOUGH_NS	20000
#define TOO_LONG_NS	2000000
#define MAX_BATCH	(1U << 20)

#define WARM_UP_NS	5000000

#define BACKENDS (EL0PMU_BACKEND_EL0PMU | EL0PMU_BACKEND_KERNEL | EL0PMU_BACKEND_SYSCALL)

struct bench {
	struct el0pmu_comparison *comparison;
	const struct el0pmu_candidate *candidates;
	unsigned int flags;
	struct el0pmu_events events;
	struct el0pmu_passes passes;
	/* The set of the pass in progress. */
	struct el0pmu_set *set;
	unsigned int pass;
	/* What a batch of empty calls counts, for each event of the passes that are in the mask. */
	uint64_t overhead[EL0PMU_MAX_EVENTS];
	uint32_t calibrated;
};

/* The empty function must be called just as the others are, by the same instructions. */
__attribute__((noinline)) static int count_batch(struct el0pmu_set *set,
						 const struct el0pmu_candidate *candidate,
						 unsigned int calls, struct el0pmu_span *span)
{
	void (*function)(void *argument) = candidate->function;
	void *argument = candidate->argument;
	int err;

	/* Hides which function it is, or the compiler would drop the calls of the empty one. */
	asm volatile("" : "+r"(function));
	if (candidate->prepare)
		candidate->prepare(argument);
	err = el0pmu_begin(set, span);
	if (err)
		return err;
	while (calls--)
		function(argument);
	return el0pmu_end(set, span);
}

static void do_nothing(void *argument)
{
}

static int calibrate(struct bench *bench)
{
	static const struct el0pmu_candidate empty = { .function = do_nothing };
	struct el0pmu_comparison *comparison = bench->comparison;
	struct el0pmu_span span;

	for (int round = 0; round < 8; round++) {
		uint32_t events = bench->passes.events[bench->pass];
		int err = count_batch(bench->set, &empty, comparison->batch, &span);

		if (err)
			return err;
		for (const uint64_t *count = span.count; events; count++) {
			unsigned int event = el0pmu_pass_next(&events);
			uint64_t *least = &bench->overhead[event];

			*least = round ? MIN(*least, *count) : *count;
			comparison->measure[event].overhead = (double)*least / comparison->batch;
		}
	}
	bench->calibrated |= 1U << bench->pass;
	return 0;
}

static int start_pass(struct bench *bench, unsigned int pass)
{
	if (bench->set && bench->pass == pass)
		return 0;
	el0pmu_close(bench->set);
	bench->pass = pass;
	return el0pmu_pass_open(&bench->set, &bench->events, bench->passes.events[pass],
				bench->flags);
}

static int sample(void *context, unsigned int pass, unsigned int candidate,
		  double values[EL0PMU_MAX_MEASURES])
{
	struct bench *bench = context;
	unsigned int batch = bench->comparison->batch;
	uint32_t events = bench->passes.events[pass];
	int err = start_pass(bench, pass);
	struct el0pmu_span span;

	if (!err && !(bench->calibrated & 1U << pass))
		err = calibrate(bench);
	err = err ?: count_batch(bench->set, &bench->candidates[candidate], batch, &span);
	if (err)
		return err;
	for (const uint64_t *count = span.count; events; count++) {
		unsigned int event = el0pmu_pass_next(&events);

		values[event] = (double)(*count - MIN(*count, bench->overhead[event])) / batch;
	}
	return 0;
}

/* Times a batch of each candidate, and keeps the least time that each has taken. */
static int time_batches(struct bench *bench, uint64_t *least)
{
	const struct el0pmu_comparison *comparison = bench->comparison;

	for (unsigned int i = 0; i < comparison->nr_candidates; i++) {
		uint64_t start = el0pmu_now(), time;
		struct el0pmu_span span;
		int err = count_batch(bench->set, &bench->candidates[i], comparison->batch, &span);

		if (err)
			return err;
		time = el0pmu_now() - start;
		least[i] = least[i] ? MIN(least[i], time) : time;
	}
	return 0;
}

/* By the clock, because the events need not say how long anything takes. */
static int grow_batch(struct bench *bench)
{
	struct el0pmu_comparison *comparison = bench->comparison;

	for (; comparison->batch < MAX_BATCH; comparison->batch *= 2) {
		uint64_t time[EL0PMU_MAX_CANDIDATES] = { 0 }, quickest = UINT64_MAX, slowest = 0;
		/* Twice, in case a first call or an interruption makes one slow. */
		int err = time_batches(bench, time) ?: time_batches(bench, time);

		if (err)
			return err;
		for (unsigned int i = 0; i < comparison->nr_candidates; i++) {
			quickest = MIN(quickest, time[i]);
			slowest = MAX(slowest, time[i]);
		}
		if (quickest >= LONG_ENOUGH_NS || slowest >= TOO_LONG_NS)
			break;
	}
	return 0;
}

static int warm_up(struct bench *bench, unsigned int wanted_batch)
{
	uint64_t start = el0pmu_now(), time[EL0PMU_MAX_CANDIDATES] = { 0 };
	int err;

	bench->comparison->batch = wanted_batch ?: 1;
	err = wanted_batch ? time_batches(bench, time) : grow_batch(bench);
	while (!err && el0pmu_now() - start < WARM_UP_NS)
		err = time_batches(bench, time);
	return err;
}

/* A candidate that prepares each call makes @batch 1. */
static int add_candidates(struct bench *bench, unsigned int count, unsigned int *batch)
{
	int err = 0;

	if (!bench->candidates || !count)
		return el0pmu_fail(EINVAL, "there are no candidates to compare");
	for (unsigned int i = 0; i < count && !err; i++) {
		const struct el0pmu_candidate *candidate = &bench->candidates[i];

		if (!candidate->name || !candidate->function)
			return el0pmu_fail(EINVAL, "candidate %u needs a name and a function", i);
		if (candidate->prepare && *batch > 1)
			return el0pmu_fail(EINVAL, "candidate %u prepares each call, so its calls cannot be in batches",
					   i);
		if (candidate->prepare)
			*batch = 1;
		err = el0pmu_comparison_add(bench->comparison, candidate->name);
	}
	return err;
}

static int run(struct bench *bench, unsigned int count, unsigned int batch)
{
	struct el0pmu_comparison *comparison = bench->comparison;
	int err = add_candidates(bench, count, &batch) ?: el0pmu_comparison_check(comparison) ?:
		  el0pmu_passes_plan(&bench->passes, &bench->events, bench->flags) ?:
		  start_pass(bench, 0);

	if (err)
		return err;
	comparison->nr_passes = bench->passes.count;
	comparison->backend = el0pmu_backend_name(el0pmu_backend(bench->set));
	err = warm_up(bench, batch) ?: el0pmu_comparison_run(comparison, sample, bench);
	el0pmu_close(bench->set);
	return err;
}

int el0pmu_compare(struct el0pmu_comparison **comparison, const struct el0pmu_candidate *candidates,
		   unsigned int count, const struct el0pmu_compare_options *options)
{
	static const struct el0pmu_compare_options defaults;
	struct bench bench = { .candidates = candidates };
	int err;

	if (comparison)
		*comparison = NULL;
	options = options ?: &defaults;
	bench.flags = options->flags;
	if (bench.flags & ~BACKENDS)
		return el0pmu_fail(EINVAL, "a comparison's flags can only name back ends");

	err = el0pmu_events_parse(&bench.events, options->events ?: "cycles") ?:
	      el0pmu_comparison_new(&bench.comparison, &bench.events, options) ?:
	      run(&bench, count, options->batch);
	if (!err && comparison) {
		*comparison = bench.comparison;
		return 0;
	}
	err = err ?: el0pmu_comparison_report(bench.comparison, stdout, EL0PMU_TABLE);
	el0pmu_comparison_free(bench.comparison);
	return err;
}
