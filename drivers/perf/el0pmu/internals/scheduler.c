// SPDX-License-Identifier: GPL-2.0-only
/* Following context switches, and reaching a task from outside. */

#include "scheduler.h"
#include "tracepoint.h"

static struct el0pmu_probe switch_probe = { "sched_switch", EL0PMU_NOTIFIER_PROBE };

/**
 * el0pmu_switches_follow() - have the notifiers on tasks called from now on
 *
 * Return: 0 or a negative error.
 */
int el0pmu_switches_follow(void)
{
	int err = el0pmu_probes_attach(&switch_probe, 1);

	if (!err)
		el0pmu_notifiers_enable();
	return err;
}

/**
 * el0pmu_switches_unfollow() - undo el0pmu_switches_follow()
 */
void el0pmu_switches_unfollow(void)
{
	el0pmu_notifiers_disable();
	el0pmu_probes_detach(&switch_probe, 1);
}

/**
 * el0pmu_task_call_if_asleep() - run a function while a task cannot run
 * @task: the task
 * @function: called with interrupts off
 * @argument: for it
 *
 * A wakeup begins under pi_lock, and leaves the task TASK_WAKING until it is on
 * a run queue. A task that is going to sleep leaves the queue first and the CPU
 * last, after its notifiers have run. So the three are read in that order.
 *
 * Return: false if the task is not asleep, and the function was not called.
 */
bool el0pmu_task_call_if_asleep(struct task_struct *task, void (*function)(void *), void *argument)
{
	unsigned long flags, state;
	bool asleep;

	raw_spin_lock_irqsave(&task->pi_lock, flags);
	state = el0pmu_task_state(task);
	/* Orders the read of the state before that of on_rq. */
	smp_rmb();
	asleep = state != TASK_RUNNING && !(state & (TASK_WAKING | TASK_NEW)) &&
		 !READ_ONCE(task->on_rq);
	/* Orders the read of on_rq before that of on_cpu. */
	smp_rmb();
	/* Pairs with the scheduler's release of on_cpu, its last use of the task. */
	asleep = asleep && !smp_load_acquire(&task->on_cpu);
	if (asleep)
		function(argument);
	raw_spin_unlock_irqrestore(&task->pi_lock, flags);
	return asleep;
}

/**
 * el0pmu_task_call_on_cpu() - run a function on the CPU that a task may be using
 * @task: the task
 * @function: has to find out for itself whether the task is running
 * @argument: for it
 *
 * Afterwards, whatever the task does with interrupts off sees the caller's
 * earlier stores. If it is on that CPU, the call sees to it. If it moves, the
 * scheduler has a full barrier between changing its CPU and running it.
 */
void el0pmu_task_call_on_cpu(struct task_struct *task, smp_call_func_t function, void *argument)
{
	/* Pairs with that barrier of the scheduler's. */
	smp_mb();
	smp_call_function_single(task_cpu(task), function, argument, true);
}
