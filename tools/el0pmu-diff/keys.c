// SPDX-License-Identifier: MIT
/* Telling when two reports mean the same region, or the same event. */
#include <ctype.h>
#include <string.h>

#include "cores.h"
#include "events.h"
#include "keys.h"
#include "message.h"

/* The byte that "\xNN" at @text stands for, or 0. Printable ASCII is never written so. */
static unsigned char escaped_byte(const char *text)
{
	unsigned char byte;

	if (strncmp(text, "\\x", 2) || !isxdigit((unsigned char)text[2]) ||
	    !isxdigit((unsigned char)text[3]))
		return 0;
	byte = strtoul((char []){ text[2], text[3], '\0' }, NULL, 16);
	return byte < ' ' || byte > '~' ? byte : 0;
}

/*
 * A byte that cannot be printed is "\xNN" in CSV, but format 1's JSON has the character
 * U+00NN for it. The key has the byte itself for both.
 */
char *key_of_subject(const char *name)
{
	unsigned char *key = need(malloc(strlen(name) + 1)), *end = key;

	while (*name) {
		unsigned char escaped = escaped_byte(name), byte = escaped ?: *name;

		name += escaped ? 4 : 1;
		while (end > key && (end[-1] & 0xfe) == 0xc2 && (byte & 0xc0) == 0x80)
			byte = *--end << 6 | (byte & 0x3f);
		*end++ = byte;
	}
	*end = '\0';
	return (char *)key;
}

/* So cycles is CPU_CYCLES:u and r11. A core's own names, and the times, go by their spelling. */
char *key_of_event(const char *name)
{
	struct el0pmu_events events = { 0 };
	char *key;

	/* The reports need not be from this machine. */
	el0pmu_cores_pretend(NULL);
	if (!el0pmu_events_parse(&events, name) && events.count == 1) {
		const struct el0pmu_event *event = events.event;
		char number[sizeof("0xffff:uk")];

		snprintf(number, sizeof(number), "%#x:%s%s", event->number, event->user ? "u" : "",
			 event->kernel ? "k" : "");
		return need(strdup(number));
	}
	key = need(strdup(name));
	el0pmu_fold_name(key, name);
	return key;
}
