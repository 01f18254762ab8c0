/* SPDX-License-Identifier: GPL-2.0-only */
/* Finding out what a CPU's PMU really does, whatever the machine claims. */
#ifndef EL0PMU_HW_TRIAL_H
#define EL0PMU_HW_TRIAL_H

#include "state.h"

/**
 * enum el0pmu_verdict - the result of a trial
 * @EL0PMU_ABSENT: the CPU advertises no PMUv3
 * @EL0PMU_TRAPS: it does, but one of the registers is undefined
 * @EL0PMU_STANDS_STILL: the registers are there, but nothing counts
 * @EL0PMU_COUNTS: the PMU works
 */
enum el0pmu_verdict {
	EL0PMU_ABSENT,
	EL0PMU_TRAPS,
	EL0PMU_STANDS_STILL,
	EL0PMU_COUNTS,
};

/* vectors.S */
extern const char el0pmu_skipping_vectors[];

enum el0pmu_verdict el0pmu_try_pmu(struct el0pmu_caps *caps);
bool el0pmu_try_interrupt(bool (*cycle_counter_is_busy)(void));
enum el0pmu_verdict el0pmu_survey_machine(void);

#endif /* EL0PMU_HW_TRIAL_H */
