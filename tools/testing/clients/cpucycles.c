// SPDX-License-Identifier: GPL-2.0-only
/* Usage: cpucycles [threads] */
#include <cpucycles.h>
#include <stdio.h>
#include <unistd.h>

#include "client.h"

static uint64_t read_cycles(void)
{
	return cpucycles();
}

int main(int argc, char **argv)
{
	/* The library tries its counters at the first call, and keeps to the best. */
	dprintf(STDOUT_FILENO, "implementation: %s\n", cpucycles_implementation());
	report_path(read_cycles);
	measure("short run", read_cycles, SHORT_RUN);
	measure("long run", read_cycles, LONG_RUN);
	if (argc > 1)
		measure_in_thread_and_child(read_cycles);
	return 0;
}
