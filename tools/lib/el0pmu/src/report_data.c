// SPDX-License-Identifier: MIT
/* A profile's report as JSON or CSV. Users keep these, so keys and columns are only ever added. */
#include <inttypes.h>
#include <string.h>

#include "machine.h"
#include "summary.h"

#define METRIC_PLACES 4

struct report {
	struct el0pmu_summary *summary;
	const struct el0pmu_profile *profile;
	FILE *out;
	const char *machine;
	char machine_text[EL0PMU_MACHINE_SIZE];
};

/* The CSV has "backend" after the first so many. */
#define FIRST_FIELDS	11
#define NR_FIELDS	15

/* One event of a row. The fields are the columns of the CSV, and the members in the JSON. */
struct line {
	struct field {
		const char *name;
		uint64_t value;
		bool known;
	} field[NR_FIELDS];
	struct el0pmu_metric metric;
};

static struct line get_line(const struct report *report, const struct el0pmu_row *row,
			    const uint64_t *totals, unsigned int event)
{
	const struct el0pmu_profile *profile = report->profile;
	bool watched = profile->flags & EL0PMU_WATCH_SCHED;
	struct el0pmu_figures figures;
	const struct el0pmu_stats *stats = &figures.stats;

	el0pmu_row_figures(report->summary, row, event, &figures);
	return (struct line){
		.field = {
			{ "count", stats->count, true },
			{ "min", stats->min, stats->count },
			{ "median", stats->median, stats->count },
			{ "p99", stats->p99, stats->count },
			{ "max", stats->max, stats->count },
			{ "total", stats->total, stats->count },
			{ "overhead", profile->costs.own[event], profile->has_costs },
			{ "multiplexed", stats->multiplexed, true },
			{ "failed", stats->failed, true },
			{ "preempted", stats->preempted, watched },
			{ "migrated", stats->migrated, watched },
			{ "self", figures.self, figures.has_self },
			{ "nested_overhead", profile->costs.nested[event], profile->has_costs },
			{ "removed", figures.removed, stats->count },
			{ "near_overhead", el0pmu_near_overhead(report->summary, event, &figures),
			  stats->count && profile->has_costs },
		},
		.metric = el0pmu_metric_of(&profile->metrics, totals, event),
	};
}

static const char *event_name(const struct report *report, unsigned int event)
{
	return report->profile->events.event[event].name;
}

static void put_field(FILE *out, const struct field *field, const char *unknown)
{
	if (field->known)
		fprintf(out, "%" PRIu64, field->value);
	else
		fputs(unknown, out);
}

/* Fills in the @names on a row's path, from the root. */
static void get_path(const struct el0pmu_row *row, const char **names)
{
	for (; row; row = row->parent)
		names[row->depth - 1] = row->region->name;
}

static void start_report(struct report *report, struct el0pmu_summary *summary, FILE *out)
{
	report->summary = summary;
	report->profile = summary->profile;
	report->out = out;
	report->machine = el0pmu_machine(report->machine_text);
}

static void json_text(FILE *out, const char *key, const char *text)
{
	fprintf(out, ", \"%s\": ", key);
	if (text)
		el0pmu_put_json(out, text);
	else
		fputs("null", out);
}

static void json_histogram(FILE *out, const struct el0pmu_sum *sum)
{
	const char *comma = "";

	fputs(", \"histogram\": [", out);
	for (unsigned int i = el0pmu_bucket_of(sum->min); i <= el0pmu_bucket_of(sum->max); i++) {
		if (!sum->bucket[i])
			continue;
		fprintf(out, "%s[%" PRIu64 ", %" PRIu64 ", %" PRIu64 "]", comma,
			el0pmu_sum_low(sum, i), el0pmu_sum_high(sum, i), sum->bucket[i]);
		comma = ", ";
	}
	fputc(']', out);
}

static void json_events(const struct report *report, const struct el0pmu_row *row)
{
	uint64_t totals[EL0PMU_MAX_EVENTS];
	FILE *out = report->out;

	el0pmu_row_totals(report->summary, row, totals);
	fputs(", \"events\": [", out);
	for (unsigned int event = 0; event < report->profile->events.count; event++) {
		struct line line = get_line(report, row, totals, event);

		fprintf(out, "%s\n    {\"event\": ", event ? "," : "");
		el0pmu_put_json(out, event_name(report, event));
		for (int i = 0; i < NR_FIELDS; i++) {
			fprintf(out, ", \"%s\": ", line.field[i].name);
			put_field(out, &line.field[i], "null");
		}
		json_text(out, "metric", line.metric.name);
		fprintf(out, ", \"metric_value\": %s",
			line.metric.name ? el0pmu_decimal(line.metric.value, METRIC_PLACES) : "null");
		json_histogram(out, report->summary->sum);
		fputc('}', out);
	}
	fputc(']', out);
}

