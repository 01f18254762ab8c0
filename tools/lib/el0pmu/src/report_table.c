// SPDX-License-Identifier: MIT
/* A profile's report for people: each region's spread, and then where it all goes. */
#include <string.h>

#include "summary.h"

#define HISTOGRAM_ROWS 8

struct table {
	struct el0pmu_summary *summary;
	const struct el0pmu_profile *profile;
	FILE *out;
	/* Of the longest event's name. */
	int width;
	/* Whether a figure has been marked as near the overhead, and whether a span has failed. */
	bool marked, failed;
};

static const char *event_name(const struct table *table, unsigned int event)
{
	return table->profile->events.event[event].name;
}

static char mark(struct table *table, unsigned int event, const struct el0pmu_figures *figures)
{
	bool near = figures->stats.count && el0pmu_near_overhead(table->summary, event, figures);

	table->marked |= near;
	return near ? '~' : ' ';
}

static void put_costs(const struct table *table, const char *what, const int64_t *costs)
{
	fputs(what, table->out);
	for (unsigned int event = 0; event < table->profile->events.count; event++)
		fprintf(table->out, "%s %s %s", event ? "," : "", el0pmu_grouped(costs[event]),
			event_name(table, event));
	fputc('\n', table->out);
}

static void put_heading(const struct table *table)
{
	const struct el0pmu_profile *profile = table->profile;
	unsigned int backends = table->summary->backends;

	fprintf(table->out, "back end: %s%s\n", el0pmu_backend_name(backends),
		backends & EL0PMU_BACKEND_SYSCALL ? "" : ", read at EL0");
	if (!profile->has_costs) {
		fputs("overhead is left in: the events were off the counters when it was measured\n",
		      table->out);
		return;
	}
	put_costs(table, el0pmu_removes_overhead(profile) ? "overhead taken out of each span:" :
							    "overhead left in each span:",
		  profile->costs.own);
	if (table->summary->all.nested)
		put_costs(table, "  and for each span inside it:", profile->costs.nested);
}

static void put_note(FILE *out, uint64_t count, const char *what)
{
	if (count)
		fprintf(out, ", %s %s", el0pmu_grouped(count), what);
}

static void put_histogram(const struct table *table)
{
	const struct el0pmu_sum *sum = table->summary->sum;
	unsigned int first = el0pmu_bucket_of(sum->min), last = el0pmu_bucket_of(sum->max);
	unsigned int step = (last - first) / HISTOGRAM_ROWS + 1;

	if (first == last)
		return;
	fprintf(table->out, "  spans by %s\n", event_name(table, 0));
	for (unsigned int from = first; from <= last; from += step) {
		unsigned int to = MIN(from + step - 1, last);
		uint64_t spans = 0;

		for (unsigned int i = from; i <= to; i++)
			spans += sum->bucket[i];
		fprintf(table->out, "  %13s - %-13s ", el0pmu_grouped(el0pmu_sum_low(sum, from)),
			el0pmu_grouped(el0pmu_sum_high(sum, to)));
		el0pmu_put_bar(table->out, (double)spans / sum->count);
		fprintf(table->out, " %s\n", el0pmu_grouped(spans));
	}
}

static void put_metrics(const struct table *table, const struct el0pmu_row *row)
{
	const struct el0pmu_metrics *metrics = &table->profile->metrics;
	struct el0pmu_topdown_result topdown;
	uint64_t totals[EL0PMU_MAX_EVENTS];

	el0pmu_row_totals(table->summary, row, totals);
	for (unsigned int event = 0; event < table->profile->events.count; event++) {
		struct el0pmu_metric metric = el0pmu_metric_of(metrics, totals, event);

		if (metric.label)
			fprintf(table->out, "  %s%s %s\n",
				el0pmu_decimal(metric.value * (metric.is_share ? 100 : 1), 2),
				metric.is_share ? "%" : "", metric.label);
	}
	if (!metrics->plan.nr_parts)
		return;
	fputs("  ", table->out);
	if (el0pmu_metrics_topdown(metrics, totals, &topdown))
		fprintf(table->out, "%s\n", el0pmu_error());
	else
		el0pmu_topdown_print(&topdown, table->out);
}

