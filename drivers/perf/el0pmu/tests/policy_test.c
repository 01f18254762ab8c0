// SPDX-License-Identifier: GPL-2.0-only

#include "../counters/policy.h"
#include "testing.h"

static void index_is_the_counter_plus_one(struct kunit *test)
{
	int counter;

	for (counter = 0; counter < EL0PMU_MAX_COUNTERS; counter++) {
		KUNIT_EXPECT_EQ(test, el0pmu_policy_index(counter, EL0PMU_READER), counter + 1);
		KUNIT_EXPECT_EQ(test, el0pmu_policy_index(counter, EL0PMU_CYCLES), 0);
	}
	KUNIT_EXPECT_EQ(test, el0pmu_policy_index(EL0PMU_CYCLE_COUNTER, EL0PMU_READER), 32);
	KUNIT_EXPECT_EQ(test, el0pmu_policy_index(-1, EL0PMU_READER), 0);
}

static void each_counter_has_its_own_entry(struct kunit *test)
{
	unsigned int counter;

	for (counter = 0; counter < EL0PMU_MAX_COUNTERS; counter++)
		KUNIT_EXPECT_EQ(test, el0pmu_entries_to_counters(BIT(el0pmu_entry(counter))),
				BIT_ULL(counter));
}

static void cycles_prefer_the_cycle_counter(struct kunit *test)
{
	struct el0pmu_caps caps = caps_with(1, false);
	u32 free = caps.counters;

	KUNIT_EXPECT_EQ(test, el0pmu_policy_take(&free, EL0PMU_CYCLES, &caps), 31);
	KUNIT_EXPECT_EQ(test, el0pmu_policy_take(&free, EL0PMU_CYCLES, &caps), 0);
	KUNIT_EXPECT_EQ(test, el0pmu_policy_take(&free, EL0PMU_CYCLES, &caps), -EAGAIN);
}

static void a_shared_cycle_counter_goes_only_to_bare_readers(struct kunit *test)
{
	struct el0pmu_caps caps = caps_with(1, false);
	u32 free = caps.counters;

	caps.avoid_cycle_counter = true;
	KUNIT_EXPECT_EQ(test, el0pmu_policy_take(&free, EL0PMU_CYCLES, &caps), 0);
	KUNIT_EXPECT_EQ(test, el0pmu_policy_take(&free, EL0PMU_CYCLES, &caps), -EAGAIN);
	KUNIT_EXPECT_EQ(test, el0pmu_policy_take(&free, EL0PMU_CYCLES | EL0PMU_BARE, &caps), 31);
}

static void global_cycles_takes_no_event_counter(struct kunit *test)
{
	struct el0pmu_caps caps = caps_with(6, true);
	u32 free = caps.counters, roles = EL0PMU_CYCLES | EL0PMU_GLOBAL;

	KUNIT_EXPECT_EQ(test, el0pmu_policy_take(&free, roles, &caps), 31);
	KUNIT_EXPECT_EQ(test, el0pmu_policy_take(&free, roles, &caps), -EAGAIN);
	KUNIT_EXPECT_EQ(test, free, 0x3f);
}

