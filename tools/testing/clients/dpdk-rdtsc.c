// SPDX-License-Identifier: GPL-2.0-only
/*
 * rte_rdtsc() as DPDK's headers give it with RTE_ARM_EAL_RDTSC_USE_PMU. It is a
 * clock, and under -icount a cycle is a nanosecond, on every CPU.
 */
#define RTE_ARM_EAL_RDTSC_USE_PMU

#include <err.h>
#include <rte_cycles.h>
#include <sched.h>
#include <time.h>
#include <unistd.h>

#include "client.h"

/* Clock readings that are further apart had an interrupt between them. */
#define MAX_GAP_NS	1000

struct moment {
	uint64_t cycles;
	uint64_t ns;
};

static uint64_t read_cycles(void)
{
	return rte_rdtsc_precise();
}

static uint64_t read_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC_RAW, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static struct moment now(void)
{
	struct moment moment;

	do {
		moment.ns = read_ns();
		moment.cycles = read_cycles();
	} while (read_ns() - moment.ns > MAX_GAP_NS);
	return moment;
}

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "moving to CPU %d", cpu);
}

int main(void)
{
	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++) {
		struct moment start, end;

		move_to(cpu);
		report_path(read_cycles);

		/* A CPU that powers down need not count meanwhile, but must carry on after. */
		start = now();
		sleep(1);
		if (read_cycles() <= start.cycles)
			errx(1, "CPU %d went backwards", cpu);

		start = now();
		spin(LONG_RUN);
		end = now();
		report_count("long run", end.cycles - start.cycles, end.ns - start.ns);
	}
	return 0;
}
