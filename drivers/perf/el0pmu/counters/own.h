/* SPDX-License-Identifier: GPL-2.0-only */
/* Lending the whole PMU to a thread that programs it itself. */
#ifndef EL0PMU_COUNTERS_OWN_H
#define EL0PMU_COUNTERS_OWN_H

#include "../hw/image.h"
#include "event.h"

/* Owners in existence, running or not. While there is one, users' pinned CPU-wide events lose. */
extern atomic_t el0pmu_owners;

int el0pmu_own_register(struct el0pmu_image *image, u64 cycles_type);
void el0pmu_own_register_heir(struct el0pmu_image *image, u64 cycles_type);
void el0pmu_own_unregister(void);
int el0pmu_own_event_init(struct el0pmu_event *event);
void el0pmu_own_event_destroy(struct el0pmu_event *event);
void el0pmu_own_enter(struct el0pmu_cpu *cpu, struct el0pmu_image *image);
void el0pmu_own_leave(struct el0pmu_cpu *cpu);

#endif /* EL0PMU_COUNTERS_OWN_H */
