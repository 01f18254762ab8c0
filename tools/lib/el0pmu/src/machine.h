/* SPDX-License-Identifier: MIT */
/* Which kinds of core this machine has. */
#ifndef EL0PMU_MACHINE_H
#define EL0PMU_MACHINE_H

#include "util.h"

/*
 * The version of all CSV and JSON reports. Raise it when a figure changes its meaning.
 * Format 1 has no number, names no machine, and keeps the overhead.
 */
#define EL0PMU_REPORT_FORMAT 2

/* Room for eight kinds of core. */
#define EL0PMU_MACHINE_SIZE (8 * sizeof("0x414fd0c1"))

/* A CPU's MIDR_EL1, or 0 if it is offline or sysfs does not say. */
uint32_t el0pmu_midr(int cpu);

/*
 * Names the machine for a report, so that like machines compare equal: each different
 * MIDR_EL1 in the order of the CPUs, as "0x410fd034+0x410fd083". NULL if none is known.
 */
const char *el0pmu_machine(char text[static EL0PMU_MACHINE_SIZE]);

#endif
