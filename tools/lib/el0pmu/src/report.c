// SPDX-License-Identifier: MIT
/* A profile's statistics, as a table, JSON or CSV. Only integers, which no locale changes. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "profile.h"

#define HISTOGRAM_ROWS 8

/* The report in progress, at one event of one region. */
struct report {
	FILE *out;
	struct el0pmu_profile *profile;
	unsigned int nr_regions, backends;
	struct el0pmu_stats stats;
	struct el0pmu_histogram histogram;
};

static void sum_region(struct el0pmu_region *region, unsigned int event,
		       struct el0pmu_histogram *histogram, struct el0pmu_stats *stats)
{
	memset(histogram, 0, sizeof(*histogram));
	*stats = (struct el0pmu_stats){ .failed = el0pmu_load(&region->failed) };

	el0pmu_profiles_lock();
	for (struct recorder *each = region->profile->recorders; each; each = each->next) {
		const struct tally *tally = each->tally[region->index];

		if (!tally)
			continue;
		stats->count += el0pmu_histogram_merge(histogram, &tally->histogram[event]);
		stats->multiplexed += el0pmu_load(&tally->multiplexed);
		stats->preempted += el0pmu_load(&tally->preempted);
		stats->migrated += el0pmu_load(&tally->migrated);
	}
	el0pmu_profiles_unlock();

	if (!stats->count)
		return;
	stats->total = histogram->total;
	stats->min = ~histogram->inverse_min;
	stats->median = el0pmu_histogram_percentile(histogram, stats->count, 50);
	stats->p99 = el0pmu_histogram_percentile(histogram, stats->count, 99);
	stats->max = histogram->max;
}

int el0pmu_region_stats(struct el0pmu_region *region, unsigned int event,
			struct el0pmu_stats *stats)
{
	struct el0pmu_histogram *histogram;

	if (event >= region->profile->events.count)
		return el0pmu_fail(EINVAL, "the profile has no event %u", event);
	histogram = malloc(sizeof(*histogram));
	if (!histogram)
		return el0pmu_fail(ENOMEM, "cannot allocate a histogram");
	sum_region(region, event, histogram, stats);
	free(histogram);
	return stats->count ? 0 : el0pmu_fail(ENODATA, "the region has recorded no span");
}

static void seek(struct report *report, unsigned int region, unsigned int event)
{
	sum_region(report->profile->region[region], event, &report->histogram, &report->stats);
}

static const char *event_name(const struct report *report, unsigned int event)
{
	return report->profile->events.event[event].name;
}

static bool watches_sched(const struct report *report)
{
	return report->profile->flags & EL0PMU_WATCH_SCHED;
}

static void table_note(FILE *out, uint64_t count, const char *what)
{
	if (count)
		fprintf(out, ", %s %s", el0pmu_grouped(count), what);
}

static void table_histogram(struct report *report)
{
	const struct el0pmu_histogram *histogram = &report->histogram;
	unsigned int first = el0pmu_bucket_of(report->stats.min);
	unsigned int last = el0pmu_bucket_of(report->stats.max);
	unsigned int step = (last - first) / HISTOGRAM_ROWS + 1;

	if (first == last)
		return;
	fprintf(report->out, "  spans by %s\n", event_name(report, 0));
	for (unsigned int from = first; from <= last; from += step) {
		unsigned int to = MIN(from + step - 1, last);
		uint64_t spans = 0;

		for (unsigned int i = from; i <= to; i++)
			spans += histogram->bucket[i];
		fprintf(report->out, "  %13s - %-13s ",
			el0pmu_grouped(el0pmu_histogram_low(histogram, from)),
			el0pmu_grouped(el0pmu_histogram_high(histogram, to)));
		el0pmu_put_bar(report->out, (double)spans / report->stats.count);
		fprintf(report->out, " %s\n", el0pmu_grouped(spans));
	}
}

