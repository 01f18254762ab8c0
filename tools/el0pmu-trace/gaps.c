// SPDX-License-Identifier: MIT
#include "diag.h"
#include "gaps.h"
#include "symbols.h"

/* Further causes of one gap share a note. */
#define MAX_NOTES 10

static const char *const gap_names[GAPS] = { "thread", "file", "symbol", "line" };

struct cause {
	enum gap gap;
	u64 samples;
	const char *why;
};

static struct cause *count(struct gaps *gaps, enum gap gap, const void *key, u64 samples)
{
	struct cause *cause = table_get(&gaps->causes, gap, (uintptr_t)key, sizeof(*cause));

	cause->gap = gap;
	cause->samples += samples;
	gaps->samples[gap] += samples;
	return cause;
}

void gaps_add(struct gaps *gaps, enum gap gap, const char *why, u64 samples)
{
	if (samples)
		count(gaps, gap, why, samples)->why = why;
}

static const char *why_no_file(const struct gaps *gaps, s32 pid, u64 address)
{
	if (gaps->bare_buffer)
		return "a bare buffer does not say what was mapped";
	if (address >> 63)
		return "the recording has no map of the kernel";
	if (pid == UNKNOWN_ID)
		return "their process is unknown";
	return "no map of their process covers their addresses";
}

void gaps_check(struct gaps *gaps, const struct place *place, s32 pid, bool has_symbol,
		u64 samples)
{
	const struct frame *frame = place->frame;
	struct cause *cause;

	if (!place->file) {
		gaps_add(gaps, GAP_FILE, why_no_file(gaps, pid, place->offset), samples);
	} else if (gaps->deepest >= GAP_SYMBOL && !has_symbol && !(frame && frame->function)) {
		cause = count(gaps, GAP_SYMBOL, place->file, samples);
		cause->why = cause->why ?: symbols_why_none(place->file);
	} else if (gaps->deepest >= GAP_LINE && !(frame && frame->line)) {
		cause = count(gaps, GAP_LINE, place->file, samples);
		cause->why = cause->why ?:
			     pool_printf("no DWARF of %s gives one for their addresses",
					 place->file->path);
	}
}

static int compare_causes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: strcmp(a->why, b->why);
}

static void explain_gap(const struct gaps *gaps, enum gap gap)
{
	u64 left = gaps->samples[gap];
	const struct cause *cause;
	struct array causes = {};

	for (size_t cursor = 0; (cause = table_next(&gaps->causes, &cursor));) {
		if (cause->gap == gap)
			ARRAY_APPEND(&causes, *cause);
	}
	array_sort(&causes, sizeof(*cause), compare_causes);

	cause = causes.items;
	for (size_t i = 0; i < MIN(causes.count, MAX_NOTES); i++) {
		diag_doubt("%" PRIu64 " sample(s) have no %s: %s", cause[i].samples, gap_names[gap],
			   cause[i].why);
		left -= cause[i].samples;
	}
	if (left)
		diag_doubt("%" PRIu64 " sample(s) in %zu more file(s) have no %s", left,
			   causes.count - MAX_NOTES, gap_names[gap]);
}

void gaps_explain(const struct gaps *gaps)
{
	for (enum gap gap = 0; gap < GAPS; gap++)
		explain_gap(gaps, gap);
}

void gaps_write_json(const struct gaps *gaps, struct sheet *sheet)
{
	sheet_open(sheet, "unattributed", '{');
	for (enum gap gap = 0; gap < GAPS; gap++)
		sheet_number(sheet, gap_names[gap], gaps->samples[gap], gap <= gaps->deepest);
	sheet_close(sheet, '}');
}
