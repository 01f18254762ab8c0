// SPDX-License-Identifier: MIT
/* A summary as a table, CSV or JSON. */
#include "summary.h"

static const struct rate_column {
	enum rate rate;
	const char *title, *tries, *misses;
} rate_columns[RATES] = {
	{ RATE_L1D, "L1D", "l1d_accesses", "l1d_misses" },
	{ RATE_LLC, "LLC", "llc_accesses", "llc_misses" },
	{ RATE_TLB, "TLB", "tlb_accesses", "tlb_misses" },
	{ RATE_BRANCH, "branch", "branches", "branch_misses" },
};

/* Only generated code can change its kind. The first kind then stands for all. */
static const char *operation_of(const struct digest *digest)
{
	const u32 known = digest->totals.operations & ~BIT(SPE_OPERATION_NONE);

	return known ? spe_operation_names[__builtin_ctz(known)].text : NULL;
}

static void print_statistics(const struct summary *summary, const struct summary_row *row,
			     const struct digest *digest, const char *bar)
{
	printf("%9" PRIu64 " %5.1f%% %-*s", row->statistics->samples,
	       100.0 * row->weight / MAX(summary->total.weight, 1), TEXT_BAR_WIDTH, bar);
	report_print_latencies(digest);
	for (int i = 0; i < RATES; i++) {
		const enum rate rate = rate_columns[i].rate;

		if (digest->totals.tries[rate])
			printf(" %6.1f",
			       100.0 * digest->totals.misses[rate] / digest->totals.tries[rate]);
		else
			printf(" %6s", "-");
	}
	fputs("  ", stdout);
}

static const char *instruction_text(const struct summary_row *row, const struct digest *digest)
{
	const struct mapped_file *file = row->place.file;
	const char *start = pool_printf("%-6s 0x%" PRIx64, operation_of(digest) ?: "-", row->pc);

	if (row->function.symbol)
		return pool_printf("%s %s (%s)", start, symbol_describe(row->function),
				   basename(file->path));
	if (!file || file->kind == FILE_JIT)
		return start;
	return pool_printf("%s (%s+0x%" PRIx64 ")", start, basename(file->path), row->place.offset);
}

static const char *code_text(const struct summary_row *row, enum view view)
{
	if (!row->place.file)
		return "-";
	if (view == VIEW_FILE)
		return row->place.file->path;
	if (row->place.frame)
		return frame_describe(row->place.frame, true);
	return pool_printf("%s (%s)", place_function(&row->place, row->function.symbol) ?: "-",
			   basename(row->place.file->path));
}

static void print_row(const struct summary *summary, const struct summary_row *row, enum view view)
{
	/* The width of the columns that print_statistics() fills. */
	const int margin = 81;
	const struct digest digest = statistics_digest(row->statistics);
	const struct frame *frame = row->place.frame;

	print_statistics(summary, row, &digest,
			 text_bar((double)row->weight / MAX(summary->rows[0].weight, 1)));
	if (view == VIEW_THREAD)
		printf("%7s %7s  %s", report_id(row->task.pid), report_id(row->task.tid),
		       row->task.name ?: "-");
	else
		text_print(view == VIEW_INSTRUCTION ? instruction_text(row, &digest) :
						      code_text(row, view), FORMAT_TABLE);
	putchar('\n');

	while (frame && (frame = frame->caller)) {
		printf("%*s  inlined into ", margin, "");
		text_print(frame_describe(frame, true), FORMAT_TABLE);
		putchar('\n');
	}
}

