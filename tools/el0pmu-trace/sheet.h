/* SPDX-License-Identifier: MIT */
/*
 * Rows of named cells, as CSV or as JSON. One function writes a view's row in
 * both, and also CSV's heading. What is unknown is an empty cell, or null.
 */
#ifndef TRACE_SHEET_H
#define TRACE_SHEET_H

#include "text.h"

struct sheet {
	enum format format;
	bool heading;		/* write the cells' names in place of their values */
	bool started;		/* the row, object or array has a cell */
};

void sheet_number(struct sheet *sheet, const char *name, u64 value, bool known);
void sheet_id(struct sheet *sheet, const char *name, s32 id);
/* In hexadecimal, and a string in JSON. */
void sheet_address(struct sheet *sheet, const char *name, u64 value, bool known);
/* @scale * @part / @whole, to two places; unknown if @whole is 0. */
void sheet_ratio(struct sheet *sheet, const char *name, u64 part, u64 whole, int scale);
/* For these two, NULL is unknown. A literal is written as it is. */
void sheet_text(struct sheet *sheet, const char *name, const char *text);
void sheet_literal(struct sheet *sheet, const char *name, const char *literal);
/* Ends a row of CSV. */
void sheet_end_row(struct sheet *sheet);

/* For JSON only: an object or an array. Within an array, cells have no @name. */
void sheet_open(struct sheet *sheet, const char *name, char bracket);
void sheet_close(struct sheet *sheet, char bracket);

#endif
