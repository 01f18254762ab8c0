// SPDX-License-Identifier: MIT
/* A comparison's result, as a table, JSON or CSV. */
#include <locale.h>
#include <math.h>

#include "comparison.h"
#include "machine.h"

#define DIFFERENT (EL0PMU_RATIO_LOWER | EL0PMU_RATIO_HIGHER)

static const char *verdict(const struct el0pmu_outcome *outcome)
{
	if (outcome->flags & DIFFERENT)
		return outcome->flags & EL0PMU_RATIO_LOWER ? "lower" : "higher";
	return "no difference shown";
}

/* Enough decimal places that an interval which leaves out 1 is seen to. */
static int places_for(const struct el0pmu_outcome *outcome)
{
	double gap = MAX(outcome->low - 1, 1 - outcome->high);
	int places = 3;

	for (double unit = 0.001; gap > 0 && gap < unit; unit /= 10)
		places++;
	for (double unit = 0.01; outcome->low > 0 && outcome->low < unit; unit /= 10)
		places++;
	return places;
}

static bool may_not_exist(const struct el0pmu_comparison *comparison, unsigned int measure)
{
	for (unsigned int i = 0; i < comparison->nr_candidates; i++)
		if (comparison->outcome[i][measure].median)
			return false;
	return comparison->measure[measure].is_assumed;
}

static void table_row(const struct el0pmu_comparison *comparison, FILE *out,
		      unsigned int candidate, unsigned int measure)
{
	const struct el0pmu_outcome *outcome = &comparison->outcome[candidate][measure];
	uint64_t hundredths = outcome->median * 100 + 0.5;
	int places = places_for(outcome);
	char interval[128] = "";

	if (comparison->batch)
		fprintf(out, "%15s.%02u", el0pmu_grouped(hundredths / 100),
			(unsigned int)(hundredths % 100));
	else
		fprintf(out, "%18s", el0pmu_grouped(outcome->median + 0.5));
	if (candidate)
		snprintf(interval, sizeof(interval), "%.*f (%.*f to %.*f) %s", places,
			 outcome->ratio, places, outcome->low, places, outcome->high,
			 verdict(outcome));
	fprintf(out, "  %-*s  ", comparison->nr_candidates > 1 ? 42 : 0, interval);
	el0pmu_put_plain(out, comparison->name[candidate]);
	if (outcome->median < comparison->measure[measure].overhead)
		fputs("  (near the overhead)", out);
	fputc('\n', out);
}

static void table_measure(const struct el0pmu_comparison *comparison, FILE *out,
			  unsigned int measure)
{
	const struct el0pmu_measure *what = &comparison->measure[measure];

	fprintf(out, "\n%s per %s", what->name, comparison->batch ? "call" : "run");
	if (what->overhead)
		fprintf(out, ", less %.2f of overhead", what->overhead);
	if (may_not_exist(comparison, measure))
		fputs(" (" EL0PMU_ASSUMED_TEXT ")", out);
	fputc('\n', out);
	for (unsigned int i = 0; i < comparison->nr_candidates; i++)
		table_row(comparison, out, i, measure);
}

static void put_name(FILE *out, const char *before, const char *name, const char *after)
{
	fprintf(out, "%s'", before);
	el0pmu_put_plain(out, name);
	fprintf(out, "'%s", after);
}

static void table_conclusion(const struct el0pmu_comparison *comparison, FILE *out,
			     unsigned int candidate)
{
	const struct el0pmu_measure *what = &comparison->measure[0];
	struct el0pmu_outcome shown = comparison->outcome[candidate][0];
	const char *name = comparison->name[candidate], *first = comparison->name[0];
	bool faster = what->is_time && (shown.flags & EL0PMU_RATIO_LOWER) && shown.low;
	int places;

	if (faster)
		shown = (struct el0pmu_outcome){
			0, 1 / shown.ratio, 1 / shown.high, 1 / shown.low, shown.flags
		};
	places = places_for(&shown);
	if (!(shown.flags & DIFFERENT)) {
		put_name(out, "No difference shown between ", name, " and ");
		put_name(out, "", first, ": the ratio of ");
		fputs(what->name, out);
		fprintf(out, " is %.*f", places, shown.ratio);
	} else {
		put_name(out, "", name, faster ? " is " : what->is_time ? " takes " : " counts ");
		fprintf(out, "%.*f times as %s as ", places, shown.ratio,
			faster ? "fast" : what->is_time ? "long" : "many");
		put_name(out, "", first, ", in ");
		fputs(what->name, out);
	}
	fprintf(out, " (%.*f to %.*f)%s.\n", places, shown.low, places, shown.high,
		shown.flags & EL0PMU_RATIO_NEAR_OVERHEAD ?
		", but the work is too small to trust that" : "");
}

static void put_table(const struct el0pmu_comparison *comparison, FILE *out)
{
	fprintf(out, "medians of %s round%s", el0pmu_grouped(comparison->rounds),
		comparison->rounds == 1 ? "" : "s");
	if (comparison->batch > 1)
		fprintf(out, " of %s calls", el0pmu_grouped(comparison->batch));
	if (comparison->nr_passes > 1)
		fprintf(out, ", in each of %u passes", comparison->nr_passes);
	if (comparison->nr_candidates > 1)
		fprintf(out, "; ratios to the first, with %g%% confidence",
			100 * comparison->confidence);
	fputc('\n', out);
	for (unsigned int m = 0; m < comparison->nr_measures; m++)
		table_measure(comparison, out, m);
	for (unsigned int i = 1; i < comparison->nr_candidates; i++) {
		fputs(i == 1 ? "\n" : "", out);
		table_conclusion(comparison, out, i);
	}
}

