// SPDX-License-Identifier: GPL-2.0-only

#include "../alloc.h"
#include "testing.h"

static void index_is_the_counter_plus_one(struct kunit *test)
{
	int counter;

	for (counter = 0; counter < EL0PMU_MAX_COUNTERS; counter++) {
		KUNIT_EXPECT_EQ(test, el0pmu_alloc_user_index(counter, EL0PMU_READER), counter + 1);
		KUNIT_EXPECT_EQ(test, el0pmu_alloc_user_index(counter, EL0PMU_CYCLES), 0);
	}
	KUNIT_EXPECT_EQ(test, el0pmu_alloc_user_index(EL0PMU_CYCLE_COUNTER, EL0PMU_READER), 32);
	KUNIT_EXPECT_EQ(test, el0pmu_alloc_user_index(-1, EL0PMU_READER), 0);
}

static void each_counter_has_its_own_slot(struct kunit *test)
{
	unsigned int counter;

	for (counter = 0; counter < EL0PMU_MAX_COUNTERS; counter++)
		KUNIT_EXPECT_EQ(test, el0pmu_slots_to_counters(BIT(el0pmu_slot(counter))),
				BIT_ULL(counter));
}

static void cycles_prefer_the_cycle_counter(struct kunit *test)
{
	struct el0pmu_caps caps = caps_with(1, false);
	u32 free = caps.counters;

	KUNIT_EXPECT_EQ(test, el0pmu_alloc_take(&free, EL0PMU_CYCLES, &caps), 31);
	KUNIT_EXPECT_EQ(test, el0pmu_alloc_take(&free, EL0PMU_CYCLES, &caps), 0);
	KUNIT_EXPECT_EQ(test, el0pmu_alloc_take(&free, EL0PMU_CYCLES, &caps), -EAGAIN);
}

static void a_shared_cycle_counter_goes_only_to_bare_readers(struct kunit *test)
{
	struct el0pmu_caps caps = caps_with(1, false);
	u32 free = caps.counters;

	caps.avoid_cycle_counter = true;
	KUNIT_EXPECT_EQ(test, el0pmu_alloc_take(&free, EL0PMU_CYCLES, &caps), 0);
	KUNIT_EXPECT_EQ(test, el0pmu_alloc_take(&free, EL0PMU_CYCLES, &caps), -EAGAIN);
	KUNIT_EXPECT_EQ(test, el0pmu_alloc_take(&free, EL0PMU_CYCLES | EL0PMU_BARE, &caps), 31);
}

static void global_cycles_takes_no_event_counter(struct kunit *test)
{
	struct el0pmu_caps caps = caps_with(6, true);
	u32 free = caps.counters, roles = EL0PMU_CYCLES | EL0PMU_GLOBAL;

	KUNIT_EXPECT_EQ(test, el0pmu_alloc_take(&free, roles, &caps), 31);
	KUNIT_EXPECT_EQ(test, el0pmu_alloc_take(&free, roles, &caps), -EAGAIN);
	KUNIT_EXPECT_EQ(test, free, 0x3f);
}

static void counters_12_and_13_go_last(struct kunit *test)
{
	int size, taken;

	for (size = 14; size <= 31; size++) {
		struct el0pmu_caps caps = caps_with(size, false);
		u32 free = caps.counters;

		for (taken = 0; taken < size - 2; taken++)
			el0pmu_alloc_take(&free, 0, &caps);
		KUNIT_EXPECT_EQ(test, el0pmu_alloc_take(&free, 0, &caps), 12);
		KUNIT_EXPECT_EQ(test, el0pmu_alloc_take(&free, 0, &caps), 13);
		KUNIT_EXPECT_EQ(test, el0pmu_alloc_take(&free, 0, &caps), -EAGAIN);
	}
}

/* On every size of PMU, with some counters busy: refused only if no assignment exists. */
static void events_fit_whenever_they_can(struct kunit *test)
{
	struct rnd_state random = seeded(1);
	int round;

	for (round = 0; round < ROUNDS; round++) {
		struct el0pmu_caps caps = caps_with(round % 32, below(&random, 2));
		u32 start = caps.counters & (round & 32 ? prandom_u32_state(&random) : U32_MAX);
		int room = hweight32(start & ~EL0PMU_CYCLE_BIT), cycles = 0, others = 0;
		u32 free = start, given = 0;

		for (;;) {
			bool is_cycles = !below(&random, 4);
			int counter = el0pmu_alloc_take(&free, is_cycles ? EL0PMU_CYCLES : 0,
							&caps);
			int spare;

			cycles += is_cycles;
			others += !is_cycles;
			spare = cycles && (start & EL0PMU_CYCLE_BIT);
			KUNIT_ASSERT_EQ(test, counter >= 0, cycles + others - spare <= room);
			if (counter < 0)
				break;

			KUNIT_ASSERT_TRUE(test, start & ~given & BIT(counter));
			KUNIT_ASSERT_TRUE(test, is_cycles || counter != EL0PMU_CYCLE_COUNTER);
			given |= BIT(counter);
		}
		KUNIT_ASSERT_EQ(test, free, start & ~given);
	}
}

static struct kunit_case alloc_cases[] = {
	KUNIT_CASE(index_is_the_counter_plus_one),
	KUNIT_CASE(each_counter_has_its_own_slot),
	KUNIT_CASE(cycles_prefer_the_cycle_counter),
	KUNIT_CASE(a_shared_cycle_counter_goes_only_to_bare_readers),
	KUNIT_CASE(global_cycles_takes_no_event_counter),
	KUNIT_CASE(counters_12_and_13_go_last),
	KUNIT_CASE(events_fit_whenever_they_can),
	{}
};

static struct kunit_suite alloc_suite = {
	.name = "el0pmu_alloc",
	.test_cases = alloc_cases,
};

kunit_test_suite(alloc_suite);
