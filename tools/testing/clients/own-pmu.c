// SPDX-License-Identifier: GPL-2.0-only
/*
 * A benchmark that starts and stops the cycle counter itself and never calls
 * perf_event_open(), as mlkem-native does when it is built with CYCLES=PMU.
 */
#include "client.h"

#define PMCR_ENABLE	UINT64_C(1)
#define CYCLE_COUNTER	(UINT64_C(1) << 31)

#define READ(name) ({ uint64_t _value; asm volatile("mrs %0, " name : "=r" (_value)); _value; })
#define WRITE(name, value) asm volatile("msr " name ", %0\nisb" : : "r" (value))

static uint64_t read_cycles(void)
{
	return READ("pmccntr_el0");
}

static void start_counting(void)
{
	WRITE("pmcr_el0", READ("pmcr_el0") | PMCR_ENABLE);
	WRITE("pmcntenset_el0", READ("pmcntenset_el0") | CYCLE_COUNTER);
}

int main(void)
{
	uint64_t stopped_at;

	start_counting();
	report_path(read_cycles);
	measure("long run", read_cycles, LONG_RUN);

	/* Whatever perf has on the other counters must not stop with them. */
	WRITE("pmcntenclr_el0", (uint64_t)UINT32_MAX);
	stopped_at = read_cycles();
	spin(SHORT_RUN);
	report_count("stopped", read_cycles() - stopped_at, 0);

	start_counting();
	measure("restarted", read_cycles, SHORT_RUN);
	return 0;
}