static void json_path(FILE *out, const struct el0pmu_row *row)
{
	const char *names[row->depth];

	get_path(row, names);
	fputs(", \"path\": [", out);
	for (unsigned int i = 0; i < row->depth; i++) {
		el0pmu_put_json(out, names[i]);
		fputs(i + 1 < row->depth ? ", " : "]", out);
	}
}

static void json_rows(const struct report *report, const char *key, const struct el0pmu_row *row)
{
	FILE *out = report->out;

	fprintf(out, ",\n \"%s\": [", key);
	for (; row; row = row->next) {
		fputs("\n  {\"region\": ", out);
		el0pmu_put_json(out, row->region->name);
		if (row->depth)
			json_path(out, row);
		json_events(report, row);
		fputs(row->next ? "}," : "}", out);
	}
	fputc(']', out);
}

static void json_view(const struct report *report, const struct el0pmu_view *view)
{
	json_rows(report, "regions", view->regions);
	json_rows(report, "tree", view->paths);
}

void el0pmu_put_json_report(struct el0pmu_summary *summary, FILE *out)
{
	struct report report;

	start_report(&report, summary, out);
	fprintf(out, "{\"backend\": \"%s\", \"format\": %d", el0pmu_backend_name(summary->backends),
		EL0PMU_REPORT_FORMAT);
	json_text(out, "machine", report.machine);
	fprintf(out, ", \"overhead_removed\": %s, \"events\": [",
		el0pmu_removes_overhead(report.profile) ? "true" : "false");
	for (unsigned int event = 0; event < report.profile->events.count; event++) {
		fputs(event ? ", " : "", out);
		el0pmu_put_json(out, event_name(&report, event));
	}
	fputc(']', out);
	json_view(&report, &summary->all);

	fputs(",\n \"threads\": [", out);
	for (const struct el0pmu_view *view = summary->all.next; view; view = view->next) {
		fprintf(out, "\n {\"thread\": \"%s\"", view->thread);
		json_text(out, "thread_name", view->thread_name);
		json_view(&report, view);
		fputs(view->next ? "}," : "}", out);
	}
	fputs("]}\n", out);
}

static void csv_text(FILE *out, const char *text)
{
	fputc(',', out);
	if (text && *text)
		el0pmu_put_csv(out, text);
}

static void csv_path(FILE *out, const struct el0pmu_row *row)
{
	const char *names[row->depth];

	get_path(row, names);
	el0pmu_put_csv_list(out, names, row->depth, ';');
}

static void csv_line(const struct report *report, const struct el0pmu_view *view,
		     const struct el0pmu_row *row, const uint64_t *totals, unsigned int event)
{
	struct line line = get_line(report, row, totals, event);
	FILE *out = report->out;

	el0pmu_put_csv(out, row->region->name);
	csv_text(out, event_name(report, event));
	for (int i = 0; i < NR_FIELDS; i++) {
		if (i == FIRST_FIELDS)
			fprintf(out, ",%s", el0pmu_backend_name(report->summary->backends));
		fputc(',', out);
		put_field(out, &line.field[i], "");
	}
	csv_text(out, line.metric.name);
	fprintf(out, ",%s,",
		line.metric.name ? el0pmu_decimal(line.metric.value, METRIC_PLACES) : "");
	if (row->depth)
		csv_path(out, row);
	csv_text(out, view->thread);
	csv_text(out, view->thread_name);
	fprintf(out, ",%d", el0pmu_removes_overhead(report->profile));
	csv_text(out, report->machine);
	fprintf(out, ",%d\n", EL0PMU_REPORT_FORMAT);
}

static void csv_rows(const struct report *report, const struct el0pmu_view *view,
		     const struct el0pmu_row *row)
{
	for (; row; row = row->next) {
		uint64_t totals[EL0PMU_MAX_EVENTS];

		el0pmu_row_totals(report->summary, row, totals);
		for (unsigned int event = 0; event < report->profile->events.count; event++)
			csv_line(report, view, row, totals, event);
	}
}

static void csv_header(const struct report *report)
{
	static const uint64_t no_totals[EL0PMU_MAX_EVENTS];
	struct line line = get_line(report, &(struct el0pmu_row){ 0 }, no_totals, 0);

	fputs("region,event", report->out);
	for (int i = 0; i < NR_FIELDS; i++)
		fprintf(report->out, "%s,%s", i == FIRST_FIELDS ? ",backend" : "",
			line.field[i].name);
	fputs(",metric,metric_value,path,thread,thread_name,overhead_removed,machine,format\n",
	      report->out);
}

void el0pmu_put_csv_report(struct el0pmu_summary *summary, FILE *out, bool with_paths)
{
	struct report report;

	start_report(&report, summary, out);
	csv_header(&report);
	for (const struct el0pmu_view *view = &summary->all; view; view = view->next) {
		csv_rows(&report, view, view->regions);
		if (with_paths)
			csv_rows(&report, view, view->paths);
	}
}
