/* SPDX-License-Identifier: MIT */
/* Two reports, side by side. */
#ifndef EL0PMU_DIFF_H
#define EL0PMU_DIFF_H

#include "report.h"

struct diff {
	struct report old, new;
	/* The events that the user chose, from key to name. If it is empty, all are compared. */
	json_t *chosen;
	/* In percent, or NAN to judge nothing. */
	double threshold;
};

static inline bool is_chosen(const struct diff *diff, const char *event_key)
{
	return !json_object_size(diff->chosen) || json_object_get(diff->chosen, event_key);
}

/* The figure of the new report that goes with one of the old, or NULL if none is compared. */
static inline const struct figure *partner(const struct diff *diff, const struct figure *old)
{
	const json_t *place = json_object_get(diff->new.places, old->key);

	if (!place || !is_chosen(diff, old->event_key))
		return NULL;
	return &diff->new.figures[json_integer_value(place)];
}

/*
 * Says in what ways the reports differ, other than in their figures. Dies if nothing can be
 * compared, and returns false if a change in the figures may not be the code's doing.
 */
bool check_alike(const struct diff *diff);

/* Both print, and return how many regressions there were, or how many subjects are missing. */
size_t print_figures(const struct diff *diff);
size_t print_unmatched(const struct diff *diff);

#endif
