// SPDX-License-Identifier: GPL-2.0-only
/* The path of el0pmu-bench-libperf: a read at EL0 through the kernel's own library. */

#include <err.h>
#include <perf/core.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>
#include <stddef.h>

#include "bench.h"

static struct perf_evsel *open_event(const struct trial *trial, unsigned int member)
{
	/* libperf copies an attr of its own size, which can exceed that of our headers. */
	struct perf_event_attr attr[2] = { event_attr(trial, member) };
	struct perf_thread_map *self = perf_thread_map__new_dummy();
	struct perf_evsel *event = perf_evsel__new(attr);
	struct perf_event_mmap_page *page;

	if (!self || !event)
		errx(1, "out of memory");
	perf_thread_map__set_pid(self, 0, 0);
	if (perf_evsel__open(event, NULL, self) || perf_evsel__mmap(event, 0))
		err(1, "libperf cannot open an event");
	page = perf_evsel__mmap_base(event, 0, 0);
	if (!page->cap_user_rdpmc || !page->index)
		skip("no read at EL0: too few counters, or kernel.perf_user_access is not 1");
	return event;
}

static __always_inline int read_all(struct perf_evsel **events, struct perf_counts_values *counts,
				    unsigned int n)
{
	int status = 0;

#pragma GCC unroll 8
	for (unsigned int i = 0; i < n; i++)
		status |= perf_evsel__read(events[i], 0, 0, &counts[i]);
	return status;
}

static __always_inline void measure_read(const struct trial *trial, unsigned int n)
{
	struct perf_counts_values counts[MAX_GROUP] = {};
	struct perf_evsel *events[MAX_GROUP];
	int status = 0;

	libperf_init(NULL);
	for (unsigned int i = 0; i < n; i++)
		events[i] = open_event(trial, i);
	MEASURE(1, status |= read_all(events, counts, n));
	if (status || !counts[n - 1].val)
		errx(1, "the read gave no count");
}

static void read_events(const struct trial *trial)
{
	WITH_CONSTANT_SIZE(measure_read, trial);
}

const struct path paths[] = {
	{ "libperf", read_events, 0, GROUP_SIZES },
	{}
};
