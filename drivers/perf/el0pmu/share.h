/* SPDX-License-Identifier: GPL-2.0-only */
/* What armpmu calls while it shares the PMU with us. */
#ifndef EL0PMU_SHARE_H
#define EL0PMU_SHARE_H

#ifdef CONFIG_ARM_PMU
void el0pmu_share_init(void);
#else
static inline void el0pmu_share_init(void)
{
}
#endif

#endif /* EL0PMU_SHARE_H */
