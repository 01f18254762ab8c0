/* SPDX-License-Identifier: GPL-2.0-only */
/* Among one context's pinned groups, the older keeps its counters. */
#ifndef EL0PMU_COUNTERS_SENIORITY_H
#define EL0PMU_COUNTERS_SENIORITY_H

#include "event.h"

bool el0pmu_seniority_forbids(const struct el0pmu_cpu *cpu, struct perf_event *perf);

#endif /* EL0PMU_COUNTERS_SENIORITY_H */
