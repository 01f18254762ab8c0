// SPDX-License-Identifier: GPL-2.0-only
/* The parts of compat.h that reach into the perf core's contexts. */

#include <linux/delay.h>

#include "compat.h"

#ifdef EL0PMU_HAVE_PMU_CONTEXT
/* The per-CPU variable became a pointer in 6.15, and in a 6.12 update. */
static struct perf_cpu_pmu_context *mux_context(struct pmu *pmu, int cpu)
{
	void *variable = per_cpu_ptr((void __percpu __force *)pmu->cpu_pmu_context, cpu);

	return sizeof(*pmu->cpu_pmu_context) == sizeof(void *) ? *(void **)variable : variable;
}

/* The core frees the multiplexing timers without cancelling them. */
static void cancel_mux_timers(struct pmu *pmu)
{
	int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(&mux_context(pmu, cpu)->hrtimer);
}
#else
static struct perf_cpu_context *mux_context(struct pmu *pmu, int cpu)
{
	return per_cpu_ptr(pmu->pmu_cpu_context, cpu);
}

/* The timers belong to the shared context, which stays. */
static void cancel_mux_timers(struct pmu *pmu)
{
}

/**
 * el0pmu_disown_context() - keep a task's context from pointing into the module
 * @pmu: our PMU
 * @task: the target of an event, or NULL
 *
 * A context remembers the PMU of its first event until the task is next
 * switched in, which may be long after rmmod, and fork copies the pointer.
 * Make the substitution that the switch would make. Call this when one of our
 * events dies, and before the task gets a host event for a child to inherit.
 */
void el0pmu_disown_context(struct pmu *pmu, struct task_struct *task)
{
	struct perf_event_context *ctx;
	unsigned long flags;

	if (!task)
		return;

	rcu_read_lock();
	ctx = el0pmu_task_context(task);
	if (ctx && READ_ONCE(ctx->pmu) == pmu) {
		raw_spin_lock_irqsave(&ctx->lock, flags);
		ctx->pmu = mux_context(pmu, 0)->ctx.pmu;
		raw_spin_unlock_irqrestore(&ctx->lock, flags);
	}
	rcu_read_unlock();
}
#endif

/**
 * el0pmu_rotate_now() - run a PMU's multiplexing timer ahead of time
 * @pmu: the PMU whose flexible events the core is to schedule again
 *
 * Starting the timer with no delay would let the task run until the clock
 * event arrives, and without high-resolution timers that is a whole tick.
 *
 * Context: a hard interrupt, like the timer's own.
 */
void el0pmu_rotate_now(struct pmu *pmu)
{
	typeof(mux_context(pmu, 0)) mux = mux_context(pmu, smp_processor_id());
	struct hrtimer *timer = &mux->hrtimer;

	if (hrtimer_try_to_cancel(timer) < 0)
		return;

	/* While this is set, the core leaves restarting the timer to its caller. */
	mux->hrtimer_active = 1;
	if (ACCESS_PRIVATE(timer, function)(timer) == HRTIMER_RESTART)
		hrtimer_start_expires(timer, HRTIMER_MODE_ABS_PINNED_HARD);
}

/**
 * el0pmu_unregister_pmu() - unregister a PMU that has no events left
 * @pmu: our PMU
 *
 * Waits for every event_init callback, and for an RCU grace period.
 */
void el0pmu_unregister_pmu(struct pmu *pmu)
{
	cancel_mux_timers(pmu);
#ifdef EL0PMU_HAVE_UNREGISTER_RESULT
	/* A dying event leaves the PMU's list just after it drops the module. */
	while (perf_pmu_unregister(pmu) == -EBUSY)
		usleep_range(1000, 2000);
#else
	perf_pmu_unregister(pmu);
#endif
}
