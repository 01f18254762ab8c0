// SPDX-License-Identifier: MIT
/* The search for what hides a driver from this process. */
#include <sys/resource.h>

#include "../harness.h"
#include "obstacle.h"

static int lowest_free_descriptor(void)
{
	int descriptor = dup(STDERR_FILENO);

	REQUIRE(descriptor >= 0 && !close(descriptor));
	return descriptor;
}

static void allow_descriptors(rlim_t count)
{
	REQUIRE(!setrlimit(RLIMIT_NOFILE, &(struct rlimit){ count, count }));
}

TEST(it_needs_two_descriptors_and_keeps_none)
{
	int lowest = lowest_free_descriptor();

	/* The harness may have left descriptors above the lowest free one. */
	close(lowest + 1);
	allow_descriptors(lowest + 2);
	for (int i = 0; i < 3; i++)
		ASSERT_NE(el0pmu_obstacle_check(), -EMFILE);

	allow_descriptors(lowest + 1);
	ASSERT_FAILS(el0pmu_obstacle_check(), EMFILE, "ulimit -n");
	ASSERT_EQ(lowest_free_descriptor(), lowest);
}
