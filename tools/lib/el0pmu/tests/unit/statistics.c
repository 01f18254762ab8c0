// SPDX-License-Identifier: MIT
/*
 * The statistics of a comparison, on seeded noise. EL0PMU_TRIALS multiplies the number of
 * trials, and the log has the rates that were found.
 */
#include <math.h>

#include "../harness.h"
#include "comparison.h"
#include "median.h"

#define DIFFERENT (EL0PMU_RATIO_LOWER | EL0PMU_RATIO_HIGHER)

/* A machine that is unkind to benchmarks. Each figure is a share of the true count. */
struct world {
	const char *name;
	double noise;		/* the standard deviation of a measurement */
	double outliers;	/* the share of measurements that take 2 to 20 times as much */
	double drift;		/* added by each measurement, as when a core heats up */
	double jumps;		/* the chance that the level moves by up to 30%, and stays */
	double going_first;	/* the cost of being first in a round */
};

static const struct world worlds[] = {
	{ "quiet", .noise = 0.01 },
	{ "outliers", 0.02, .outliers = 0.1 },
	{ "drift", 0.005, .drift = 0.002 },
	{ "everything", 0.03, 0.1, 0.001, 0.02, 0.01 },
};

struct trial {
	const struct world *world;
	unsigned int candidates, measurements;
	/* The true count of every candidate but the first, whose own is 1. */
	double truth, level;
};

static unsigned short seed[3] = { 1, 2, 3 };

static double uniform(void)
{
	return erand48(seed);
}

static double normal(void)
{
	double radius = sqrt(-2 * log(1 - uniform()));

	return radius * cos(2 * M_PI * uniform());
}

static int sample(void *context, unsigned int pass, unsigned int candidate, double *values)
{
	struct trial *trial = context;
	const struct world *world = trial->world;
	bool first = !(trial->measurements++ % trial->candidates);

	trial->level *= 1 + world->drift;
	if (uniform() < world->jumps)
		trial->level *= exp(0.6 * (uniform() - 0.5));
	for (int i = 0; i < 3; i++) {
		values[i] = trial->level * (candidate ? trial->truth : 1) *
			    exp(world->noise * normal()) * (1 + first * world->going_first);
		if (uniform() < world->outliers)
			values[i] *= 2 + 18 * uniform();
	}
	return 0;
}

static struct el0pmu_comparison *prepare(const char *list, unsigned int candidates,
					 unsigned int rounds)
{
	struct el0pmu_compare_options options = { .rounds = rounds, .seconds = INFINITY };
	struct el0pmu_comparison *comparison;
	struct el0pmu_events events = { 0 };

	REQUIRE(succeeds(el0pmu_events_parse(&events, list)));
	REQUIRE(succeeds(el0pmu_comparison_new(&comparison, &events, &options)));
	while (comparison->nr_candidates < candidates) {
		char name[] = { 'A' + comparison->nr_candidates, '\0' };

		REQUIRE(succeeds(el0pmu_comparison_add(comparison, name)));
	}
	for (int i = 0; i < 3; i++)
		comparison->random[i] = nrand48(seed);
	comparison->backend = "none";
	return comparison;
}

struct rates {
	/* In which any interval missed the truth, and in which the first left out 1. */
	double missed, found;
	double mean_rounds, trials;
};

static struct rates try_many(const struct world *world, const char *events, unsigned int candidates,
			     unsigned int rounds, double truth, unsigned int trials)
{
	struct rates rates = { .trials = trials * atoi(getenv("EL0PMU_TRIALS") ?: "1") };

	for (unsigned int i = 0; i < rates.trials; i++) {
		struct el0pmu_comparison *comparison = prepare(events, candidates, rounds);
		struct trial trial = { world, candidates, 0, truth, 1000 };
		bool missed = false;

		REQUIRE(succeeds(el0pmu_comparison_run(comparison, sample, &trial)));
		for (unsigned int c = 1; c < candidates; c++) {
			for (unsigned int m = 0; m < comparison->nr_measures; m++) {
				const struct el0pmu_outcome *ratio = &comparison->outcome[c][m];

				missed |= truth == 1 ? ratio->flags & DIFFERENT :
					  truth < ratio->low || truth > ratio->high;
			}
		}
		rates.missed += missed;
		rates.found += !!(comparison->outcome[1][0].flags &
				  (truth < 1 ? EL0PMU_RATIO_LOWER : EL0PMU_RATIO_HIGHER));
		rates.mean_rounds += comparison->rounds;
		el0pmu_comparison_free(comparison);
	}
	rates.missed /= rates.trials;
	rates.found /= rates.trials;
	rates.mean_rounds /= rates.trials;
	printf("# %s, %u of %s, truth %g: %.0f trials of %.0f rounds, %.2f%% wrong, %.2f%% found\n",
	       world->name, candidates, events, truth, rates.trials, rates.mean_rounds,
	       100 * rates.missed, 100 * rates.found);
	fflush(stdout);
	return rates;
}