static void table_region(struct report *report, unsigned int region, int width)
{
	const struct el0pmu_stats *stats = &report->stats;
	FILE *out = report->out;

	seek(report, region, 0);
	fputc('\n', out);
	el0pmu_put_plain(out, report->profile->region[region]->name);
	fprintf(out, ": %s span%s", el0pmu_grouped(stats->count), stats->count == 1 ? "" : "s");
	table_note(out, stats->preempted, "preempted");
	table_note(out, stats->migrated, "migrated");
	table_note(out, stats->multiplexed, "more left out as multiplexed");
	table_note(out, stats->failed, "more FAILED");
	fputc('\n', out);
	if (!stats->count)
		return;

	fprintf(out, "  %*s %11s %11s %11s %11s %14s\n", width, "", "min", "median", "p99", "max",
		"total");
	for (unsigned int event = 0; event < report->profile->events.count; event++) {
		seek(report, region, event);
		fprintf(out, "  %-*s %11s %11s %11s %11s %14s\n", width, event_name(report, event),
			el0pmu_grouped(stats->min), el0pmu_grouped(stats->median),
			el0pmu_grouped(stats->p99), el0pmu_grouped(stats->max),
			el0pmu_grouped(stats->total));
	}
	seek(report, region, 0);
	table_histogram(report);
}

static void table_totals(struct report *report)
{
	uint64_t most = 0;

	for (unsigned int region = 0; region < report->nr_regions; region++) {
		seek(report, region, 0);
		most = MAX(most, report->stats.total);
	}
	if (report->nr_regions < 2 || !most)
		return;
	fprintf(report->out, "\ntotal %s\n", event_name(report, 0));
	for (unsigned int region = 0; region < report->nr_regions; region++) {
		seek(report, region, 0);
		fprintf(report->out, "  %29s ",
			report->stats.count ? el0pmu_grouped(report->stats.total) : "-");
		el0pmu_put_bar(report->out, (double)report->stats.total / most);
		fputc(' ', report->out);
		el0pmu_put_plain(report->out, report->profile->region[region]->name);
		fputc('\n', report->out);
	}
}

static void put_table(struct report *report)
{
	const struct el0pmu_profile *profile = report->profile;
	int width = 0;

	fprintf(report->out, "back end: %s%s\n", el0pmu_backend_name(report->backends),
		report->backends & EL0PMU_BACKEND_SYSCALL ? "" : ", read at EL0");
	for (unsigned int event = 0; event < profile->events.count; event++) {
		width = MAX(width, (int)strlen(event_name(report, event)));
		if (profile->has_overhead)
			fprintf(report->out, "%s %s %s", event ? "," : "each span includes at least",
				el0pmu_grouped(profile->overhead[event]),
				event_name(report, event));
	}
	if (profile->has_overhead)
		fputs(" of overhead\n", report->out);
	for (unsigned int region = 0; region < report->nr_regions; region++)
		table_region(report, region, width);
	table_totals(report);
}

struct field {
	const char *name;
	uint64_t value;
	bool known;
};

#define NR_FIELDS 11

/* The columns of the CSV, which are also the JSON's members. */
static void get_fields(const struct report *report, unsigned int event,
		       struct field fields[static NR_FIELDS])
{
	const struct el0pmu_stats *stats = &report->stats;
	const struct field all[NR_FIELDS] = {
		{ "count", stats->count, true },
		{ "min", stats->min, stats->count },
		{ "median", stats->median, stats->count },
		{ "p99", stats->p99, stats->count },
		{ "max", stats->max, stats->count },
		{ "total", stats->total, stats->count },
		{ "overhead", report->profile->overhead[event], report->profile->has_overhead },
		{ "multiplexed", stats->multiplexed, true },
		{ "failed", stats->failed, true },
		{ "preempted", stats->preempted, watches_sched(report) },
		{ "migrated", stats->migrated, watches_sched(report) },
	};

	memcpy(fields, all, sizeof(all));
}

