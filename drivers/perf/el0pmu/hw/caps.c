// SPDX-License-Identifier: GPL-2.0-only
/* Adding up and comparing what PMUs can do. Nothing here touches a register. */

#include <linux/bitfield.h>

#include "../state.h"

DEFINE_PER_CPU(struct el0pmu_cpu, el0pmu_cpus);
struct el0pmu_machine el0pmu_machine;

/**
 * el0pmu_machine_add() - take one more CPU into account
 * @machine: zeroed before the first CPU
 * @caps: the CPU's PMU
 */
void el0pmu_machine_add(struct el0pmu_machine *machine, const struct el0pmu_caps *caps)
{
	struct el0pmu_caps *every = &machine->every;
	int i;

	if (!every->counters)
		*every = *caps;

	machine->mixed |= every->counters != caps->counters || every->wide != caps->wide ||
			  every->event_max != caps->event_max ||
			  memcmp(every->events, caps->events, sizeof(caps->events));

	every->counters &= caps->counters;
	every->wide &= caps->wide;
	every->event_max = min(every->event_max, caps->event_max);
	every->threshold_max = min(every->threshold_max, caps->threshold_max);
	every->interrupt &= caps->interrupt;
	every->dead_interrupt |= caps->dead_interrupt;
	every->avoid_cycle_counter |= caps->avoid_cycle_counter;
	if (every->slots != caps->slots)
		every->slots = 0;

	machine->some.counters |= caps->counters;
	for (i = 0; i < ARRAY_SIZE(caps->events); i++) {
		every->events[i] &= caps->events[i];
		machine->some.events[i] |= caps->events[i];
	}
}

/**
 * el0pmu_caps_can_count() - may an event go on this CPU?
 * @caps: the CPU's PMU
 * @machine: all the CPUs
 * @type: the event's type register
 * @sampling: the event samples
 *
 * An event that would count nothing here, or something else, has to stay off,
 * so that time_running shows the gap. One that no CPU advertises may go on:
 * cores and hypervisors do leave working events out of PMCEID<n>_EL0.
 *
 * Return: true if it may.
 */
bool el0pmu_caps_can_count(const struct el0pmu_caps *caps, const struct el0pmu_machine *machine,
			   u64 type, bool sampling)
{
	u32 number = FIELD_GET(EL0PMU_TYPE_EVENT, type);

	if (number > caps->event_max || (sampling && !caps->interrupt) ||
	    FIELD_GET(EL0PMU_TYPE_THRESHOLD, type) > caps->threshold_max)
		return false;

	return !el0pmu_caps_lack_event(caps, number) ||
	       el0pmu_caps_lack_event(&machine->some, number);
}
