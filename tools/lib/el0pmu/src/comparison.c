// SPDX-License-Identifier: MIT
/*
 * The rounds of a comparison, and what they show.
 *
 * A round measures each candidate once, in a random order, and gives one ratio to the first
 * candidate. If two candidates are equal, that order alone decides which of them gets the
 * higher count, whatever outliers and drift there are. So each ratio is above 1 as a coin is
 * heads, and the sign test's interval for the median ratio is exact.
 *
 * The risk of being wrong is shared equally among all the intervals, and among all the stages
 * at which the run could stop. So stopping because of what was seen costs no confidence.
 */
#include <linux/el0pmu.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "comparison.h"
#include "median.h"

#define DEFAULT_CONFIDENCE	0.95
#define MAX_CONFIDENCE		0.999999
#define DEFAULT_SECONDS		2

/* With no number of rounds given, each stage doubles them. */
#define FIRST_ROUNDS		16
#define STAGES			8

/* An interval is clear if its width is this share of the ratio, or this of the difference. */
#define CLEAR_OF_RATIO		0.01
#define CLEAR_OF_DIFFERENCE	0.2

/* The values of one run, with each series of rounds in a row. */
struct samples {
	unsigned int capacity;
	double *value, *scratch;
};

uint64_t el0pmu_now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static int check_options(const struct el0pmu_compare_options *options)
{
	if (options->rounds > EL0PMU_MAX_ROUNDS)
		return el0pmu_fail(EINVAL, "a comparison has %d rounds at most", EL0PMU_MAX_ROUNDS);
	if (options->confidence &&
	    !(options->confidence >= 0.5 && options->confidence <= MAX_CONFIDENCE))
		return el0pmu_fail(EINVAL, "the confidence must be from 0.5 to 0.999999, which is 50%% to 99.9999%%");
	if (!(options->seconds >= 0))
		return el0pmu_fail(EINVAL, "the seconds must be a positive number");
	return 0;
}

int el0pmu_comparison_new(struct el0pmu_comparison **result, const struct el0pmu_events *events,
			  const struct el0pmu_compare_options *options)
{
	struct el0pmu_comparison *comparison;
	int err = check_options(options);
	uint64_t seed = el0pmu_now();

	*result = NULL;
	if (err)
		return err;
	comparison = calloc(1, sizeof(*comparison));
	if (!comparison)
		return el0pmu_fail(ENOMEM, "cannot allocate a comparison");
	comparison->nr_measures = events->count;
	comparison->nr_passes = 1;
	for (unsigned int i = 0; i < events->count; i++) {
		strcpy(comparison->measure[i].name, events->event[i].name);
		comparison->measure[i].is_time = events->event[i].number == EL0PMU_EVENT_CYCLES;
		comparison->measure[i].is_assumed = el0pmu_event_is_assumed(&events->event[i]);
	}
	comparison->wanted_rounds = options->rounds;
	comparison->confidence = options->confidence ?: DEFAULT_CONFIDENCE;
	comparison->seconds = options->seconds ?: DEFAULT_SECONDS;
	for (int i = 0; i < 3; i++)
		comparison->random[i] = seed >> 16 * i;
	*result = comparison;
	return 0;
}

int el0pmu_comparison_add(struct el0pmu_comparison *comparison, const char *name)
{
	if (comparison->nr_candidates == EL0PMU_MAX_CANDIDATES)
		return el0pmu_fail(E2BIG, "a comparison has %d candidates at most",
				   EL0PMU_MAX_CANDIDATES);
	comparison->name[comparison->nr_candidates] = strdup(name);
	if (!comparison->name[comparison->nr_candidates])
		return el0pmu_fail(ENOMEM, "cannot copy a candidate's name");
	comparison->nr_candidates++;
	return 0;
}

void el0pmu_comparison_free(struct el0pmu_comparison *comparison)
{
	for (unsigned int i = 0; comparison && i < comparison->nr_candidates; i++)
		free(comparison->name[i]);
	free(comparison);
}

static unsigned int stages(const struct el0pmu_comparison *comparison)
{
	return comparison->wanted_rounds ? 1 : STAGES;
}

static double risk_of_one_interval(const struct el0pmu_comparison *comparison)
{
	unsigned int intervals = MAX(comparison->nr_candidates - 1, 1) * comparison->nr_measures;

	return (1 - comparison->confidence) / intervals / stages(comparison);
}

static unsigned int fewest_rounds(const struct el0pmu_comparison *comparison)
{
	unsigned int rounds = 1;

	while (comparison->nr_candidates > 1 &&
	       !el0pmu_median_rank(rounds, risk_of_one_interval(comparison)))
		rounds++;
	return rounds;
}

int el0pmu_comparison_check(const struct el0pmu_comparison *comparison)
{
	if (comparison->wanted_rounds && comparison->wanted_rounds < fewest_rounds(comparison))
		return el0pmu_fail(EINVAL, "this comparison needs at least %u rounds to show anything with that confidence",
				   fewest_rounds(comparison));
	return 0;
}

static double *series(const struct el0pmu_comparison *comparison, const struct samples *samples,
		      unsigned int candidate, unsigned int measure)
{
	return samples->value +
	       (size_t)(candidate * comparison->nr_measures + measure) * samples->capacity;
}

