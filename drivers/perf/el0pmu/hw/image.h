/* SPDX-License-Identifier: GPL-2.0-only */
/* A copy of all the registers that a thread with write access can change. */
#ifndef EL0PMU_HW_IMAGE_H
#define EL0PMU_HW_IMAGE_H

#include "state.h"

/**
 * struct el0pmu_image - an owner's registers while it is not running
 * @pmcr: PMCR_EL0, with any bits that are newer than this driver
 * @enabled: PMCNTENSET_EL0
 * @overflowed: PMOVSSET_EL0
 * @selected: PMSELR_EL0
 * @type: PMEVTYPER<n>_EL0 and PMCCFILTR_EL0
 * @value: PMEVCNTR<n>_EL0 and PMCCNTR_EL0
 */
struct el0pmu_image {
	u64 pmcr;
	u64 enabled;
	u64 overflowed;
	u64 selected;
	u64 type[EL0PMU_MAX_COUNTERS];
	u64 value[EL0PMU_MAX_COUNTERS];
};

void el0pmu_image_init(struct el0pmu_image *image, u64 cycles_type);
void el0pmu_image_copy_live(const struct el0pmu_hw *hw, struct el0pmu_image *image);
void el0pmu_image_load(struct el0pmu_hw *hw, const struct el0pmu_image *image);
void el0pmu_image_unload(struct el0pmu_hw *hw, struct el0pmu_image *image);

#endif /* EL0PMU_HW_IMAGE_H */
