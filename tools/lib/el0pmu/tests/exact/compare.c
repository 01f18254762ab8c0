// SPDX-License-Identifier: MIT
/* el0pmu_compare(), on loops of known length. */
#include <math.h>

#include "../backends.h"
#include "comparison.h"

/* In hundredths. A page fault or an interrupt makes QEMU count an instruction twice. */
#define ASSERT_NEAR(value, expected) \
	ASSERT_RANGE(llround(100 * (value)), 100 * (expected) - 2, 100 * (expected) + 2)

static struct el0pmu_comparison *comparison;

/* Two instructions for each turn, and then the return that the empty function has too. */
static void spin_for(void *turns)
{
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
}

#define SPIN(name, turns) { name, spin_for, (void *)(turns), NULL }

static int compare(const struct el0pmu_candidate *candidates, unsigned int count,
		   struct el0pmu_compare_options options)
{
	options.flags |= backend;
	return el0pmu_compare(&comparison, candidates, count, &options);
}

#define COMPARE(candidates, ...) \
	compare(candidates, ARRAY_SIZE(candidates), (struct el0pmu_compare_options){ __VA_ARGS__ })

static struct el0pmu_outcome ratio_of(unsigned int candidate, unsigned int event)
{
	struct el0pmu_outcome ratio;

	REQUIRE(succeeds(el0pmu_comparison_get(comparison, candidate, event, &ratio)));
	return ratio;
}

TEST_F(any, short_work_gives_its_true_ratio)
{
	const struct el0pmu_candidate loops[] = { SPIN("a", 29), SPIN("b", 15), SPIN("c", 29) };

	ASSERT_OK(COMPARE(loops, .events = "cycles,instructions"));
	ASSERT_GT(comparison->batch, 1);
	for (int event = 0; event < 2; event++) {
		ASSERT_NEAR(ratio_of(0, event).median, 58);
		ASSERT_NEAR(ratio_of(1, event).median, 30);
		ASSERT_NEAR(58 * ratio_of(1, event).ratio, 30);
		ASSERT_EQ(ratio_of(1, event).flags, EL0PMU_RATIO_LOWER);
		ASSERT_EQ(ratio_of(2, event).flags, 0);
	}
	ASSERT_OK(el0pmu_comparison_report(comparison, capture(), EL0PMU_TABLE));
	ASSERT_HAS(captured(), "'b' is 1.933 times as fast as 'a', in cycles (1.933 to 1.933).\nNo difference shown between 'c' and 'a'");
}

TEST_F(any, long_work_is_not_batched_and_shows_two_percent)
{
	const struct el0pmu_candidate loops[] = { SPIN("a", 50000), SPIN("b", 51000) };

	ASSERT_OK(COMPARE(loops, 0));
	ASSERT_EQ(comparison->batch, 1);
	ASSERT_NEAR(100 * ratio_of(1, 0).ratio, 102);
	ASSERT_EQ(ratio_of(1, 0).flags, EL0PMU_RATIO_HIGHER);
}

TEST_F(any, work_that_is_mostly_overhead_is_marked)
{
	const struct el0pmu_candidate loops[] = { SPIN("a", 1), SPIN("b", 50) };

	ASSERT_OK(COMPARE(loops, 0));
	ASSERT_EQ(ratio_of(1, 0).flags, EL0PMU_RATIO_HIGHER | EL0PMU_RATIO_NEAR_OVERHEAD);
}

TEST_F(any, more_events_than_counters_are_each_exact)
{
	const struct el0pmu_candidate loop[] = { SPIN("a", 500) };
	int descriptors;

	el0pmu_close(open_set("cycles", 0));
	descriptors = open_descriptors();
	ASSERT_OK(COMPARE(loop, .events = "r8,r8,r8,r8,r8,r8,r3,r8,r8,r8,r8,r8,r8,r8,cycles"));
	ASSERT_EQ(comparison->nr_passes, 3);
	for (int event = 0; event < 15; event++)
		ASSERT_NEAR(ratio_of(0, event).median, event == 6 ? 0 : 1000);
	ASSERT_EQ(open_descriptors(), descriptors);
}

TEST_F(any, passes_make_do_with_the_counters_that_are_free)
{
	const struct el0pmu_candidate loop[] = { SPIN("a", 500) };

	open_set(FIVE, 0);
	ASSERT_OK(COMPARE(loop, .events = "r8,r8,r8,r8"));
	ASSERT_GT(comparison->nr_passes, 1);
	ASSERT_NEAR(ratio_of(0, 3).median, 1000);
}

static unsigned int prepared, called;

static void prepare(void *unused)
{
	spin_turns(10000);
	prepared++;
}

static void use_up(void *unused)
{
	REQUIRE(++called == prepared);
}

TEST_F(any, preparation_comes_before_each_call_and_is_not_counted)
{
	const struct el0pmu_candidate work[] = { { "a", use_up, NULL, prepare } };

	ASSERT_OK(COMPARE(work, .rounds = 10));
	ASSERT_GT(called, 10);
	ASSERT_EQ(comparison->rounds, 10);
	ASSERT_RANGE(ratio_of(0, 0).median, 1, 50);
	ASSERT_FAILS(COMPARE(work, .batch = 2), EINVAL, "prepares each call");
}

TEST_F(any, mistakes_are_refused)
{
	struct el0pmu_candidate loops[EL0PMU_MAX_CANDIDATES + 1];
	struct el0pmu_candidate two[] = { SPIN("a", 1), { .name = "b" } };
	struct el0pmu_outcome ratio;

	for (unsigned int i = 0; i < ARRAY_SIZE(loops); i++)
		loops[i] = two[0];
	ASSERT_FAILS(COMPARE(loops, 0), E2BIG, "32 candidates at most");
	ASSERT_FAILS(COMPARE(two, 0), EINVAL, "candidate 1 needs a name and a function");
	ASSERT_FAILS(el0pmu_compare(&comparison, NULL, 2, NULL), EINVAL, "no candidates");
	two[1] = two[0];
	ASSERT_FAILS(COMPARE(two, .events = "cylces"), EINVAL, "did you mean");
	ASSERT_FAILS(COMPARE(two, .events = "cycles,cache-misses"), ENOENT, "'cache-misses'");
	ASSERT_FAILS(COMPARE(two, .flags = EL0PMU_SHARE), EINVAL, "only name back ends");
	ASSERT_FAILS(COMPARE(two, .confidence = 95), EINVAL, "from 0.5");
	ASSERT_FAILS(COMPARE(two, .seconds = NAN), EINVAL, "positive");
	ASSERT_FAILS(COMPARE(two, .rounds = 3), EINVAL, "at least 6 rounds");
	ASSERT_FAILS(COMPARE(two, .rounds = EL0PMU_MAX_ROUNDS + 1), EINVAL, "rounds at most");
	ASSERT_EQ(comparison, NULL);

	ASSERT_OK(COMPARE(two, 0));
	ASSERT_FAILS(el0pmu_comparison_get(comparison, 2, 0, &ratio), EINVAL, "candidate 2");
	ASSERT_FAILS(el0pmu_comparison_get(comparison, 0, 1, &ratio), EINVAL, "no event 1");
	ASSERT_FAILS(el0pmu_comparison_report(comparison, fopen("/dev/full", "w"), EL0PMU_CSV),
		     ENOSPC, "cannot write");
}
