/* SPDX-License-Identifier: GPL-2.0-only */
/* The counter behind global_cycles. */
#ifndef EL0PMU_COUNTERS_GLOBAL_H
#define EL0PMU_COUNTERS_GLOBAL_H

#include "../state.h"

int el0pmu_global_create(void);
void el0pmu_global_destroy(void);
bool el0pmu_global_enabled(void);
void el0pmu_global_enable(bool on);
void el0pmu_global_apply(struct el0pmu_cpu *cpu, const struct task_struct *task);

#endif /* EL0PMU_COUNTERS_GLOBAL_H */
