// SPDX-License-Identifier: MIT
/* Cache lines as a table, CSV or JSON. */
#include "cache-line.h"
#include "ranking.h"

/* The table shows only this many rows of accesses for a line. */
#define MAX_TABLE_ROWS 12

static const char *const sharing_names[] = {
	[SHARING_NONE] = "none", [SHARING_FALSE] = "false",
	[SHARING_TRUE] = "true", [SHARING_BOTH] = "both",
};

static const struct {
	const char *title, *name;
} level_columns[SPE_LEVELS] = {
	[SPE_LEVEL_L1D] = { "L1D", "from_l1d" },
	[SPE_LEVEL_L2] = { "L2", "from_l2" },
	[SPE_LEVEL_PEER] = { "peer", "from_peer" },
	[SPE_LEVEL_LLC] = { "LLC", "from_llc" },
	[SPE_LEVEL_REMOTE] = { "remote", "from_remote" },
	[SPE_LEVEL_DRAM] = { "DRAM", "from_dram" },
	[SPE_LEVEL_UNKNOWN] = { "?", "from_unknown" },
};

/* The accesses of one thread, at one site, to one offset, on any CPU. */
struct row {
	const struct access *first;
	const struct visitor *latest;
	struct access_counts counts;
	struct array cpus;		/* s32, in order */
	struct symbol_hit variable;
};

/* A line, with all that is derived to show it. */
struct shown_line {
	const struct cache_line *line;
	struct digest digest;
	struct array rows;		/* by offset */
	s32 cpus, threads;
	const char *variables;		/* or NULL */
};

static int compare_rows(const struct access *a, const struct access *b)
{
	return COMPARE(a->offset, b->offset) ?:
	       COMPARE(a->visitor->task.tid, b->visitor->task.tid) ?:
	       COMPARE(a->visitor->task.pid, b->visitor->task.pid) ?:
	       files_compare(a->site->place.file, b->site->place.file) ?:
	       COMPARE(a->site->place.offset, b->site->place.offset) ?:
	       COMPARE(a->site->pid, b->site->pid);
}

static int compare_accesses(const void *left, const void *right)
{
	const struct access *a = *(struct access *const *)left, *b = *(struct access *const *)right;

	return compare_rows(a, b) ?: COMPARE(a->visitor->cpu, b->visitor->cpu);
}

static void add_to_row(struct row *row, const struct access *access)
{
	row->counts.samples += access->counts.samples;
	row->counts.loads += access->counts.loads;
	row->counts.stores += access->counts.stores;
	row->counts.peer_loads += access->counts.peer_loads;
	row->counts.latency_sum += access->counts.latency_sum;
	row->counts.with_latency += access->counts.with_latency;
	if (access->visitor->cpu != UNKNOWN_ID)
		ARRAY_APPEND(&row->cpus, access->visitor->cpu);
	if (!row->latest || access->visitor->named_at > row->latest->named_at)
		row->latest = access->visitor;
}

/* Remembers in which line each CPU and thread was last counted. */
static bool is_new(struct table *seen, bool thread, s32 id, const struct cache_line *line)
{
	const struct cache_line **last = table_get(seen, thread, id, sizeof(*last));
	const bool new = id != UNKNOWN_ID && *last != line;

	*last = line;
	return new;
}

static void name_variables(struct shown_line *shown, struct report *report)
{
	const struct cache_line *line = shown->line;
	struct row *rows = shown->rows.items;
	const struct symbol *previous = NULL;

	/* The kernel's process ID is also the unknown one. */
	if (line->pid == UNKNOWN_ID && !(line->address >> 63))
		return;

	for (size_t i = 0; i < shown->rows.count; i++) {
		const u32 offset = rows[i].first->offset;
		struct symbol *symbol;

		rows[i].variable = i && rows[i - 1].first->offset == offset ? rows[i - 1].variable :
			symbols_find_variable(&report->search, &report->recording->maps, line->pid,
					      line->address + offset, line->time);
		symbol = rows[i].variable.symbol;
		if (!symbol || symbol == previous)
			continue;
		shown->variables = pool_printf("%s%s%s", shown->variables ?: "", previous ? ", " : "",
					       symbol_name(symbol));
		previous = symbol;
	}
}

