/* SPDX-License-Identifier: GPL-2.0-only */
/* All that the rest of the driver may ask of the kernel's PMUv3 driver. */
#ifndef EL0PMU_HOST_H
#define EL0PMU_HOST_H

#include "el0pmu.h"

#ifdef CONFIG_ARM_PMU
/* host.c */
struct pmu *el0pmu_host_find(unsigned int cpu);
void el0pmu_host_join(struct el0pmu_cpu *cpu, struct pmu *host);
bool el0pmu_host_is_probe(const struct perf_event *event);
int el0pmu_host_map_event(struct perf_event *event);

/* wrap.c */
bool el0pmu_host_adopt(struct arm_pmu *host);
void el0pmu_host_get(void);
void el0pmu_host_put(void);
void el0pmu_host_leave_all(void);
void el0pmu_host_move(struct el0pmu_cpu *cpu, struct perf_event *event, bool off_cycle_counter);
void el0pmu_host_decide_access(struct el0pmu_cpu *cpu);
struct pmu *el0pmu_host_any(void);
#else
static inline struct pmu *el0pmu_host_find(unsigned int cpu) { return NULL; }
static inline void el0pmu_host_join(struct el0pmu_cpu *cpu, struct pmu *host) { }
static inline void el0pmu_host_get(void) { }
static inline void el0pmu_host_put(void) { }
static inline void el0pmu_host_leave_all(void) { }
static inline bool el0pmu_host_is_probe(const struct perf_event *event) { return false; }
static inline int el0pmu_host_map_event(struct perf_event *event) { return -ENOENT; }
static inline void el0pmu_host_move(struct el0pmu_cpu *cpu, struct perf_event *event,
				    bool off_cycle_counter) { }
static inline void el0pmu_host_decide_access(struct el0pmu_cpu *cpu) { }
static inline struct pmu *el0pmu_host_any(void) { return NULL; }
#endif

#endif /* EL0PMU_HOST_H */
