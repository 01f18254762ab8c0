// SPDX-License-Identifier: MIT
/* What the rows of a report mean, whichever syntax they came in. */
#include <math.h>
#include <string.h>

#include "events.h"
#include "keys.h"
#include "machine.h"
#include "message.h"
#include "report.h"

#define DIGITS "0123456789"

/* stat's clusters are timed apart, so a whole count can miss a few nanoseconds. */
#define WHOLE_TIME 0.9999

const struct kind kinds[] = {
	{ "a profile", "region", "regions", "event", "median", true },
	{ "a comparison", "candidate", "candidates", "event", "median", false },
	{ "a report of stat", NULL, NULL, "name", "mean", true },
};

void report_set_kind(struct report *report, const struct kind *kind)
{
	report->kind = kind;
	report->figure_name = report->figure_name ?: kind->usual_figure;
	report->events = need(json_object());
	report->subjects = need(json_object());
	report->places = need(json_object());
}

/* NULL for an empty field too. */
static const char *text_of(const json_t *row, const char *column)
{
	const char *text = json_string_value(json_object_get(row, column));

	return text && *text ? text : NULL;
}

/*
 * A spreadsheet may add decimals, with a point or a comma, and that loses nothing. But it
 * rounds a number that it gives an exponent, and "12,345" could be either of two numbers.
 */
static double parse_number(const struct report *report, const char *column, const char *text,
			   bool whole)
{
	size_t digits = strspn(text, DIGITS), decimals = 0;
	const char *end = text + digits;
	char plain[64];

	if (*end == '.' || *end == ',') {
		decimals = strspn(end + 1, DIGITS);
		end += 1 + decimals;
	}
	if (digits && (*end == 'E' || *end == 'e'))
		die("%s: the %s '%s' has lost digits, as in a spreadsheet; use the original, or give the column a number format with no exponent",
		    report->path, column, text);
	if (!digits || *end || (whole && decimals == 3) || strlen(text) >= sizeof(plain))
		die("%s: the %s '%s' is not a plain number; a spreadsheet must save it with no thousands separator or other format",
		    report->path, column, text);
	strcpy(plain, text);
	if (decimals)
		plain[digits] = '.';
	return strtod(plain, NULL);
}

/* NAN if it is absent, empty or null. */
static double number_of(const struct report *report, const json_t *row, const char *column,
			bool whole)
{
	const json_t *value = json_object_get(row, column);

	if (json_is_string(value))
		return text_of(row, column) ?
		       parse_number(report, column, text_of(row, column), whole) : NAN;
	if (!value || json_is_null(value))
		return NAN;
	if (!json_is_number(value) || json_number_value(value) < 0 ||
	    json_number_value(value) > 0x1p64)
		die("%s: a value of '%s' is not a count", report->path, column);
	return json_number_value(value);
}

/* For a column in which only 0 or not matters, and which can therefore have any format. */
static bool is_set(const json_t *row, const char *column)
{
	const json_t *value = json_object_get(row, column);
	const char *text = text_of(row, column);

	if (text)
		return strpbrk(text, "123456789") || !strcasecmp(text, "true");
	return json_is_true(value) || json_number_value(value);
}

void report_describe(struct report *report, const json_t *description)
{
	const char *backend = text_of(description, "backend") ?: text_of(description, "driver");
	const char *machine = text_of(description, "machine");
	double format = number_of(report, description, "format", false);

	if (format > EL0PMU_REPORT_FORMAT)
		die("%s has format %g, and is from a newer el0pmu than this", report->path, format);
	report->machine = machine ? need(strdup(machine)) : NULL;
	report->backend = backend ? need(strdup(backend)) : NULL;
	report->overhead_removed = is_set(description, "overhead_removed");
	report->command_failed = is_set(description, "status");
}

/* Rows of one thread or one path of calls, and stat's rows of top-down shares. */
static bool is_detail(const struct report *report, const json_t *row)
{
	if (report->kind->subject)
		return text_of(row, "path") || text_of(row, "thread");
	return json_is_string(json_object_get(row, "runs")) && !text_of(row, "runs");
}

static bool never_ran(const json_t *row)
{
	return json_object_get(row, "count") && !is_set(row, "count") && !is_set(row, "failed") &&
	       !is_set(row, "multiplexed");
}

static void remember(json_t *map, const char *key, json_t *value)
{
	if (json_object_set_new_nocheck(map, key, value))
		need(NULL);
}

/* An event may be in a set more than once. Its repeats are paired in order. */
static void place_figure(struct report *report, struct figure *figure)
{
	for (int repeat = 0; repeat < EL0PMU_MAX_EVENTS; repeat++) {
		if (asprintf(&figure->key, "%d,%s,%s", repeat, figure->event_key,
			     figure->subject_key) < 0)
			need(NULL);
		if (!json_object_get(report->places, figure->key)) {
			remember(report->places, figure->key, json_integer(report->count));
			return;
		}
		free(figure->key);
	}
	die("%s has too many rows for '%s' of '%s'", report->path, figure->event, figure->subject);
}

static void read_figure(const struct report *report, const json_t *row, struct figure *figure)
{
	bool is_stat = !report->kind->subject;

	if (!json_object_get(row, report->figure_name))
		die("%s is %s, and has no figure '%s'", report->path, report->kind->name,
		    report->figure_name);
	figure->value = number_of(report, row, report->figure_name, report->kind->whole_numbers);
	figure->least = NAN;
	figure->most = NAN;
	if (is_stat && number_of(report, row, "runs", false) > 1) {
		figure->least = number_of(report, row, "min", true);
		figure->most = number_of(report, row, "max", true);
	}
	figure->scaled = is_set(row, "scaled");
	figure->partial = !figure->scaled && number_of(report, row, "counted", false) < WHOLE_TIME;
	figure->near_overhead = is_set(row, "near_overhead");
	figure->assumed = is_set(row, "assumed");
	figure->spans_failed = is_set(row, "failed");
}

void report_add_row(struct report *report, const char *subject, const json_t *row)
{
	const char *event = text_of(row, report->kind->event_column);
	struct figure figure;

	if (is_detail(report, row))
		return;
	if (!event || !subject)
		die("%s has a row with no name for its %s", report->path,
		    event ? report->kind->subject : "event");
	figure.event_key = key_of_event(event);
	if (!json_object_get(report->events, figure.event_key))
		remember(report->events, figure.event_key, json_string(event));
	if (never_ran(row)) {
		free(figure.event_key);
		return;
	}

	figure.event = need(strdup(event));
	figure.subject = need(strdup(subject));
	figure.subject_key = key_of_subject(subject);
	read_figure(report, row, &figure);
	remember(report->subjects, figure.subject_key, json_string(subject));
	place_figure(report, &figure);
	/* The array doubles whenever the count is a power of two. */
	if (!(report->count & (report->count - 1)))
		report->figures = need(reallocarray(report->figures, 2 * report->count + 1,
						    sizeof(figure)));
	report->figures[report->count++] = figure;
}
