// SPDX-License-Identifier: MIT
/* Takes five seconds: without -icount, that is when cycles pass 2^32. */
#include "../backends.h"

TEST_F(at_el0, counts_are_right_past_32_bits)
{
	struct el0pmu_set *set = open_set("cycles,cycles", 0);
	uint64_t counts[2];

	do {
		spin_turns(100000);
		ASSERT_OK(read_between_syscalls(set, counts));
	} while (MAX(counts[0], counts[1]) < 5000000000);
	ASSERT_TRUE(MIN(counts[0], counts[1]) > 1ULL << 32);
}
