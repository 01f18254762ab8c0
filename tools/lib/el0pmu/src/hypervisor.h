/* SPDX-License-Identifier: MIT */
/* The fault of some KVM hosts that makes a guest's EL0 reads trap. */
#ifndef EL0PMU_HYPERVISOR_H
#define EL0PMU_HYPERVISOR_H

#include "pmu.h"

#define EL0PMU_HYPERVISOR_FAULT \
	"this VM's KVM host makes EL0 reads trap, as Linux 5.17 to 6.3 does with VHE"

bool el0pmu_may_be_kvm_guest(void);

/*
 * 1 if reads can trap, 0 if they cannot, or a negative errno if that could not be
 * found out. The caller must be allowed EL0 reads on @pmu. The answer is remembered.
 */
int el0pmu_hypervisor_traps(const struct el0pmu_pmu *pmu);

#endif
