// SPDX-License-Identifier: MIT
/* Sharing events among passes. */
#include <linux/el0pmu.h>
#include <string.h>

#include "passes.h"

#define INST_RETIRED 0x08

int el0pmu_pass_open(struct el0pmu_set **set, const struct el0pmu_events *events, uint32_t pass,
		     unsigned int flags)
{
	char list[EL0PMU_MAX_EVENTS * EL0PMU_NAME_SIZE + 1] = "", *end = list;

	while (pass)
		end = stpcpy(stpcpy(end, events->event[el0pmu_pass_next(&pass)].name), ",");
	return el0pmu_open(set, list, flags);
}

/* 1 if the events can be counted together now, 0 if they cannot, or a negative errno. */
static int fits(const struct el0pmu_events *events, uint32_t pass, unsigned int flags)
{
	struct el0pmu_set *set;
	int err = el0pmu_pass_open(&set, events, pass, flags);

	el0pmu_close(set);
	if (err == -E2BIG || err == -EBUSY)
		return 0;
	return err ?: 1;
}

static uint32_t first_with_number(const struct el0pmu_events *events, unsigned int number)
{
	for (unsigned int i = 0; i < events->count; i++)
		if (events->event[i].number == number)
			return 1U << i;
	return 0;
}

/* An event that does not fit even alone gets a pass, whose opening will say why it fails. */
static int add_events(struct el0pmu_passes *passes, const struct el0pmu_events *events,
		      uint32_t added, unsigned int flags)
{
	while (added) {
		uint32_t event = 1U << el0pmu_pass_next(&added);
		int room = 0;

		if (passes->count)
			room = fits(events, passes->events[passes->count - 1] | event, flags);
		if (room < 0)
			return room;
		passes->count += !room;
		passes->events[passes->count - 1] |= event;
	}
	return 0;
}

int el0pmu_passes_plan(struct el0pmu_passes *passes, const struct el0pmu_events *events,
		       unsigned int flags)
{
	uint32_t all = el0pmu_pass_of_all(events), ipc;
	int together = fits(events, all, flags);

	*passes = (struct el0pmu_passes){ 0 };
	if (together < 0)
		return together;
	if (together) {
		passes->events[passes->count++] = all;
		return 0;
	}
	/* These two go first, so that their ratio comes from the same runs. */
	ipc = first_with_number(events, EL0PMU_EVENT_CYCLES) |
	      first_with_number(events, INST_RETIRED);
	return add_events(passes, events, ipc, flags) ?:
	       add_events(passes, events, all & ~ipc, flags);
}
