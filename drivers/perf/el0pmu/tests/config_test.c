// SPDX-License-Identifier: GPL-2.0-only

#include "testing.h"

#define OUR_TYPE	PERF_TYPE_MAX
#define ATTR(...)	(&(struct perf_event_attr){ __VA_ARGS__ })

static int decode_on(const struct perf_event_attr *attr, const struct el0pmu_caps *caps, bool vhe,
		     struct el0pmu_config *config)
{
	int number = el0pmu_config_number(attr, caps);

	return number < 0 ? number : el0pmu_config_decode(attr, number, caps, vhe, config);
}

/* Returns the roles or an error, on a PMU with thresholds up to threshold_max. */
static int decode(struct perf_event_attr *attr, u32 threshold_max)
{
	struct el0pmu_caps caps = caps_with(6, false);
	struct el0pmu_config config;

	attr->type = OUR_TYPE;
	caps.threshold_max = threshold_max;
	return decode_on(attr, &caps, false, &config) ?: config.roles;
}

static void every_reserved_bit_is_refused(struct kunit *test)
{
	int bit;

	for (bit = 0; bit < 64; bit++) {
		KUNIT_EXPECT_EQ_MSG(test, decode(ATTR(.config = BIT_ULL(bit)), 4095) == -EINVAL,
				    bit > 15, "config bit %d", bit);
		KUNIT_EXPECT_EQ_MSG(test, decode(ATTR(.config1 = BIT_ULL(bit)), 4095) == -EINVAL,
				    bit > 16, "config1 bit %d", bit);
		KUNIT_EXPECT_EQ(test, decode(ATTR(.config2 = BIT_ULL(bit)), 4095), -EINVAL);
	}
	KUNIT_EXPECT_EQ(test, decode(ATTR(.config = EL0PMU_EVENT_CHAIN), 0), -EINVAL);
}

static void a_number_that_the_type_register_would_cut_is_refused(struct kunit *test)
{
	struct el0pmu_caps caps = caps_with(6, false);
	struct el0pmu_config config;

	caps.event_max = 0x3ff;
	KUNIT_EXPECT_EQ(test, decode_on(ATTR(.type = OUR_TYPE, .config = 0x3ff), &caps, false,
					&config), 0);
	KUNIT_EXPECT_EQ(test, decode_on(ATTR(.type = OUR_TYPE, .config = 0x8006), &caps, false,
					&config), -EINVAL);
}

static void what_armpmu_ignores_can_be_dropped(struct kunit *test)
{
	struct rnd_state random = seeded(2);
	struct el0pmu_caps caps = caps_with(6, false);
	struct el0pmu_config config;
	int round;

	for (round = 0; round < ROUNDS; round++) {
		struct perf_event_attr attr = {
			.type = PERF_TYPE_RAW,
			.config = (u64)prandom_u32_state(&random) << 16 | INSTRUCTIONS,
			.config1 = prandom_u32_state(&random) & ~EL0PMU_THRESHOLD,
			.config2 = prandom_u32_state(&random),
		};
		bool reader = attr.config1 & EL0PMU_RDPMC;

		el0pmu_config_drop_reserved(&attr);
		KUNIT_ASSERT_EQ(test, decode_on(&attr, &caps, false, &config), 0);
		KUNIT_ASSERT_EQ(test, config.type & ~ARMV8_PMU_INCLUDE_EL2, INSTRUCTIONS);
		KUNIT_ASSERT_EQ(test, config.roles, reader ? EL0PMU_READER : 0);
	}
}

static void thresholds_need_the_hardware(struct kunit *test)
{
	int bit;

	for (bit = 2; bit <= 16; bit++)
		KUNIT_EXPECT_EQ(test, decode(ATTR(.config1 = BIT_ULL(bit)), 0), -EINVAL);
	KUNIT_EXPECT_EQ(test, decode(ATTR(.config1 = 255 << 5), 255), 0);
	KUNIT_EXPECT_EQ(test, decode(ATTR(.config1 = 256 << 5), 255), -EINVAL);
}

static void thresholds_reach_the_type_register(struct kunit *test)
{
	struct perf_event_attr attr = { .type = OUR_TYPE, .config = 0x11, .exclude_hv = 1 };
	struct el0pmu_caps caps = caps_with(6, true);
	struct el0pmu_config config;
	u64 control;

	caps.threshold_max = 4095;
	for (control = 0; control < 8; control++) {
		attr.config1 = 0xabc << 5 | control << 2;
		KUNIT_ASSERT_EQ(test, decode_on(&attr, &caps, false, &config), 0);
		KUNIT_EXPECT_EQ(test, config.type, control << 61 | 0xabcULL << 32 | 0x11);
		/* The cycle counter has no threshold. */
		KUNIT_EXPECT_EQ(test, config.roles, 0);
	}

	attr.config1 = 7 << 2;
	KUNIT_ASSERT_EQ(test, decode_on(&attr, &caps, false, &config), 0);
	KUNIT_EXPECT_EQ(test, config.type, 0x11);
}

