// SPDX-License-Identifier: MIT
/* What a read costs. Under -icount the instruction counter is its own meter. */
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "../backends.h"
#include "stubs.h"

#define FOUR "instructions,cycles,instructions,cycles"

/* From one read's mrs to the next one's is exactly one read, with its check and its store. */
EL0PMU_INLINE uint64_t cost_of(struct el0pmu_set *set, unsigned int n, int ordered)
{
	uint64_t first[4], second[4];

	if (unlikely(ordered ? el0pmu_read(set, first, n) : el0pmu_read_unordered(set, first, n)))
		abort();
	if (unlikely(ordered ? el0pmu_read(set, second, n) : el0pmu_read_unordered(set, second, n)))
		abort();
	return second[0] - first[0];
}

static __attribute__((noinline, hot)) uint64_t one_unordered(struct el0pmu_set *set)
{
	return cost_of(set, 1, 0);
}

static __attribute__((noinline, hot)) uint64_t one_ordered(struct el0pmu_set *set)
{
	return cost_of(set, 1, 1);
}

static __attribute__((noinline, hot)) uint64_t four_unordered(struct el0pmu_set *set)
{
	return cost_of(set, 4, 0);
}

static __attribute__((noinline, hot)) uint64_t four_ordered(struct el0pmu_set *set)
{
	return cost_of(set, 4, 1);
}

/* The least of three, since a switch can make one of them retry. */
static uint64_t least(uint64_t (*cost)(struct el0pmu_set *), struct el0pmu_set *set)
{
	uint64_t a = cost(set), b = cost(set), c = cost(set);

	return MIN(a, MIN(b, c));
}

TEST_F(at_el0, reads_are_within_their_budgets)
{
	struct el0pmu_set *set = open_set(FOUR, 0);
	uint64_t one = least(one_ordered, set), four = least(four_ordered, set);

	printf("# instructions in an ordered read of one counter: %lu; of four: %lu\n", one, four);
	/* Perf events are read out of line. */
	ASSERT_RANGE(one, 10, uses_device() ? 14 : 60);
	ASSERT_RANGE(four, 16, uses_device() ? 24 : 110);
	/* The difference is the ISB. */
	ASSERT_EQ(least(one_unordered, set), one - 1);
	ASSERT_EQ(least(four_unordered, set), four - 1);
}

TEST_F(any, overhead_subtracts_exactly)
{
	struct el0pmu_set *set = open_set("instructions", 0);
	uint64_t overhead, before, after;

	ASSERT_OK(el0pmu_read_overhead(set, &overhead, 1, 1));
	if (unlikely(el0pmu_read(set, &before, 1)))
		abort();
	spin_turns(1000);
	if (unlikely(el0pmu_read(set, &after, 1)))
		abort();
	/* The compiler may set up the loop, or a read, on either side. */
	ASSERT_RANGE(after - before - overhead, 2000 - 3, 2000 + 3);
}

TEST_F(at_el0, reads_spans_and_regions_make_no_system_call)
{
	struct el0pmu_set *set = open_set("instructions,cycles", EL0PMU_SHARE);
	struct el0pmu_profile *profile;
	struct el0pmu_region *region;
	struct el0pmu_span span;
	uint64_t counts[2];
	int err = 0;

	ASSERT_OK(el0pmu_profile_open(&profile, "instructions,cycles", backend));
	ASSERT_OK(el0pmu_region_get(profile, "loop", &region));
	/* Strict mode allows read(2), so take away what that could read. */
	closefrom(3);
	ASSERT_OK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT));
	for (int i = 1; i < 2000; i++) {
		err |= el0pmu_read(set, counts, 2);
		err |= el0pmu_begin(set, &span);
		err |= el0pmu_end(set, &span);
		err |= el0pmu_region_begin(region, &span);
		spin_turns(i);
		err |= el0pmu_region_end(region, &span);
	}
	syscall(SYS_exit, !!err);
}

static uint32_t first_instruction(unsigned int index)
{
	if (!index || index > 32)
		return 0x51000631;		/* sub w17, w17, #1 */
	if (index == 32)
		return 0xd53b9d0f;		/* mrs x15, pmccntr_el0 */
	return 0xd53be80f + 32 * (index - 1);	/* mrs x15, pmevcntrN_el0 */
}

/* QEMU has six event counters, so the other stubs can only be inspected. */
TEST_F(on_el0pmu, each_stub_names_its_counter)
{
	for (unsigned int index = 0; index < 64; index++) {
		for (unsigned int width = 32; width <= 64; width += 32) {
			const uint32_t *code = el0pmu_stub(index, width);

			/* bti c */
			code += *code == 0xd503245f;
			ASSERT_EQ(*code, first_instruction(index));
		}
	}
}
