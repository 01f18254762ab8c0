// SPDX-License-Identifier: GPL-2.0-only
/*
 * The processes that may read per-CPU events: those that have one mapped.
 *
 * Their threads have access on every CPU. Only the event's own CPU gives a
 * meaningful value, but a migration in the middle of a read must not be fatal.
 */

#include <linux/hashtable.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "access.h"
#include "process.h"

/**
 * struct mapping - one mapping of a per-CPU rdpmc event
 * @node: in mappings, by @mm
 * @event: compared only
 * @mm: has a reference, so that no other process can come to have this address
 * @signal: compared only; tells the threads from a vfork child, which shares @mm
 * @rcu: the context switch searches without the lock
 */
struct mapping {
	struct hlist_node node;
	const struct perf_event *event;
	struct mm_struct *mm;
	const struct signal_struct *signal;
	struct rcu_head rcu;
};

static DEFINE_HASHTABLE(mappings, 6);
static DEFINE_MUTEX(mappings_lock);

/**
 * el0pmu_process_reads() - has a task's process mapped a per-CPU rdpmc event?
 * @task: a task that is running here, or is about to
 *
 * Context: interrupts off, or an RCU read-side section.
 * Return: true if so.
 */
bool el0pmu_process_reads(const struct task_struct *task)
{
	struct mapping *mapping;

	hash_for_each_possible_rcu(mappings, mapping, node, (unsigned long)task->mm) {
		if (mapping->mm == task->mm && mapping->signal == task->signal)
			return true;
	}
	return false;
}

/**
 * el0pmu_process_review() - follow a change in any of the running task's claims
 * @unused: for on_each_cpu()
 *
 * Context: interrupts off, and the CPU not held.
 */
void el0pmu_process_review(void *unused)
{
	el0pmu_access_review(el0pmu_this_cpu(), el0pmu_process_reads(current));
}

static bool has_twin(const struct mapping *mapping)
{
	struct mapping *other;

	hash_for_each_possible(mappings, other, node, (unsigned long)mapping->mm) {
		if (other->mm == mapping->mm && other->signal == mapping->signal)
			return true;
	}
	return false;
}

static unsigned int mappings_of(const struct perf_event *event)
{
	struct mapping *mapping;
	unsigned int count = 0;
	int bucket;

	lockdep_assert_held(&mappings_lock);
	hash_for_each(mappings, bucket, mapping, node)
		count += mapping->event == event;
	return count;
}

/**
 * el0pmu_process_map() - record a mapping by the calling process
 * @event: a per-CPU rdpmc event
 * @mm: the address space
 *
 * Older kernels also report an mmap that has failed, and then never its end.
 * The core's own count of mappings has not gone up for that one.
 */
void el0pmu_process_map(const struct perf_event *event, struct mm_struct *mm)
{
	/* The core's callback has no way to fail. */
	struct mapping *mapping = kzalloc(sizeof(*mapping), GFP_KERNEL | __GFP_NOFAIL);
	bool first;

	mapping->event = event;
	mapping->mm = mm;
	mapping->signal = current->signal;

	mutex_lock(&mappings_lock);
	if (mappings_of(event) < el0pmu_mmap_count(event)) {
		mmgrab(mm);
		first = !has_twin(mapping);
		hash_add_rcu(mappings, &mapping->node, (unsigned long)mm);
		if (first)
			on_each_cpu(el0pmu_process_review, NULL, true);
	} else {
		kfree(mapping);
	}
	mutex_unlock(&mappings_lock);
}

/**
 * el0pmu_process_unmap() - forget one mapping of an event, or all of them
 * @event: a per-CPU rdpmc event
 * @mm: the address space, or NULL for all
 */
void el0pmu_process_unmap(const struct perf_event *event, struct mm_struct *mm)
{
	struct hlist_node *next;
	struct mapping *mapping;
	int bucket;

	/* With the last mapping, any record that a failed mmap has left goes too. */
	if (el0pmu_mmap_count(event) <= 1)
		mm = NULL;

	mutex_lock(&mappings_lock);
	hash_for_each_safe(mappings, bucket, next, mapping, node) {
		if (mapping->event != event || (mm && mapping->mm != mm))
			continue;

		hash_del_rcu(&mapping->node);
		if (!has_twin(mapping))
			on_each_cpu(el0pmu_process_review, NULL, true);
		mmdrop(mapping->mm);
		kfree_rcu(mapping, rcu);
		if (mm)
			break;
	}
	mutex_unlock(&mappings_lock);
}
