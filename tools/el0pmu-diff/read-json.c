// SPDX-License-Identifier: MIT
/* Reports in JSON, which Jansson parses. */
#include <string.h>

#include "message.h"
#include "report.h"

static void add_rows(struct report *report, const char *subject, const json_t *parent,
		     const char *member)
{
	const json_t *rows = json_object_get(parent, member), *row;
	size_t i;

	if (!json_is_array(rows))
		die("%s is not a report of el0pmu's: it lacks the array '%s'", report->path,
		    member);
	json_array_foreach(rows, i, row)
		report_add_row(report, subject, row);
}

/*
 * Histograms are most of a large profile, are not compared, and would take 15 times their size
 * in memory. So those that are still laid out as el0pmu wrote them are emptied beforehand.
 */
static void blank_histograms(char *text)
{
	static const char start[] = "\"histogram\": [";

	while ((text = strstr(text, start))) {
		size_t length;

		text += strlen(start);
		length = strspn(text, "0123456789[], ");
		if (length && !strncmp(text + length - 1, "]}", 2))
			memset(text, ' ', length - 1);
	}
}

static json_t *parse(const char *path, const char *text, size_t length)
{
	json_error_t error;
	/* Counts go up to 2^64, and Jansson's integers only to 2^63. */
	json_t *root = json_loadb(text, length, JSON_DECODE_INT_AS_REAL, &error);

	if (root)
		return root;
	switch (json_error_code(&error)) {
	case json_error_invalid_utf8:
		die("%s, line %d, is not UTF-8; save it as that", path, error.line);
	case json_error_premature_end_of_input:
		die("%s has been cut short", path);
	case json_error_end_of_input_expected:
		die("%s goes on after its report, at line %d; give each report a file of its own",
		    path, error.line);
	default:
		die("%s, line %d: %s", path, error.line, error.text);
	}
}

void read_json(struct report *report, char *text, size_t length)
{
	const struct kind *kind = kinds;
	json_t *root;

	blank_histograms(text);
	root = parse(report->path, text, length);
	while (kind->subjects && !json_is_array(json_object_get(root, kind->subjects)))
		kind++;
	report_set_kind(report, kind);
	report_describe(report, root);

	if (kind->subjects) {
		const json_t *subject;
		size_t i;

		json_array_foreach(json_object_get(root, kind->subjects), i, subject)
			add_rows(report, json_string_value(json_object_get(subject, kind->subject)),
				 subject, "events");
	} else {
		add_rows(report, "", root, "events");
		add_rows(report, "", root, "times");
	}
	json_decref(root);
}
