// SPDX-License-Identifier: MIT
/* Spans and top-down: measurements that know what disturbed them. */
#include <math.h>

#include "../backends.h"
#include "topdown.h"

static struct el0pmu_span span;

static void measure_spin(struct el0pmu_set *set, uint64_t turns)
{
	REQUIRE(succeeds(el0pmu_begin(set, &span)));
	spin_turns(turns);
	REQUIRE(succeeds(el0pmu_end(set, &span)));
}

TEST_F(any, a_span_counts_what_is_in_it)
{
	struct el0pmu_set *set = open_set("instructions,cycles", 0), *other = open_set("cycles", 0);
	uint64_t overhead[2];

	ASSERT_OK(el0pmu_span_overhead(set, overhead));
	measure_spin(set, 1000);
	/* The rest is this test's check of the first status. */
	ASSERT_RANGE(span.count[0] - overhead[0], 2000, 2050);
	ASSERT_EQ(span.count[1] - overhead[1], span.count[0] - overhead[0]);
	ASSERT_EQ(span.flags, 0);

	ASSERT_FAILS(el0pmu_end(set, &span), EINVAL, "has ended");
	ASSERT_OK(el0pmu_begin(set, &span));
	ASSERT_FAILS(el0pmu_end(other, &span), EINVAL, "not begun on this set");
}

static void *expect_refusal(void *set)
{
	REQUIRE(el0pmu_begin(set, &span) == -ESRCH);
	return NULL;
}

/* Each size has code of its own. SW_INCR counts nothing, which shows a count in the wrong place. */
TEST_F(any, spans_of_each_size_keep_their_events_apart)
{
	char events[] = "cycles,r0,r8,r0,r0,r8,r8";

	for (unsigned int size = 7; size; size--) {
		struct el0pmu_set *set = open_set(events, 0);
		uint64_t overhead[7];

		ASSERT_OK(el0pmu_span_overhead(set, overhead));
		measure_spin(set, 1000);
		for (unsigned int i = 0; i < size; i++) {
			bool counts = i != 1 && i != 3 && i != 4;

			ASSERT_RANGE(span.count[i] - overhead[i], counts * 2000, counts * 2050);
		}
		in_thread(expect_refusal, set);
		el0pmu_close(set);
		*(strrchr(events, ',') ?: events) = 0;
	}
}

TEST_F(any, a_shared_set_alone_is_not_multiplexed)
{
	struct el0pmu_set *set = open_set("instructions", EL0PMU_SHARE);

	ASSERT_OK(el0pmu_begin(set, &span));
	spin_turns(5000000);
	usleep(50000);
	ASSERT_OK(el0pmu_end(set, &span));
	ASSERT_EQ(span.flags, 0);
	/* An instruction is a nanosecond, and sleep is not counted. */
	ASSERT_RANGE(span.time_running, 10000000, 11000000);
	ASSERT_EQ(span.time_enabled, span.time_running);
}

TEST_F(any, multiplexing_is_flagged_and_scaled_only_on_request)
{
	struct el0pmu_set *set = open_set(FIVE, EL0PMU_SHARE);
	int whole = 0, absent = 0;
	uint64_t estimate;

	open_set(FIVE, EL0PMU_SHARE);
	measure_spin(set, 20000000);
	ASSERT_EQ(span.flags, EL0PMU_MULTIPLEXED);
	ASSERT_RANGE(span.count[0], 12000000, 28000000);
	ASSERT_OK(el0pmu_scale(&span, 0, &estimate));
	ASSERT_RANGE(estimate, 38000000, 42000000);

	for (int i = 0; i < 200; i++) {
		measure_spin(set, 50000);
		if (!span.flags)
			ASSERT_RANGE(span.count[4], 100000, 102000);
		whole += !span.flags;
		absent += el0pmu_scale(&span, 0, &estimate) == -ENODATA;
	}
	ASSERT_TRUE(whole && absent);
}

TEST_F(any, preemption_is_flagged)
{
	struct el0pmu_set *set = open_set("cycles", EL0PMU_WATCH_SCHED);
	int quiet = 0;

	for (int i = 0; i < 20; i++) {
		ASSERT_OK(el0pmu_begin(set, &span));
		usleep(1000);
		ASSERT_OK(el0pmu_end(set, &span));
		ASSERT_EQ(span.flags, EL0PMU_PREEMPTED);
		/* A switch between two spans belongs to neither. */
		usleep(1000);
		measure_spin(set, 100);
		quiet += !span.flags;
	}
	ASSERT_RANGE(quiet, 18, 20);
}

TEST_F(any, topdown_gives_no_zeros_in_an_emulator)
{
	struct el0pmu_topdown_result result;
	struct el0pmu_topdown *topdown;
	struct el0pmu_pmu pmu;

	/* QEMU declares the stall events from PMUv3p1 on, and never counts them. */
	ASSERT_OK(el0pmu_pmu_find_any(&pmu));
	if (!el0pmu_pmu_has(&pmu, 0x23)) {
		ASSERT_FAILS(el0pmu_topdown_open(&topdown, backend), ENOENT, "stall_frontend");
		return;
	}
	ASSERT_OK(el0pmu_topdown_open(&topdown, backend));
	ASSERT_FAILS(el0pmu_topdown_end(topdown), EINVAL, "not begun");
	ASSERT_OK(el0pmu_topdown_begin(topdown));
	ASSERT_FAILS(el0pmu_topdown_begin(topdown), EINVAL, "do not nest");
	ASSERT_OK(el0pmu_topdown_end(topdown));
	ASSERT_FAILS(el0pmu_topdown_get(topdown, &result), ENODATA, "counted nothing");
	el0pmu_topdown_close(topdown);
}

/* With instructions in place of every event, each rate is 1 however the parts take turns. */
TEST_F(any, topdown_parts_take_turns)
{
	struct el0pmu_plan plan = { .formula = el0pmu_formula_for(0, 4) };
	struct el0pmu_topdown_result result;
	struct el0pmu_topdown *topdown;

	open_set("r8,r8,r8,r8", 0);
	ASSERT_OK(el0pmu_plan_split(&plan, 2));
	for (unsigned int p = 0; p < plan.nr_parts; p++)
		for (unsigned int i = 1; i < plan.part[p].events.count; i++)
			plan.part[p].events.event[i].number = 0x08;
	ASSERT_OK(el0pmu_topdown_open_plan(&topdown, &plan, backend));

	for (int i = 0; i < 100; i++) {
		ASSERT_OK(el0pmu_topdown_begin(topdown));
		spin_turns(200000);
		ASSERT_OK(el0pmu_topdown_end(topdown));
		if (!i)
			ASSERT_FAILS(el0pmu_topdown_get(topdown, &result), EAGAIN, "of 3");
	}
	ASSERT_OK(el0pmu_topdown_get(topdown, &result));
	ASSERT_EQ(lround(100 * result.frontend_bound), 25);
	ASSERT_EQ(lround(100 * result.backend_bound), 25);
	ASSERT_EQ(lround(100 * result.retiring), 75);
	ASSERT_TRUE(result.flags & EL0PMU_TOPDOWN_SPLIT);
	el0pmu_topdown_reset(topdown);
	ASSERT_EQ(el0pmu_topdown_get(topdown, &result), -EAGAIN);
}