static void json_event(struct report *report, unsigned int event)
{
	const struct el0pmu_histogram *histogram = &report->histogram;
	struct field fields[NR_FIELDS];
	const char *comma = "";
	FILE *out = report->out;

	fputs("\n    {\"event\": ", out);
	el0pmu_put_json(out, event_name(report, event));
	get_fields(report, event, fields);
	for (int i = 0; i < NR_FIELDS; i++) {
		fprintf(out, ", \"%s\": ", fields[i].name);
		if (fields[i].known)
			fprintf(out, "%" PRIu64, fields[i].value);
		else
			fputs("null", out);
	}
	fputs(", \"histogram\": [", out);
	for (unsigned int i = 0; i < EL0PMU_BUCKETS; i++) {
		if (!histogram->bucket[i])
			continue;
		fprintf(out, "%s[%" PRIu64 ", %" PRIu64 ", %" PRIu64 "]", comma,
			el0pmu_histogram_low(histogram, i), el0pmu_histogram_high(histogram, i),
			histogram->bucket[i]);
		comma = ", ";
	}
	fputs("]}", out);
}

static void put_json(struct report *report)
{
	FILE *out = report->out;

	fprintf(out, "{\"backend\": \"%s\", \"regions\": [", el0pmu_backend_name(report->backends));
	for (unsigned int region = 0; region < report->nr_regions; region++) {
		fprintf(out, "%s\n  {\"region\": ", region ? "," : "");
		el0pmu_put_json(out, report->profile->region[region]->name);
		fputs(", \"events\": [", out);
		for (unsigned int event = 0; event < report->profile->events.count; event++) {
			seek(report, region, event);
			fputs(event ? "," : "", out);
			json_event(report, event);
		}
		fputs("]}", out);
	}
	fputs("\n]}\n", out);
}

static void csv_row(struct report *report, unsigned int region, unsigned int event)
{
	struct field fields[NR_FIELDS];

	seek(report, region, event);
	get_fields(report, event, fields);
	el0pmu_put_csv(report->out, report->profile->region[region]->name);
	fputc(',', report->out);
	el0pmu_put_csv(report->out, event_name(report, event));
	for (int i = 0; i < NR_FIELDS; i++) {
		fputc(',', report->out);
		if (fields[i].known)
			fprintf(report->out, "%" PRIu64, fields[i].value);
	}
	fprintf(report->out, ",%s\n", el0pmu_backend_name(report->backends));
}

static void put_csv(struct report *report)
{
	struct field fields[NR_FIELDS];

	get_fields(report, 0, fields);
	fputs("region,event", report->out);
	for (int i = 0; i < NR_FIELDS; i++)
		fprintf(report->out, ",%s", fields[i].name);
	fputs(",backend\n", report->out);
	for (unsigned int region = 0; region < report->nr_regions; region++)
		for (unsigned int event = 0; event < report->profile->events.count; event++)
			csv_row(report, region, event);
}

int el0pmu_profile_report(struct el0pmu_profile *profile, FILE *out, enum el0pmu_format format)
{
	static void (* const put[])(struct report *) = {
		[EL0PMU_TABLE] = put_table,
		[EL0PMU_JSON] = put_json,
		[EL0PMU_CSV] = put_csv,
	};
	struct report *report;

	if ((unsigned int)format >= ARRAY_SIZE(put))
		return el0pmu_fail(EINVAL, "unknown report format %d", format);
	report = calloc(1, sizeof(*report));
	if (!report)
		return el0pmu_fail(ENOMEM, "cannot allocate a report");
	report->out = out;
	report->profile = profile;
	el0pmu_profiles_lock();
	report->nr_regions = profile->nr_regions;
	report->backends = profile->backends;
	el0pmu_profiles_unlock();

	put[format](report);
	free(report);
	if (fflush(out) || ferror(out))
		return el0pmu_fail(errno ?: EIO, "cannot write the report: %m");
	return 0;
}
