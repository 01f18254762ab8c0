// SPDX-License-Identifier: GPL-2.0-only
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sampler.h"
#include "task.h"

#define RING_BYTES	(256 * 1024)

struct sampler sampler_open(struct perf_event_attr *attr, enum scope scope)
{
	struct sampler sampler = { .period = attr->sample_period };
	bool was_disabled = attr->disabled;

	/* A sample is lost if it comes before the ring. */
	attr->disabled = 1;
	attr->sample_type = PERF_SAMPLE_IP;
	sampler.counter = counter_open_unmapped(attr, scope == THIS_CPU ? -1 : 0,
						scope == THIS_CPU ? sched_getcpu() : -1, -1);
	sampler.ring = mmap(NULL, getpagesize() + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			    sampler.counter.fd, 0);
	REQUIRE(sampler.ring != MAP_FAILED);
	if (attr->config1 & EL0PMU_RDPMC)
		sampler.counter.page = sampler.ring;
	if (!was_disabled)
		counter_enable(&sampler.counter);
	return sampler;
}

/* Records are made of aligned words, so none of those wraps around the ring's end. */
static void *word_at(struct sampler *sampler, u64 position)
{
	return (char *)sampler->ring + getpagesize() + position % RING_BYTES;
}

static void tally_sample(struct sampler *sampler, struct perf_event_header *header, u64 ip)
{
	sampler->samples++;
	sampler->in_spin += ip - (u64)spin < 4 * (SPIN_STEP + 4);
	sampler->in_kernel += (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
			      PERF_RECORD_MISC_KERNEL;
}

void sampler_drain(struct sampler *sampler)
{
	u64 head = __atomic_load_n(&sampler->ring->data_head, __ATOMIC_ACQUIRE);
	u64 tail = sampler->ring->data_tail;

	while (tail != head) {
		struct perf_event_header *header = word_at(sampler, tail);

		REQUIRE(header->size);
		if (header->type == PERF_RECORD_SAMPLE)
			tally_sample(sampler, header, *(u64 *)word_at(sampler, tail + 8));
		sampler->throttles += header->type == PERF_RECORD_THROTTLE;
		sampler->unthrottles += header->type == PERF_RECORD_UNTHROTTLE;
		tail += header->size;
	}
	__atomic_store_n(&sampler->ring->data_tail, tail, __ATOMIC_RELEASE);
}

void sampler_close(struct sampler *sampler)
{
	REQUIRE(!munmap(sampler->ring, getpagesize() + RING_BYTES));
	REQUIRE(!close(sampler->counter.fd));
}

/* The core drops a user-only sample whose interrupt skids into the kernel. */
bool one_per_period(u64 overflows, u64 count, u64 period)
{
	u64 expected = count / period;
	u64 slack = machine_has(NEED_EXACT) ? 1 : 2 + expected / 10;
	bool right = expected > slack && (u64)llabs(overflows - expected) <= slack;

	if (!right)
		note("%llu overflows in a count of %llu with a period of %llu", overflows, count,
		     period);
	return right;
}

bool sampled_every_period(struct sampler *sampler)
{
	u64 count = sys_read(&sampler->counter);

	sampler_drain(sampler);
	return one_per_period(sampler->samples, count, sampler->period);
}
