/* SPDX-License-Identifier: GPL-2.0-only */
/* What counters/ keeps for each CPU. */
#ifndef EL0PMU_COUNTERS_STATE_H
#define EL0PMU_COUNTERS_STATE_H

#include <linux/hrtimer.h>
#include <linux/irq_work.h>

struct el0pmu_event;
struct el0pmu_image;
struct el0pmu_sets;

/**
 * struct el0pmu_lot - the counters that are reserved for threads' sets
 * @reserved: the counters; each has @placeholder for its event
 * @parked: the same mask while no thread is using them, and otherwise 0
 * @running: the sets of the running thread, or NULL if it has none
 * @loaded: the sets whose values the counters hold. They may have been freed,
 *	    so this is only compared.
 * @types: the name of the types that the counters hold; see &struct el0pmu_sets
 * @placeholder: stands for all sets in armpmu's table of events
 */
struct el0pmu_lot {
	u32 reserved;
	u32 parked;
	struct el0pmu_sets *running;
	const struct el0pmu_sets *loaded;
	u64 types;
	struct el0pmu_event *placeholder;
};

/**
 * struct el0pmu_handover - a request that the core schedule flexible events again
 * @work: runs it as soon as interrupts are on
 * @requested: it has yet to run
 * @running: it is running
 * @losers: the sides whose flexible events are to go off first
 * @refused: the sides whose flexible events are turned away for the moment
 */
struct el0pmu_handover {
	struct irq_work work;
	bool requested;
	bool running;
	u8 losers;
	u8 refused;
};

/**
 * struct el0pmu_counters - which of our events has which counter
 * @claimed: the counters that we have, those of @lot included
 * @wanted: those of @claimed that run whenever the CPU is not held
 * @unpausable: the counter of global_cycles, which a pause leaves running
 * @leftovers: free counters that count as blank only because @audience left them
 * @lot: the counters of threads' sets
 * @owner: the registers of the thread that has the whole PMU, or NULL
 * @global: the event behind global_cycles, while that is on
 * @audience: the perf context that gives the running task access; only compared
 * @waiting: pinned events that were promised a counter and have none yet
 * @online: the CPU is between our hotplug callbacks
 * @in_guest: KVM is running a guest
 * @displaced: a cycles event was moved off the cycle counter, and should return
 * @borrowed_at: the cycle counter when a thread took it for a bare mrs
 * @handover: see handover.c
 * @fold_timer: rewinds 32-bit counts where there is no interrupt
 * @powered_down: the CPU is held until power is back
 * @suspended: the counters to start again at that time
 * @suspended_owner: the owner to bring back at that time
 */
struct el0pmu_counters {
	u32 claimed;
	u32 wanted;
	u32 unpausable;
	u32 leftovers;
	struct el0pmu_lot lot;
	struct el0pmu_image *owner;
	struct el0pmu_event *global;
	const void *audience;
	struct list_head waiting;
	bool online;
	bool in_guest;
	bool displaced;
	s64 borrowed_at;
	struct el0pmu_handover handover;
	struct hrtimer fold_timer;
	bool powered_down;
	u32 suspended;
	struct el0pmu_image *suspended_owner;
};

#endif /* EL0PMU_COUNTERS_STATE_H */
