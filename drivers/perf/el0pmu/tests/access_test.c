// SPDX-License-Identifier: GPL-2.0-only

#include "../access/decide.h"
#include "testing.h"

static void every_combination_of_claims(struct kunit *test)
{
	unsigned int bits;

	for (bits = 0; bits < 64; bits++) {
		struct el0pmu_claims claims = {
			.owner = bits & 1,
			.task = bits & 2,
			.process = bits & 4,
			.global = bits & 8,
			.armpmu = bits & 16 ? EL0PMU_ACCESS_READ : 0,
			.thread = bits & 32,
		};
		u32 access = el0pmu_access_decide(claims);
		bool writes = access & ARMV8_PMU_USERENR_EN;
		bool reads_events = writes || (access & ARMV8_PMU_USERENR_ER);
		bool reads_cycles = writes || (access & ARMV8_PMU_USERENR_CR);
		bool reader = claims.owner || claims.task || claims.thread || claims.process;

		KUNIT_EXPECT_EQ_MSG(test, writes, claims.owner, "claims %#x", bits);
		KUNIT_EXPECT_EQ_MSG(test, reads_cycles, reader || claims.global,
				    "claims %#x", bits);
		KUNIT_EXPECT_EQ_MSG(test, reads_events, reader || (claims.global && claims.armpmu),
				    "claims %#x", bits);
		/* That bit is how we recognise KVM's value. */
		KUNIT_EXPECT_FALSE(test, access & ARMV8_PMU_USERENR_SW);
	}
}

/* PMUv3p9's UEN confines a reader to the counters that armpmu has opened one by one. */
static void global_cycles_does_not_widen_armpmus_grant(struct kunit *test)
{
	u32 per_counter = ARMV8_PMU_USERENR_ER | BIT(4);
	struct el0pmu_claims claims = { .global = true, .armpmu = per_counter };

	KUNIT_EXPECT_EQ(test, el0pmu_access_decide(claims), per_counter | ARMV8_PMU_USERENR_CR);
}

static void counting_needs_no_permission_of_ours(struct kunit *test)
{
	KUNIT_EXPECT_TRUE(test, el0pmu_access_allowed(0, false, false));
	KUNIT_EXPECT_TRUE(test, el0pmu_access_allowed(EL0PMU_CYCLES, false, false));
}

static void reading_needs_the_capability_or_the_group(struct kunit *test)
{
	KUNIT_EXPECT_FALSE(test, el0pmu_access_allowed(EL0PMU_READER, false, false));
	KUNIT_EXPECT_TRUE(test, el0pmu_access_allowed(EL0PMU_READER, true, false));
	KUNIT_EXPECT_TRUE(test, el0pmu_access_allowed(EL0PMU_READER, false, true));
	KUNIT_EXPECT_TRUE(test, el0pmu_access_allowed(EL0PMU_READER | EL0PMU_BARE, false, true));
}

static void owning_needs_the_capability(struct kunit *test)
{
	KUNIT_EXPECT_FALSE(test, el0pmu_access_allowed(EL0PMU_READER | EL0PMU_OWNER, false, true));
	KUNIT_EXPECT_TRUE(test, el0pmu_access_allowed(EL0PMU_READER | EL0PMU_OWNER, true, false));
}

static struct kunit_case access_cases[] = {
	KUNIT_CASE(every_combination_of_claims),
	KUNIT_CASE(global_cycles_does_not_widen_armpmus_grant),
	KUNIT_CASE(counting_needs_no_permission_of_ours),
	KUNIT_CASE(reading_needs_the_capability_or_the_group),
	KUNIT_CASE(owning_needs_the_capability),
	{}
};

static struct kunit_suite access_suite = {
	.name = "el0pmu_access",
	.test_cases = access_cases,
};

kunit_test_suite(access_suite);
