/* SPDX-License-Identifier: GPL-2.0-only */
/* Our perf PMU. */
#ifndef EL0PMU_PMU_H
#define EL0PMU_PMU_H

int el0pmu_pmu_register(void);
void el0pmu_pmu_unregister(void);

#endif /* EL0PMU_PMU_H */
