// SPDX-License-Identifier: MIT
/*
 * el0pmu diff: starts el0pmu-diff. That is a program of its own because it needs libraries
 * that parse, while this one needs only libc, and so links statically for any board.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"

#define PROGRAM "el0pmu-diff"

/* That program's own status for trouble, so that a CI job has one to look for. */
#define EXIT_DIFF_TROUBLE 2

int cmd_diff(int argc, char **argv)
{
	char path[PATH_MAX + sizeof(PROGRAM)];

	argv[0] = PROGRAM;
	if (realpath("/proc/self/exe", path)) {
		strcpy(strrchr(path, '/') + 1, PROGRAM);
		execv(path, argv);
	}
	execvp(PROGRAM, argv);
	complain("cannot run " PROGRAM ": %m; install the package of that name, or run 'make install-diff'");
	return EXIT_DIFF_TROUBLE;
}