static void shuffle(struct el0pmu_comparison *comparison, unsigned int *order)
{
	for (unsigned int i = 0; i < comparison->nr_candidates; i++) {
		unsigned int other = erand48(comparison->random) * (i + 1);

		order[i] = other < i ? order[other] : i;
		order[other] = i;
	}
}

static int run_round(struct el0pmu_comparison *comparison, struct samples *samples,
		     unsigned int pass, unsigned int round, el0pmu_sampler *sample, void *context)
{
	unsigned int order[EL0PMU_MAX_CANDIDATES];

	shuffle(comparison, order);
	for (unsigned int i = 0; i < comparison->nr_candidates; i++) {
		double values[EL0PMU_MAX_MEASURES] = { 0 };
		int err = sample(context, pass, order[i], values);

		if (err)
			return err;
		/* Each measure is in one pass, and the others add 0 to it. */
		for (unsigned int m = 0; m < comparison->nr_measures; m++)
			series(comparison, samples, order[i], m)[round] += values[m];
	}
	return 0;
}

static void analyse(struct el0pmu_comparison *comparison, const struct samples *samples,
		    unsigned int candidate, unsigned int measure)
{
	unsigned int rounds = comparison->rounds, rank;
	const double *counts = series(comparison, samples, candidate, measure);
	const double *first = series(comparison, samples, 0, measure);
	struct el0pmu_outcome *outcome = &comparison->outcome[candidate][measure];
	double *scratch = samples->scratch;

	memcpy(scratch, counts, rounds * sizeof(*scratch));
	*outcome = (struct el0pmu_outcome){ el0pmu_median(scratch, rounds), 1, 1, 1, 0 };
	if (outcome->median < comparison->measure[measure].overhead)
		outcome->flags = EL0PMU_RATIO_NEAR_OVERHEAD;
	if (!candidate)
		return;

	for (unsigned int i = 0; i < rounds; i++) {
		if (first[i])
			scratch[i] = counts[i] / first[i];
		else
			scratch[i] = counts[i] ? __builtin_inf() : 1;
	}
	rank = el0pmu_median_rank(rounds, risk_of_one_interval(comparison));
	outcome->ratio = el0pmu_median(scratch, rounds);
	outcome->low = scratch[rank - 1];
	outcome->high = scratch[rounds - rank];
	outcome->flags |= (outcome->high < 1 ? EL0PMU_RATIO_LOWER : 0) |
			(outcome->low > 1 ? EL0PMU_RATIO_HIGHER : 0) |
			(comparison->outcome[0][measure].flags & EL0PMU_RATIO_NEAR_OVERHEAD);
}

static bool is_clear(const struct el0pmu_comparison *comparison)
{
	for (unsigned int i = 1; i < comparison->nr_candidates; i++) {
		const struct el0pmu_outcome *outcome = &comparison->outcome[i][0];
		double difference = MAX(outcome->low - 1, (1 - outcome->high) * outcome->low);
		double width = MAX(CLEAR_OF_RATIO * outcome->low, CLEAR_OF_DIFFERENCE * difference);

		if (outcome->high > outcome->low + width)
			return false;
	}
	return true;
}

static int run_stage(struct el0pmu_comparison *comparison, struct samples *samples,
		     unsigned int rounds, el0pmu_sampler *sample, void *context)
{
	/* A pass does all its rounds together, so that the counters seldom change events. */
	for (unsigned int pass = 0; pass < comparison->nr_passes; pass++) {
		for (unsigned int round = comparison->rounds; round < rounds; round++) {
			int err = run_round(comparison, samples, pass, round, sample, context);

			if (err)
				return err;
		}
	}
	comparison->rounds = rounds;
	for (unsigned int i = 0; i < comparison->nr_candidates; i++)
		for (unsigned int m = 0; m < comparison->nr_measures; m++)
			analyse(comparison, samples, i, m);
	return 0;
}

int el0pmu_comparison_run(struct el0pmu_comparison *comparison, el0pmu_sampler *sample,
			  void *context)
{
	unsigned int rounds = comparison->wanted_rounds ?:
			      MAX(FIRST_ROUNDS, fewest_rounds(comparison));
	size_t nr_series = comparison->nr_candidates * comparison->nr_measures;
	struct samples samples = { .capacity = rounds << (stages(comparison) - 1) };
	int err = el0pmu_comparison_check(comparison);
	uint64_t start = el0pmu_now();

	if (err)
		return err;
	samples.value = calloc((nr_series + 1) * samples.capacity, sizeof(double));
	if (!samples.value)
		return el0pmu_fail(ENOMEM, "cannot allocate a comparison's samples");
	samples.scratch = samples.value + nr_series * samples.capacity;

	for (; rounds <= samples.capacity; rounds *= 2) {
		err = run_stage(comparison, &samples, rounds, sample, context);
		/* The next stage would take as long as all of these. */
		if (err || is_clear(comparison) ||
		    2 * (el0pmu_now() - start) > comparison->seconds * 1e9)
			break;
	}
	free(samples.value);
	return err;
}

int el0pmu_comparison_get(const struct el0pmu_comparison *comparison, unsigned int candidate,
			  unsigned int event, struct el0pmu_outcome *outcome)
{
	if (!comparison || candidate >= comparison->nr_candidates ||
	    event >= comparison->nr_measures)
		return el0pmu_fail(EINVAL, "the comparison has no event %u of candidate %u", event,
				   candidate);
	*outcome = comparison->outcome[candidate][event];
	return 0;
}
