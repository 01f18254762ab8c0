// SPDX-License-Identifier: MIT
/* The output of el0pmu stat. What was not counted is never shown as 0. */
#include <inttypes.h>
#include <linux/el0pmu.h>

#include "command.h"
#include "machine.h"
#include "stat.h"

#define INST_RETIRED 0x08

/* The share of the time in which the event counted. Times have no such thing. */
static double counted_share(const struct stat_row *row)
{
	return row->enabled ? MIN(1, (double)row->running / row->enabled) : !!row->spread.n;
}

static void table_spread(FILE *out, const struct spread *spread)
{
	if (spread->n > 1 && spread->max)
		fprintf(out, "  +- %5.2f%%", 100 * spread_stddev(spread) * spread->n / spread->sum);
}

static void table_ipc(FILE *out, const struct stat_result *result, unsigned int event)
{
	const struct el0pmu_event *instructions = &result->events.event[event];

	for (unsigned int i = 0; i < result->events.count; i++) {
		const struct el0pmu_event *cycles = &result->events.event[i];

		if (instructions->number == INST_RETIRED && cycles->number == EL0PMU_EVENT_CYCLES &&
		    instructions->user == cycles->user && instructions->kernel == cycles->kernel &&
		    result->row[i].spread.max) {
			fprintf(out, "  %.2f per cycle",
				(double)spread_mean(&result->row[event].spread) /
				spread_mean(&result->row[i].spread));
			return;
		}
	}
}

static void table_event(FILE *out, const struct stat_result *result, unsigned int event)
{
	const struct stat_row *row = &result->row[event];
	const struct spread *spread = &row->spread;

	if (!spread->n) {
		fprintf(out, "%18s  %s  (%s)\n", "not counted", row->name,
			row->enabled ? "never had a counter" : "its pass did not run");
		return;
	}
	fprintf(out, "%18s  %-24s", el0pmu_grouped(spread_mean(spread)), row->name);
	table_spread(out, spread);
	if (spread->n > 1)
		fprintf(out, "  (%s to %s)", el0pmu_grouped(spread->min),
			el0pmu_grouped(spread->max));
	table_ipc(out, result, event);
	if (counted_share(row) < WHOLE_TIME)
		fprintf(out, "  %s %.2f%% of the time", result->scaled ? "scaled from" : "ONLY",
			100 * counted_share(row));
	if (row->assumed)
		fputs("  (" EL0PMU_ASSUMED_TEXT ")", out);
	fputc('\n', out);
}

static void print_table(const struct stat_result *result, FILE *out)
{
	static const char * const times[STAT_TIMES] = { "elapsed", "user", "system" };

	fputs("\nel0pmu stat:", out);
	for (char **word = result->command; *word; word++) {
		fputc(' ', out);
		el0pmu_put_plain(out, *word);
	}
	fprintf(out, "\n%s driver; user mode unless marked :k or :uk", result->driver);
	if (result->runs > 1)
		fprintf(out, "; mean of %u runs +- standard deviation", result->runs);
	if (result->passes > 1)
		fprintf(out, "\nthe events were counted in %u passes, each with runs of its own",
			result->passes);
	fputs("\n\n", out);

	for (unsigned int i = 0; i < result->events.count; i++)
		table_event(out, result, i);
	if (result->no_topdown)
		fprintf(out, "%s\n", result->no_topdown);
	else if (result->wants_topdown)
		el0pmu_topdown_print(&result->topdown, out);
	fputc('\n', out);
	for (int i = 0; i < STAT_TIMES; i++) {
		fprintf(out, "%18.6f  seconds %-16s", spread_mean(&result->time[i].spread) / 1e9,
			times[i]);
		table_spread(out, &result->time[i].spread);
		fputc('\n', out);
	}
}

/* The punctuation that makes the same figures a CSV row or a JSON object. */
struct syntax {
	void (*put_text)(FILE *out, const char *text);
	const char *unknown;
	const char *name, *mean, *stddev, *min, *max, *runs, *counted, *scaled, *assumed;
};

static const struct syntax csv = {
	el0pmu_put_csv, "", "", ",", ",", ",", ",", ",", ",", ",", ","
};

static const struct syntax json = {
	el0pmu_put_json, "null", "\n  {\"name\": ", ", \"mean\": ", ", \"stddev\": ", ", \"min\": ",
	", \"max\": ", ", \"runs\": ", ", \"counted\": ", ", \"scaled\": ", ", \"assumed\": "
};

static void put_count(FILE *out, const struct syntax *syntax, const char *lead, bool known,
		      uint64_t count)
{
	if (known)
		fprintf(out, "%s%" PRIu64, lead, count);
	else
		fprintf(out, "%s%s", lead, syntax->unknown);
}

/* CSV has no place for what is true of the whole report but on every row. */
static void end_csv_row(FILE *out, const struct stat_result *result)
{
	fprintf(out, ",%d,%s,\"%s\",%d\n", result->status, result->driver, result->machine ?: "",
		EL0PMU_REPORT_FORMAT);
}