static void counters_12_and_13_go_last(struct kunit *test)
{
	int size, taken;

	for (size = 14; size <= 31; size++) {
		struct el0pmu_caps caps = caps_with(size, false);
		u32 free = caps.counters;

		for (taken = 0; taken < size - 2; taken++)
			el0pmu_policy_take(&free, 0, &caps);
		KUNIT_EXPECT_EQ(test, el0pmu_policy_take(&free, 0, &caps), 12);
		KUNIT_EXPECT_EQ(test, el0pmu_policy_take(&free, 0, &caps), 13);
		KUNIT_EXPECT_EQ(test, el0pmu_policy_take(&free, 0, &caps), -EAGAIN);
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
			int counter = el0pmu_policy_take(&free, is_cycles ? EL0PMU_CYCLES : 0,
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

static struct el0pmu_shape any_shape(struct rnd_state *random, unsigned int most)
{
	unsigned int size = below(random, most + 1);

	return (struct el0pmu_shape){
		size, prandom_u32_state(random) & prandom_u32_state(random) & (BIT(size) - 1),
	};
}

static void a_set_gets_all_its_counters_or_none(struct kunit *test)
{
	struct rnd_state random = seeded(2);
	int round, i;

	for (round = 0; round < ROUNDS; round++) {
		struct el0pmu_caps caps = caps_with(round % 32, false);
		u32 start = caps.counters & (round & 32 ? prandom_u32_state(&random) : U32_MAX);
		struct el0pmu_shape shape = any_shape(&random, round % 32 + 1);
		unsigned int room = hweight32(start & ~EL0PMU_CYCLE_BIT) +
				    (shape.cycles && (start & EL0PMU_CYCLE_BIT));
		u8 chosen[EL0PMU_MAX_COUNTERS];
		u32 free = start, seen = 0;
		u32 given = el0pmu_policy_take_all(&free, shape, &caps, chosen);

		KUNIT_ASSERT_EQ(test, hweight32(given), shape.size <= room ? shape.size : 0);
		KUNIT_ASSERT_EQ(test, free, start & ~given);
		for (i = 0; given && i < shape.size; i++) {
			seen |= BIT(chosen[i]);
			if (chosen[i] == EL0PMU_CYCLE_COUNTER)
				KUNIT_ASSERT_TRUE(test, shape.cycles & BIT(i));
		}
		KUNIT_ASSERT_EQ(test, seen, given);
	}
}

/* The first set has the lowest counters exactly when the others still fit beside it. */
static void a_direct_set_costs_no_other_its_place(struct kunit *test)
{
	struct rnd_state random = seeded(3);
	int round;

	for (round = 0; round < ROUNDS; round++) {
		struct el0pmu_caps caps = caps_with(round % 32, false);
		u32 busy = prandom_u32_state(&random) & prandom_u32_state(&random);
		u32 free = caps.counters & ~busy;
		struct el0pmu_shape first = { 1 + below(&random, round % 32 / 2 + 1) };
		struct el0pmu_shape others = any_shape(&random, round % 32 / 2 + 1);
		u32 lowest;
		bool fit;

		caps.avoid_cycle_counter = round & 32;
		lowest = el0pmu_policy_direct(free, first.size, others, &caps);
		fit = el0pmu_policy_take_all(&free, first, &caps, NULL) &&
		      (!others.size || el0pmu_policy_take_all(&free, others, &caps, NULL));
		KUNIT_ASSERT_EQ(test, lowest, fit ? BIT(first.size) - 1 : 0);
	}
}

static struct el0pmu_census any_census(struct rnd_state *random, u32 busy)
{
	/* Sparse masks, so that each kind of occupant is often absent. */
	u32 sets = below(random, 2) ? busy & prandom_u32_state(random) : 0;
	u32 flexible = below(random, 3) ? busy & ~sets & prandom_u32_state(random) : 0;

	return (struct el0pmu_census){
		.ours = sets | (below(random, 3) ? busy & prandom_u32_state(random) : 0),
		.flexible = flexible,
		.cpu_wide = busy & ~sets & prandom_u32_state(random),
		.sets = sets,
	};
}

static void check_remedy(struct kunit *test, const struct el0pmu_census *census,
			 struct el0pmu_contender event, enum el0pmu_side turn, bool fits)
{
	enum el0pmu_remedy remedy = el0pmu_policy_remedy(census, event, turn, fits);
	u64 our_flexible = census->flexible & census->ours;
	u64 rivals = event.side == EL0PMU_US ? census->flexible & ~census->ours : our_flexible;
	bool can_have_flexible = event.side == EL0PMU_US ? census->flexible && fits : our_flexible;

	if (!event.pinned) {
		/* It takes nothing by force, and nothing out of turn. */
		if (remedy != EL0PMU_REFUSE) {
			KUNIT_ASSERT_EQ(test, remedy, EL0PMU_TAKE_TURN);
			KUNIT_ASSERT_TRUE(test, turn == event.side && rivals);
		}
		if (!event.shared_context && rivals && turn == event.side)
			KUNIT_ASSERT_EQ(test, remedy, EL0PMU_TAKE_TURN);
	} else if (can_have_flexible) {
		/* Flexible events pay before sets do, and armpmu's event cannot wait. */
		KUNIT_ASSERT_EQ(test, remedy,
				event.side == EL0PMU_US ? EL0PMU_WAIT : EL0PMU_EVICT_GROUP);
	} else {
		/* Only the CPU's pinned events outrank a thread's sets. */
		KUNIT_ASSERT_EQ(test, remedy, census->sets && !event.per_task ? EL0PMU_EVICT_SETS :
										EL0PMU_REFUSE);
	}
}

static void remedies_keep_perfs_priorities(struct kunit *test)
{
	struct rnd_state random = seeded(4);
	int round, bits;

	for (round = 0; round < ROUNDS / 4; round++) {
		struct el0pmu_census census = any_census(&random,
							 caps_with(round % 32, false).counters);

		for (bits = 0; bits < 64; bits++) {
			struct el0pmu_contender event = {
				.side = bits & 1 ? EL0PMU_US : EL0PMU_ARMPMU,
				.pinned = bits & 2,
				.per_task = bits & 4,
				.shared_context = bits & 8,
			};

			check_remedy(test, &census, event, bits & 16 ? EL0PMU_US : EL0PMU_ARMPMU,
				     bits & 32);
		}
	}
}

static void a_handover_refuses_only_its_losers(struct kunit *test)
{
	int bits;

	for (bits = 0; bits < 8; bits++) {
		struct el0pmu_contender event = {
			.side = bits & 1 ? EL0PMU_US : EL0PMU_ARMPMU,
			.per_task = bits & 2,
			.shared_context = bits & 4,
		};

		KUNIT_EXPECT_FALSE(test, el0pmu_policy_refuses(0, event));
		KUNIT_EXPECT_FALSE(test, el0pmu_policy_refuses(EL0PMU_BOTH & ~event.side, event));
		KUNIT_EXPECT_TRUE(test, el0pmu_policy_refuses(EL0PMU_BOTH, event));
		KUNIT_EXPECT_EQ(test, el0pmu_policy_refuses(event.side, event), (bits & 6) != 6);
	}
}

/* A group that rotates in every nth tick must find its side's turn about half the time. */
static void turns_fall_in_step_with_no_rotation(struct kunit *test)
{
	struct rnd_state random = seeded(5);
	unsigned int period, i, ours;

	for (period = 1; period <= 32; period++) {
		unsigned long start = prandom_u32_state(&random);

		for (ours = 0, i = 0; i < 1000; i++)
			ours += el0pmu_policy_turn(start + i * period) == EL0PMU_US;
		KUNIT_EXPECT_TRUE_MSG(test, ours > 450 && ours < 550, "period %u", period);
	}
}

static struct kunit_case policy_cases[] = {
	KUNIT_CASE(index_is_the_counter_plus_one),
	KUNIT_CASE(each_counter_has_its_own_entry),
	KUNIT_CASE(cycles_prefer_the_cycle_counter),
	KUNIT_CASE(a_shared_cycle_counter_goes_only_to_bare_readers),
	KUNIT_CASE(global_cycles_takes_no_event_counter),
	KUNIT_CASE(counters_12_and_13_go_last),
	KUNIT_CASE(events_fit_whenever_they_can),
	KUNIT_CASE(a_set_gets_all_its_counters_or_none),
	KUNIT_CASE(a_direct_set_costs_no_other_its_place),
	KUNIT_CASE(remedies_keep_perfs_priorities),
	KUNIT_CASE(a_handover_refuses_only_its_losers),
	KUNIT_CASE(turns_fall_in_step_with_no_rotation),
	{}
};

static struct kunit_suite policy_suite = {
	.name = "el0pmu_policy",
	.test_cases = policy_cases,
};

kunit_test_suite(policy_suite);
