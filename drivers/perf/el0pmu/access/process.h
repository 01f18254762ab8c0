/* SPDX-License-Identifier: GPL-2.0-only */
/* The processes that may read per-CPU events. */
#ifndef EL0PMU_ACCESS_PROCESS_H
#define EL0PMU_ACCESS_PROCESS_H

#include <linux/perf_event.h>

bool el0pmu_process_reads(const struct task_struct *task);
void el0pmu_process_review(void *unused);
void el0pmu_process_map(const struct perf_event *event, struct mm_struct *mm);
void el0pmu_process_unmap(const struct perf_event *event, struct mm_struct *mm);

#endif /* EL0PMU_ACCESS_PROCESS_H */
