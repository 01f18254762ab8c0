// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping the core from pointing to our PMU, before Linux 6.2.
 *
 * A task's hardware context remembers the PMU of the event for which it was
 * made, and lasts as long as the task. The pointer is copied to children at
 * fork, and to any task on which a software event tries to join one of its
 * groups. Contexts are also swapped between tasks, and outlive them. We cannot
 * find all the copies, so we see to it that there is no original: a task has its
 * context, made for an event of armpmu's, before the core looks for it.
 */

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "context.h"

#ifndef EL0PMU_HAVE_PMU_CONTEXT

/* The task whose context the worker is to make, with a reference, and for which PMU. */
static struct task_struct *errand_task;
static u32 errand_type;

/* The first hardware PMU to register anchors the CPUs' shared contexts for good. */
static struct pmu *anchor_of(struct pmu *pmu)
{
	return el0pmu_cpu_context(pmu, 0)->ctx.pmu;
}

bool el0pmu_core_keeps_pmu(struct pmu *pmu)
{
	return anchor_of(pmu) == pmu;
}

static int make_context(struct task_struct *task, u32 type)
{
	struct perf_event_attr attr = { .type = type, .size = sizeof(attr), .disabled = 1 };
	/* Like any of the kernel's events, it has a context for its overflow handler. */
	struct perf_event *event = perf_event_create_kernel_counter(&attr, -1, task, NULL, task);

	if (IS_ERR(event))
		return PTR_ERR(event);

	perf_event_release_kernel(event);
	return 0;
}

static void run_errand(struct work_struct *work)
{
	struct task_struct *task = xchg(&errand_task, NULL);

	if (task) {
		make_context(task, READ_ONCE(errand_type));
		put_task_struct(task);
	}
}

static DECLARE_WORK(errand, run_errand);

/**
 * el0pmu_context_prepare() - give an event's task a context that is not ours
 * @event: one of ours that is being initialised, and holds the module
 *
 * Return: 0 or a negative error, which may be one that restarts the system call.
 */
int el0pmu_context_prepare(struct perf_event *event)
{
	struct task_struct *task = event->hw.target;
	struct pmu *anchor = anchor_of(event->pmu);

	if (!task || el0pmu_task_context(task) || anchor == event->pmu)
		return 0;
	if (event->group_leader == event)
		return make_context(task, anchor->type);
	if (task->flags & PF_EXITING)
		return -ESRCH;

	/*
	 * For a member the core holds the leader's context mutex, so we cannot
	 * take another. A caller that finds the worker busy asks again after
	 * the restart.
	 */
	WRITE_ONCE(errand_type, anchor->type);
	if (cmpxchg(&errand_task, NULL, get_task_struct(task)))
		put_task_struct(task);
	schedule_work(&errand);
	usleep_range(100, 200);
	return restart_syscall();
}

/**
 * el0pmu_context_leave() - check that this event leaves no pointer behind
 * @event: one of ours that is being destroyed, and still holds the module
 *
 * An exec that gains privilege takes a task's context away. If that happened
 * in the middle of this event's open, the core has made one for our PMU after
 * all, and the module has to stay for good.
 */
void el0pmu_context_leave(struct perf_event *event)
{
	struct perf_event_context *ctx = event->ctx;
	bool points_to_us;

	if (!event->hw.target || el0pmu_core_keeps_pmu(event->pmu))
		return;

	rcu_read_lock();
	ctx = ctx ?: el0pmu_task_context(event->hw.target);
	points_to_us = ctx && READ_ONCE(ctx->pmu) == event->pmu;
	rcu_read_unlock();

	if (unlikely(points_to_us)) {
		pr_info_once("a perf context has come to depend on this module: rmmod is disabled\n");
		__module_get(THIS_MODULE);
	}
}

void el0pmu_bracket_init(struct el0pmu_bracket *bracket, struct pmu *pmu, int cpu)
{
	bracket->depth = per_cpu_ptr(pmu->pmu_disable_count, cpu);
}

/* A group with a hardware member is always in the hardware context. */
unsigned int el0pmu_stray_pmus(struct pmu **pmus, unsigned int room)
{
	return 0;
}

/**
 * el0pmu_context_unregister() - unregister a PMU that has no events left
 * @pmu: one of ours
 *
 * The multiplexing timers belong to the shared contexts, which stay.
 */
void el0pmu_context_unregister(struct pmu *pmu)
{
	perf_pmu_unregister(pmu);
	flush_work(&errand);
	/* A context that was made for a task that had just exited is freed through its PMU. */
	rcu_barrier();
}

#endif /* !EL0PMU_HAVE_PMU_CONTEXT */
