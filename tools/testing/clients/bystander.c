// SPDX-License-Identifier: GPL-2.0-only
/*
 * Known work for perf to count while the clients run. It prints its process ID
 * when it starts, and its instructions after SIGTERM.
 */
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

#include "client.h"

static atomic_bool done;

static void finish(int signal)
{
	done = true;
}

int main(void)
{
	uint64_t instructions = 0;

	signal(SIGTERM, finish);
	dprintf(STDOUT_FILENO, "%d\n", getpid());
	for (; !done; instructions += SHORT_RUN)
		spin(SHORT_RUN);
	dprintf(STDOUT_FILENO, "%" PRIu64 "\n", instructions);
	return 0;
}
