// SPDX-License-Identifier: MIT
/* Named regions and their reports. */
#include <fcntl.h>
#include <malloc.h>
#include <sys/wait.h>

#include "../backends.h"

/* What the compiler may put in a span of this test, beside its loop. */
#define SLACK 4

static struct el0pmu_profile *profile;
static struct el0pmu_region *region;
static struct el0pmu_stats stats;

static void open_profile(const char *events, unsigned int flags)
{
	REQUIRE(succeeds(el0pmu_profile_open(&profile, events, backend | flags)));
	REQUIRE(succeeds(el0pmu_region_get(profile, "loop", &region)));
}

static __attribute__((noinline)) int measure_spin(uint64_t turns)
{
	struct el0pmu_span span;

	el0pmu_region_begin(region, &span);
	spin_turns(turns);
	return el0pmu_region_end(region, &span);
}

static const char *report(enum el0pmu_format format)
{
	REQUIRE(succeeds(el0pmu_profile_report(profile, capture(), format)));
	return captured();
}

static void *measure_ramp(void *unused)
{
	for (int i = 1; i <= 100; i++)
		REQUIRE(succeeds(measure_spin(100 * i)));
	return NULL;
}

TEST_F(any, regions_gather_all_threads)
{
	pthread_t threads[3];

	open_profile("cycles,instructions", 0);
	for (int i = 0; i < 3; i++)
		ASSERT_OK(pthread_create(&threads[i], NULL, measure_ramp, NULL));
	measure_ramp(NULL);
	for (int i = 0; i < 3; i++)
		ASSERT_OK(pthread_join(threads[i], NULL));

	ASSERT_OK(el0pmu_region_stats(region, 1, &stats));
	ASSERT_EQ(stats.count, 400);
	ASSERT_RANGE(stats.min, 200, 200 + SLACK);
	ASSERT_RANGE(stats.median, 10000 - 5, 10000 + 5 + SLACK);
	ASSERT_RANGE(stats.p99, 19800 - 10, 19800 + 10 + SLACK);
	/* A switch in the middle of a read adds a retry. */
	ASSERT_RANGE(stats.max, 20000, 20200);
	ASSERT_RANGE(stats.total, 4 * 1010000, 4 * 1010000 + 400 * SLACK + 1000);
	ASSERT_EQ(stats.failed + stats.multiplexed, 0);
	ASSERT_FAILS(el0pmu_region_stats(region, 2, &stats), EINVAL, "no event 2");
}

/* 3,360 instructions: 32 turns of 100 and of 2 for the loop, and 96 more. */
static __attribute__((noinline)) void measure_frame(struct el0pmu_region *step)
{
	struct el0pmu_span outer, inner;

	el0pmu_region_begin(region, &outer);
	asm volatile(".rept 95; nop; .endr");
	for (int left = 32; left; left--) {
		el0pmu_region_begin(step, &inner);
		asm volatile(".rept 100; nop; .endr");
		el0pmu_region_end(step, &inner);
	}
	el0pmu_region_end(region, &outer);
}

TEST_F(any, nested_regions_come_within_two_percent)
{
	static const unsigned int flags[] = { 0, EL0PMU_WATCH_SCHED, EL0PMU_SHARE };
	static const char * const lists[] = { "r8", "r8,cycles,r8,r8", "r8,r8,r8,r8,r8,cycles" };
	struct el0pmu_region *step;
	uint64_t own;

	for (int i = 0; i < 9; i++) {
		open_profile(lists[i % 3], flags[i / 3]);
		ASSERT_OK(el0pmu_region_get(profile, "step", &step));
		/* The first makes the nodes and the histograms, and is to be right all the same. */
		measure_frame(step);
		ASSERT_OK(el0pmu_region_stats(region, 0, &stats));
		printf("# %s, flags %#x: %lu for 3360\n", lists[i % 3], flags[i / 3], stats.total);
		ASSERT_RANGE(stats.total, 3360 * 98 / 100, 3360 * 102 / 100);
		for (int round = 0; round < 10; round++)
			measure_frame(step);
		ASSERT_OK(el0pmu_region_stats(region, 0, &stats));
		ASSERT_RANGE(stats.median, 3360 * 98 / 100, 3360 * 102 / 100);
		ASSERT_OK(el0pmu_region_self(region, 0, &own));
		ASSERT_RANGE(own / 11, 160 - 32, 160 + 64);
		ASSERT_OK(el0pmu_region_stats(step, 0, &stats));
		ASSERT_RANGE(stats.median, 99, 101);
		el0pmu_profile_close(profile);
	}
}

TEST_F(any, short_regions_keep_their_ratio)
{
	struct el0pmu_region *slow;
	struct el0pmu_span span;

	open_profile("instructions,cycles", 0);
	ASSERT_OK(el0pmu_region_get(profile, "slow", &slow));
	for (int i = 0; i < 11; i++) {
		struct el0pmu_region *first = region, *second = slow;

		el0pmu_region_begin(first, &span);
		asm volatile(".rept 15; nop; .endr");
		el0pmu_region_end(first, &span);
		el0pmu_region_begin(second, &span);
		asm volatile(".rept 29; nop; .endr");
		el0pmu_region_end(second, &span);
	}
	ASSERT_OK(el0pmu_region_stats(region, 0, &stats));
	ASSERT_EQ(stats.median, 15);
	ASSERT_OK(el0pmu_region_stats(slow, 0, &stats));
	ASSERT_EQ(stats.median, 29);
}

