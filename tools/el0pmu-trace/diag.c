// SPDX-License-Identifier: MIT
#include "diag.h"
#include "text.h"

#define PROGRESS_STEP (4 << 20)

static struct diag {
	const char *name;
	u64 size;
	u64 next_progress;
	bool show_progress;
	bool progress_on_screen;
	bool failed;
	bool doubtful;
	struct array notes;
} diag;

void diag_begin(const char *name, bool show_progress)
{
	diag = (struct diag){
		.name = text_escape(name, FORMAT_TABLE),
		.next_progress = UINT64_MAX,
		.show_progress = show_progress,
	};
}

static void clear_progress(void)
{
	if (diag.progress_on_screen)
		fputs("\r\033[K", stderr);
	diag.progress_on_screen = false;
}

void diag_error(u64 offset, const char *format, ...)
{
	va_list args;

	clear_progress();
	va_start(args, format);
	fprintf(stderr, "el0pmu-trace: %s: offset %" PRIu64 ": %s\n", diag.name, offset,
		pool_vprintf(format, args));
	va_end(args);
	diag.failed = true;
}

bool diag_failed(void)
{
	return diag.failed;
}

void diag_note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	ARRAY_APPEND(&diag.notes, pool_vprintf(format, args));
	va_end(args);
}

void diag_doubt(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	ARRAY_APPEND(&diag.notes, pool_vprintf(format, args));
	va_end(args);
	diag.doubtful = true;
}

bool diag_sound(void)
{
	return !diag.failed && !diag.doubtful;
}

const char *const *diag_notes(size_t *count)
{
	*count = diag.notes.count;
	return diag.notes.items;
}

void diag_print_notes(FILE *stream)
{
	const char **notes = diag.notes.items;

	if (diag.notes.count && stream == stdout)
		putchar('\n');
	for (size_t i = 0; i < diag.notes.count; i++)
		fprintf(stream, "%snote: %s\n", stream == stderr ? "el0pmu-trace: " : "",
			text_escape(notes[i], FORMAT_TABLE));
}

void diag_begin_pass(u64 size)
{
	diag.size = size;
	diag.next_progress = diag.show_progress ? PROGRESS_STEP : UINT64_MAX;
}

void diag_progress(u64 offset)
{
	if (offset < diag.next_progress)
		return;

	diag.next_progress = offset + PROGRESS_STEP;
	diag.progress_on_screen = true;
	if (diag.size)
		fprintf(stderr, "\rread %.0f of %.0f MB (%.0f%%)", offset / 1e6, diag.size / 1e6,
			100.0 * offset / diag.size);
	else
		fprintf(stderr, "\rread %.0f MB", offset / 1e6);
}

void diag_end_pass(void)
{
	diag.next_progress = UINT64_MAX;
	clear_progress();
}
