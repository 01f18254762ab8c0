/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A thread's counters, which follow it as its floating-point registers do.
 *
 * The counters that the running thread uses are the CPU's "lot". When the
 * thread is switched out, the lot is stopped and saved but stays reserved:
 * it is "parked". The next thread that was laid out on the same counters takes
 * it over without asking the allocator, and if that is the same thread, without
 * writing a counter. Whoever else wants a counter unparks it first.
 *
 * A thread's state is used only on its own CPU, while that is held. The
 * exception is el0pmu_sets_remove().
 */
#ifndef EL0PMU_COUNTERS_SETS_H
#define EL0PMU_COUNTERS_SETS_H

#include "../hw/image.h"
#include "../hw/regs.h"
#include "set.h"

enum el0pmu_loan_kind {
	EL0PMU_NO_LOAN,
	EL0PMU_LOAN_OF_CYCLES,
	EL0PMU_LOAN_OF_PMU,
};

/**
 * struct el0pmu_loan - what a thread has besides its sets, for a bare mrs
 * @kind: the cycle counter, the whole PMU, or nothing
 * @type: the cycle counter's filter
 * @cycles: the value of a lent cycle counter while the thread is without it
 * @lost_time: where to add up the time for which the thread runs without the loan
 */
struct el0pmu_loan {
	enum el0pmu_loan_kind kind;
	u64 type;
	u64 cycles;
	atomic64_t *lost_time;
};

/**
 * struct el0pmu_sets - all of one thread's counters
 * @counters: the counters that it was last laid out on
 * @stale: it has to be laid out again before it next runs
 * @watches_switches: one of its sets reports switches
 * @unsettled: it has less than it wants, so more free counters could help
 * @missing: a set or the loan has no counters at all
 * @lent: the loan is on the hardware
 * @cpu: the CPU whose registers it was last loaded into
 * @types: a name for the types of @counters. Threads with the same name have the
 *	   same types, and those that are seen to have the same come to share one.
 * @task: the thread
 * @busy_when_placed: the CPU's busy counters just after it was laid out
 * @loan: what it has besides its sets
 * @lost_since: when it began to run without the loan, or 0
 * @top: no entry of @set from here on has been used
 * @set: its sets. Any entry may be NULL.
 * @image: the types and values of @counters, or all the registers of an owner
 */
struct el0pmu_sets {
	u32 counters;
	bool stale;
	bool watches_switches;
	bool unsettled;
	bool missing;
	bool lent;
	const struct el0pmu_cpu *cpu;
	u64 types;
	const struct task_struct *task;
	u64 busy_when_placed;
	struct el0pmu_loan loan;
	u64 lost_since;
	unsigned int top;
	struct el0pmu_set *set[EL0PMU_MAX_COUNTERS];
	struct el0pmu_image image;
};

/* Another thread may empty an entry at any time, so each is read once. */
#define el0pmu_for_each_set(cursor, i, sets)			\
	for ((i) = 0; ((cursor) = el0pmu_next_set(sets, &(i))); (i)++)

static inline struct el0pmu_set *el0pmu_next_set(const struct el0pmu_sets *sets, unsigned int *i)
{
	for (; *i < sets->top; ++*i) {
		struct el0pmu_set *set = READ_ONCE(sets->set[*i]);

		if (set)
			return set;
	}
	return NULL;
}

static inline bool el0pmu_sets_have(const struct el0pmu_sets *sets, unsigned int index,
				    const struct el0pmu_set *set)
{
	/* Pairs with the cmpxchg() of el0pmu_sets_remove(). */
	return smp_load_acquire(&sets->set[index]) == set;
}

void el0pmu_sets_init(struct el0pmu_sets *sets, const struct task_struct *task);
int el0pmu_sets_add(struct el0pmu_sets *sets, struct el0pmu_set *set);
bool el0pmu_sets_confirm(struct el0pmu_set *set);
bool el0pmu_sets_remove(struct el0pmu_sets *sets, unsigned int index, struct el0pmu_set *set);
void el0pmu_sets_remove_all(struct el0pmu_sets *sets);
void el0pmu_sets_forgive(struct el0pmu_sets *sets, struct el0pmu_set *set);
bool el0pmu_sets_have_any(const struct el0pmu_sets *sets);
void el0pmu_sets_lend(struct el0pmu_sets *sets, const struct el0pmu_loan *loan,
		      const struct el0pmu_image *image);
void el0pmu_sets_mark_lost(struct el0pmu_sets *sets);
void el0pmu_sets_end_loss(struct el0pmu_sets *sets);
void el0pmu_sets_note_switch(struct el0pmu_sets *sets);

/* True if the thread has no reason to be followed, or to have access. */
static inline bool el0pmu_sets_are_empty(const struct el0pmu_sets *sets)
{
	return !sets->loan.kind && !el0pmu_sets_have_any(sets);
}

#endif /* EL0PMU_COUNTERS_SETS_H */
