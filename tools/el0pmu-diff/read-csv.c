// SPDX-License-Identifier: MIT
/* Reports in CSV, as el0pmu or a spreadsheet writes them. libcsv parses them. */
#include <csv.h>
#include <string.h>

#include "message.h"
#include "report.h"

/* Far more than a report has. */
#define MAX_COLUMNS 1000

struct sheet {
	struct report *report;
	/* The first row, which names the columns, and the fields of the row in progress. */
	json_t *header, *fields;
	/* Rows so far, with the header. */
	size_t rows;
	bool described;
};

static void add_field(void *text, size_t length, void *context)
{
	struct sheet *sheet = context;
	json_t *field = json_stringn(length ? text : "", length);

	if (!field)
		die("%s, row %zu, is not UTF-8; save it as \"CSV UTF-8\"", sheet->report->path,
		    sheet->rows + 1);
	if (json_array_size(sheet->fields) == MAX_COLUMNS)
		die("%s has more than %d columns, and is no report", sheet->report->path,
		    MAX_COLUMNS);
	if (json_array_append_new(sheet->fields, field))
		need(NULL);
}

/* Pairs the fields with the columns' names. NULL if they are all empty. */
static json_t *make_row(const json_t *header, const json_t *fields)
{
	json_t *row = need(json_object());
	const json_t *column;
	bool empty = true;
	size_t i;

	json_array_foreach(header, i, column) {
		json_t *field = json_array_get(fields, i);

		empty &= !json_string_length(field);
		if (json_object_set_new(row, json_string_value(column),
					field ? json_incref(field) : json_string("")))
			need(NULL);
	}
	if (!empty)
		return row;
	json_decref(row);
	return NULL;
}

static void take_header(struct sheet *sheet)
{
	json_t *columns = make_row(sheet->fields, sheet->fields);

	for (const struct kind *kind = kinds; kind < kinds + ARRAY_SIZE(kinds); kind++) {
		if (json_object_get(columns, kind->event_column) &&
		    json_object_get(columns, kind->subject ?: "runs")) {
			report_set_kind(sheet->report, kind);
			sheet->header = need(json_copy(sheet->fields));
			json_decref(columns);
			return;
		}
	}
	die("%s is not a CSV or JSON report of el0pmu's; a table cannot be compared, nor a report with other output before it",
	    sheet->report->path);
}

/* The writer puts an apostrophe before what a spreadsheet would take for a formula. */
static const char *unguarded(const char *name)
{
	char first = *name == '\'' ? name[1 + strspn(name + 1, " ")] : '\0';

	return name + (first && strchr("=+-@", first));
}

static void take_row(struct sheet *sheet)
{
	struct report *report = sheet->report;
	const char *column = report->kind->subject;
	json_t *row;

	if (json_equal(sheet->fields, sheet->header))
		die("%s has a second report at row %zu; give each a file of its own", report->path,
		    sheet->rows + 1);
	if (json_array_size(sheet->fields) > json_array_size(sheet->header))
		die("%s, row %zu, has more fields than there are columns; a number may have gained a comma",
		    report->path, sheet->rows + 1);
	row = make_row(sheet->header, sheet->fields);
	if (!row)
		return;
	if (!sheet->described)
		report_describe(report, row);
	sheet->described = true;
	report_add_row(report,
		       column ? unguarded(json_string_value(json_object_get(row, column))) : "",
		       row);
	json_decref(row);
}

/* @terminator is -1 at the end of a file whose last line has no ending. */
static void end_row(int terminator, void *context)
{
	struct sheet *sheet = context;

	if (terminator < 0 && json_array_size(sheet->fields) < json_array_size(sheet->header))
		die("%s has been cut short", sheet->report->path);
	if (sheet->header)
		take_row(sheet);
	else
		take_header(sheet);
	json_array_clear(sheet->fields);
	sheet->rows++;
}

/* A region's name may start or end with spaces. */
static int nothing_is_space(unsigned char c)
{
	return 0;
}

void read_csv(struct report *report, const char *text, size_t length)
{
	struct sheet sheet = { .report = report, .fields = need(json_array()) };
	/* Excel reads a first line such as "sep=;" as a setting. */
	size_t start = strncmp(text, "sep=", 4) ? 0 : strcspn(text, "\r\n");
	const char *second_line = strchr(text, '\n');
	struct csv_parser parser;

	/* el0pmu quotes each name and no column's; a spreadsheet quotes all of them, or few. */
	report->resaved = *text == '"' || !second_line || second_line[1] != '"';

	csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI);
	csv_set_space_func(&parser, nothing_is_space);
	/* Its buffer grows by this much at a time, and must never be copied again and again. */
	csv_set_blk_size(&parser, length + 1);
	/* No column's name holds one of these, so the first is the separator. */
	csv_set_delim(&parser, *(strpbrk(text + start, ",;\t") ?: ","));

	if (csv_parse(&parser, text + start, length - start, add_field, end_row, &sheet) !=
	    length - start)
		die("%s, row %zu, is not CSV: %s", report->path, sheet.rows + 1,
		    csv_error(&parser) == CSV_EPARSE ? "a quote is out of place" :
		    csv_strerror(csv_error(&parser)));
	if (csv_fini(&parser, add_field, end_row, &sheet))
		die("%s has been cut short", report->path);
	if (!sheet.header)
		die("%s is empty", report->path);
	csv_free(&parser);
	json_decref(sheet.header);
	json_decref(sheet.fields);
}
