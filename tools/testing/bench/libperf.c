// SPDX-License-Identifier: GPL-2.0-only
/* The paths of el0pmu-bench-libperf: reads at EL0 through the kernel's own library. */

#include <err.h>
#include <perf/core.h>
#include <perf/evlist.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>
#include <stdlib.h>

#include "server.h"

/* The events are one group, which is the cheapest way through a switch. */
static void open_events(const struct trial *trial, struct perf_evsel **events, unsigned int n)
{
	struct perf_thread_map *self = perf_thread_map__new_dummy();
	struct perf_evlist *group = perf_evlist__new();

	if (!self || !group)
		errx(1, "out of memory");
	for (unsigned int i = 0; i < n; i++) {
		/* libperf copies an attr of its own size, which can exceed that of our headers. */
		struct perf_event_attr attr[2] = { event_attr(trial, i) };

		events[i] = perf_evsel__new(attr);
		if (!events[i])
			errx(1, "out of memory");
		perf_evlist__add(group, events[i]);
	}
	perf_evlist__set_leader(group);
	perf_thread_map__set_pid(self, 0, 0);

	for (unsigned int i = 0; i < n; i++) {
		struct perf_event_mmap_page *page;

		if (perf_evsel__open(events[i], NULL, self) || perf_evsel__mmap(events[i], 0))
			skip("libperf cannot open and map so many events");
		page = perf_evsel__mmap_base(events[i], 0, 0);
		if (!page->cap_user_rdpmc || !page->index)
			skip("no read at EL0: too few counters, or kernel.perf_user_access is not 1");
	}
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
	open_events(trial, events, n);
	MEASURE(1, status |= read_all(events, counts, n));
	if (status || !counts[n - 1].val)
		errx(1, "the read gave no count");
}

static void read_events(const struct trial *trial)
{
	WITH_CONSTANT_SIZE(measure_read, trial);
}

/* Unlike a region of el0pmu's, this keeps only totals. */
struct tally {
	struct perf_evsel *events[USUAL_GROUP];
	struct perf_counts_values before[USUAL_GROUP];
	uint64_t total[USUAL_GROUP];
};

static void *attach_worker(const struct trial *trial)
{
	struct tally *tally = calloc(1, sizeof(*tally));

	open_events(trial, tally->events, USUAL_GROUP);
	return tally;
}

static void begin_request(void *state)
{
	struct tally *tally = state;

	if (read_all(tally->events, tally->before, USUAL_GROUP))
		errx(1, "a read failed");
}

static void end_request(void *state)
{
	struct perf_counts_values after[USUAL_GROUP];
	struct tally *tally = state;

	if (read_all(tally->events, after, USUAL_GROUP) || after[0].val == tally->before[0].val)
		errx(1, "a read gave no count");
	for (unsigned int i = 0; i < USUAL_GROUP; i++)
		tally->total[i] += after[i].val - tally->before[i].val;
}

static void server(const struct trial *trial)
{
	libperf_init(NULL);
	measure_server(trial, &(struct instrument){ attach_worker, begin_request, end_request });
}

const struct path paths[] = {
	{ "libperf", read_events, 0, GROUP_SIZES },
	{ "libperf-server", server, PATH_ADDED, { USUAL_GROUP } },
	{}
};