static struct shown_line prepare(struct report *report, const struct cache_line *line,
				 struct table *seen)
{
	struct shown_line shown = { line, statistics_digest(&line->statistics) };
	struct array sorted = {};
	struct row *row = NULL;

	for (const struct access *access = line->accesses; access; access = access->next)
		ARRAY_APPEND(&sorted, access);
	array_sort(&sorted, sizeof(struct access *), compare_accesses);

	for (size_t i = 0; i < sorted.count; i++) {
		const struct access *access = ((const struct access **)sorted.items)[i];

		if (!row || compare_rows(row->first, access))
			row = ARRAY_APPEND(&shown.rows, (struct row){ access });
		add_to_row(row, access);
		shown.cpus += is_new(seen, false, access->visitor->cpu, line);
		shown.threads += is_new(seen, true, access->visitor->task.tid, line);
	}
	name_variables(&shown, report);
	return shown;
}

/* As "0-3 7", or NULL. */
static const char *cpus_of(const struct row *row)
{
	const s32 *cpus = row->cpus.items;
	const size_t count = row->cpus.count;
	char *text = pool_alloc(sizeof("4294967295 ") * count + 1), *out = text;

	for (size_t i = 0; i < count; i++) {
		const bool follows = i && (u32)cpus[i - 1] + 1 == (u32)cpus[i];

		if (!follows || i + 1 == count || (u32)cpus[i] + 1 != (u32)cpus[i + 1])
			out += sprintf(out, "%s%" PRIu32, follows ? "-" : i ? " " : "",
				       (u32)cpus[i]);
	}
	return count ? text : NULL;
}

static const char *code_of(const struct site *site)
{
	const struct place *place = &site->place;
	const struct frame *outermost = place->frame;

	if (!place->file)
		return pool_printf("0x%" PRIx64, place->offset);
	if (!place->frame && site->function.symbol)
		return pool_printf("%s (%s)", symbol_describe(site->function),
				   basename(place->file->path));
	if (!place->frame)
		return pool_printf("(%s+0x%" PRIx64 ")", basename(place->file->path),
				   place->offset);

	while (outermost->caller)
		outermost = outermost->caller;
	if (outermost == place->frame)
		return frame_describe(outermost, true);
	return pool_printf("%s in %s", frame_describe(place->frame, true),
			   frame_describe(outermost, true));
}

static void print_identity(const struct shown_line *shown, const struct options *options)
{
	const struct cache_line *line = shown->line;

	printf("0x%" PRIx64, line->address);
	if (line->pid != UNKNOWN_ID)
		printf(" in %s", report_id(line->pid));
	if (options->physical)
		printf(" at 0x%" PRIx64, line->physical_address);
	if (shown->variables)
		text_print(pool_printf(" (%s)", shown->variables), FORMAT_TABLE);
}

static int compare_busy(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return COMPARE(b->counts.samples, a->counts.samples) ?: compare_rows(a->first, b->first);
}

static int compare_in_line(const void *a, const void *b)
{
	return compare_rows(((const struct row *)a)->first, ((const struct row *)b)->first);
}

static void print_row(const struct row *row)
{
	const struct access_counts *counts = &row->counts;

	printf("  %#6" PRIx32 " %7" PRIu64 " %7" PRIu64 " %6" PRIu64, row->first->offset,
	       counts->loads, counts->stores, counts->peer_loads);
	if (counts->with_latency)
		printf(" %8.0f", (double)counts->latency_sum / counts->with_latency);
	else
		printf(" %8s", "-");
	printf(" %7s  %s  %-8s  ", report_id(row->latest->task.tid),
	       text_pad(row->latest->task.name ?: "-", 15), cpus_of(row) ?: "-");
	if (row->variable.symbol)
		text_print(pool_printf("%s: ", symbol_describe(row->variable)), FORMAT_TABLE);
	text_print(code_of(row->first->site), FORMAT_TABLE);
	putchar('\n');
}

