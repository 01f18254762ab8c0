// SPDX-License-Identifier: MIT
/* Whether two reports measured the same thing in the same way. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "diff.h"
#include "message.h"

/* Each of these complains of what it finds, and returns false if that spoils a verdict. */

static bool same_machine(const struct report *old, const struct report *new)
{
	if (!old->machine || !new->machine) {
		complain("%s does not name its machine, so the two may differ",
			 old->machine ? new->path : old->path);
		return true;
	}
	if (!strcasecmp(old->machine, new->machine))
		return true;
	complain("the machines differ: %s has the cores %s, and %s has %s", old->path,
		 old->machine, new->path, new->machine);
	return false;
}

static bool same_overhead(const struct report *old, const struct report *new)
{
	if (old->overhead_removed != new->overhead_removed) {
		complain("the library's overhead was taken out of %s, but not out of %s; measure that one again",
			 old->overhead_removed ? old->path : new->path,
			 old->overhead_removed ? new->path : old->path);
		return false;
	}
	if (!old->backend || !new->backend || !strcmp(old->backend, new->backend))
		return true;
	complain("the back ends differ: %s used %s, and %s used %s", old->path, old->backend,
		 new->path, new->backend);
	/* A profile's overhead depends on the back end. */
	return old->overhead_removed || old->kind != &kinds[0];
}

/* Returns how many of the compared events of @from are not in @to. */
static size_t events_only_in(const struct diff *diff, const struct report *from,
			     const struct report *to)
{
	const char *key;
	size_t count = 0;
	json_t *name;

	json_object_foreach(from->events, key, name) {
		if (is_chosen(diff, key) && !json_object_get(to->events, key)) {
			complain("the events differ: '%s' is in %s, but not in %s",
				 json_string_value(name), from->path, to->path);
			count++;
		}
	}
	return count;
}

/* A new event has no figure to be worse than, but a lost one can hide a regression. */
static bool same_events(const struct diff *diff)
{
	const char *key;
	json_t *name;

	json_object_foreach(diff->chosen, key, name)
		if (!json_object_get(diff->old.events, key) ||
		    !json_object_get(diff->new.events, key))
			die("the event '%s' is not in %s", json_string_value(name),
			    json_object_get(diff->old.events, key) ? diff->new.path :
			    diff->old.path);
	events_only_in(diff, &diff->new, &diff->old);
	return !events_only_in(diff, &diff->old, &diff->new);
}

static bool command_succeeded(const struct report *report)
{
	if (report->command_failed)
		complain("the command of %s failed", report->path);
	return !report->command_failed;
}

static bool is_whole(const struct report *report, const struct figure *figure)
{
	if (!isnan(figure->value) && !figure->partial)
		return true;
	complain("%s has %s count of '%s'%s%s%s", report->path,
		 isnan(figure->value) ? "no" : "only part of the", figure->event,
		 *figure->subject ? " in '" : "", figure->subject, *figure->subject ? "'" : "");
	return false;
}

static bool counts_are_whole(const struct diff *diff)
{
	bool whole = true, any = false;

	for (size_t i = 0; i < diff->old.count; i++) {
		const struct figure *old = &diff->old.figures[i], *new = partner(diff, old);

		if (new) {
			any = true;
			whole &= is_whole(&diff->old, old);
			whole &= is_whole(&diff->new, new);
		}
	}
	if (!any)
		die("%s and %s have no figure in common", diff->old.path, diff->new.path);
	return whole;
}

/* What a spreadsheet makes of names such as 007, 1-2, 1e3 and true. */
static bool looks_like_a_value(const char *name)
{
	return isdigit((unsigned char)*name) || *name == '#' || !strcmp(name, "TRUE") ||
	       !strcmp(name, "FALSE") || (*name && strchr("+-", *name));
}

static bool names_survived(const struct report *report, const struct report *other)
{
	const char *key;
	json_t *name;

	json_object_foreach(report->subjects, key, name) {
		if (report->resaved && !json_object_get(other->subjects, key) &&
		    (looks_like_a_value(key) || strchr(key, '?'))) {
			complain("%s has been saved by another program, such as a spreadsheet, which may have changed the name that is now '%s'",
				 report->path, json_string_value(name));
			return false;
		}
	}
	return true;
}

bool check_alike(const struct diff *diff)
{
	const struct report *old = &diff->old, *new = &diff->new;
	bool alike = true;

	if (old->kind != new->kind)
		die("%s is %s, but %s is %s", old->path, old->kind->name, new->path,
		    new->kind->name);
	alike &= same_machine(old, new);
	alike &= same_overhead(old, new);
	alike &= same_events(diff);
	alike &= command_succeeded(old);
	alike &= command_succeeded(new);
	alike &= names_survived(old, new);
	alike &= names_survived(new, old);
	return counts_are_whole(diff) && alike;
}