static void put_row(FILE *out, const struct syntax *syntax, const struct stat_row *row, bool scaled)
{
	const struct spread *spread = &row->spread;

	fputs(syntax->name, out);
	syntax->put_text(out, row->name);
	put_count(out, syntax, syntax->mean, spread->n, spread->n ? spread_mean(spread) : 0);
	if (spread->n > 1)
		fprintf(out, "%s%.1f", syntax->stddev, spread_stddev(spread));
	else
		fprintf(out, "%s%s", syntax->stddev, syntax->unknown);
	put_count(out, syntax, syntax->min, spread->n, spread->min);
	put_count(out, syntax, syntax->max, spread->n, spread->max);
	put_count(out, syntax, syntax->runs, true, spread->n);
	fprintf(out, "%s%.6f%s%s%s%d", syntax->counted, counted_share(row), syntax->scaled,
		scaled && row->running && row->running < row->enabled ? "true" : "false",
		syntax->assumed, row->assumed);
}

static void put_rows(FILE *out, const struct syntax *syntax, const struct stat_result *result,
		     const struct stat_row *rows, unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		put_row(out, syntax, &rows[i], result->scaled);
		if (syntax == &csv)
			end_csv_row(out, result);
		else
			fputs(i + 1 < count ? "}," : "}", out);
	}
}

/* A row of top-down's, which has a name and perhaps a figure, and nothing else. */
static void csv_short_row(FILE *out, const struct stat_result *result, const char *name,
			  const char *figure)
{
	el0pmu_put_csv(out, name);
	fprintf(out, ",%s,,,,,,,", figure);
	end_csv_row(out, result);
}

static void put_share(FILE *out, const struct syntax *syntax, const struct stat_result *result,
		      const char *name, double share)
{
	char figure[32];

	snprintf(figure, sizeof(figure), "%.6f", share);
	if (syntax == &csv)
		csv_short_row(out, result, name, figure);
	else
		fprintf(out, ", \"%s\": %s", name, figure);
}

static void put_shares(FILE *out, const struct syntax *syntax, const struct stat_result *result)
{
	const struct el0pmu_topdown_result *topdown = &result->topdown;

	if (topdown->flags & EL0PMU_TOPDOWN_STALLS_ONLY) {
		put_share(out, syntax, result, "frontend_stalled", topdown->frontend_bound);
		put_share(out, syntax, result, "backend_stalled", topdown->backend_bound);
	} else {
		put_share(out, syntax, result, "frontend_bound", topdown->frontend_bound);
		put_share(out, syntax, result, "backend_bound", topdown->backend_bound);
		put_share(out, syntax, result, "bad_speculation", topdown->bad_speculation);
		put_share(out, syntax, result, "retiring", topdown->retiring);
	}
}

static void print_csv(const struct stat_result *result, FILE *out)
{
	unsigned int flags = result->topdown.flags;

	fputs("name,mean,stddev,min,max,runs,counted,scaled,assumed,status,driver,machine,format\n",
	      out);
	put_rows(out, &csv, result, result->row, result->events.count);
	put_rows(out, &csv, result, result->time, STAT_TIMES);
	if (result->no_topdown) {
		csv_short_row(out, result, result->no_topdown, "");
	} else if (result->wants_topdown) {
		put_shares(out, &csv, result);
		csv_short_row(out, result, "topdown_split",
			      flags & EL0PMU_TOPDOWN_SPLIT ? "1" : "0");
		csv_short_row(out, result, "topdown_out_of_range",
			      flags & EL0PMU_TOPDOWN_OUT_OF_RANGE ? "1" : "0");
	}
}

static void print_json(const struct stat_result *result, FILE *out)
{
	unsigned int flags = result->topdown.flags;

	fputs("{\"command\": [", out);
	for (char **word = result->command; *word; word++) {
		fputs(word == result->command ? "" : ", ", out);
		el0pmu_put_json(out, *word);
	}
	fprintf(out, "], \"driver\": \"%s\", \"format\": %d, \"machine\": ", result->driver,
		EL0PMU_REPORT_FORMAT);
	fprintf(out, result->machine ? "\"%s\"" : "%s", result->machine ?: "null");
	fprintf(out, ",\n \"passes\": %u, \"runs\": %u, \"status\": %d,\n \"events\": [",
		result->passes, result->runs, result->status);
	put_rows(out, &json, result, result->row, result->events.count);
	fputs("],\n \"times\": [", out);
	put_rows(out, &json, result, result->time, STAT_TIMES);
	fputc(']', out);
	if (result->no_topdown) {
		fputs(",\n \"topdown\": {\"error\": ", out);
		el0pmu_put_json(out, result->no_topdown);
		fputc('}', out);
	} else if (result->wants_topdown) {
		fprintf(out, ",\n \"topdown\": {\"formula\": \"%s\", \"split\": %s, \"out_of_range\": %s",
			result->topdown.formula, flags & EL0PMU_TOPDOWN_SPLIT ? "true" : "false",
			flags & EL0PMU_TOPDOWN_OUT_OF_RANGE ? "true" : "false");
		put_shares(out, &json, result);
		fputc('}', out);
	}
	fputs("}\n", out);
}

void stat_print(const struct stat_result *result, FILE *out, enum el0pmu_format format)
{
	if (format == EL0PMU_JSON)
		print_json(result, out);
	else if (format == EL0PMU_CSV)
		print_csv(result, out);
	else
		print_table(result, out);
}