static __attribute__((noinline)) void recurse(int depth)
{
	struct el0pmu_span span;

	el0pmu_region_begin(region, &span);
	spin_turns(500);
	if (depth) {
		recurse(depth - 1);
		recurse(depth - 1);
	}
	el0pmu_region_end(region, &span);
}

TEST_F(any, recursion_is_counted_once)
{
	uint64_t own;

	open_profile("instructions,cycles", 0);
	recurse(6);
	ASSERT_OK(el0pmu_region_stats(region, 0, &stats));
	ASSERT_EQ(stats.count, 127);
	/* Each call also has its tests and its prologue: 31 instructions in a hardened build. */
	ASSERT_RANGE(stats.total, 127 * 1000, 127 * 1035);
	ASSERT_EQ(stats.max, stats.total);
	ASSERT_OK(el0pmu_region_self(region, 0, &own));
	ASSERT_EQ(own, stats.total);
}

static void *measure_with_sigill_blocked(void *unused)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	REQUIRE(succeeds(measure_spin(100)));
	return NULL;
}

/* Such a thread gets read(2), which has another overhead. */
TEST_F(on_kernel, each_back_end_loses_its_own_overhead)
{
	open_profile("instructions", EL0PMU_BACKEND_SYSCALL);
	ASSERT_OK(measure_spin(100));
	in_thread(measure_with_sigill_blocked, NULL);
	ASSERT_HAS(report(EL0PMU_TABLE), "back end: mixed");
	ASSERT_OK(el0pmu_region_stats(region, 0, &stats));
	ASSERT_RANGE(stats.min, 200, 200 + SLACK);
	ASSERT_RANGE(stats.max, 200, 200 + SLACK);
}

static void *measure_once(void *unused)
{
	REQUIRE(succeeds(measure_spin(1)));
	return NULL;
}

TEST_F(any, memory_does_not_grow_with_spans_or_dead_threads)
{
	int descriptors = open_descriptors();
	size_t heap;
	long pages;

	open_profile("cycles", 0);
	in_thread(measure_once, NULL);
	heap = mallinfo2().uordblks;
	pages = mapped_pages();
	for (int i = 1; i <= 50; i++) {
		in_thread(measure_once, NULL);
		ASSERT_OK(measure_spin(i * i * i));
	}
	ASSERT_EQ(mallinfo2().uordblks, heap);
	ASSERT_EQ(mapped_pages(), pages);
	ASSERT_OK(el0pmu_region_stats(region, 0, &stats));
	ASSERT_EQ(stats.count, 101);

	el0pmu_profile_close(profile);
	ASSERT_EQ(open_descriptors(), descriptors);
	ASSERT_TRUE(mallinfo2().uordblks < heap && mapped_pages() < pages);
}

TEST_F(any, region_names_and_limits)
{
	struct el0pmu_region *again;
	char name[257] = "";

	open_profile("cycles", 0);
	ASSERT_FAILS(el0pmu_region_get(profile, "", &again), EINVAL, "1 to 255");
	memset(name, 'x', 256);
	ASSERT_FAILS(el0pmu_region_get(profile, name, &again), EINVAL, "1 to 255");
	ASSERT_OK(el0pmu_region_get(profile, name + 1, &again));
	for (int i = 2; i < EL0PMU_MAX_REGIONS; i++) {
		snprintf(name, sizeof(name), "%d", i);
		ASSERT_OK(el0pmu_region_get(profile, name, &again));
	}
	ASSERT_FAILS(el0pmu_region_get(profile, "one more", &again), ENOSPC, "at most 1024");
	ASSERT_OK(el0pmu_region_get(profile, "loop", &again));
	ASSERT_TRUE(again == region);
}

static void *end_elsewhere(void *span)
{
	REQUIRE(fails_with(el0pmu_region_end(region, span), ESRCH, "the thread"));
	return NULL;
}

static void *measure_without_counters(void *unused)
{
	struct el0pmu_set *all = open_set(SEVEN, 0);
	struct el0pmu_span span;

	REQUIRE(el0pmu_region_begin(region, &span) == -EBUSY);
	REQUIRE(el0pmu_region_end(region, &span) == -ECANCELED);
	el0pmu_close(all);
	REQUIRE(succeeds(el0pmu_profile_attach(profile)));
	return NULL;
}

TEST_F(any, failed_spans_are_reported_and_never_as_zero)
{
	struct el0pmu_span span;

	open_profile("cycles", 0);
	ASSERT_OK(el0pmu_region_begin(region, &span));
	in_thread(end_elsewhere, &span);
	in_thread(measure_without_counters, NULL);

	ASSERT_FAILS(el0pmu_region_stats(region, 0, &stats), ENODATA, "no span");
	ASSERT_EQ(stats.failed, 2);
	ASSERT_HAS(report(EL0PMU_TABLE), "loop: 0 spans, 2 more FAILED\n");
	ASSERT_HAS(report(EL0PMU_JSON), "\"count\": 0, \"min\": null, \"median\": null");
	ASSERT_HAS(report(EL0PMU_CSV), "\"loop\",\"cycles\",0,,,,,,");
}

