/* SPDX-License-Identifier: MIT */
/*
 * The events that a CPU does not declare, by the manuals of the cores that the library knows.
 * A set of cores is a mask, with one bit for each known kind and one for all the others.
 */
#ifndef EL0PMU_CORES_H
#define EL0PMU_CORES_H

#include "util.h"

#define EL0PMU_OTHER_CORE (1U << 31)

/* The name is no pointer, so that the shared library has nothing to relocate. */
struct el0pmu_core_event {
	char name[42];
	uint16_t number;
	uint32_t cores;
};

/* Sorted by name. Cores can give one name different numbers, and one number different names. */
extern const struct el0pmu_core_event el0pmu_core_events[];
extern const unsigned int el0pmu_nr_core_events;

/* This machine's cores. */
uint32_t el0pmu_cores(void);

/* From now on, go by @machine, as el0pmu_machine() gives it, in place of this one. */
void el0pmu_cores_pretend(const char *machine);

/* The name of the first of @cores, as a message would have it after "the". */
const char *el0pmu_core_name(uint32_t cores);

/* The cores whose manuals have an event of this number. */
uint32_t el0pmu_cores_with(unsigned int number);

/* The first event of this name that one of @cores has, or NULL. */
const struct el0pmu_core_event *el0pmu_core_event(const char *name, uint32_t cores);

#endif
