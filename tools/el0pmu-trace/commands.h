/* SPDX-License-Identifier: MIT */
#ifndef TRACE_COMMANDS_H
#define TRACE_COMMANDS_H

#include "input.h"
#include "symbols.h"
#include "text.h"

struct options {
	enum format format;
	bool raw;
	bool by_latency;
	size_t top;		/* 0 for all */
	struct symbol_paths symbol_paths;
};

/* Each prints its report. diag_failed() then says whether the input was intact. */
void spe_command(struct input *input, const struct options *options);
void etm_command(struct input *input, const struct options *options);

#endif