TEST(ranks_are_those_of_the_binomial_distribution)
{
	for (unsigned int count = 1; count <= 60; count++) {
		for (double risk = 0.4; risk > 1 / 1e9; risk /= 3) {
			uint64_t ways = 1, tail = 1;
			unsigned int rank = 0;

			while (2 * ldexp(tail, -count) <= risk) {
				ways = (__uint128_t)ways * (count - rank) / (rank + 1);
				tail += ways;
				rank++;
			}
			ASSERT_EQ(el0pmu_median_rank(count, risk), rank);
		}
	}
	/* 1.96 standard deviations below the middle. */
	ASSERT_EQ(el0pmu_median_rank(100000, 0.05), 49690);
}

/* At 15 rounds the true risk is 3.5%. The ranks on either side give 0.7% and 12%. */
TEST(equal_candidates_differ_no_more_often_than_stated)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(worlds); i++) {
		struct rates rates = try_many(&worlds[i], "cycles", 2, 15, 1, 2000);

		ASSERT_TRUE(rates.missed > 0.02 && rates.missed <= 0.05);
	}
}

TEST(nor_when_the_rounds_stop_by_themselves)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(worlds); i++)
		ASSERT_TRUE(try_many(&worlds[i], "cycles", 2, 0, 1, 60).missed <= 0.05);
}

TEST(nor_with_many_candidates_and_events)
{
	ASSERT_TRUE(try_many(&worlds[3], "cycles,r3,r4", 5, 30, 1, 500).missed <= 0.05);
}

TEST(two_percent_is_found)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(worlds); i++) {
		struct rates slower = try_many(&worlds[i], "cycles", 2, 0, 1.02, 20);
		struct rates faster = try_many(&worlds[i], "cycles", 2, 0, 0.98, 20);

		ASSERT_TRUE(slower.found >= 0.99 && slower.missed <= 0.05);
		ASSERT_TRUE(faster.found >= 0.99 && faster.missed <= 0.05);
	}
}

TEST(a_plain_difference_takes_few_rounds)
{
	ASSERT_TRUE(try_many(&worlds[0], "cycles", 2, 0, 2, 20).mean_rounds == 16);
	ASSERT_TRUE(try_many(&worlds[0], "cycles", 2, 0, 0.5, 20).mean_rounds == 16);
}

TEST(the_time_limit_ends_the_rounds)
{
	struct el0pmu_comparison *comparison = prepare("cycles", 2, 0);
	struct trial trial = { &worlds[3], 2, 0, 1, 1000 };

	comparison->seconds = 1 / 1e12;
	ASSERT_OK(el0pmu_comparison_run(comparison, sample, &trial));
	ASSERT_EQ(comparison->rounds, 16);
}

TEST(too_few_rounds_are_refused)
{
	ASSERT_FAILS(el0pmu_comparison_check(prepare("cycles", 2, 5)), EINVAL, "at least 6 rounds");
	ASSERT_OK(el0pmu_comparison_check(prepare("cycles", 2, 6)));
	ASSERT_OK(el0pmu_comparison_check(prepare("cycles", 1, 1)));
}

static int constant(void *counts, unsigned int pass, unsigned int candidate, double *values)
{
	values[0] = ((double *)counts)[candidate];
	return 0;
}

static const char *report_of(const char *event, double a, double b, enum el0pmu_format format)
{
	struct el0pmu_comparison *comparison = prepare(event, 2, 0);

	REQUIRE(succeeds(el0pmu_comparison_run(comparison, constant, (double []){ a, b })));
	REQUIRE(succeeds(el0pmu_comparison_report(comparison, capture(), format)));
	el0pmu_comparison_free(comparison);
	return captured();
}

TEST(the_conclusion_is_in_words)
{
	ASSERT_HAS(report_of("cycles", 193, 100, EL0PMU_TABLE),
		   "'B' is 1.930 times as fast as 'A', in cycles (1.930 to 1.930).");
	ASSERT_HAS(report_of("cycles", 100, 102, EL0PMU_TABLE), "'B' takes 1.020 times as long");
	ASSERT_HAS(report_of("r3", 100, 50, EL0PMU_TABLE), "'B' counts 0.500 times as many as 'A'");
	ASSERT_HAS(report_of("cycles", 7, 7, EL0PMU_TABLE), "No difference shown between 'B' and");
	ASSERT_HAS(report_of("cycles", 1e6, 1e6 + 2, EL0PMU_TABLE), "(1.000002 to 1.000002)");
}

TEST(counts_of_zero_give_no_nonsense)
{
	ASSERT_HAS(report_of("r3", 0, 0, EL0PMU_TABLE), "1.000 (1.000 to 1.000) no difference");
	ASSERT_HAS(report_of("rffff", 0, 0, EL0PMU_TABLE), EL0PMU_ASSUMED_TEXT);
	ASSERT_HAS(report_of("cycles", 5, 0, EL0PMU_TABLE), "takes 0.000 times as long");
	ASSERT_HAS(report_of("r3", 0, 5, EL0PMU_JSON), "\"median\": 5, \"ratio\": null,");
	ASSERT_HAS(report_of("r3", 0, 5, EL0PMU_CSV), "\"B\",\"r3\",5,,,,0,0,0,\"higher\",16,");
}
