/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Calls at each context switch of one task.
 *
 * These are the scheduler's preempt notifiers where the kernel has them, which
 * is only where it has KVM. Elsewhere notifier.c makes the same calls from the
 * sched_switch tracepoint. Those come early: with the run queue locked, before
 * perf has switched anything, and while the last task is still current.
 */
#ifndef EL0PMU_COMPAT_NOTIFIER_H
#define EL0PMU_COMPAT_NOTIFIER_H

#include <linux/preempt.h>

#include "compat.h"

#if defined(CONFIG_PREEMPT_NOTIFIERS) && !defined(EL0PMU_WITHOUT_NOTIFIERS)
#define EL0PMU_NOTIFIED_EARLY	false
#define EL0PMU_NOTIFIER_PROBE	NULL

#define el0pmu_notifier		preempt_notifier
#define el0pmu_notifier_ops	preempt_ops
#define el0pmu_notifiers_enable		preempt_notifier_inc
#define el0pmu_notifiers_disable	preempt_notifier_dec

/* The task must be current, or never have run. */
static inline void el0pmu_notifier_add(struct preempt_notifier *notifier,
				       const struct preempt_ops *ops, struct task_struct *task)
{
	preempt_notifier_init(notifier, (struct preempt_ops *)ops);
	hlist_add_head(&notifier->link, &task->preempt_notifiers);
}

/* KVM adds its notifier in front of ours, for as long as the task is inside KVM_RUN. */
static __always_inline bool el0pmu_notifier_is_alone(const struct preempt_notifier *notifier)
{
	return current->preempt_notifiers.first == &notifier->link;
}

/* The caller is the task, with preemption off. */
static inline struct preempt_notifier *el0pmu_notifier_find(const struct preempt_ops *ops)
{
	struct preempt_notifier *notifier;

	hlist_for_each_entry(notifier, &current->preempt_notifiers, link) {
		if (notifier->ops == ops)
			break;
	}
	return notifier;
}

/* The task's list has no lock, so the task must not be using it or calling its notifiers. */
static inline void el0pmu_notifier_remove(struct preempt_notifier *notifier)
{
	preempt_notifier_unregister(notifier);
}
#else
#define EL0PMU_NOTIFIED_EARLY	true
#define EL0PMU_NOTIFIER_PROBE	el0pmu_notify_switch
#define EL0PMU_NOTIFIERS_ARE_OURS

struct el0pmu_notifier {
	struct hlist_node link;
	const struct el0pmu_notifier_ops *ops;
	const struct task_struct *task;
};

struct el0pmu_notifier_ops {
	void (*sched_in)(struct el0pmu_notifier *notifier, int cpu);
	void (*sched_out)(struct el0pmu_notifier *notifier, struct task_struct *next);
};

static __always_inline bool el0pmu_notifier_is_alone(const struct el0pmu_notifier *notifier)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	return hlist_empty(&current->preempt_notifiers);
#else
	return true;
#endif
}

static inline void el0pmu_notifiers_enable(void) { }
static inline void el0pmu_notifiers_disable(void) { }

#define EL0PMU_SWITCH_PROBE(name)	void name(void *data, EL0PMU_SWITCH_PROTO)

EL0PMU_SWITCH_PROBE(el0pmu_notify_switch);
void el0pmu_notifier_add(struct el0pmu_notifier *notifier, const struct el0pmu_notifier_ops *ops,
			 struct task_struct *task);
struct el0pmu_notifier *el0pmu_notifier_find(const struct el0pmu_notifier_ops *ops);
void el0pmu_notifier_remove(struct el0pmu_notifier *notifier);
#endif

#endif /* EL0PMU_COMPAT_NOTIFIER_H */
