// SPDX-License-Identifier: MIT
/* Named regions and their reports. */
#include <malloc.h>

#include "../backends.h"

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
	uint64_t overhead;

	open_profile("cycles,instructions", 0);
	for (int i = 0; i < 3; i++)
		ASSERT_OK(pthread_create(&threads[i], NULL, measure_ramp, NULL));
	measure_ramp(NULL);
	for (int i = 0; i < 3; i++)
		ASSERT_OK(pthread_join(threads[i], NULL));

	ASSERT_OK(el0pmu_region_stats(region, 1, &stats));
	overhead = stats.min - 200;
	ASSERT_EQ(stats.count, 400);
	ASSERT_RANGE(overhead, 20, backend & AT_EL0 ? 80 : 400);
	ASSERT_RANGE(stats.median - overhead, 10000 * 99 / 100, 10000 * 101 / 100);
	ASSERT_RANGE(stats.p99 - overhead, 19800 * 99 / 100, 19800 * 101 / 100);
	/* A switch in the middle of a read adds a retry. */
	ASSERT_RANGE(stats.max - overhead, 20000, 20200);
	ASSERT_RANGE(stats.total - 400 * overhead, 4 * 1010000, 4 * 1010000 + 1000);
	ASSERT_EQ(stats.failed + stats.multiplexed, 0);
	ASSERT_FAILS(el0pmu_region_stats(region, 2, &stats), EINVAL, "no event 2");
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
	REQUIRE(fails_with(measure_spin(1), ECANCELED, "el0pmu_profile_attach"));
	REQUIRE(succeeds(el0pmu_profile_attach(profile)));
	return NULL;
}

static void measure_after_fork(void)
{
	REQUIRE(fails_with(measure_spin(1), ECANCELED, "after fork"));
	REQUIRE(succeeds(el0pmu_profile_attach(profile)));
	REQUIRE(succeeds(measure_spin(1)));
	el0pmu_profile_close(profile);
}

TEST_F(any, failed_spans_are_reported_and_never_as_zero)
{
	struct el0pmu_span span;

	open_profile("cycles", 0);
	ASSERT_OK(el0pmu_region_begin(region, &span));
	in_thread(end_elsewhere, &span);
	in_thread(measure_without_counters, NULL);
	ASSERT_OK(in_child(measure_after_fork));

	ASSERT_FAILS(el0pmu_region_stats(region, 0, &stats), ENODATA, "no span");
	ASSERT_EQ(stats.failed, 3);
	ASSERT_HAS(report(EL0PMU_TABLE), "loop: 0 spans, 3 more FAILED\n");
	ASSERT_HAS(report(EL0PMU_JSON), "\"count\": 0, \"min\": null, \"median\": null");
	ASSERT_HAS(report(EL0PMU_CSV), "\"loop\",\"cycles\",0,,,,,,");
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
	ASSERT_RANGE(stats.min, 100000, 102000);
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
	ASSERT_HAS(report(EL0PMU_TABLE), "|##############################| loop\n");
	ASSERT_HAS(report(EL0PMU_TABLE), el0pmu_backend_name(backend));
	write_file("/out/report.json", report(EL0PMU_JSON));
	write_file("/out/report.csv", report(EL0PMU_CSV));
	ASSERT_FAILS(el0pmu_profile_report(profile, full, EL0PMU_CSV), ENOSPC, "No space left");
	ASSERT_FAILS(el0pmu_profile_report(profile, full, 3), EINVAL, "unknown report format");
}
