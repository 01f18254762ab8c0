/* SPDX-License-Identifier: GPL-2.0-only */
/* The parameter global_cycles. */
#ifndef EL0PMU_ACCESS_EVERYONE_H
#define EL0PMU_ACCESS_EVERYONE_H

int el0pmu_everyone_init(void);
void el0pmu_everyone_exit(void);

#endif /* EL0PMU_ACCESS_EVERYONE_H */
