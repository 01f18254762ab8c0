/* SPDX-License-Identifier: MIT */
/* What the user is told beside the result: errors, notes and progress. */
#ifndef TRACE_DIAG_H
#define TRACE_DIAG_H

#include <stdio.h>

#include "util.h"

/* Starts on the input @name. */
void diag_begin(const char *name, bool show_progress);

/* Reports a fault of the input at once. It makes the run fail. */
__printf(2, 3) void diag_error(u64 offset, const char *format, ...);
bool diag_failed(void);

/* Keeps a fact about the input, such as lost data, for the report. */
__printf(1, 2) void diag_note(const char *format, ...);
/* As diag_note(), for trace that could not be attributed, or perhaps was wrongly. */
__printf(1, 2) void diag_doubt(const char *format, ...);
/* Whether there was neither an error nor a doubt. */
bool diag_sound(void);
const char *const *diag_notes(size_t *count);
void diag_print_notes(FILE *stream);

/* Progress through an input of @size bytes, or 0 if that is not yet known. */
void diag_begin_pass(u64 size);
void diag_progress(u64 offset);
void diag_end_pass(void);

#endif
