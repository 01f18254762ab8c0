/* SPDX-License-Identifier: GPL-2.0-only */
/* Memory for threads, where a fork cannot wait for it. */
#ifndef EL0PMU_THREAD_RESERVE_H
#define EL0PMU_THREAD_RESERVE_H

#include "switch.h"

void el0pmu_reserve_fill(void);
void el0pmu_reserve_drain(void);
struct el0pmu_thread *el0pmu_reserve_take(void);

#endif /* EL0PMU_THREAD_RESERVE_H */
