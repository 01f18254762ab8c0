// SPDX-License-Identifier: GPL-2.0-only
/*
 * The context switch of a thread that has counters of its own.
 *
 * The scheduler calls the switch out after perf's, with interrupts off. It calls
 * the switch in after perf's too, with interrupts on. compat/notifier.h says how
 * that differs on a kernel without KVM.
 *
 * Mostly the lot is all that changes, and a switch takes the short way, with no
 * commit. Whatever else changes on the CPU ends with a commit, which chooses the
 * way again. Any change in who has a counter unparks the lot, so on the short
 * way the free counters are still as blank as the last thread found them.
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

/**
 * el0pmu_thread_choose_way() - decide how the lot is next parked or resumed
 * @cpu: this CPU, at the end of a commit, with counters reserved
 */
void el0pmu_thread_choose_way(struct el0pmu_cpu *cpu)
{
	cpu->switching.short_way = el0pmu_counters_allow_short_way(cpu) &&
				   el0pmu_access_is_for_threads_alone(cpu);
}

/* These two take over the caller's hold. Apart, they leave it no registers to save. */
static noinline void switch_in_the_long_way(struct el0pmu_sets *sets, struct el0pmu_cpu *cpu,
					    unsigned long flags)
{
	if (sets->watches_switches)
		el0pmu_sets_note_switch(sets);

	if (el0pmu_lot_resume(cpu, sets)) {
		el0pmu_commit_and_unhold(cpu);
	} else {
		el0pmu_unhold(cpu);
		el0pmu_thread_lay_out(cpu, sets, EL0PMU_NOTIFIED_EARLY);
	}
	local_irq_restore(flags);
}

static noinline void switch_out_the_long_way(struct el0pmu_cpu *cpu)
{
	if (!el0pmu_lot_park(cpu))
		el0pmu_turns_thread_leaves(cpu);
	el0pmu_commit_and_unhold(cpu);
}

void el0pmu_thread_switch_in(struct el0pmu_notifier *notifier, int number)
{
	struct el0pmu_sets *sets = sets_of(notifier);
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();
	unsigned long flags;

	local_irq_save(flags);
	el0pmu_hold(cpu);
	if (unlikely(!cpu->switching.short_way || !el0pmu_notifier_is_alone(notifier) ||
		     sets->watches_switches || !el0pmu_lot_resume_now(cpu, sets))) {
		switch_in_the_long_way(sets, cpu, flags);
		return;
	}

	el0pmu_access_write(cpu, EL0PMU_ACCESS_READ);
	el0pmu_unhold(cpu);
	local_irq_restore(flags);
}

void el0pmu_thread_switch_out(struct el0pmu_notifier *notifier, struct task_struct *next)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_hold(cpu);
	if (unlikely(!cpu->switching.short_way || !el0pmu_lot_is_in_use(cpu) ||
		     !el0pmu_notifier_is_alone(notifier))) {
		switch_out_the_long_way(cpu);
		return;
	}

	el0pmu_lot_park_now(cpu, sets_of(notifier));
	el0pmu_access_write(cpu, 0);
	el0pmu_unhold(cpu);
}
