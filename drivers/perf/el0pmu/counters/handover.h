/* SPDX-License-Identifier: GPL-2.0-only */
/* Having the core schedule flexible events again, ahead of its timer. */
#ifndef EL0PMU_COUNTERS_HANDOVER_H
#define EL0PMU_COUNTERS_HANDOVER_H

#include "../state.h"

void el0pmu_handover_init(struct el0pmu_cpu *cpu);
void el0pmu_handover_request(struct el0pmu_cpu *cpu, unsigned int losers);
void el0pmu_handover_run(struct el0pmu_cpu *cpu);

#endif /* EL0PMU_COUNTERS_HANDOVER_H */
