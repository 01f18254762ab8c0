/* SPDX-License-Identifier: MIT */
/* A saved report, of any kind, version and syntax, reduced to what is compared. */
#ifndef EL0PMU_DIFF_REPORT_H
#define EL0PMU_DIFF_REPORT_H

#include <jansson.h>

#include "util.h"

struct kind {
	const char *name;
	/* What has figures, as its column is called, and the JSON array of those. stat has none. */
	const char *subject, *subjects;
	const char *event_column, *usual_figure;
	/* Whether its figures are never written with decimals. */
	bool whole_numbers;
};

/* One event of one region, candidate or command. */
struct figure {
	char *subject, *event;
	/* Equal for the same thing in two reports, however they spell it. */
	char *subject_key, *event_key, *key;
	/* NAN if unknown. The least and the most are those of several runs. */
	double value, least, most;
	bool partial, scaled, near_overhead, assumed, spans_failed;
};

struct report {
	const char *path;
	const struct kind *kind;
	const char *figure_name;
	/* NULL if the report does not say. */
	char *machine, *backend;
	bool overhead_removed, command_failed;
	/* Another program has written the file anew. */
	bool resaved;

	struct figure *figures;
	size_t count;
	/* Objects that serve as ordered maps, from keys to names and to places in @figures. */
	json_t *events, *subjects, *places;
};

/* Dies if it cannot. @figure_name is NULL for the kind's usual one. */
void report_read(struct report *report, const char *path, const char *figure_name);

/* For the readers of each syntax, which give a row as an object, of numbers or of text. */
extern const struct kind kinds[3];
void report_set_kind(struct report *report, const struct kind *kind);
void report_describe(struct report *report, const json_t *description);
void report_add_row(struct report *report, const char *subject, const json_t *row);

void read_json(struct report *report, char *text, size_t length);
void read_csv(struct report *report, const char *text, size_t length);

#endif