static void print_accesses(const struct shown_line *shown)
{
	struct ranking busiest = { MAX_TABLE_ROWS, sizeof(struct row), compare_busy };

	for (size_t i = 0; i < shown->rows.count; i++)
		ranking_offer(&busiest, (const struct row *)shown->rows.items + i);
	ranking_finish(&busiest);
	array_sort(&busiest.items, sizeof(struct row), compare_in_line);

	printf("  %6s %7s %7s %6s %8s %7s  %-15s  %-8s  %s\n", "offset", "loads", "stores", "peer",
	       "latency", "tid", "thread", "cpus", "code");
	for (size_t i = 0; i < busiest.items.count; i++)
		print_row((const struct row *)busiest.items.items + i);
	if (shown->rows.count > MAX_TABLE_ROWS)
		printf("  and %zu more with fewer samples; --csv and --json have all\n",
		       shown->rows.count - MAX_TABLE_ROWS);
}

static void print_table(const struct cache_summary *summary, const struct shown_line *lines,
			const struct options *options)
{
	printf("%s in %s of %" PRIu64 " bytes, of which %" PRIu64 " contended\n",
	       report_count(summary->samples, "data sample"),
	       report_count(summary->count, "cache line"), options->line_size, summary->contended);
	if (!summary->shown)
		return;

	printf("\n%29s %-23s %s\n", "", "  latency in cycles", "   loads served by");
	printf("%4s %8s %7s %7s %5s %5s %5s %5s", "", "samples", "loads", "stores", "p50", "p90",
	       "p99", "max");
	for (int level = 0; level < SPE_LEVELS; level++)
		printf(" %6s", level_columns[level].title);
	printf(" %4s %7s  %-7s  %s\n", "cpus", "threads", "sharing", "line");

	for (size_t i = 0; i < summary->shown; i++) {
		const struct cache_line *line = lines[i].line;

		printf("%4zu %8" PRIu64 " %7" PRIu64 " %7" PRIu64, i + 1, line->counts.samples,
		       line->counts.loads, line->counts.stores);
		report_print_latencies(&lines[i].digest);
		for (int level = 0; level < SPE_LEVELS; level++)
			printf(" %6" PRIu64, line->loads_from[level]);
		printf(" %4s %7s  %-7s  ", report_id(lines[i].cpus ?: UNKNOWN_ID),
		       report_id(lines[i].threads ?: UNKNOWN_ID), sharing_names[line->sharing]);
		print_identity(&lines[i], options);
		putchar('\n');
	}

	for (size_t i = 0; i < summary->shown; i++) {
		printf("\n%zu: ", i + 1);
		print_identity(&lines[i], options);
		putchar('\n');
		print_accesses(&lines[i]);
	}
}

static void write_line(struct sheet *sheet, const struct shown_line *shown, size_t rank,
		       const struct options *options)
{
	const struct cache_line *line = shown->line;

	sheet_number(sheet, "rank", rank, true);
	sheet_address(sheet, "address", line->address, true);
	sheet_id(sheet, "process", line->pid);
	sheet_address(sheet, "physical_address", line->physical_address, options->physical);
	sheet_text(sheet, "variables", shown->variables);
	sheet_text(sheet, "sharing", sharing_names[line->sharing]);
	sheet_number(sheet, "false_sharing_samples", line->false_samples, true);
	sheet_number(sheet, "true_sharing_samples", line->true_samples, true);
	sheet_number(sheet, "samples", line->counts.samples, true);
	sheet_number(sheet, "loads", line->counts.loads, true);
	sheet_number(sheet, "stores", line->counts.stores, true);
	report_write_latencies(sheet, &shown->digest);
	for (int level = 0; level < SPE_LEVELS; level++)
		sheet_number(sheet, level_columns[level].name, line->loads_from[level], true);
	sheet_number(sheet, "cpu_count", shown->cpus, shown->cpus);
	sheet_number(sheet, "thread_count", shown->threads, shown->threads);
}

