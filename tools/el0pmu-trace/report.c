// SPDX-License-Identifier: MIT
#include "diag.h"
#include "report.h"

const char *const view_names[] = {
	[VIEW_INSTRUCTION] = "instruction",
	[VIEW_FUNCTION] = "function",
	[VIEW_LINE] = "line",
	[VIEW_FILE] = "file",
	[VIEW_THREAD] = "thread",
	[VIEW_CACHE_LINE] = "cache-line",
	[VIEW_RECORDS] = NULL,
};

const char *const measure_names[] = {
	[MEASURE_SAMPLES] = "samples",
	[MEASURE_LATENCY] = "latency",
	[MEASURE_MISSES + RATE_L1D] = "l1d",
	[MEASURE_MISSES + RATE_TLB] = "tlb",
	[MEASURE_MISSES + RATE_BRANCH] = "branch",
	[MEASURE_MISSES + RATE_LLC] = "llc",
	[MEASURE_MISSES + RATES] = NULL,
};

const char *report_count(u64 count, const char *noun)
{
	return pool_printf("%" PRIu64 " %s%s", count, noun, count == 1 ? "" : "s");
}

const char *report_id(s32 id)
{
	return id == UNKNOWN_ID ? "-" : pool_printf("%" PRIu32, (u32)id);
}

void report_begin(struct report *report)
{
	const struct options *options = report->options;
	struct sheet *sheet = &report->sheet;

	gaps_explain(&report->gaps);
	*sheet = (struct sheet){ options->format, .heading = options->format == FORMAT_CSV };
	if (options->format == FORMAT_TABLE) {
		printf("%s, ", report_count(report->records, "record"));
		if (options->filter.active)
			printf("%" PRIu64 " filtered out, ", report->excluded);
	} else if (options->format == FORMAT_JSON) {
		sheet_open(sheet, NULL, '{');
		sheet_literal(sheet, "sound", diag_sound() ? "true" : "false");
		sheet_text(sheet, "view", view_names[options->view]);
		sheet_number(sheet, "records", report->records, true);
		sheet_number(sheet, "filtered_out", report->excluded, true);
		gaps_write_json(&report->gaps, sheet);
	}
}

void report_end(struct report *report)
{
	struct sheet *sheet = &report->sheet;
	size_t count;
	const char *const *notes = diag_notes(&count);

	if (sheet->format != FORMAT_JSON) {
		diag_print_notes(sheet->format == FORMAT_TABLE ? stdout : stderr);
		return;
	}
	sheet_open(sheet, "notes", '[');
	for (size_t i = 0; i < count; i++)
		sheet_text(sheet, NULL, notes[i]);
	sheet_close(sheet, ']');
	sheet_close(sheet, '}');
	putchar('\n');
}

void report_print_latencies(const struct digest *digest)
{
	if (digest->totals.with_latency)
		printf(" %5u %5u %5u %5u", digest->percentiles[0], digest->percentiles[1],
		       digest->percentiles[2], digest->totals.max_latency);
	else
		printf(" %5s %5s %5s %5s", "-", "-", "-", "-");
}

void report_write_latencies(struct sheet *sheet, const struct digest *digest)
{
	static const char *const names[PERCENTILES] = { "lat_p50", "lat_p90", "lat_p99" };
	const bool known = digest->totals.with_latency;

	sheet_number(sheet, "lat_sum", digest->totals.latency_sum, known);
	for (int i = 0; i < PERCENTILES; i++)
		sheet_number(sheet, names[i], digest->percentiles[i], known);
	sheet_number(sheet, "lat_max", digest->totals.max_latency, known);
}

static void write_line(struct sheet *sheet, const struct frame *frame)
{
	sheet_text(sheet, "source", frame ? frame->source : NULL);
	sheet_number(sheet, "line", frame ? frame->line : 0, frame && frame->line);
}

void report_write_source(struct sheet *sheet, const struct frame *frame)
{
	const struct frame *caller = frame ? frame->caller : NULL;
	const char *callers = NULL;

	write_line(sheet, frame);
	if (sheet->format == FORMAT_CSV) {
		for (; caller; caller = caller->caller)
			callers = pool_printf("%s%s%s", callers ?: "", callers ? "; " : "",
					      frame_describe(caller, false));
		sheet_text(sheet, "inlined_into", callers);
		return;
	}

	sheet_open(sheet, "inlined_into", '[');
	for (; caller; caller = caller->caller) {
		sheet_open(sheet, NULL, '{');
		sheet_text(sheet, "function", caller->function);
		write_line(sheet, caller);
		sheet_close(sheet, '}');
	}
	sheet_close(sheet, ']');
}
