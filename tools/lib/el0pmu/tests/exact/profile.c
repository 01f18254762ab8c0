// SPDX-License-Identifier: MIT
/* Named regions and their reports. */
#include <malloc.h>

#include "../guest.h"

static struct el0pmu_profile *profile;
static struct el0pmu_region *region;
static struct el0pmu_stats stats;

static void open_profile(const char *events, unsigned int flags)
{
	CHECK_OK(el0pmu_profile_open(&profile, events, backend | flags));
	CHECK_OK(el0pmu_region_get(profile, "loop", &region));
}

static __attribute__((noinline)) int measure_spin(uint64_t turns)
{
	struct el0pmu_span span;

	el0pmu_region_begin(region, &span);
	spin(turns);
	return el0pmu_region_end(region, &span);
}

static const char *report(enum el0pmu_format format)
{
	CHECK_OK(el0pmu_profile_report(profile, capture(), format));
	return captured();
}

static void *measure_ramp(void *unused)
{
	for (int i = 1; i <= 100; i++)
		CHECK_OK(measure_spin(100 * i));
	return NULL;
}

TEST(regions_gather_all_threads)
{
	pthread_t threads[3];
	uint64_t overhead;

	open_profile("cycles,instructions", 0);
	for (int i = 0; i < 3; i++)
		CHECK_OK(pthread_create(&threads[i], NULL, measure_ramp, NULL));
	measure_ramp(NULL);
	for (int i = 0; i < 3; i++)
		CHECK_OK(pthread_join(threads[i], NULL));

	CHECK_OK(el0pmu_region_stats(region, 1, &stats));
	overhead = stats.min - 200;
	CHECK_EQ(stats.count, 400);
	CHECK_RANGE(overhead, 20, backend & AT_EL0 ? 80 : 400);
	CHECK_RANGE(stats.median - overhead, 10000 * 99 / 100, 10000 * 101 / 100);
	CHECK_RANGE(stats.p99 - overhead, 19800 * 99 / 100, 19800 * 101 / 100);
	/* A switch in the middle of a read adds a retry. */
	CHECK_RANGE(stats.max - overhead, 20000, 20200);
	CHECK_RANGE(stats.total - 400 * overhead, 4 * 1010000, 4 * 1010000 + 1000);
	CHECK_EQ(stats.failed + stats.multiplexed, 0);
	CHECK_FAILS(el0pmu_region_stats(region, 2, &stats), EINVAL, "no event 2");
}

static void *measure_once(void *unused)
{
	CHECK_OK(measure_spin(1));
	return NULL;
}

TEST(memory_does_not_grow_with_spans_or_dead_threads)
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
		CHECK_OK(measure_spin(i * i * i));
	}
	CHECK_EQ(mallinfo2().uordblks, heap);
	CHECK_EQ(mapped_pages(), pages);
	CHECK_OK(el0pmu_region_stats(region, 0, &stats));
	CHECK_EQ(stats.count, 101);

	el0pmu_profile_close(profile);
	CHECK_EQ(open_descriptors(), descriptors);
	CHECK(mallinfo2().uordblks < heap && mapped_pages() < pages);
}

TEST(region_names_and_limits)
{
	struct el0pmu_region *again;
	char name[257] = "";

	open_profile("cycles", 0);
	CHECK_FAILS(el0pmu_region_get(profile, "", &again), EINVAL, "1 to 255");
	memset(name, 'x', 256);
	CHECK_FAILS(el0pmu_region_get(profile, name, &again), EINVAL, "1 to 255");
	CHECK_OK(el0pmu_region_get(profile, name + 1, &again));
	for (int i = 2; i < EL0PMU_MAX_REGIONS; i++) {
		snprintf(name, sizeof(name), "%d", i);
		CHECK_OK(el0pmu_region_get(profile, name, &again));
	}
	CHECK_FAILS(el0pmu_region_get(profile, "one more", &again), ENOSPC, "at most 1024");
	CHECK_OK(el0pmu_region_get(profile, "loop", &again));
	CHECK(again == region);
}

static void *end_elsewhere(void *span)
{
	CHECK_FAILS(el0pmu_region_end(region, span), ESRCH, "the thread");
	return NULL;
}

static void *measure_without_counters(void *unused)
{
	struct el0pmu_set *all = open_set(SEVEN, 0);
	struct el0pmu_span span;

	CHECK_EQ(el0pmu_region_begin(region, &span), -EBUSY);
	CHECK_EQ(el0pmu_region_end(region, &span), -ECANCELED);
	el0pmu_close(all);
	CHECK_FAILS(measure_spin(1), ECANCELED, "el0pmu_profile_attach");
	CHECK_OK(el0pmu_profile_attach(profile));
	return NULL;
}

static void measure_after_fork(void)
{
	CHECK_FAILS(measure_spin(1), ECANCELED, "after fork");
	CHECK_OK(el0pmu_profile_attach(profile));
	CHECK_OK(measure_spin(1));
	el0pmu_profile_close(profile);
}

TEST(failed_spans_are_reported_and_never_as_zero)
{
	struct el0pmu_span span;

	open_profile("cycles", 0);
	CHECK_OK(el0pmu_region_begin(region, &span));
	in_thread(end_elsewhere, &span);
	in_thread(measure_without_counters, NULL);
	CHECK_OK(in_child(measure_after_fork));

	CHECK_FAILS(el0pmu_region_stats(region, 0, &stats), ENODATA, "no span");
	CHECK_EQ(stats.failed, 3);
	CHECK_HAS(report(EL0PMU_TABLE), "loop: 0 spans, 3 more FAILED\n");
	CHECK_HAS(report(EL0PMU_JSON), "\"count\": 0, \"min\": null, \"median\": null");
	CHECK_HAS(report(EL0PMU_CSV), "\"loop\",\"cycles\",0,,,,,,");
}

TEST(multiplexed_spans_are_left_out)
{
	open_profile(FIVE, EL0PMU_SHARE);
	open_set(FIVE, EL0PMU_SHARE);
	for (int i = 0; i < 200; i++)
		CHECK_OK(measure_spin(50000));
	CHECK_OK(el0pmu_region_stats(region, 0, &stats));
	CHECK_EQ(stats.count + stats.multiplexed, 200);
	CHECK_RANGE(stats.multiplexed, 50, 150);
	CHECK_RANGE(stats.min, 100000, 102000);
}

/* The suite parses what this leaves in /out. */
TEST(reports_keep_names_as_text)
{
	FILE *full = fopen("/dev/full", "w");

	open_profile("instructions,cycles:u", EL0PMU_WATCH_SCHED);
	measure_ramp(NULL);
	CHECK_OK(el0pmu_region_get(profile, "=größe(\"a,b\")\033[2J\\", &region));
	CHECK_OK(measure_spin(1));

	CHECK_HAS(report(EL0PMU_TABLE), "=größe(\"a,b\")\\x1b[2J\\: 1 span");
	CHECK_HAS(report(EL0PMU_TABLE), "|##############################| loop\n");
	CHECK_HAS(report(EL0PMU_TABLE), el0pmu_backend_name(backend));
	write_file("/out/report.json", report(EL0PMU_JSON));
	write_file("/out/report.csv", report(EL0PMU_CSV));
	CHECK_FAILS(el0pmu_profile_report(profile, full, EL0PMU_CSV), ENOSPC, "No space left");
	CHECK_FAILS(el0pmu_profile_report(profile, full, 3), EINVAL, "unknown report format");
}