static void print_table(const struct summary *summary, const struct options *options)
{
	static const char *const prefixes[VIEW_RECORDS] = {
		[VIEW_INSTRUCTION] = "op     ", [VIEW_THREAD] = "    pid     tid  ",
	};
	const char *share = " share", *prefix = prefixes[options->view] ?: "";
	struct digest digest;

	puts(report_count(summary->groups, view_names[options->view]));
	if (!summary->shown)
		return;

	if (options->measure != MEASURE_SAMPLES)
		share = pool_printf(" share of %s", measure_names[options->measure]);
	printf("\n%27s %-23s %s\n", "", "  latency in cycles", "  misses in %");
	printf("%9s %-17s %5s %5s %5s %5s", "samples", share, "p50", "p90", "p99", "max");
	for (int i = 0; i < RATES; i++)
		printf(" %6s", rate_columns[i].title);
	printf("  %s%s\n", prefix, view_names[options->view]);

	for (size_t i = 0; i < summary->shown; i++)
		print_row(summary, &summary->rows[i], options->view);
	digest = statistics_digest(summary->total.statistics);
	print_statistics(summary, &summary->total, &digest, "");
	printf("%*sall\n", (int)strlen(prefix), "");
}

static void write_statistics(struct sheet *sheet, const struct summary *summary,
			     const struct summary_row *row, const struct digest *digest)
{
	sheet_number(sheet, "samples", row->statistics->samples, true);
	sheet_ratio(sheet, "share", row->weight, summary->total.weight, 100);
	report_write_latencies(sheet, digest);
	for (const struct rate_column *column = rate_columns; column < rate_columns + RATES;
	     column++) {
		const u64 tries = digest->totals.tries[column->rate];

		sheet_number(sheet, column->tries, tries, true);
		sheet_number(sheet, column->misses, digest->totals.misses[column->rate], tries);
	}
}

static void write_row(struct sheet *sheet, const struct summary *summary,
		      const struct summary_row *row, enum view view)
{
	const struct digest digest = statistics_digest(row->statistics);
	const struct mapped_file *file = row->place.file;

	write_statistics(sheet, summary, row, &digest);
	if (view == VIEW_THREAD) {
		sheet_id(sheet, "pid", row->task.pid);
		sheet_id(sheet, "tid", row->task.tid);
		sheet_literal(sheet, "comm", row->task.name);
		return;
	}

	sheet_text(sheet, "file", file ? file->path : NULL);
	if (view != VIEW_FILE)
		sheet_text(sheet, "function", place_function(&row->place, row->function.symbol));
	if (view == VIEW_LINE)
		report_write_source(sheet, row->place.frame);
	if (view == VIEW_INSTRUCTION) {
		sheet_address(sheet, "function_offset", row->function.offset, row->function.symbol);
		sheet_address(sheet, "file_offset", row->place.offset, file);
		sheet_address(sheet, "pc", row->pc, true);
		sheet_text(sheet, "op", operation_of(&digest));
	}
}

static void write_csv(struct sheet *sheet, const struct summary *summary, enum view view)
{
	/* Any row gives the heading. */
	write_row(sheet, summary, &summary->total, view);
	sheet_end_row(sheet);
	for (size_t i = 0; i < summary->shown; i++) {
		write_row(sheet, summary, &summary->rows[i], view);
		sheet_end_row(sheet);
	}
}

static void write_json(struct sheet *sheet, const struct summary *summary, enum view view)
{
	const struct digest digest = statistics_digest(summary->total.statistics);

	sheet_number(sheet, "groups", summary->groups, true);
	sheet_open(sheet, "total", '{');
	write_statistics(sheet, summary, &summary->total, &digest);
	sheet_close(sheet, '}');

	sheet_open(sheet, "rows", '[');
	for (size_t i = 0; i < summary->shown; i++) {
		sheet_open(sheet, NULL, '{');
		write_row(sheet, summary, &summary->rows[i], view);
		sheet_close(sheet, '}');
	}
	sheet_close(sheet, ']');
}

void summary_print(struct report *report, const struct summary *summary)
{
	const struct options *options = report->options;

	report_begin(report);
	if (options->format == FORMAT_TABLE)
		print_table(summary, options);
	else if (options->format == FORMAT_CSV)
		write_csv(&report->sheet, summary, options->view);
	else
		write_json(&report->sheet, summary, options->view);
	report_end(report);
}
