/* SPDX-License-Identifier: MIT */
/* Where the markers' report goes, so that each process has one of its own. */
#ifndef EL0PMU_SCOPE_OUTPUT_H
#define EL0PMU_SCOPE_OUTPUT_H

#include <sys/types.h>

#include "el0pmu.h"
#include "util.h"

struct el0pmu_output {
	enum el0pmu_format format;
	/* An absolute name, which may hold "%p"; or NULL for @stream. */
	char *path;
	FILE *stream;
	/* A terminal or a pipe, to which every process adds. */
	bool shared;
	/* The process that opened this, and whether it has the file under the name as given. */
	pid_t pid;
	bool claimed;
};

/* @path is NULL for standard error, and "-" for standard output. */
int el0pmu_output_open(struct el0pmu_output *output, const char *path, enum el0pmu_format format);
int el0pmu_output_write(const struct el0pmu_output *output, struct el0pmu_profile *profile);

#endif