static void readers_get_their_roles(struct kunit *test)
{
	int cycles = EL0PMU_CYCLES | EL0PMU_READER;

	KUNIT_EXPECT_EQ(test, decode(ATTR(.config = 8, .config1 = 1), 0), 0);
	KUNIT_EXPECT_EQ(test, decode(ATTR(.config = 8, .config1 = 3, .inherit = 1), 0),
			EL0PMU_READER);
	KUNIT_EXPECT_EQ(test, decode(ATTR(.config = 0x11, .inherit = 1), 0), EL0PMU_CYCLES);
	KUNIT_EXPECT_EQ(test, decode(ATTR(.config = 0x11, .config1 = 2), 0), cycles);
	KUNIT_EXPECT_EQ(test, decode(ATTR(.config = 0x11, .config1 = 3), 0),
			cycles | EL0PMU_BARE_IF_UNMAPPED);
	KUNIT_EXPECT_EQ(test, decode(ATTR(.config = 0x11, .config1 = 2, .inherit = 1), 0),
			cycles | EL0PMU_BARE);
	KUNIT_EXPECT_EQ(test, decode(ATTR(.config = 0x11, .config1 = 2, .inherit = 1,
					  .sample_period = 9), 0), cycles);
}

static void an_owner_is_never_an_accident(struct kunit *test)
{
	struct perf_event_attr attr = {};
	int bits;

	for (bits = 0; bits < 16; bits++) {
		attr.config = bits & 1 ? EL0PMU_EVENT_OWN_PMU : INSTRUCTIONS;
		attr.config1 = bits & 2 ? EL0PMU_RDPMC : 0;
		attr.pinned = !!(bits & 4);
		attr.exclusive = !!(bits & 8);
		KUNIT_EXPECT_EQ(test, !!(decode(&attr, 0) & EL0PMU_OWNER), bits == 15);
	}
}

static void missing_features_are_not_supported(struct kunit *test)
{
	struct perf_event_attr sampler = { .type = OUR_TYPE, .sample_period = 1000 };
	struct el0pmu_caps caps = caps_with(6, false);
	struct el0pmu_config config;

	KUNIT_EXPECT_EQ(test, decode(ATTR(.exclude_idle = 1), 0), -EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, decode(ATTR(.sample_type = PERF_SAMPLE_BRANCH_STACK), 0),
			-EOPNOTSUPP);
	KUNIT_EXPECT_EQ(test, decode_on(&sampler, &caps, false, &config), 0);
	caps.interrupt = false;
	KUNIT_EXPECT_EQ(test, decode_on(&sampler, &caps, false, &config), -EOPNOTSUPP);
}

static bool counts_at(u64 type, int level)
{
	if (level == 2)
		return type & BIT(27);

	return !(type & BIT(30 + level));
}

static void filters_count_each_mode_of_each_world_as_asked(struct kunit *test)
{
	struct perf_event_attr attr = { .type = OUR_TYPE };
	struct el0pmu_caps caps = caps_with(6, false);
	struct el0pmu_config config;
	int bits;

	for (bits = 0; bits < 64; bits++) {
		bool user = bits & 1, kernel = bits & 2, hypervisor = bits & 4;
		bool host = bits & 8, guest = bits & 16, vhe = bits & 32;

		attr.exclude_user = !user;
		attr.exclude_kernel = !kernel;
		attr.exclude_hv = !hypervisor;
		attr.exclude_host = !host;
		attr.exclude_guest = !guest;
		KUNIT_ASSERT_EQ(test, decode_on(&attr, &caps, vhe, &config), 0);

		KUNIT_EXPECT_EQ(test, counts_at(config.type, 0), host && user);
		KUNIT_EXPECT_EQ(test, counts_at(config.type, vhe ? 2 : 1), host && kernel);
		KUNIT_EXPECT_EQ(test, counts_at(config.guest_type, 0), guest && user);
		KUNIT_EXPECT_EQ(test, counts_at(config.guest_type, 1), guest && kernel);
		KUNIT_EXPECT_EQ(test, counts_at(config.guest_type, 2),
				host && (vhe ? kernel : hypervisor));
	}
}

static int number_of(u32 type, u64 config, const struct el0pmu_caps *caps)
{
	return el0pmu_config_number(ATTR(.type = type, .config = config), caps);
}

