/* SPDX-License-Identifier: GPL-2.0-only */
/* What hw/ keeps for each CPU. */
#ifndef EL0PMU_HW_STATE_H
#define EL0PMU_HW_STATE_H

#include "caps.h"

/**
 * struct el0pmu_regs - what this CPU's registers are known to hold
 * @enabled: the counters that we have enabled
 * @type_known: the counters for which @type is right
 * @value_known: the stopped counters for which @value is right
 * @blank: the free counters that hold nothing to hide from the present reader
 * @fresh: counters taken over since the last enable; their overflow flags and
 *	   interrupt enables are whatever the last user left
 * @unsynced: a counter or type was written since the last ISB
 * @started: PMCR_EL0.E is set
 * @pmcr: PMCR_EL0 without E
 * @type: PMEVTYPER<n>_EL0 and PMCCFILTR_EL0
 * @value: PMEVCNTR<n>_EL0 and PMCCNTR_EL0
 */
struct el0pmu_regs {
	u32 enabled;
	u32 type_known;
	u32 value_known;
	u32 blank;
	u32 fresh;
	bool unsynced;
	bool started;
	u64 pmcr;
	u64 type[EL0PMU_MAX_COUNTERS];
	u64 value[EL0PMU_MAX_COUNTERS];
};

/**
 * struct el0pmu_hw - one CPU's hardware
 * @depth: how many times the CPU is held
 * @masked: the overflow interrupts that are put off until the hold ends
 * @caps: what the PMU can do. Without any counter, no register may be touched.
 * @regs: the register shadows
 */
struct el0pmu_hw {
	unsigned int depth;
	u64 masked;
	struct el0pmu_caps caps;
	struct el0pmu_regs regs;
};

#endif /* EL0PMU_HW_STATE_H */
