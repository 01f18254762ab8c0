/* SPDX-License-Identifier: GPL-2.0-only */
/* What a PMU can do, and what those of a machine have in common. */
#ifndef EL0PMU_HW_CAPS_H
#define EL0PMU_HW_CAPS_H

#include <uapi/linux/el0pmu.h>

#include "../compat/compat.h"

#define EL0PMU_CYCLE_BIT		BIT(EL0PMU_CYCLE_COUNTER)

/* The fields of PMEVTYPER<n>_EL0 that not every kernel's headers define. */
#define EL0PMU_TYPE_EVENT		GENMASK_ULL(15, 0)
#define EL0PMU_TYPE_THRESHOLD		GENMASK_ULL(43, 32)
#define EL0PMU_TYPE_THRESHOLD_COUNT	BIT_ULL(61)
#define EL0PMU_TYPE_THRESHOLD_COMPARE	GENMASK_ULL(63, 62)

/* Visits the counters of a mask from the lowest, and empties the mask. */
#define el0pmu_drain_counters(counter, mask) \
	for (; (mask) && ((counter) = __ffs(mask), true); (mask) &= (mask) - 1)

/**
 * struct el0pmu_caps - one CPU's PMU, or what several have in common
 * @counters: bit n for event counter n, and %EL0PMU_CYCLE_BIT
 * @wide: those of @counters that have 64 bits
 * @event_max: the highest event number that a type register holds
 * @threshold_max: the highest threshold; 0 without FEAT_PMUv3_TH
 * @slots: the most operations that issue in a cycle; 0 if unknown
 * @events: the common events from 0x0000, and those from 0x4000
 * @interrupt: an overflow interrupt has been seen to reach armpmu
 * @dead_interrupt: the firmware describes one, but it does not arrive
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
	bool dead_interrupt;
	bool avoid_cycle_counter;
};

/**
 * struct el0pmu_machine - the PMUs of all the CPUs seen so far
 * @every: what each of them can do
 * @some: what at least one can do; only the counters and events are filled in
 * @mixed: they are not all alike
 * @vhe: the kernel runs at EL2
 * @kvm_guest: the hypervisor says that it is KVM
 */
struct el0pmu_machine {
	struct el0pmu_caps every;
	struct el0pmu_caps some;
	bool mixed;
	bool vhe;
	bool kvm_guest;
};

extern struct el0pmu_machine el0pmu_machine;

void el0pmu_machine_add(struct el0pmu_machine *machine, const struct el0pmu_caps *caps);

static inline unsigned int el0pmu_caps_event_counters(const struct el0pmu_caps *caps)
{
	return hweight32(caps->counters & ~EL0PMU_CYCLE_BIT);
}

#define EL0PMU_EXTENDED_EVENTS		0x4000

/**
 * el0pmu_caps_lack_event() - does the PMU say that it has no such event?
 * @caps: the PMU
 * @number: the event
 *
 * Return: false also for the events of which the hardware says nothing.
 */
static inline bool el0pmu_caps_lack_event(const struct el0pmu_caps *caps, u32 number)
{
	u32 bit = number & ~EL0PMU_EXTENDED_EVENTS;

	return bit < 64 && !(caps->events[number >= EL0PMU_EXTENDED_EVENTS] & BIT_ULL(bit));
}

bool el0pmu_caps_can_count(const struct el0pmu_caps *caps, const struct el0pmu_machine *machine,
			   u64 type, bool sampling);

#endif /* EL0PMU_HW_CAPS_H */
