// SPDX-License-Identifier: GPL-2.0-only
/*
 * The context switch of a thread that has counters of its own.
 *
 * The scheduler calls the switch out after perf's, with interrupts off. It calls
 * the switch in after perf's too, with interrupts on. compat/notifier.h says how
 * that differs on a kernel without KVM.
 */

#include "../access/access.h"
#include "../counters/handover.h"
#include "switch.h"

static __always_inline struct el0pmu_sets *sets_of(struct el0pmu_notifier *notifier)
{
	return &container_of(notifier, struct el0pmu_thread, notifier)->sets;
}

/**
 * el0pmu_thread_leave() - take the running thread's counters and access away
 * @cpu: this CPU, with interrupts off
 */
noinline void el0pmu_thread_leave(struct el0pmu_cpu *cpu)
{
	el0pmu_hold(cpu);
	el0pmu_turns_thread_leaves(cpu);
	el0pmu_commit_and_unhold(cpu);
}

/**
 * el0pmu_thread_lay_out() - give the running thread all that it can have
 * @cpu: this CPU, with interrupts off and not held
 * @sets: the thread's
 * @early: the thread is not running yet, and the run queue is locked
 *
 * If flexible events are in the way, they go off before this returns. The
 * irq_work that would see to it could come after the thread has reached EL0.
 */
noinline void el0pmu_thread_lay_out(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets, bool early)
{
	el0pmu_pause(cpu);
	if (el0pmu_sets_are_empty(sets))
		el0pmu_turns_thread_leaves(cpu);
	else
		el0pmu_turns_thread_arrives(cpu, sets, early);
	el0pmu_commit_and_unhold(cpu);

	if (cpu->counters.lot.running && sets->missing && !early)
		el0pmu_handover_run(cpu);
}

static noinline void commit_and_unhold(struct el0pmu_cpu *cpu)
{
	el0pmu_commit_and_unhold(cpu);
}

void el0pmu_thread_switch_in(struct el0pmu_notifier *notifier, int number)
{
	struct el0pmu_sets *sets = sets_of(notifier);
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();
	unsigned long flags;

	local_irq_save(flags);
	el0pmu_hold(cpu);
	if (unlikely(sets->watches_switches))
		el0pmu_sets_note_switch(sets);

	if (unlikely(!el0pmu_lot_resume(cpu, sets))) {
		el0pmu_unhold(cpu);
		el0pmu_thread_lay_out(cpu, sets, EL0PMU_NOTIFIED_EARLY);
	} else if (likely(el0pmu_access_open_for_thread(cpu))) {
		el0pmu_counters_run(cpu);
		el0pmu_unhold(cpu);
	} else {
		commit_and_unhold(cpu);
	}
	local_irq_restore(flags);
}

void el0pmu_thread_switch_out(struct el0pmu_notifier *notifier, struct task_struct *next)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_hold(cpu);
	if (unlikely(!el0pmu_lot_park(cpu, sets_of(notifier)))) {
		el0pmu_unhold(cpu);
		el0pmu_thread_leave(cpu);
	} else if (likely(el0pmu_access_close_after_thread(cpu))) {
		el0pmu_unhold(cpu);
	} else {
		commit_and_unhold(cpu);
	}
}
