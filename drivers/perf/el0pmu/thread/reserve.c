// SPDX-License-Identifier: GPL-2.0-only
/*
 * Memory for the threads that inherit a loan.
 *
 * We learn of a fork in a tracepoint, which can neither sleep nor fail it. On
 * PREEMPT_RT it cannot call the allocator at all. So a worker keeps a reserve.
 */

#include <linux/slab.h>

#include "reserve.h"

/* A real-time thread may start this many others before the worker gets to run. */
#define RESERVE_SIZE	(IS_ENABLED(CONFIG_PREEMPT_RT) ? 1024 : 16)

static DEFINE_RAW_SPINLOCK(reserve_lock);
static struct el0pmu_thread *reserve[RESERVE_SIZE];
static unsigned int reserved;

static void refill(struct work_struct *work)
{
	struct el0pmu_thread *thread;

	/* Only this function adds to the reserve, so there will be room. */
	while (READ_ONCE(reserved) < RESERVE_SIZE) {
		thread = kzalloc(sizeof(*thread), GFP_KERNEL);
		if (!thread)
			return;

		raw_spin_lock(&reserve_lock);
		reserve[reserved++] = thread;
		raw_spin_unlock(&reserve_lock);
	}
}

static DECLARE_WORK(refiller, refill);

/* Nobody may be taking from the reserve during these two. */
void el0pmu_reserve_fill(void)
{
	refill(NULL);
}

void el0pmu_reserve_drain(void)
{
	cancel_work_sync(&refiller);
	while (reserved)
		kfree(reserve[--reserved]);
}

/**
 * el0pmu_reserve_take() - get a zeroed thread without sleeping
 *
 * Context: a task, with preemption off.
 * Return: memory that kfree() frees, or NULL.
 */
struct el0pmu_thread *el0pmu_reserve_take(void)
{
	struct el0pmu_thread *thread = NULL;

	if (!IS_ENABLED(CONFIG_PREEMPT_RT))
		thread = kzalloc(sizeof(*thread), GFP_ATOMIC | __GFP_ACCOUNT | __GFP_NOWARN);
	if (thread)
		return thread;

	raw_spin_lock(&reserve_lock);
	if (reserved)
		thread = reserve[--reserved];
	raw_spin_unlock(&reserve_lock);

	queue_work(system_highpri_wq, &refiller);
	return thread;
}
