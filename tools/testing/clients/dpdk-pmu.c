// SPDX-License-Identifier: GPL-2.0-only
/* Reads a group through DPDK's lib/pmu on every lcore. The arguments are the EAL's. */
#define ALLOW_EXPERIMENTAL_API

#include <err.h>
#include <rte_eal.h>
#include <rte_launch.h>
#include <rte_pmu.h>
#include <string.h>

#include "client.h"

static int instructions, cycles;

static int check(int result, const char *call)
{
	if (result < 0)
		errx(1, "%s: %s", call, strerror(-result));
	return result;
}

static uint64_t read_instructions(void)
{
	return rte_pmu_read(instructions);
}

static uint64_t read_cycles(void)
{
	return rte_pmu_read(cycles);
}

static int count_on_lcore(void *unused)
{
	/* An lcore's first read opens its group. */
	read_cycles();
	report_path(read_instructions);
	measure("instructions", read_instructions, LONG_RUN);
	measure("cycles", read_cycles, SHORT_RUN);
	return 0;
}

int main(int argc, char **argv)
{
	if (rte_eal_init(argc, argv) < 0)
		errx(1, "rte_eal_init failed");

	check(rte_pmu_init(), "rte_pmu_init");
	instructions = check(rte_pmu_add_event("inst_retired"), "rte_pmu_add_event");
	cycles = check(rte_pmu_add_event("cpu_cycles"), "rte_pmu_add_event");
	check(rte_eal_mp_remote_launch(count_on_lcore, NULL, CALL_MAIN), "launching the lcores");
	rte_eal_mp_wait_lcore();
	rte_pmu_fini();
	return rte_eal_cleanup();
}
