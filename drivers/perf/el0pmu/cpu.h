/* SPDX-License-Identifier: GPL-2.0-only */
/* The life of each CPU's state. */
#ifndef EL0PMU_CPU_H
#define EL0PMU_CPU_H

int el0pmu_cpus_init(void);
void el0pmu_cpus_exit(void);
int el0pmu_cpus_attach(void);
void el0pmu_cpus_detach(void);

#endif /* EL0PMU_CPU_H */