static void generic_names_follow_what_the_core_has(struct kunit *test)
{
	u64 branches = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	u64 l1d_misses = PERF_COUNT_HW_CACHE_L1D | PERF_COUNT_HW_CACHE_RESULT_MISS << 16;
	struct el0pmu_caps caps = caps_with(6, false);

	KUNIT_EXPECT_EQ(test, number_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, &caps), 0x11);
	KUNIT_EXPECT_EQ(test, number_of(PERF_TYPE_HARDWARE, branches, &caps), -ENOENT);
	KUNIT_EXPECT_EQ(test, number_of(PERF_TYPE_HW_CACHE, l1d_misses, &caps), -ENOENT);
	KUNIT_EXPECT_EQ(test, number_of(PERF_TYPE_RAW, 0x21, &caps), 0x21);

	caps.events[0] |= BIT_ULL(0x0c);
	KUNIT_EXPECT_EQ(test, number_of(PERF_TYPE_HARDWARE, branches, &caps), 0x0c);

	caps.events[0] = U64_MAX;
	KUNIT_EXPECT_EQ(test, number_of(PERF_TYPE_HARDWARE, branches, &caps), 0x21);
	KUNIT_EXPECT_EQ(test, number_of(PERF_TYPE_HW_CACHE, l1d_misses, &caps), 0x03);
	KUNIT_EXPECT_EQ(test, number_of(PERF_TYPE_HW_CACHE, l1d_misses | 1 << 8, &caps), -ENOENT);
	KUNIT_EXPECT_EQ(test, number_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, &caps),
			-ENOENT);
	KUNIT_EXPECT_EQ(test, number_of(PERF_TYPE_HARDWARE, PERF_COUNT_HW_MAX, &caps), -EINVAL);
	KUNIT_EXPECT_EQ(test, number_of(PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_MAX, &caps),
			-EINVAL);
	KUNIT_EXPECT_EQ(test, number_of(PERF_TYPE_HW_CACHE, BIT_ULL(24), &caps), -EINVAL);
}

static void clusters_share_the_least_of_each_limit(struct kunit *test)
{
	struct el0pmu_caps big = caps_with(20, true), little = caps_with(4, false);
	struct el0pmu_machine machine = {};

	big.threshold_max = 255;
	big.slots = 8;
	little.slots = 3;
	el0pmu_machine_add(&machine, &big);
	KUNIT_EXPECT_EQ(test, machine.every.wide, big.counters);
	KUNIT_EXPECT_EQ(test, machine.every.slots, 8);

	little.interrupt = false;
	el0pmu_machine_add(&machine, &little);
	el0pmu_machine_add(&machine, &big);
	KUNIT_EXPECT_EQ(test, machine.every.counters, little.counters);
	KUNIT_EXPECT_EQ(test, machine.every.wide, EL0PMU_CYCLE_BIT);
	KUNIT_EXPECT_EQ(test, machine.every.threshold_max, 0);
	KUNIT_EXPECT_EQ(test, machine.every.slots, 0);
	KUNIT_EXPECT_FALSE(test, machine.every.interrupt);
}

static void an_event_stays_off_a_cluster_that_lacks_it(struct kunit *test)
{
	struct el0pmu_caps big = caps_with(6, true), little = caps_with(6, false);
	struct el0pmu_machine machine = {};
	u64 only_big[] = { 0x3f, 0x4005, 0x8162, INSTRUCTIONS | 1ULL << 32 };
	int i;

	big.events[0] |= BIT_ULL(0x3f);
	big.events[1] |= BIT_ULL(5);
	big.threshold_max = 1;
	little.event_max = 0x3ff;
	little.interrupt = false;
	el0pmu_machine_add(&machine, &big);
	el0pmu_machine_add(&machine, &little);

	for (i = 0; i < ARRAY_SIZE(only_big); i++) {
		KUNIT_EXPECT_TRUE(test, el0pmu_caps_can_count(&big, &machine, only_big[i], false));
		KUNIT_EXPECT_FALSE(test, el0pmu_caps_can_count(&little, &machine, only_big[i],
							       false));
	}
	KUNIT_EXPECT_TRUE(test, el0pmu_caps_lack_event(&machine.every, 0x4005));
	KUNIT_EXPECT_TRUE(test, el0pmu_caps_can_count(&little, &machine, INSTRUCTIONS, false));
	KUNIT_EXPECT_FALSE(test, el0pmu_caps_can_count(&little, &machine, INSTRUCTIONS, true));
	/* No CPU advertises the first, and none can advertise the second. */
	KUNIT_EXPECT_TRUE(test, el0pmu_caps_can_count(&little, &machine, 0x03, false));
	KUNIT_EXPECT_TRUE(test, el0pmu_caps_can_count(&little, &machine, 0xc0, false));
}

static struct kunit_case config_cases[] = {
	KUNIT_CASE(every_reserved_bit_is_refused),
	KUNIT_CASE(a_number_that_the_type_register_would_cut_is_refused),
	KUNIT_CASE(what_armpmu_ignores_can_be_dropped),
	KUNIT_CASE(thresholds_need_the_hardware),
	KUNIT_CASE(thresholds_reach_the_type_register),
	KUNIT_CASE(readers_get_their_roles),
	KUNIT_CASE(an_owner_is_never_an_accident),
	KUNIT_CASE(missing_features_are_not_supported),
	KUNIT_CASE(filters_count_each_mode_of_each_world_as_asked),
	KUNIT_CASE(generic_names_follow_what_the_core_has),
	KUNIT_CASE(clusters_share_the_least_of_each_limit),
	KUNIT_CASE(an_event_stays_off_a_cluster_that_lacks_it),
	{}
};

static struct kunit_suite config_suite = {
	.name = "el0pmu_config",
	.test_cases = config_cases,
};

kunit_test_suite(config_suite);
