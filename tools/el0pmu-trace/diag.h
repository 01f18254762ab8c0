/* SPDX-License-Identifier: MIT */
/* What the user is told beside the result: errors, notes and progress. */
#ifndef TRACE_DIAG_H
#define TRACE_DIAG_H

#include <stdio.h>

#include "util.h"

/* Starts on the input @name, of @size bytes or 0 if that is unknown. */
void diag_begin(const char *name, u64 size, bool show_progress);

/* Reports a fault of the input at once. It makes the run fail. */
__printf(2, 3) void diag_error(u64 offset, const char *format, ...);
bool diag_failed(void);

/* Keeps a fact about a sound input, such as lost data, for the report. */
__printf(1, 2) void diag_note(const char *format, ...);
const char *const *diag_notes(size_t *count);
void diag_print_notes(FILE *stream);

void diag_progress(u64 offset);
void diag_clear_progress(void);

#endif
