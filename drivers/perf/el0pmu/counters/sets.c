// SPDX-License-Identifier: GPL-2.0-only
/* A thread's table of sets. Nothing here touches a register. */

#include <linux/sched/clock.h>

#include "sets.h"

/**
 * el0pmu_sets_init() - set up a thread that has nothing yet
 * @sets: zeroed
 * @task: the thread
 */
void el0pmu_sets_init(struct el0pmu_sets *sets, const struct task_struct *task)
{
	sets->task = task;
	sets->stale = true;
}

/**
 * el0pmu_sets_add() - enter a new set in the running thread's table
 * @sets: the thread's, with its CPU held
 * @set: the set
 *
 * Return: the set's index, or -EBUSY if the table is full.
 */
int el0pmu_sets_add(struct el0pmu_sets *sets, struct el0pmu_set *set)
{
	struct el0pmu_set *other;
	unsigned int i;

	set->first = set->shape.size <= el0pmu_caps_event_counters(&el0pmu_machine.every);
	el0pmu_for_each_set(other, i, sets)
		set->first &= !other->first;

	for (i = 0; i < ARRAY_SIZE(sets->set); i++) {
		if (READ_ONCE(sets->set[i]))
			continue;

		WRITE_ONCE(sets->set[i], set);
		sets->top = max(sets->top, i + 1);
		sets->watches_switches |= set->watches_switches;
		sets->stale = true;
		el0pmu_set_note_switch(set);
		return i;
	}
	return -EBUSY;
}

/**
 * el0pmu_sets_confirm() - finish the opening of a set that has been laid out
 * @set: one of the running thread's, with interrupts off
 *
 * Return: true if it has its counters.
 */
bool el0pmu_sets_confirm(struct el0pmu_set *set)
{
	set->fresh = false;
	return set->counters && !set->lost;
}

/**
 * el0pmu_sets_remove() - take a set out of a thread's table, from any CPU
 * @sets: the thread's
 * @index: the set's
 * @set: the set
 *
 * The thread may be using the set at this moment. It is out of use once the
 * thread's CPU has had interrupts on.
 *
 * Return: false if it was out, and out of use, already.
 */
bool el0pmu_sets_remove(struct el0pmu_sets *sets, unsigned int index, struct el0pmu_set *set)
{
	if (cmpxchg(&sets->set[index], set, NULL) != set)
		return false;

	WRITE_ONCE(sets->stale, true);
	return true;
}

/**
 * el0pmu_sets_remove_all() - empty the running thread's table
 * @sets: the thread's, which has left the hardware
 */
void el0pmu_sets_remove_all(struct el0pmu_sets *sets)
{
	struct el0pmu_set *set;
	unsigned int i;

	el0pmu_for_each_set(set, i, sets)
		el0pmu_sets_remove(sets, i, set);
}

/**
 * el0pmu_sets_forgive() - record that the thread knows of a set's loss
 * @sets: the running thread's, with its CPU held
 * @set: one of them
 */
void el0pmu_sets_forgive(struct el0pmu_sets *sets, struct el0pmu_set *set)
{
	set->lost = false;
	sets->stale = true;
}

bool el0pmu_sets_have_any(const struct el0pmu_sets *sets)
{
	unsigned int i = 0;

	return el0pmu_next_set(sets, &i);
}

/**
 * el0pmu_sets_lend() - change what a thread has besides its sets
 * @sets: the thread's, which has left the hardware and has no layout
 * @loan: the new loan
 * @image: the first registers of a loan of the PMU, or NULL if they are in place
 */
void el0pmu_sets_lend(struct el0pmu_sets *sets, const struct el0pmu_loan *loan,
		      const struct el0pmu_image *image)
{
	sets->loan = *loan;
	if (image && loan->kind == EL0PMU_LOAN_OF_PMU)
		sets->image = *image;
	sets->stale = true;
}

/**
 * el0pmu_sets_mark_lost() - report whatever the running thread has to do without
 * @sets: the thread's, with its CPU held
 */
void el0pmu_sets_mark_lost(struct el0pmu_sets *sets)
{
	struct el0pmu_set *set;
	unsigned int i;

	el0pmu_for_each_set(set, i, sets)
		el0pmu_set_mark_lost(set);
	if (sets->loan.kind && !sets->lent && !sets->lost_since)
		sets->lost_since = local_clock() | 1;
}

/**
 * el0pmu_sets_end_loss() - stop the clock of a thread that has run without its loan
 * @sets: the thread's, with its CPU held
 */
void el0pmu_sets_end_loss(struct el0pmu_sets *sets)
{
	if (sets->lost_since)
		atomic64_add(max_t(s64, local_clock() - sets->lost_since, 1),
			     sets->loan.lost_time);
	sets->lost_since = 0;
}

/**
 * el0pmu_sets_note_switch() - report a switch to the sets that ask for that
 * @sets: the thread that has come to this CPU, which is held
 */
void el0pmu_sets_note_switch(struct el0pmu_sets *sets)
{
	struct el0pmu_set *set;
	unsigned int i;

	el0pmu_for_each_set(set, i, sets)
		el0pmu_set_note_switch(set);
}
