// SPDX-License-Identifier: GPL-2.0-only
/*
 * The paths of el0pmu-bench-languages: an empty region in C++, Python and Rust, through the
 * shared library. Each language has a program in languages/, which is given the events, the
 * flags, and how many regions to run for each byte that it reads. It answers with a byte. In a
 * control its loop is empty.
 */

#include <el0pmu.h>
#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "bench.h"

#define REGIONS 1000

static int requests[2], answers[2];

static void run_regions(void)
{
	char byte;

	if (write(requests[1], "", 1) != 1 || read(answers[0], &byte, 1) != 1)
		errx(1, "the program has not answered");
}

static void measure_program(const struct trial *trial, const char *program)
{
	const char *events = event_list(trial);
	char flags[16], regions[16];

	if (!trial->control)
		el0pmu_close(open_set(trial));
	snprintf(flags, sizeof(flags), "%u", backend(trial));
	snprintf(regions, sizeof(regions), "%u", REGIONS);
	if (pipe2(requests, O_CLOEXEC) || pipe2(answers, O_CLOEXEC))
		err(1, "pipe");
	if (fork_partner()) {
		dup2(requests[0], STDIN_FILENO);
		dup2(answers[1], STDOUT_FILENO);
		execlp(program, program, trial->control ? "" : events, flags, regions, NULL);
		err(1, "%s", program);
	}
	close(answers[1]);
	/* The first round has the start-up, and lets Python specialise its loop. */
	run_regions();
	MEASURE(REGIONS, run_regions());
}

static void in_cxx(const struct trial *trial)
{
	if (!trial->control)
		choose_markers(trial);
	measure_program(trial, "region-c++");
}

static void in_python(const struct trial *trial)
{
	measure_program(trial, "region-python");
}

static void in_rust(const struct trial *trial)
{
	measure_program(trial, "region-rust");
}

const struct path paths[] = {
	{ "scope-c++",		in_cxx,		PATH_ADDED, { 4 } },
	{ "region-python",	in_python,	PATH_ADDED, { 4 } },
	{ "region-rust",	in_rust,	PATH_ADDED, { 4 } },
	{}
};
