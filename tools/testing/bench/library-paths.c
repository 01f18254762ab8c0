// SPDX-License-Identifier: GPL-2.0-only
/* The paths of el0pmu-bench that are libel0pmu's own work. */

#include <el0pmu.h>
#include <err.h>
#include <pthread.h>
#include <stdlib.h>

#include "library-paths.h"
#include "server.h"

static inline void check(int status)
{
	if (__builtin_expect(status, 0))
		errx(1, "%s", el0pmu_error());
}

static __always_inline void measure_read(const struct trial *trial, unsigned int n, bool ordered)
{
	struct el0pmu_set *set = open_set(trial);
	uint64_t counts[MAX_GROUP];

	MEASURE(1, check(ordered ? el0pmu_read(set, counts, n) :
				   el0pmu_read_unordered(set, counts, n)));
	if (!counts[n - 1])
		errx(1, "the read gave no count");
}

void path_read_ordered(const struct trial *trial)
{
	WITH_CONSTANT_SIZE(measure_read, trial, true);
}

void path_read_unordered(const struct trial *trial)
{
	WITH_CONSTANT_SIZE(measure_read, trial, false);
}

/* The function that other languages call. */
int read_by_symbol(struct el0pmu_set *set, uint64_t *counts, unsigned int n) __asm__("el0pmu_read");

void path_read_symbol(const struct trial *trial)
{
	struct el0pmu_set *set = open_set(trial);
	uint64_t counts[MAX_GROUP];

	MEASURE(1, check(read_by_symbol(set, counts, trial->size)));
}

void path_span(const struct trial *trial)
{
	struct el0pmu_set *set = open_set(trial);
	struct el0pmu_span span;

	MEASURE(1, check(el0pmu_begin(set, &span) ?: el0pmu_end(set, &span)));
}

static struct el0pmu_profile *open_profile(const struct trial *trial)
{
	struct el0pmu_profile *profile;

	el0pmu_close(open_set(trial));
	check(el0pmu_profile_open(&profile, event_list(trial), backend(trial)));
	return profile;
}

static struct el0pmu_region *get_region(struct el0pmu_profile *profile, const char *name)
{
	struct el0pmu_region *region;

	check(el0pmu_region_get(profile, name, &region));
	return region;
}

static __always_inline void measure_region(struct el0pmu_region *region)
{
	struct el0pmu_span span;

	MEASURE(1, check(el0pmu_region_begin(region, &span) ?: el0pmu_region_end(region, &span)));
}

void path_region(const struct trial *trial)
{
	measure_region(get_region(open_profile(trial), "empty"));
}

static void measure_inside(const struct trial *trial, const char *inner)
{
	struct el0pmu_profile *profile = open_profile(trial);
	struct el0pmu_span outer;

	check(el0pmu_region_begin(get_region(profile, "outer"), &outer));
	measure_region(get_region(profile, inner));
}

void path_region_nested(const struct trial *trial)
{
	measure_inside(trial, "inner");
}

void path_region_recursive(const struct trial *trial)
{
	measure_inside(trial, "outer");
}

/* Spans of 20 to 20,000 instructions, so that the histograms are wide. */
static struct el0pmu_region *fill_region(struct el0pmu_profile *profile, const char *name)
{
	struct el0pmu_region *region = get_region(profile, name);
	struct el0pmu_span span;

	for (int i = 0; i < 100; i++) {
		long turns = 10 + random() % 10000;

		check(el0pmu_region_begin(region, &span));
		while (turns--)
			__asm__ __volatile__("");
		check(el0pmu_region_end(region, &span));
	}
	return region;
}

void path_region_stats(const struct trial *trial)
{
	struct el0pmu_region *region = fill_region(open_profile(trial), "filled");
	struct el0pmu_stats stats;

	MEASURE(1, check(el0pmu_region_stats(region, 0, &stats)));
}

void path_open_library_profile(const struct trial *trial)
{
	struct el0pmu_profile *profile = open_profile(trial);

	MEASURE(1, el0pmu_profile_close(profile);
		check(el0pmu_profile_open(&profile, event_list(trial), backend(trial))));
}

void path_scope(const struct trial *trial)
{
	choose_markers(trial);
	MEASURE(1, { EL0PMU_SCOPE("empty"); });
}

void path_scope_off(const struct trial *trial)
{
	setenv("EL0PMU_MARKERS", "off", 1);
	MEASURE(1, { EL0PMU_SCOPE("empty"); });
}

void path_open_library_set(const struct trial *trial)
{
	MEASURE(1, el0pmu_close(open_set(trial)));
}

static struct el0pmu_region *request_region;

/* Whoever opens a profile gets counters. The client must have none, as with the peers. */
static void *attach_worker(const struct trial *trial)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

	pthread_mutex_lock(&lock);
	if (!request_region)
		request_region = get_region(open_profile(trial), "request");
	pthread_mutex_unlock(&lock);
	return calloc(1, sizeof(struct el0pmu_span));
}

static void begin_request(void *span)
{
	check(el0pmu_region_begin(request_region, span));
}

static void end_request(void *span)
{
	check(el0pmu_region_end(request_region, span));
}

void path_server(const struct trial *trial)
{
	static const struct instrument regions = { attach_worker, begin_request, end_request };

	measure_server(trial, &regions);
}
