/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that the driver may ask of armpmu, the kernel's own PMUv3 driver.
 *
 * armpmu is built in, owns the interrupt and cannot be unbound, so a pointer to
 * one of its PMUs stays valid for good. There is one PMU for each cluster.
 */
#ifndef EL0PMU_INTERNALS_ARMPMU_H
#define EL0PMU_INTERNALS_ARMPMU_H

#include "entries.h"

/* armpmu finds the counter operations of our events through to_arm_pmu(event->pmu). */
#ifdef CONFIG_ARM_PMU
extern struct arm_pmu el0pmu_arm_pmu;
#define el0pmu_pmu	(el0pmu_arm_pmu.pmu)
#else
struct arm_pmu;
extern struct pmu el0pmu_pmu;
#endif

static __always_inline bool el0pmu_is_ours(const struct perf_event *event)
{
	return event->pmu == &el0pmu_pmu;
}

/*
 * armpmu takes a counter's width from this flag when it serves an event, and so
 * does the arch code when it fills in the mmap page.
 */
static __always_inline void el0pmu_armpmu_set_wide(struct perf_event *event, bool wide)
{
	event->hw.flags = (event->hw.flags & ~ARMPMU_EVT_64BIT) | (wide ? ARMPMU_EVT_64BIT : 0);
}

static __always_inline bool el0pmu_armpmu_is_wide(const struct perf_event *event)
{
	return event->hw.flags & ARMPMU_EVT_64BIT;
}

/*
 * The core offers a generic event to each PMU in turn. It has asked the newest
 * PMU first for as long as a generic event has been able to name one of armpmu's.
 */
static inline bool el0pmu_armpmu_is_asked_after_us(const struct pmu *armpmu)
{
	return armpmu->capabilities & PERF_PMU_CAP_EXTENDED_HW_TYPE;
}

/* armpmu keeps the type register of its events in config_base. */
static inline u32 el0pmu_armpmu_event_number(const struct perf_event *event)
{
	return event->hw.config_base & EL0PMU_TYPE_EVENT;
}

/**
 * struct el0pmu_armpmu_callbacks - the callbacks of armpmu's that we wrap
 * @event_init: as in &struct pmu
 * @add: likewise
 * @pmu_enable: likewise
 * @pmu_disable: likewise
 * @handle_irq: as in &struct arm_pmu
 * @disable: likewise
 * @start: likewise
 * @reset: likewise
 */
struct el0pmu_armpmu_callbacks {
	int (*event_init)(struct perf_event *event);
	int (*add)(struct perf_event *event, int flags);
	void (*pmu_enable)(struct pmu *pmu);
	void (*pmu_disable)(struct pmu *pmu);
	irqreturn_t (*handle_irq)(struct arm_pmu *armpmu);
	void (*disable)(struct perf_event *event);
	void (*start)(struct arm_pmu *armpmu);
	void (*reset)(void *armpmu);
};

/**
 * struct el0pmu_sharing - the functions of ours that armpmu is to call
 * @wrappers: take the place of its own callbacks
 * @read_counter: as in &struct arm_pmu, for our events
 * @write_counter: likewise
 * @enable: likewise
 * @disable: likewise
 */
struct el0pmu_sharing {
	struct el0pmu_armpmu_callbacks wrappers;
	u64 (*read_counter)(struct perf_event *event);
	void (*write_counter)(struct perf_event *event, u64 value);
	void (*enable)(struct perf_event *event);
	void (*disable)(struct perf_event *event);
};

#ifdef CONFIG_ARM_PMU
/* What the wrappers replace. One copy serves all clusters, which have the same callbacks. */
extern struct el0pmu_armpmu_callbacks el0pmu_armpmu_real;

/* wrap.c */
void el0pmu_armpmu_share(const struct el0pmu_sharing *sharing);
bool el0pmu_armpmu_adopt(struct arm_pmu *armpmu);
void el0pmu_armpmu_get(void);
void el0pmu_armpmu_put(void);
void el0pmu_armpmu_leave_all(void);
struct pmu *el0pmu_armpmu_default(void);
bool el0pmu_armpmu_has_clusters(void);
bool el0pmu_armpmu_has_every_cpu(const struct pmu *pmu);

/* armpmu.c */
void el0pmu_armpmu_scan(void);
struct pmu *el0pmu_armpmu_find(unsigned int cpu);
bool el0pmu_armpmu_is_scout(const struct perf_event *event);
void el0pmu_armpmu_join(struct el0pmu_cpu *cpu, struct pmu *armpmu, struct el0pmu_caps *caps);
int el0pmu_armpmu_map_event(struct pmu *armpmu, struct perf_event *event);
bool el0pmu_armpmu_move(struct el0pmu_cpu *cpu, struct perf_event *event, u32 avoided);
void el0pmu_armpmu_restart(struct el0pmu_cpu *cpu);
#else
static inline void el0pmu_armpmu_get(void) { }
static inline void el0pmu_armpmu_put(void) { }
static inline void el0pmu_armpmu_leave_all(void) { }
static inline struct pmu *el0pmu_armpmu_default(void) { return NULL; }
static inline bool el0pmu_armpmu_has_clusters(void) { return false; }
static inline bool el0pmu_armpmu_has_every_cpu(const struct pmu *pmu) { return false; }
static inline void el0pmu_armpmu_scan(void) { }
static inline struct pmu *el0pmu_armpmu_find(unsigned int cpu) { return NULL; }
static inline bool el0pmu_armpmu_is_scout(const struct perf_event *event) { return false; }
static inline void el0pmu_armpmu_join(struct el0pmu_cpu *cpu, struct pmu *armpmu,
				      struct el0pmu_caps *caps) { }
static inline int el0pmu_armpmu_map_event(struct pmu *armpmu,
					  struct perf_event *event) { return -ENOENT; }
static inline bool el0pmu_armpmu_move(struct el0pmu_cpu *cpu, struct perf_event *event,
				      u32 avoided) { return false; }
static inline void el0pmu_armpmu_restart(struct el0pmu_cpu *cpu) { }
#endif

#endif /* EL0PMU_INTERNALS_ARMPMU_H */
