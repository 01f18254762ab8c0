// SPDX-License-Identifier: GPL-2.0-only
/* See ../languages.c. Markers take their events from the environment. */
#include <el0pmu.h>
#include <unistd.h>

#include <cstdlib>

int main(int, char **argv)
{
	const bool control = !*argv[1];
	const int regions = atoi(argv[3]);
	char byte;

	while (read(STDIN_FILENO, &byte, 1) == 1) {
		for (int left = control ? regions : 0; left; left--)
			asm volatile("");
		for (int left = control ? 0 : regions; left; left--) {
			EL0PMU_SCOPE("empty");
		}
		if (write(STDOUT_FILENO, &byte, 1) != 1)
			break;
	}
	/* With no report. */
	_exit(0);
}
