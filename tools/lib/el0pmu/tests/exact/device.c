// SPDX-License-Identifier: MIT
/* What sets gain from /dev/el0pmu. */
#include <signal.h>
#include <sys/mount.h>
#include <sys/resource.h>

#include "../backends.h"
#include "device.h"

#define CROWD 192

static pthread_barrier_t all_have_opened;
static int descriptors;

static void *count_in_a_crowd(void *unused)
{
	struct el0pmu_set *set = open_set("r8,r8,r8,r8,r8,cycles", 0);
	struct el0pmu_span span;

	REQUIRE(succeeds(el0pmu_begin(set, &span)));
	if (pthread_barrier_wait(&all_have_opened))
		REQUIRE(open_descriptors() == descriptors + 1);
	pthread_barrier_wait(&all_have_opened);
	spin_turns(100000);
	REQUIRE(succeeds(el0pmu_end(set, &span)) && in_range(span.count[5], 200000, 210000));
	el0pmu_close(set);
	return NULL;
}

TEST_F(on_device, any_number_of_threads_need_one_descriptor)
{
	pthread_t threads[CROWD];

	descriptors = open_descriptors();
	pthread_barrier_init(&all_have_opened, NULL, CROWD);
	for (int i = 0; i < CROWD; i++)
		ASSERT_OK(pthread_create(&threads[i], NULL, count_in_a_crowd, NULL));
	for (int i = 0; i < CROWD; i++)
		ASSERT_OK(pthread_join(threads[i], NULL));
	ASSERT_EQ(open_descriptors(), descriptors);
}

TEST_F(on_device, a_span_over_a_loss_fails_although_another_read_has_reported_it)
{
	struct el0pmu_set *set = open_set("r8,r8,r8,r8,r8,r8", 0);
	struct el0pmu_span outer, inner;
	int held[2];

	ASSERT_OK(el0pmu_begin(set, &outer));
	/* The first takes the cycle counter. */
	for (int i = 0; i < 2; i++)
		held[i] = hold_counter(0);
	for (int i = 0; i < 2; i++)
		close(held[i]);

	ASSERT_FAILS(el0pmu_begin(set, &inner), EBUSY, "hold the counters");
	ASSERT_OK(el0pmu_begin(set, &inner));
	spin_turns(1000);
	ASSERT_OK(el0pmu_end(set, &inner));
	ASSERT_RANGE(inner.count[5], 2000, 2150);
	ASSERT_FAILS(el0pmu_end(set, &outer), EBUSY, "during the span");
}

TEST_F(on_device, a_second_set_reads_right_in_part_and_whole)
{
	struct el0pmu_set *first = open_set("instructions,cycles", 0);
	struct el0pmu_set *second = open_set("r3,instructions,cycles", 0);
	uint64_t counts[3] = { [2] = 42 };

	spin_turns(500000);
	ASSERT_OK(el0pmu_read(second, counts, 2));
	ASSERT_TRUE(!counts[0] && in_range(counts[1], 1000000, 1010000) && counts[2] == 42);
	el0pmu_close(first);
	ASSERT_OK(el0pmu_read(second, counts, 3));
	ASSERT_RANGE(counts[2], 1000000, 1010000);
}

static struct el0pmu_set *interrupted;
static volatile int signals;

/* This request lays the thread's sets out afresh, with new values and offsets. */
static void rewind_sets(int signal)
{
	REQUIRE(succeeds(el0pmu_device_call(EL0PMU_IOC_RESUME, (uintptr_t)interrupted)));
	if (++signals % 100)
		ualarm(20 + signals % 37, 0);
}

/* The first set is read inline, and the second is not. */
TEST_F(on_device, reads_never_jump_at_a_rewind)
{
	signal(SIGALRM, rewind_sets);
	for (int sets = 1; sets <= 2; sets++) {
		uint64_t last = 0, now;

		interrupted = open_set("instructions", 0);
		ualarm(20, 0);
		while (signals < 100 * sets) {
			ASSERT_OK(el0pmu_read(interrupted, &now, 1));
			ASSERT_RANGE(now - last, 1, 1000000);
			last = now;
		}
	}
}

TEST_F(on_device, a_set_needs_no_sysfs)
{
	struct el0pmu_set *set;
	uint64_t counts[2];

	ASSERT_OK(unshare(CLONE_NEWNS) || mount("none", "/sys", "tmpfs", 0, NULL));
	ASSERT_OK(read_between_syscalls(open_set("cycles,INST_RETIRED", 0), counts));
	ASSERT_FAILS(el0pmu_open(&set, "cache-misses", backend), ENOENT, "'cache-misses'");
	ASSERT_FAILS(el0pmu_open(&set, SEVEN ",cycles", backend), E2BIG, "this machine has 6");
}