static void write_row(struct sheet *sheet, const struct row *row)
{
	const struct site *site = row->first->site;

	sheet_number(sheet, "offset", row->first->offset, true);
	sheet_text(sheet, "variable", symbol_describe(row->variable));
	sheet_id(sheet, "pid", row->latest->task.pid);
	sheet_id(sheet, "tid", row->latest->task.tid);
	sheet_literal(sheet, "comm", row->latest->task.name);
	sheet_text(sheet, "cpus", cpus_of(row));
	sheet_number(sheet, "access_samples", row->counts.samples, true);
	sheet_number(sheet, "access_loads", row->counts.loads, true);
	sheet_number(sheet, "access_stores", row->counts.stores, true);
	sheet_number(sheet, "access_peer_loads", row->counts.peer_loads, true);
	sheet_ratio(sheet, "access_lat_mean", row->counts.latency_sum, row->counts.with_latency, 1);
	sheet_text(sheet, "file", site->place.file ? site->place.file->path : NULL);
	sheet_address(sheet, "file_offset", site->place.offset, true);
	sheet_text(sheet, "function", place_function(&site->place, site->function.symbol));
	report_write_source(sheet, site->place.frame);
}

static void write_csv(struct sheet *sheet, const struct cache_summary *summary,
		      const struct shown_line *lines, const struct options *options)
{
	const struct access nothing = { .site = &(struct site){} };

	write_line(sheet, &(struct shown_line){ &(struct cache_line){} }, 0, options);
	write_row(sheet, &(struct row){ &nothing, &(struct visitor){} });
	sheet_end_row(sheet);

	for (size_t i = 0; i < summary->shown; i++) {
		for (size_t row = 0; row < lines[i].rows.count; row++) {
			write_line(sheet, &lines[i], i + 1, options);
			write_row(sheet, (const struct row *)lines[i].rows.items + row);
			sheet_end_row(sheet);
		}
	}
}

static void write_json(struct sheet *sheet, const struct cache_summary *summary,
		       const struct shown_line *lines, const struct options *options)
{
	sheet_number(sheet, "groups", summary->count, true);
	sheet_number(sheet, "line_size", options->line_size, true);
	sheet_number(sheet, "samples", summary->samples, true);
	sheet_number(sheet, "contended", summary->contended, true);

	sheet_open(sheet, "rows", '[');
	for (size_t i = 0; i < summary->shown; i++) {
		sheet_open(sheet, NULL, '{');
		write_line(sheet, &lines[i], i + 1, options);
		sheet_open(sheet, "accesses", '[');
		for (size_t row = 0; row < lines[i].rows.count; row++) {
			sheet_open(sheet, NULL, '{');
			write_row(sheet, (const struct row *)lines[i].rows.items + row);
			sheet_close(sheet, '}');
		}
		sheet_close(sheet, ']');
		sheet_close(sheet, '}');
	}
	sheet_close(sheet, ']');
}

void cache_summary_print(struct report *report, const struct cache_summary *summary)
{
	struct shown_line *lines = pool_alloc(summary->shown * sizeof(*lines));
	const struct options *options = report->options;
	struct table seen = {};

	for (size_t i = 0; i < summary->shown; i++)
		lines[i] = prepare(report, summary->lines[i], &seen);

	report_begin(report);
	if (options->format == FORMAT_TABLE)
		print_table(summary, lines, options);
	else if (options->format == FORMAT_CSV)
		write_csv(&report->sheet, summary, lines, options);
	else
		write_json(&report->sheet, summary, lines, options);
	report_end(report);
}
