/* SPDX-License-Identifier: GPL-2.0-only */
/* Every use of the scheduler's private state. */
#ifndef EL0PMU_INTERNALS_SCHEDULER_H
#define EL0PMU_INTERNALS_SCHEDULER_H

#include "../compat/notifier.h"
#include "../state.h"

/**
 * el0pmu_in_vcpu_thread() - may KVM be keeping PMUSERENR_EL0 for a guest?
 *
 * With VHE, KVM saves the register when it loads a vCPU and restores that copy
 * when it puts it, which in a context switch is after perf has had its say. It
 * has a preempt notifier on the thread for just that long. Ours is never added
 * inside KVM_RUN, so KVM's is the first on the list.
 *
 * Return: true if the running thread is inside KVM_RUN on a VHE host.
 */
static __always_inline bool el0pmu_in_vcpu_thread(void)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	struct preempt_notifier *first = hlist_entry_safe(current->preempt_notifiers.first,
							  struct preempt_notifier, link);

	return first && (void *)first->ops != &el0pmu_upcalls.switches && el0pmu_machine.vhe;
#else
	return false;
#endif
}

int el0pmu_switches_follow(void);
void el0pmu_switches_unfollow(void);
bool el0pmu_task_call_if_asleep(struct task_struct *task, void (*function)(void *), void *argument);
void el0pmu_task_call_on_cpu(struct task_struct *task, smp_call_func_t function, void *argument);

#endif /* EL0PMU_INTERNALS_SCHEDULER_H */
