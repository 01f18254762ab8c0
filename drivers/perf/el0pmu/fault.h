/* SPDX-License-Identifier: GPL-2.0-only */
/* Failure injection, which shows that each step of loading is unwound. */
#ifndef EL0PMU_FAULT_H
#define EL0PMU_FAULT_H

#ifdef CONFIG_EL0PMU_FAULT_INJECTION
int el0pmu_injected_error(void);
#else
static inline int el0pmu_injected_error(void)
{
	return 0;
}
#endif

#endif /* EL0PMU_FAULT_H */
