// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "sheet.h"
#include "timeline.h"

/* Returns whether the value is to follow. */
static bool begin_cell(struct sheet *sheet, const char *name, bool known)
{
	const bool json = sheet->format == FORMAT_JSON;

	/* Each item of a JSON array gets a line. */
	if (sheet->started)
		fputs(!json ? "," : name ? ", " : ",\n", stdout);
	sheet->started = true;

	if (sheet->heading) {
		fputs(name, stdout);
		return false;
	}
	if (json && name)
		printf("\"%s\": ", name);
	if (json && !known)
		fputs("null", stdout);
	return known;
}

void sheet_number(struct sheet *sheet, const char *name, u64 value, bool known)
{
	if (begin_cell(sheet, name, known))
		printf("%" PRIu64, value);
}

void sheet_id(struct sheet *sheet, const char *name, s32 id)
{
	sheet_number(sheet, name, (u32)id, id != UNKNOWN_ID);
}

void sheet_address(struct sheet *sheet, const char *name, u64 value, bool known)
{
	if (begin_cell(sheet, name, known))
		printf(sheet->format == FORMAT_JSON ? "\"0x%" PRIx64 "\"" : "0x%" PRIx64, value);
}

void sheet_ratio(struct sheet *sheet, const char *name, u64 part, u64 whole, int scale)
{
	if (begin_cell(sheet, name, whole))
		printf("%.2f", (double)scale * part / whole);
}

void sheet_text(struct sheet *sheet, const char *name, const char *text)
{
	if (begin_cell(sheet, name, text))
		text_print(text, sheet->format);
}

void sheet_literal(struct sheet *sheet, const char *name, const char *literal)
{
	if (begin_cell(sheet, name, literal))
		fputs(literal, stdout);
}

void sheet_end_row(struct sheet *sheet)
{
	putchar('\n');
	sheet->started = false;
	sheet->heading = false;
}

void sheet_open(struct sheet *sheet, const char *name, char bracket)
{
	begin_cell(sheet, name, true);
	putchar(bracket);
	sheet->started = false;
}

void sheet_close(struct sheet *sheet, char bracket)
{
	putchar(bracket);
	sheet->started = true;
}
