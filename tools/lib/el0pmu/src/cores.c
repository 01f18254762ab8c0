// SPDX-License-Identifier: MIT
/* Looking up this machine's cores in the tables of events. */
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "cores.h"
#include "machine.h"

/* The implementer and the part, without the revision. */
#define MIDR_KIND 0xff00fff0

struct core {
	const char *name;
	uint32_t midr[2];
};

#include "core_events.h"

const unsigned int el0pmu_nr_core_events = ARRAY_SIZE(el0pmu_core_events);

/* 0 until it is needed: finding it reads a file for each CPU. */
static _Atomic uint32_t machine_cores;

static uint32_t core_of(uint32_t midr)
{
	for (unsigned int i = 0; i < ARRAY_SIZE(known_cores); i++)
		for (unsigned int j = 0; j < 2 && known_cores[i].midr[j]; j++)
			if (known_cores[i].midr[j] == (midr & MIDR_KIND))
				return 1U << i;
	return EL0PMU_OTHER_CORE;
}

void el0pmu_cores_pretend(const char *machine)
{
	uint32_t cores = 0;

	for (const char *midr = machine; midr; midr = strchr(midr + 1, '+'))
		cores |= core_of(strtoul(midr, NULL, 16));
	machine_cores = cores ?: EL0PMU_OTHER_CORE;
}

uint32_t el0pmu_cores(void)
{
	char text[EL0PMU_MACHINE_SIZE];

	if (!machine_cores)
		el0pmu_cores_pretend(el0pmu_machine(text));
	return machine_cores;
}

const char *el0pmu_core_name(uint32_t cores)
{
	return cores == EL0PMU_OTHER_CORE ? "unknown core" : known_cores[__builtin_ctz(cores)].name;
}

uint32_t el0pmu_cores_with(unsigned int number)
{
	uint32_t cores = 0;

	for (unsigned int i = 0; i < el0pmu_nr_core_events; i++)
		if (el0pmu_core_events[i].number == number)
			cores |= el0pmu_core_events[i].cores;
	return cores;
}

const struct el0pmu_core_event *el0pmu_core_event(const char *name, uint32_t cores)
{
	for (unsigned int i = 0; i < el0pmu_nr_core_events; i++) {
		const struct el0pmu_core_event *event = &el0pmu_core_events[i];

		if (*event->name == *name && (event->cores & cores) && !strcmp(event->name, name))
			return event;
	}
	return NULL;
}