static void put_region(struct table *table, const struct el0pmu_row *row)
{
	struct el0pmu_figures figures;
	const struct el0pmu_stats *stats = &figures.stats;
	FILE *out = table->out;

	el0pmu_row_figures(table->summary, row, 0, &figures);
	fputc('\n', out);
	el0pmu_put_plain(out, row->region->name);
	fprintf(out, ": %s span%s", el0pmu_grouped(stats->count), stats->count == 1 ? "" : "s");
	put_note(out, stats->preempted, "preempted");
	put_note(out, stats->migrated, "migrated");
	put_note(out, stats->multiplexed, "more left out as multiplexed");
	put_note(out, stats->failed, "more FAILED");
	fputc('\n', out);
	table->failed |= !!stats->failed;
	if (!stats->count)
		return;

	fprintf(out, "  %*s %11s %11s %11s %11s %14s\n", table->width, "", "min", "median", "p99",
		"max", "total");
	for (unsigned int event = 0; event < table->profile->events.count; event++) {
		el0pmu_row_figures(table->summary, row, event, &figures);
		fprintf(out, "  %-*s %11s %11s %11s %11s %14s%s\n", table->width,
			event_name(table, event), el0pmu_grouped(stats->min),
			el0pmu_grouped(stats->median), el0pmu_grouped(stats->p99),
			el0pmu_grouped(stats->max), el0pmu_grouped(stats->total),
			mark(table, event, &figures) == '~' ? " ~" : "");
	}
	put_metrics(table, row);
	el0pmu_row_figures(table->summary, row, 0, &figures);
	put_histogram(table);
}

/* All that the outermost spans have counted. For one that is still open, its children stand in. */
static uint64_t whole(const struct table *table, const struct el0pmu_row *row)
{
	unsigned int counted_depth = 0;
	uint64_t sum = 0;

	for (; row; row = row->next) {
		uint64_t totals[EL0PMU_MAX_EVENTS];

		if (counted_depth && row->depth > counted_depth)
			continue;
		el0pmu_row_totals(table->summary, row, totals);
		counted_depth = totals[0] ? row->depth : 0;
		sum += totals[0];
	}
	return sum;
}

static void put_tree(struct table *table, const struct el0pmu_view *view)
{
	uint64_t all = whole(table, view->paths);
	FILE *out = table->out;

	fprintf(out, "  %14s  %14s %11s %6s\n", "total", "self", "spans", "share");
	for (const struct el0pmu_row *row = view->paths; row; row = row->next) {
		struct el0pmu_figures figures;
		const struct el0pmu_stats *stats = &figures.stats;
		double share;

		el0pmu_row_figures(table->summary, row, 0, &figures);
		share = all ? (double)stats->total / all : 0;
		fprintf(out, "  %14s%c %14s %11s ", stats->count ? el0pmu_grouped(stats->total) : "-",
			mark(table, 0, &figures), figures.has_self ? el0pmu_grouped(figures.self) : "-",
			el0pmu_grouped(stats->count));
		if (stats->count)
			fprintf(out, "%5s%%", el0pmu_decimal(100 * share, 1));
		else
			fprintf(out, "%6s", "-");
		fprintf(out, "%*s", 2 * row->depth, "");
		el0pmu_put_plain(out, row->region->name);
		fputc('\n', out);
	}
}

static void put_trees(struct table *table)
{
	const struct el0pmu_view *all = &table->summary->all;

	if (all->paths && all->paths->next) {
		fprintf(table->out, "\nwhere the %s go\n", event_name(table, 0));
		put_tree(table, all);
	}
	for (const struct el0pmu_view *view = all->next; view; view = view->next) {
		fprintf(table->out, "\n%s in thread %s%s", event_name(table, 0), view->thread,
			*view->thread_name ? ", " : "");
		el0pmu_put_plain(table->out, view->thread_name);
		fputc('\n', table->out);
		put_tree(table, view);
	}
}

static void put_doubtful_events(const struct table *table)
{
	bool recorded = table->summary->all.paths;
	uint32_t counted = 0;

	for (const struct el0pmu_row *row = table->summary->all.regions; row; row = row->next) {
		uint64_t totals[EL0PMU_MAX_EVENTS];

		el0pmu_row_totals(table->summary, row, totals);
		for (unsigned int event = 0; event < table->profile->events.count; event++)
			counted |= (uint32_t)!!totals[event] << event;
	}
	for (unsigned int event = 0; recorded && event < table->profile->events.count; event++)
		if (!(counted >> event & 1) &&
		    el0pmu_event_is_assumed(&table->profile->events.event[event]))
			fprintf(table->out, "\n%s counted nothing; " EL0PMU_ASSUMED_TEXT "\n",
				event_name(table, event));
}

void el0pmu_put_table(struct el0pmu_summary *summary, FILE *out)
{
	struct table table = { .summary = summary, .profile = summary->profile, .out = out };

	for (unsigned int event = 0; event < table.profile->events.count; event++)
		table.width = MAX(table.width, (int)strlen(event_name(&table, event)));
	put_heading(&table);
	for (const struct el0pmu_row *row = summary->all.regions; row; row = row->next)
		put_region(&table, row);
	put_trees(&table);
	put_doubtful_events(&table);
	if (table.marked)
		fputs("\n~ Most of what was counted was overhead, so do not trust small differences.\n",
		      out);
	if (table.failed && *summary->trouble)
		fprintf(out, "\nA thread was without counters: %s\n", summary->trouble);
}
