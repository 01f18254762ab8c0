// SPDX-License-Identifier: MIT
/* Reading a report's file, and choosing its syntax. */
#include <string.h>

#include "message.h"
#include "report.h"

#define MAX_MEBIBYTES	256
#define UTF8_MARK	"\xef\xbb\xbf"

static char *read_file(const char *path, size_t *length)
{
	FILE *file = strcmp(path, "-") ? fopen(path, "re") : stdin;
	size_t limit = (size_t)MAX_MEBIBYTES << 20, size = BUFSIZ;
	char *text = NULL;

	if (!file)
		die("cannot open %s: %m", path);
	*length = 0;
	do {
		size = MIN(2 * size, limit + 1);
		text = need(realloc(text, size + 1));
		*length += fread(text + *length, 1, size - *length, file);
	} while (*length == size && size <= limit);
	if (ferror(file))
		die("cannot read %s: %m", path);
	if (*length > limit)
		die("%s is larger than %d MiB, which is the limit", path, MAX_MEBIBYTES);
	if (file != stdin)
		fclose(file);
	text[*length] = '\0';
	return text;
}

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static void refuse_other_files(const char *path, const char *text, size_t length)
{
	if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
		die("%s is in UTF-16, as from PowerShell's '>' or a spreadsheet's \"Unicode text\"; save it as UTF-8",
		    path);
	if (starts_with(text, "PK\3\4"))
		die("%s is a workbook or a zip file; save the report as CSV", path);
	if (strlen(text) != length)
		die("%s is not text", path);
}

void report_read(struct report *report, const char *path, const char *figure_name)
{
	size_t length;
	char *whole = read_file(path, &length), *text = whole;

	*report = (struct report){ .path = path, .figure_name = figure_name };
	refuse_other_files(path, text, length);
	if (starts_with(text, UTF8_MARK))
		text += strlen(UTF8_MARK);
	if (!text[strspn(text, " \t\r\n")])
		die("%s is empty", path);

	if (text[strspn(text, " \t\r\n")] == '{')
		read_json(report, text, whole + length - text);
	else
		read_csv(report, text, whole + length - text);
	free(whole);
}
