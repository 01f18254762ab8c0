// SPDX-License-Identifier: GPL-2.0-only
/*
 * Preempt notifiers for a kernel that has none. A task has at most one of ours,
 * and it must not be freed until an RCU grace period after its removal.
 */

#include <linux/hashtable.h>

#include "notifier.h"

#ifdef EL0PMU_NOTIFIERS_ARE_OURS
static DEFINE_HASHTABLE(notifiers, 12);
static DEFINE_RAW_SPINLOCK(notifiers_lock);

static __always_inline struct el0pmu_notifier *notifier_of(const struct task_struct *task)
{
	struct el0pmu_notifier *notifier;

	hash_for_each_possible_rcu(notifiers, notifier, link, (unsigned long)task) {
		if (notifier->task == task)
			return notifier;
	}
	return NULL;
}

EL0PMU_SWITCH_PROBE(el0pmu_notify_switch)
{
	struct el0pmu_notifier *notifier = notifier_of(prev);

	if (notifier)
		notifier->ops->sched_out(notifier, next);

	notifier = notifier_of(next);
	if (notifier)
		notifier->ops->sched_in(notifier, smp_processor_id());
}

void el0pmu_notifier_add(struct el0pmu_notifier *notifier, const struct el0pmu_notifier_ops *ops,
			 struct task_struct *task)
{
	unsigned long flags;

	notifier->ops = ops;
	notifier->task = task;
	raw_spin_lock_irqsave(&notifiers_lock, flags);
	hash_add_rcu(notifiers, &notifier->link, (unsigned long)task);
	raw_spin_unlock_irqrestore(&notifiers_lock, flags);
}

struct el0pmu_notifier *el0pmu_notifier_find(const struct el0pmu_notifier_ops *ops)
{
	return notifier_of(current);
}

void el0pmu_notifier_remove(struct el0pmu_notifier *notifier)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&notifiers_lock, flags);
	hash_del_rcu(&notifier->link);
	raw_spin_unlock_irqrestore(&notifiers_lock, flags);
}
#endif
