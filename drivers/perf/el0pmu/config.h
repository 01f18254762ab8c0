/* SPDX-License-Identifier: GPL-2.0-only */
/* What a PMU can do, and what an event asks of it. Nothing here touches a register. */
#ifndef EL0PMU_CONFIG_H
#define EL0PMU_CONFIG_H

#include <uapi/linux/el0pmu.h>

#include "compat/compat.h"

#define EL0PMU_CYCLE_BIT		BIT(EL0PMU_CYCLE_COUNTER)

/* The fields of PMEVTYPER<n>_EL0 that not every kernel's headers define. */
#define EL0PMU_TYPE_EVENT		GENMASK_ULL(15, 0)
#define EL0PMU_TYPE_THRESHOLD		GENMASK_ULL(43, 32)
#define EL0PMU_TYPE_THRESHOLD_COUNT	BIT_ULL(61)
#define EL0PMU_TYPE_THRESHOLD_COMPARE	GENMASK_ULL(63, 62)

/**
 * struct el0pmu_caps - one CPU's PMU, or what several have in common
 * @counters: bit n for event counter n, and %EL0PMU_CYCLE_BIT
 * @wide: those of @counters that have 64 bits
 * @event_max: the highest event number that a type register holds
 * @threshold_max: the highest threshold; 0 without FEAT_PMUv3_TH
 * @slots: the most operations that issue in a cycle; 0 if unknown
 * @events: the common events from 0x0000, and those from 0x4000
 * @interrupt: overflows raise an interrupt that the host handles
 * @avoid_cycle_counter: PMCCNTR_EL0 is not the thread's own, as under SMT
 */
struct el0pmu_caps {
	u32 counters;
	u32 wide;
	u32 event_max;
	u32 threshold_max;
	u32 slots;
	u64 events[2];
	bool interrupt;
	bool avoid_cycle_counter;
};

/**
 * struct el0pmu_machine - the PMUs of all the CPUs seen so far
 * @every: what each of them can do
 * @some: what at least one can do; only the events are filled in
 * @vhe: the kernel runs at EL2
 */
struct el0pmu_machine {
	struct el0pmu_caps every;
	struct el0pmu_caps some;
	bool vhe;
};

/**
 * enum el0pmu_role - how the driver treats an event
 * @EL0PMU_READER: grants EL0 reads
 * @EL0PMU_CYCLES: the cycle counter can count it
 * @EL0PMU_BARE: read by a bare mrs, so it takes the cycle counter from others
 * @EL0PMU_BARE_IF_UNMAPPED: the same while it has no page, but it yields to global_cycles
 * @EL0PMU_OWNER: stands for the whole PMU
 * @EL0PMU_GLOBAL: the free-running counter of global_cycles
 * @EL0PMU_PINS_CONTEXT: holds a pin on its perf context
 * @EL0PMU_PAPI: opened as PAPI opens its events; see papi.h
 */
enum el0pmu_role {
	EL0PMU_READER		= BIT(0),
	EL0PMU_CYCLES		= BIT(1),
	EL0PMU_BARE		= BIT(2),
	EL0PMU_BARE_IF_UNMAPPED	= BIT(3),
	EL0PMU_OWNER		= BIT(4),
	EL0PMU_GLOBAL		= BIT(5),
	EL0PMU_PINS_CONTEXT	= BIT(6),
	EL0PMU_PAPI		= BIT(7),
};

/**
 * struct el0pmu_config - a decoded event
 * @host_type: its type register while the host runs
 * @guest_type: its type register while a KVM guest runs
 * @roles: a mask of &enum el0pmu_role
 */
struct el0pmu_config {
	u64 host_type;
	u64 guest_type;
	u32 roles;
};

void el0pmu_machine_add(struct el0pmu_machine *machine, const struct el0pmu_caps *caps);
bool el0pmu_caps_lack_event(const struct el0pmu_caps *caps, u32 number);
bool el0pmu_caps_can_count(const struct el0pmu_caps *caps, const struct el0pmu_machine *machine,
			   u64 type, bool sampling);
int el0pmu_config_number(const struct perf_event_attr *attr, const struct el0pmu_caps *caps);
int el0pmu_config_decode(const struct perf_event_attr *attr, u32 number,
			 const struct el0pmu_caps *caps, bool vhe, struct el0pmu_config *config);

#endif /* EL0PMU_CONFIG_H */
