// SPDX-License-Identifier: MIT
/* From a list of names to event numbers and mode filters. */
#include <linux/el0pmu.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"

#define SPACE	" \t\r\n"
#define DIGITS	"0123456789"

/* Not tolower(): in a Turkish locale it would turn INST_RETIRED away. */
static char fold(char c)
{
	if (c >= 'A' && c <= 'Z')
		return c - 'A' + 'a';
	return c == '-' ? '_' : c;
}

/* @folded has been through fold() already. */
static bool same_name(const char *folded, const char *name)
{
	while (*folded && *folded == fold(*name)) {
		folded++;
		name++;
	}
	return !*folded && !*name;
}

static unsigned int edit_distance(const char *folded, const char *name)
{
	unsigned int row[EL0PMU_NAME_SIZE], length = strlen(folded);

	for (unsigned int i = 0; i <= length; i++)
		row[i] = i;
	for (; *name; name++) {
		unsigned int diagonal = row[0]++;

		for (unsigned int i = 1; i <= length; i++) {
			unsigned int replace = diagonal + (folded[i - 1] != fold(*name));

			diagonal = row[i];
			row[i] = MIN(replace, MIN(row[i], row[i - 1]) + 1);
		}
	}
	return row[length];
}

static int fail_unknown(const struct el0pmu_event *event, const char *folded)
{
	static const char * const software[] = {
		"task-clock", "cpu-clock", "page-faults", "faults", "minor-faults",
		"major-faults", "context-switches", "cs", "cpu-migrations", "migrations",
	};
	unsigned int least = -1;
	const char *nearest = NULL;

	for (unsigned int i = 0; i < ARRAY_SIZE(software); i++)
		if (same_name(folded, software[i]))
			return el0pmu_fail(EINVAL, "'%s' is a software event; only hardware events are counted",
					   event->name);
	for (unsigned int i = 0; i < el0pmu_nr_names; i++) {
		unsigned int distance = edit_distance(folded, el0pmu_names[i].name);

		if (distance < least) {
			least = distance;
			nearest = el0pmu_names[i].name;
		}
	}
	return el0pmu_fail(EINVAL, "unknown event '%s'; did you mean '%s'?", event->name, nearest);
}

static bool made_of(const char *text, const char *characters)
{
	return *text && !text[strspn(text, characters)];
}

/* The digits of r1f, 0x1f or r0x1f, or of a lone digit; otherwise NULL. */
static const char *raw_digits(const char *folded)
{
	const char *digits = folded + (*folded == 'r');

	if (!strncmp(digits, "0x", 2))
		digits += 2;
	if (digits == folded)
		return made_of(digits, DIGITS) && !digits[1] ? digits : NULL;
	return made_of(digits, DIGITS "abcdef") ? digits : NULL;
}

static int parse_raw(struct el0pmu_event *event, const char *digits)
{
	unsigned long number = strtoul(digits, NULL, 16);

	if (number > EL0PMU_EVENT)
		return el0pmu_fail(EINVAL, "'%s' is above the last event number, %#x",
				   event->name, EL0PMU_EVENT);
	if (number == EL0PMU_EVENT_CHAIN)
		return el0pmu_fail(EINVAL, "'%s' is CHAIN, which is not needed: counts have 64 bits",
				   event->name);
	event->number = number;
	event->fallback = number;
	event->raw = true;
	return 0;
}

static int parse_name(struct el0pmu_event *event, const char *folded)
{
	const char *digits = raw_digits(folded);

	if (digits)
		return parse_raw(event, digits);
	if (made_of(folded, DIGITS))
		return el0pmu_fail(EINVAL, "'%s' could be decimal or hexadecimal; write a number in hexadecimal, as 0x11 or r11",
				   event->name);
	if (!strncmp(folded, EL0PMU_ALIAS_PREFIX, strlen(EL0PMU_ALIAS_PREFIX)))
		folded += strlen(EL0PMU_ALIAS_PREFIX);
	for (unsigned int i = 0; i < el0pmu_nr_names; i++) {
		if (same_name(folded, el0pmu_names[i].name)) {
			event->number = el0pmu_names[i].number;
			event->fallback = el0pmu_names[i].fallback;
			return 0;
		}
	}
	return fail_unknown(event, folded);
}

static int parse_event(struct el0pmu_event *event, const char *text, size_t length)
{
	char folded[EL0PMU_NAME_SIZE], *modes;

	if (length >= EL0PMU_NAME_SIZE)
		return el0pmu_fail(EINVAL, "an event's name is longer than %d characters",
				   EL0PMU_NAME_SIZE - 1);
	*event = (struct el0pmu_event){ .user = true };
	for (size_t i = 0; i < length; i++) {
		/* No name has these, and the name is repeated in the message. */
		event->name[i] = text[i] >= ' ' && text[i] <= '~' ? text[i] : '?';
		folded[i] = fold(text[i]);
	}
	folded[length] = '\0';

	modes = strchr(folded, ':');
	if (modes) {
		*modes++ = '\0';
		if (!made_of(modes, "uk"))
			return el0pmu_fail(EINVAL, "'%s': the modifiers are :u, :k and :uk",
					   event->name);
		event->user = strchr(modes, 'u');
		event->kernel = strchr(modes, 'k');
	}
	return parse_name(event, folded);
}

int el0pmu_events_parse(struct el0pmu_events *events, const char *list)
{
	unsigned int before = events->count;

	while (list && *(list += strspn(list, "," SPACE))) {
		size_t length = strcspn(list, "," SPACE);
		int err;

		if (events->count == EL0PMU_MAX_EVENTS)
			return el0pmu_fail(E2BIG, "more than %d events, which no PMU can count",
					   EL0PMU_MAX_EVENTS);
		err = parse_event(&events->event[events->count], list, length);
		if (err)
			return err;
		events->count++;
		list += length;
	}
	return events->count > before ? 0 : el0pmu_fail(EINVAL, "no events were named");
}
