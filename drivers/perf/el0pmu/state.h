/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The driver's state: one struct for each part, written by that part alone.
 *
 * The counting paths take no lock. A CPU's state changes only on that CPU, with
 * interrupts off, and while the CPU is held, which keeps out a pseudo-NMI. See
 * hw/hold.h.
 */
#ifndef EL0PMU_STATE_H
#define EL0PMU_STATE_H

#include "access/state.h"
#include "compat/notifier.h"
#include "counters/state.h"
#include "hw/state.h"
#include "internals/state.h"
#include "thread/state.h"

/**
 * struct el0pmu_cpu - one CPU's PMU
 * @counters: which of our events has which counter
 * @switching: how threads with counters of their own are switched
 * @access: what the running task may do at EL0
 * @kernel: our ties to the kernel's driver and to the perf core
 * @hw: the hold, the PMU's features and the register shadows
 */
struct el0pmu_cpu {
	struct el0pmu_counters counters;
	struct el0pmu_switching switching;
	struct el0pmu_access access;
	struct el0pmu_kernel kernel;
	struct el0pmu_hw hw;
};

DECLARE_PER_CPU(struct el0pmu_cpu, el0pmu_cpus);

static __always_inline struct el0pmu_cpu *el0pmu_this_cpu(void)
{
	return this_cpu_ptr(&el0pmu_cpus);
}

/**
 * struct el0pmu_upcalls - the only way in which a lower part calls a higher one
 * @commit: make the hardware match what was decided during a hold
 * @tidy: assume nothing about the counters that we do not have. It is for
 *	  on_each_cpu(), and ignores its argument.
 * @switches: what the scheduler calls for a thread that has counters of its own
 */
struct el0pmu_upcalls {
	void (*commit)(struct el0pmu_cpu *cpu);
	void (*tidy)(void *unused);
	struct el0pmu_notifier_ops switches;
};

extern const struct el0pmu_upcalls el0pmu_upcalls;

#endif /* EL0PMU_STATE_H */
