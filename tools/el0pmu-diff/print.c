// SPDX-License-Identifier: MIT
/* The table of changes, and the lists of what only one report has. */
#include <math.h>
#include <string.h>

#include "diff.h"

/* Times vary too much for a threshold that was meant for counts, unless the user names them. */
static bool is_judged(const struct diff *diff, const struct figure *figure)
{
	const char *suffix = strrchr(figure->event_key, '_');

	return json_object_size(diff->chosen) || !suffix || strcmp(suffix, "_ns");
}

static bool is_regression(const struct diff *diff, const struct figure *old,
			  const struct figure *new)
{
	return is_judged(diff, old) &&
	       100 * (new->value - old->value) > diff->threshold * old->value;
}

static void print_value(const struct kind *kind, double value)
{
	if (isnan(value))
		printf("%17s ", "-");
	else if (kind->whole_numbers && value < 0x1p64)
		printf("%17s ", el0pmu_grouped(value));
	else
		printf("%17.2f ", value);
}

static void print_change(double old, double new)
{
	if (isnan(old) || isnan(new))
		printf("%9s", "-");
	else if (old == new)
		printf("%9s", "same");
	else if (old)
		printf("%+8.2f%%", 100 * (new - old) / old);
	else
		printf("%9s", "from 0");
}

static void print_note(bool applies, const char *note)
{
	if (applies)
		printf("  %s", note);
}

static void print_row(const struct diff *diff, const struct figure *old, const struct figure *new,
		      int event_width)
{
	print_value(diff->old.kind, old->value);
	print_value(diff->old.kind, new->value);
	print_change(old->value, new->value);
	fputs("  ", stdout);
	el0pmu_put_plain(stdout, new->event);
	if (diff->old.kind->subject) {
		printf("%*s  ", MAX(event_width - (int)strlen(new->event), 0), "");
		el0pmu_put_plain(stdout, new->subject);
	}
	print_note(is_regression(diff, old, new), "REGRESSION");
	print_note(!isnan(diff->threshold) && !is_judged(diff, old), "(not judged)");
	print_note(old->value != new->value && old->least <= new->most && new->least <= old->most,
		   "(the runs overlap)");
	print_note(old->near_overhead || new->near_overhead, "(near the overhead)");
	print_note(old->scaled || new->scaled, "(estimated)");
	print_note(old->partial || new->partial, "(counted in part)");
	print_note(old->spans_failed || new->spans_failed, "(some spans failed)");
	print_note(old->assumed || new->assumed, "(the machine may not have the event)");
	putchar('\n');
}

size_t print_figures(const struct diff *diff)
{
	const char *subject = diff->old.kind->subject;
	int event_width = strlen("event");
	size_t regressions = 0;

	for (size_t i = 0; i < diff->new.count; i++)
		event_width = MAX(event_width, (int)strnlen(diff->new.figures[i].event, 32));
	printf("%*s %s %*s %s %9s  ", 16 - (int)strlen(diff->old.figure_name), "old",
	       diff->old.figure_name, 16 - (int)strlen(diff->old.figure_name), "new",
	       diff->old.figure_name, "change");
	if (subject)
		printf("%-*s  %s\n", event_width, "event", subject);
	else
		puts("event");

	for (size_t i = 0; i < diff->old.count; i++) {
		const struct figure *old = &diff->old.figures[i], *new = partner(diff, old);

		if (new) {
			print_row(diff, old, new, event_width);
			regressions += is_regression(diff, old, new);
		}
	}
	return regressions;
}

static size_t print_only_in(const struct report *report, const struct report *other,
			    const char *word)
{
	const char *key;
	size_t count = 0;
	json_t *name;

	json_object_foreach(report->subjects, key, name) {
		if (json_object_get(other->subjects, key))
			continue;
		printf("%s%s %s: ", count++ ? "" : "\n", word, report->kind->subject);
		el0pmu_put_plain(stdout, json_string_value(name));
		putchar('\n');
	}
	return count;
}

size_t print_unmatched(const struct diff *diff)
{
	print_only_in(&diff->new, &diff->old, "added");
	return print_only_in(&diff->old, &diff->new, "missing");
}
