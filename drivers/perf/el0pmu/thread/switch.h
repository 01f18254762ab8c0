/* SPDX-License-Identifier: GPL-2.0-only */
/* Following a thread that has counters of its own through context switches. */
#ifndef EL0PMU_THREAD_SWITCH_H
#define EL0PMU_THREAD_SWITCH_H

#include "../counters/sets.h"

/**
 * struct el0pmu_thread - a thread that has, or lately had, counters of its own
 * @notifier: on the task, from el0pmu_thread_attach() until it is retired
 * @sets: its counters
 * @task: has a reference
 * @views: the views of its sets, ended ones included; see view.c
 * @chores: in the list of threads that the janitor has to look at
 * @retired: the notifier is off the task
 * @rcu: the scheduler may still be looking at a notifier that has been removed
 */
struct el0pmu_thread {
	struct el0pmu_notifier notifier;
	struct el0pmu_sets sets;
	struct task_struct *task;
	struct list_head views;
	struct list_head chores;
	bool retired;
	struct rcu_head rcu;
};

void el0pmu_thread_switch_in(struct el0pmu_notifier *notifier, int number);
void el0pmu_thread_switch_out(struct el0pmu_notifier *notifier, struct task_struct *next);
void el0pmu_thread_choose_way(struct el0pmu_cpu *cpu);
void el0pmu_thread_lay_out(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets, bool early);
void el0pmu_thread_leave(struct el0pmu_cpu *cpu);

#endif /* EL0PMU_THREAD_SWITCH_H */
