// SPDX-License-Identifier: GPL-2.0-only
/*
 * The processes that may read per-CPU events: those that have one mapped.
 *
 * Their threads have access on every CPU. Only the event's own CPU gives a
 * meaningful value, but a migration in the middle of a read must not be fatal.
 */

#include <linux/rculist.h>
#include <linux/slab.h>

#include "el0pmu.h"

/**
 * struct reading_process - a process with per-CPU rdpmc events mapped
 * @node: in reading_processes
 * @mm: compared only; the mappings keep it alive
 * @signal: compared only; tells the threads from a vfork child, which shares @mm
 * @mappings: how many there are
 * @rcu: the context switch walks the list without the lock
 */
struct reading_process {
	struct list_head node;
	const struct mm_struct *mm;
	const struct signal_struct *signal;
	unsigned int mappings;
	struct rcu_head rcu;
};

static LIST_HEAD(reading_processes);
static DEFINE_MUTEX(reading_processes_lock);

static struct reading_process *find_process(const struct mm_struct *mm)
{
	struct reading_process *process;

	list_for_each_entry_rcu(process, &reading_processes, node,
				lockdep_is_held(&reading_processes_lock)) {
		if (process->mm == mm)
			return process;
	}
	return NULL;
}

/**
 * el0pmu_process_reads() - has a task's process mapped a per-CPU rdpmc event?
 * @task: a task that is running here, or is about to
 *
 * Context: interrupts off.
 * Return: true if so.
 */
bool el0pmu_process_reads(const struct task_struct *task)
{
	struct reading_process *process = find_process(task->mm);

	return process && process->signal == task->signal;
}

/**
 * el0pmu_process_map() - count one more mapping by the calling process
 * @mm: its address space
 */
void el0pmu_process_map(struct mm_struct *mm)
{
	struct reading_process *process;

	mutex_lock(&reading_processes_lock);
	process = find_process(mm);
	if (process) {
		process->mappings++;
	} else {
		/* The core's callback has no way to fail. */
		process = kzalloc(sizeof(*process), GFP_KERNEL | __GFP_NOFAIL);
		process->mm = mm;
		process->signal = current->signal;
		process->mappings = 1;
		list_add_rcu(&process->node, &reading_processes);
		on_each_cpu(el0pmu_access_review, NULL, true);
	}
	mutex_unlock(&reading_processes_lock);
}

/**
 * el0pmu_process_unmap() - undo el0pmu_process_map()
 * @mm: the address space, which may be exiting
 */
void el0pmu_process_unmap(struct mm_struct *mm)
{
	struct reading_process *process;

	mutex_lock(&reading_processes_lock);
	process = find_process(mm);
	if (!WARN_ON_ONCE(!process) && !--process->mappings) {
		list_del_rcu(&process->node);
		on_each_cpu(el0pmu_access_review, NULL, true);
		kfree_rcu(process, rcu);
	}
	mutex_unlock(&reading_processes_lock);
}