TEST_F(any, a_thread_records_again_once_the_counters_are_free)
{
	int held[2], tries = 0;

	open_profile("r8,r8,r8,r8,r8,r8,cycles", 0);
	ASSERT_OK(measure_spin(1));
	held[0] = hold_counter(0);
	held[1] = hold_counter(0);
	usleep(20000);
	ASSERT_TRUE(measure_spin(1) < 0);
	close(held[0]);
	close(held[1]);
	while (measure_spin(1000) && tries++ < 100)
		usleep(1000);
	ASSERT_OK(el0pmu_region_stats(region, 0, &stats));
	ASSERT_EQ(stats.count, 2);
	ASSERT_RANGE(stats.max, 2000, 2000 + SLACK);
}

/* As a daemon does, it closes all that it has inherited and opens a log of its own. */
static void forked_worker(void)
{
	int logs[8];

	closefrom(3);
	for (int i = 0; i < 8; i++)
		logs[i] = open("/dev/null", O_WRONLY);
	REQUIRE(succeeds(measure_spin(1)));
	REQUIRE(succeeds(el0pmu_profile_attach(profile)));
	REQUIRE(succeeds(measure_spin(1)));
	REQUIRE(succeeds(el0pmu_region_stats(region, 0, &stats)));
	REQUIRE(stats.count == 2 && !stats.failed);
	el0pmu_profile_close(profile);
	for (int i = 0; i < 8; i++)
		REQUIRE(write(logs[i], "", 1) == 1);
}

TEST_F(any, a_forked_worker_has_its_own_spans_and_descriptors)
{
	int status;

	open_profile("cycles,instructions", 0);
	for (int i = 0; i < 3; i++)
		ASSERT_OK(measure_spin(1));
	ASSERT_OK(in_child(forked_worker));
	/* This runs no fork handlers. */
	if (!_Fork()) {
		forked_worker();
		_exit(0);
	}
	ASSERT_TRUE(wait(&status) > 0 && !status);
	ASSERT_OK(measure_spin(1));
	ASSERT_OK(el0pmu_region_stats(region, 0, &stats));
	ASSERT_EQ(stats.count, 4);
}

TEST_F(any, top_down_for_regions_gives_no_zeros_in_an_emulator)
{
	struct el0pmu_topdown_result result;
	struct el0pmu_pmu pmu;

	ASSERT_OK(el0pmu_pmu_find_any(&pmu));
	if (!el0pmu_pmu_has(&pmu, 0x23)) {
		ASSERT_FAILS(el0pmu_profile_open(&profile, "topdown", backend), ENOENT, "no top-down");
		return;
	}
	open_profile("instructions, TopDown,cycles", 0);
	ASSERT_OK(measure_spin(1000));
	ASSERT_HAS(report(EL0PMU_JSON), "[\"instructions\", \"cycles\", \"stall_");
	ASSERT_HAS(report(EL0PMU_TABLE), "counted nothing");
	ASSERT_FAILS(el0pmu_region_topdown(region, &result), ENODATA, "counted nothing");
}

TEST_F(any, multiplexed_spans_are_left_out)
{
	open_profile(FIVE, EL0PMU_SHARE);
	open_set(FIVE, EL0PMU_SHARE);
	for (int i = 0; i < 200; i++)
		ASSERT_OK(measure_spin(50000));
	ASSERT_OK(el0pmu_region_stats(region, 0, &stats));
	ASSERT_EQ(stats.count + stats.multiplexed, 200);
	ASSERT_RANGE(stats.multiplexed, 50, 150);
	ASSERT_RANGE(stats.min, 99900, 100100);
}

/* The suite parses what this leaves in /out. */
TEST_F(any, reports_keep_names_as_text)
{
	FILE *full = fopen("/dev/full", "w");

	open_profile("instructions,cycles:u", EL0PMU_WATCH_SCHED);
	measure_ramp(NULL);
	ASSERT_OK(el0pmu_region_get(profile, "=größe(\"a,b\")\033[2J\\", &region));
	ASSERT_OK(measure_spin(1));

	ASSERT_HAS(report(EL0PMU_TABLE), "=größe(\"a,b\")\\x1b[2J\\: 1 span");
	ASSERT_HAS(report(EL0PMU_TABLE), "100.0%  loop\n");
	ASSERT_HAS(report(EL0PMU_TABLE), el0pmu_backend_name(backend));
	write_file("/out/report.json", report(EL0PMU_JSON));
	write_file("/out/report.csv", report(EL0PMU_CSV_TREE));
	ASSERT_FAILS(el0pmu_profile_report(profile, full, EL0PMU_CSV), ENOSPC, "No space left");
	ASSERT_FAILS(el0pmu_profile_report(profile, full, 4), EINVAL, "unknown report format");
}
