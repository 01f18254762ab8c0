// SPDX-License-Identifier: MIT
/* The syntax of a list of events, in the forms that perf, PAPI and LIKWID use. */
#include <linux/el0pmu.h>
#include <stdlib.h>
#include <string.h>

#include "events.h"

#define DIGITS "0123456789"

static bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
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
	const char *digits;

	if (*folded > '9' && *folded != 'r')
		return el0pmu_name_look_up(event, folded);
	digits = raw_digits(folded);
	if (digits)
		return parse_raw(event, digits);
	if (made_of(folded, DIGITS))
		return el0pmu_fail(EINVAL, "'%s' could be decimal or hexadecimal; write a number in hexadecimal, as 0x11 or r11",
				   event->name);
	return el0pmu_name_look_up(event, folded);
}

/* perf's :u and :k, PAPI's :u=1 and :k=0, and LIKWID's :KERNEL and :PMC0. */
static int parse_modifiers(struct el0pmu_event *event, char *modifiers)
{
	bool user = false, kernel = false, no_user = false;

	while (modifiers) {
		const char *word = strsep(&modifiers, ":");

		if (made_of(word, "uk") || !strcmp(word, "u=1") || !strcmp(word, "k=1")) {
			user |= !!strchr(word, 'u');
			kernel |= !!strchr(word, 'k');
		} else if (!strcmp(word, "kernel")) {
			user = true;
			kernel = true;
		} else if (!strcmp(word, "u=0")) {
			no_user = true;
		} else if (strcmp(word, "k=0") &&
			   !(starts_with(word, "pmc") && made_of(word + 3, DIGITS))) {
			return el0pmu_fail(EINVAL, "'%s': the modifiers are :u, :k and :uk",
					   event->name);
		}
	}
	event->user = !no_user && (user || !kernel);
	event->kernel = kernel;
	if (!event->user && !event->kernel)
		return el0pmu_fail(EINVAL, "'%s' counts in no mode", event->name);
	return 0;
}

static bool is_cpu_pmu(const char *name)
{
	return !strcmp(name, EL0PMU_NAME) || !strcmp(name, "cpu") || starts_with(name, "armv8_") ||
	       starts_with(name, "armv9_");
}

/* Every count has 64 bits, and is read at EL0 if it can be. */
static bool is_implied(const char *term)
{
	return !strcmp(term, "long") || !strcmp(term, "long=1") || !strcmp(term, "rdpmc") ||
	       !strcmp(term, "rdpmc=1");
}

/* perf's PMU/TERM,TERM/MODIFIERS, where one term is a name or event=NUMBER. */
static int parse_with_pmu(struct el0pmu_event *event, char *rest)
{
	char *pmu = strsep(&rest, "/"), *terms = strsep(&rest, "/"), *name = NULL;
	int err;

	if (!rest)
		return el0pmu_fail(EINVAL, "'%s' lacks its closing '/'", event->name);
	if (!is_cpu_pmu(pmu))
		return el0pmu_fail(EINVAL, "'%s' is not an event of the CPU's own PMU",
				   event->name);
	while (terms) {
		char *term = strsep(&terms, ",");

		if (is_implied(term))
			continue;
		if (name)
			return el0pmu_fail(EINVAL, "'%s': between the slashes give only a name, or event=NUMBER",
					   event->name);
		name = term;
	}
	name = name ?: "";
	if (starts_with(name, "event=") || starts_with(name, "config="))
		name = strchr(name, '=') + 1;
	err = *rest ? parse_modifiers(event, rest + (*rest == ':')) : 0;
	return err ?: parse_name(event, name);
}

static int parse_event(struct el0pmu_event *event, const char *text, size_t length)
{
	char folded[EL0PMU_NAME_SIZE], *rest = folded, *name;
	int err;

	if (length >= EL0PMU_NAME_SIZE)
		return el0pmu_fail(EINVAL, "an event's name is longer than %d characters",
				   EL0PMU_NAME_SIZE - 1);
	*event = (struct el0pmu_event){ .user = true };
	/* No name has other characters, and the name is repeated in the message. */
	for (size_t i = 0; i < length; i++)
		event->name[i] = text[i] >= ' ' && text[i] <= '~' ? text[i] : '?';
	el0pmu_fold_name(folded, event->name);

	if (strchr(folded, '/'))
		return parse_with_pmu(event, folded);
	if (!strchr(folded, ':'))
		return parse_name(event, folded);
	/* PAPI and libpfm4 write the table's name first, as in arm_n1::INST_RETIRED. */
	if ((starts_with(folded, "arm_") || starts_with(folded, "perf")) && strstr(folded, "::"))
		rest = strstr(folded, "::") + 2;
	name = strsep(&rest, ":");
	err = rest ? parse_modifiers(event, rest) : 0;
	return err ?: parse_name(event, name);
}

/* Not strcspn(), whose setting up costs more than a whole name, at each open. */
static bool is_separator(char c)
{
	return c == ',' || c == '{' || c == '}' || c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* A comma between slashes does not end an event. */
static size_t event_length(const char *text)
{
	bool in_slashes = false;
	size_t length = 0;

	for (; text[length] && (in_slashes || !is_separator(text[length])); length++)
		in_slashes ^= text[length] == '/';
	return length;
}

int el0pmu_events_parse(struct el0pmu_events *events, const char *list)
{
	unsigned int before = events->count;

	while (list && *list) {
		size_t length = event_length(list);
		int err;

		if (!length) {
			list++;
			continue;
		}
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

int el0pmu_events_assumed(const char *list)
{
	struct el0pmu_events events = { 0 };
	int err = el0pmu_events_parse(&events, list), assumed = 0;

	for (unsigned int i = 0; i < events.count; i++)
		assumed += el0pmu_event_is_assumed(&events.event[i]);
	return err ?: assumed;
}
