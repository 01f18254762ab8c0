// SPDX-License-Identifier: MIT
/* From an event's bare name to its number on this machine's cores. */
#include <linux/el0pmu.h>
#include <string.h>

#include "cores.h"
#include "events.h"

/* Not tolower(): in a Turkish locale it would turn INST_RETIRED away. */
static char fold(char c)
{
	if (c >= 'A' && c <= 'Z')
		return c - 'A' + 'a';
	return c == '-' ? '_' : c;
}

void el0pmu_fold_name(char *folded, const char *name)
{
	do {
		*folded++ = fold(*name);
	} while (*name++);
}

static bool same_name(const char *folded, const char *name)
{
	while (*folded && *folded == fold(*name)) {
		folded++;
		name++;
	}
	return !*folded && !*name;
}

/* A CPU says in PMCEID0_EL0 and PMCEID1_EL0 whether it has these. */
static bool is_common(unsigned int number)
{
	return (number & ~0x4000) < 0x40;
}

/* Whether the architecture gives a number its meaning, or recommends one. */
static bool means_the_same_everywhere(unsigned int number)
{
	if (is_common(number) || (number & 0xc000) == 0x8000)
		return true;
	for (unsigned int i = 0; i < el0pmu_nr_names; i++)
		if (el0pmu_names[i].number == number)
			return true;
	return false;
}

/* Sets the event's numbers, if the name has a meaning on any core. */
static bool find_portable(struct el0pmu_event *event, const char *folded)
{
	for (unsigned int i = 0; i < el0pmu_nr_names; i++) {
		if (same_name(folded, el0pmu_names[i].name)) {
			event->number = el0pmu_names[i].number;
			event->fallback = el0pmu_names[i].fallback;
			return true;
		}
	}
	for (unsigned int i = 0; i < el0pmu_nr_core_events; i++) {
		const struct el0pmu_core_event *entry = &el0pmu_core_events[i];

		if (!strcmp(folded, entry->name) && means_the_same_everywhere(entry->number)) {
			event->number = entry->number;
			event->fallback = entry->number;
			return true;
		}
	}
	return false;
}

/* The event's number on one kind of core, or a negative errno. */
static int number_on(uint32_t core, const struct el0pmu_event *event, const char *folded,
		     bool portable)
{
	const struct el0pmu_core_event *own = el0pmu_core_event(folded, core);

	if (own)
		return own->number;
	if (!portable) {
		own = el0pmu_core_event(folded, ~0U);
		return el0pmu_fail(ENOENT, "'%s' is event %#x of the %s, and that number may mean something else on this machine's %s; see 'el0pmu list'",
				   event->name, own->number, el0pmu_core_name(own->cores),
				   el0pmu_core_name(core));
	}
	if (core == EL0PMU_OTHER_CORE || (el0pmu_cores_with(event->number) & core))
		return event->number;
	if (is_common(event->fallback))
		return event->fallback;
	return el0pmu_fail(ENOENT, "this machine's %s does not count '%s'; see 'el0pmu list'",
			   el0pmu_core_name(core), event->name);
}

static int fit_to_cores(struct el0pmu_event *event, const char *folded, bool portable)
{
	int agreed = -1;

	for (uint32_t cores = el0pmu_cores(); cores; cores &= cores - 1) {
		int number = number_on(cores & -cores, event, folded, portable);

		if (number < 0)
			return number;
		if (agreed >= 0 && number != agreed)
			return el0pmu_fail(ENOENT, "'%s' is event %#x on some of this machine's cores and %#x on others; choose one kind with taskset, and give its number",
					   event->name, agreed, number);
		agreed = number;
	}
	event->number = agreed;
	event->fallback = agreed;
	return 0;
}

/* Returns 1 if no core has an event of this name. */
static int look_up(struct el0pmu_event *event, const char *folded)
{
	bool portable = find_portable(event, folded);

	if (portable && is_common(event->number))
		return 0;
	if (!portable && !el0pmu_core_event(folded, ~0U))
		return 1;
	return fit_to_cores(event, folded, portable);
}

/* Arm's older manuals, and LIKWID, say _LD and _ST where the architecture has _RD and _WR. */
static void modernise(char *folded)
{
	for (char *word = strchr(folded, '_'); word; word = strchr(word + 1, '_')) {
		if (strcspn(word + 1, "_") != 2)
			continue;
		if (!strncmp(word, "_ld", 3))
			memcpy(word, "_rd", 3);
		else if (!strncmp(word, "_st", 3))
			memcpy(word, "_wr", 3);
	}
}

static int fail_unknown(const struct el0pmu_event *event, const char *folded)
{
	static const char * const software[] = {
		"task-clock", "cpu-clock", "page-faults", "faults", "minor-faults",
		"major-faults", "context-switches", "cs", "cpu-migrations", "migrations",
	};
	const char *hint;

	for (unsigned int i = 0; i < ARRAY_SIZE(software); i++)
		if (same_name(folded, software[i]))
			return el0pmu_fail(EINVAL, "'%s' is a software event; only hardware events are counted",
					   event->name);
	if (!strncmp(folded, "papi_", strlen("papi_")))
		return el0pmu_fail(EINVAL, "'%s' is none of PAPI's presets that are one event on Arm; name the events that 'papi_avail -e' shows for it",
				   event->name);
	hint = el0pmu_name_hint(folded);
	if (hint)
		return el0pmu_fail(EINVAL, "unknown event '%s'; did you mean '%s'?", event->name,
				   hint);
	return el0pmu_fail(EINVAL, "unknown event '%s'; see 'el0pmu list --all'", event->name);
}

int el0pmu_name_look_up(struct el0pmu_event *event, const char *folded)
{
	char modern[EL0PMU_NAME_SIZE];
	int status;

	if (!strncmp(folded, EL0PMU_ALIAS_PREFIX, strlen(EL0PMU_ALIAS_PREFIX)))
		folded += strlen(EL0PMU_ALIAS_PREFIX);
	/* perf puts an underscore before a name that starts with a digit. */
	folded += *folded == '_';

	status = look_up(event, folded);
	if (status <= 0)
		return status;
	modernise(strcpy(modern, folded));
	status = look_up(event, modern);
	return status <= 0 ? status : fail_unknown(event, folded);
}

bool el0pmu_event_is_assumed(const struct el0pmu_event *event)
{
	return !is_common(event->number) && (el0pmu_cores() & ~el0pmu_cores_with(event->number));
}
