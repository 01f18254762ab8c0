/* SPDX-License-Identifier: GPL-2.0-only */
/* kernel.perf_user_access, for kernels that have none. */
#ifndef EL0PMU_SYSCTL_H
#define EL0PMU_SYSCTL_H

int el0pmu_sysctl_init(void);
void el0pmu_sysctl_exit(void);

#endif /* EL0PMU_SYSCTL_H */
