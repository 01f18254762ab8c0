/* SPDX-License-Identifier: GPL-2.0-only */
/* Sampling into a ring buffer, as `perf record` does. */
#ifndef SELFTESTS_EL0PMU_SAMPLER_H
#define SELFTESTS_EL0PMU_SAMPLER_H

#include "counter.h"

/* Cycles between samples: slow enough that no machine throttles. */
#define PERIOD	(4 * MILLION)

/**
 * struct sampler - a sampling event, and a tally of its records
 * @counter: the event. Its page is set if the event has the rdpmc flag.
 * @ring: the mapping, whose first page is that page
 * @period: attr.sample_period
 * @samples: PERF_RECORD_SAMPLE
 * @in_spin: samples from inside spin()
 * @in_kernel: samples from the kernel
 * @throttles: PERF_RECORD_THROTTLE
 * @unthrottles: PERF_RECORD_UNTHROTTLE
 */
struct sampler {
	struct counter counter;
	struct perf_event_mmap_page *ring;
	u64 period;
	u64 samples, in_spin, in_kernel, throttles, unthrottles;
};

struct sampler sampler_open(struct perf_event_attr *attr, enum scope scope);
void sampler_drain(struct sampler *sampler);
void sampler_close(struct sampler *sampler);
bool one_per_period(u64 overflows, u64 count, u64 period);
bool sampled_every_period(struct sampler *sampler);

#endif