/* The CSV's columns, which are the JSON's members too. NAN where there is no figure. */
static const char * const figure_names[] = {
	"median", "ratio", "low", "high", "overhead", "near_overhead", "assumed",
};

static void put_figures(const struct el0pmu_comparison *comparison, FILE *out, bool json,
			unsigned int candidate, unsigned int measure)
{
	const struct el0pmu_outcome *outcome = &comparison->outcome[candidate][measure];
	const double figures[ARRAY_SIZE(figure_names)] = {
		outcome->median,
		candidate ? outcome->ratio : NAN,
		candidate ? outcome->low : NAN,
		candidate ? outcome->high : NAN,
		comparison->measure[measure].overhead,
		!!(outcome->flags & EL0PMU_RATIO_NEAR_OVERHEAD),
		may_not_exist(comparison, measure),
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(figures); i++) {
		if (json)
			fprintf(out, ", \"%s\": ", figure_names[i]);
		else
			fputc(',', out);
		if (isfinite(figures[i]))
			fprintf(out, "%.*f", figures[i] == (uint64_t)figures[i] ? 0 : 9,
				figures[i]);
		else if (json)
			fputs("null", out);
	}
	fputs(json ? ", \"verdict\": " : ",", out);
	if (candidate)
		fprintf(out, "\"%s\"", verdict(outcome));
	else if (json)
		fputs("null", out);
}

static void put_json(const struct el0pmu_comparison *comparison, FILE *out)
{
	char text[EL0PMU_MACHINE_SIZE];
	const char *machine = el0pmu_machine(text);

	fprintf(out, "{\"backend\": \"%s\", \"format\": %d, \"machine\": ", comparison->backend,
		EL0PMU_REPORT_FORMAT);
	fprintf(out, machine ? "\"%s\"" : "%s", machine ?: "null");
	fprintf(out, ", \"overhead_removed\": %s,\n \"rounds\": %u, \"batch\": %u, \"passes\": %u, \"confidence\": %g,\n \"events\": [",
		comparison->batch ? "true" : "false", comparison->rounds, comparison->batch,
		comparison->nr_passes, comparison->confidence);
	for (unsigned int m = 0; m < comparison->nr_measures; m++) {
		fputs(m ? ", " : "", out);
		el0pmu_put_json(out, comparison->measure[m].name);
	}
	fputs("],\n \"candidates\": [", out);
	for (unsigned int i = 0; i < comparison->nr_candidates; i++) {
		fprintf(out, "%s\n  {\"candidate\": ", i ? "," : "");
		el0pmu_put_json(out, comparison->name[i]);
		fputs(", \"events\": [", out);
		for (unsigned int m = 0; m < comparison->nr_measures; m++) {
			fprintf(out, "%s\n    {\"event\": ", m ? "," : "");
			el0pmu_put_json(out, comparison->measure[m].name);
			put_figures(comparison, out, true, i, m);
			fputc('}', out);
		}
		fputs("]}", out);
	}
	fputs("\n]}\n", out);
}

static void put_csv(const struct el0pmu_comparison *comparison, FILE *out)
{
	char text[EL0PMU_MACHINE_SIZE];
	const char *machine = el0pmu_machine(text);

	fputs("candidate,event", out);
	for (unsigned int i = 0; i < ARRAY_SIZE(figure_names); i++)
		fprintf(out, ",%s", figure_names[i]);
	fputs(",verdict,rounds,batch,passes,confidence,backend,overhead_removed,machine,format\n",
	      out);
	for (unsigned int i = 0; i < comparison->nr_candidates; i++) {
		for (unsigned int m = 0; m < comparison->nr_measures; m++) {
			el0pmu_put_csv(out, comparison->name[i]);
			fputc(',', out);
			el0pmu_put_csv(out, comparison->measure[m].name);
			put_figures(comparison, out, false, i, m);
			fprintf(out, ",%u,%u,%u,%g,%s,%d,\"%s\",%d\n", comparison->rounds,
				comparison->batch, comparison->nr_passes, comparison->confidence,
				comparison->backend, !!comparison->batch, machine ?: "",
				EL0PMU_REPORT_FORMAT);
		}
	}
}

int el0pmu_comparison_report(const struct el0pmu_comparison *comparison, FILE *out,
			     enum el0pmu_format format)
{
	locale_t plain, callers;

	if (!comparison || !out)
		return el0pmu_fail(EINVAL, "a report needs a comparison and a file");
	if (format != EL0PMU_TABLE && format != EL0PMU_JSON && format != EL0PMU_CSV)
		return el0pmu_fail(EINVAL, "a comparison has no report format %d", format);
	/* The program's locale may have a decimal comma. */
	plain = newlocale(LC_ALL_MASK, "C", NULL);
	if (!plain)
		return el0pmu_fail(errno, "cannot use the C locale: %m");
	callers = uselocale(plain);
	if (format == EL0PMU_JSON)
		put_json(comparison, out);
	else if (format == EL0PMU_CSV)
		put_csv(comparison, out);
	else
		put_table(comparison, out);
	freelocale(uselocale(callers));

	if (fflush(out) || ferror(out))
		return el0pmu_fail(errno ?: EIO, "cannot write the report: %m");
	return 0;
}
