/* SPDX-License-Identifier: MIT */
#ifndef TRACE_COMMANDS_H
#define TRACE_COMMANDS_H

#include "filter.h"
#include "input.h"
#include "search.h"
#include "statistics.h"

/* What spe prints a row for. */
enum view {
	VIEW_INSTRUCTION,
	VIEW_FUNCTION,
	VIEW_LINE,
	VIEW_FILE,
	VIEW_THREAD,
	VIEW_CACHE_LINE,
	VIEW_RECORDS,		/* or packets */
};

/* As --by and --sort take them. Both lists end in NULL. */
extern const char *const view_names[];
extern const char *const measure_names[];

/* The smallest page, so that a line's offsets are the same in physical memory. */
#define MAX_LINE_SIZE 4096

struct options {
	enum format format;
	enum view view;
	enum measure measure;
	bool has_measure;	/* the user chose it */
	bool raw;
	bool physical;
	size_t top;		/* 0 for all */
	u64 line_size;
	struct filter filter;
	struct search_paths paths;
};

/* Each prints its report. diag_failed() then says whether the input was intact. */
void spe_command(struct input *input, const struct options *options);
void etm_command(struct input *input, const struct options *options);

#endif
