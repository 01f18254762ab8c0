// SPDX-License-Identifier: MIT
/* Tests that need two CPUs, which may be in two clusters. A cycle is a nanosecond of the host's. */
#include "../backends.h"

TEST_F(any, a_count_follows_its_thread)
{
	struct el0pmu_set *set = open_set("cycles,cycles", EL0PMU_WATCH_SCHED);
	struct el0pmu_span span;
	uint64_t counts[2];

	move_to_cpu(1);
	for (int i = 0; i < 20; i++) {
		ASSERT_OK(el0pmu_begin(set, &span));
		move_to_cpu(i % 2);
		ASSERT_OK(el0pmu_end(set, &span));
		ASSERT_EQ(span.flags, EL0PMU_PREEMPTED | EL0PMU_MIGRATED);

		ASSERT_OK(el0pmu_begin(set, &span));
		spin_turns(1000000);
		ASSERT_OK(el0pmu_end(set, &span));
		ASSERT_TRUE(span.count[0] > 100000 && span.count[1] > 100000);
		ASSERT_TRUE(!(span.flags & EL0PMU_MIGRATED));
		ASSERT_OK(read_between_syscalls(set, counts));
	}
}

TEST_F(any, a_shared_set_counts_throughout_on_either_cpu)
{
	struct el0pmu_set *set = open_set("cycles", EL0PMU_SHARE);
	struct el0pmu_span span;
	int whole = 0;

	for (int i = 0; i < 20; i++) {
		move_to_cpu(i % 2);
		ASSERT_OK(el0pmu_begin(set, &span));
		spin_turns(100000);
		ASSERT_OK(el0pmu_end(set, &span));
		whole += !span.flags;
	}
	/* The kernel may take a group off for a moment, to let the other cluster's try. */
	ASSERT_RANGE(whole, 14, 20);
}

static struct el0pmu_profile *profile;
static struct el0pmu_region *region;
static volatile bool stopping;

static void *measure_until_stopped(void *spans)
{
	struct el0pmu_span span;

	while (!stopping) {
		REQUIRE(succeeds(el0pmu_region_begin(region, &span)));
		REQUIRE(succeeds(el0pmu_region_end(region, &span)));
		/* A count that went backwards would be huge. */
		REQUIRE(span.count[0] < 1ULL << 40 && span.count[1] < 1ULL << 40);
		++*(uint64_t *)spans;
	}
	return NULL;
}

TEST_F(any, readers_survive_being_moved_and_reported_on)
{
	uint64_t spans[3] = { 0 }, last = 0;
	struct el0pmu_stats stats;
	pthread_t threads[3];

	ASSERT_OK(el0pmu_profile_open(&profile, "cycles,cycles", backend));
	ASSERT_OK(el0pmu_region_get(profile, "busy", &region));
	for (int i = 0; i < 3; i++)
		ASSERT_OK(pthread_create(&threads[i], NULL, measure_until_stopped, &spans[i]));
	for (int round = 0; round < 60 || !last; round++) {
		cpu_set_t only = { 0 };

		CPU_SET(round % 2, &only);
		ASSERT_OK(pthread_setaffinity_np(threads[round % 3], sizeof(only), &only));
		if (!el0pmu_region_stats(region, 0, &stats)) {
			ASSERT_TRUE(stats.count >= last && stats.min <= stats.median);
			ASSERT_TRUE(stats.median <= stats.p99 && stats.p99 <= stats.max);
			last = stats.count;
		}
	}
	stopping = true;
	for (int i = 0; i < 3; i++)
		ASSERT_OK(pthread_join(threads[i], NULL));
	ASSERT_OK(el0pmu_region_stats(region, 1, &stats));
	ASSERT_EQ(stats.count, spans[0] + spans[1] + spans[2]);
}
