// SPDX-License-Identifier: GPL-2.0-only
/*
 * Registering a PMU that can be unloaded, and hurrying the core's rotation.
 *
 * The core keeps these pointers into the module. Each is gone by the end of
 * el0pmu_core_unregister(), or else holds the module, so that rmmod is refused.
 *
 * - event->pmu and event->destroy. An event holds the module until its destroy
 *   callback. The core uses the PMU a little longer; see stand_in.
 * - pmu_ctx->pmu, from 6.2. Software events can keep a pmu_ctx alive after our
 *   last event. compat/pmu_context.c holds the module for as long as they do.
 * - ctx->pmu, before 6.2. compat/shared_context.c sees to it that no context
 *   gets our PMU, and holds the module for good if one has.
 * - The list and the IDR of PMUs, and the sysfs device. perf_pmu_unregister()
 *   removes them and waits for RCU and SRCU, and so for any event_init, our
 *   wrapper of armpmu's included, and for whatever has interrupts off.
 * - The multiplexing timers, which el0pmu_context_unregister() cancels.
 * - The list of PMUs with a sched_task callback. We have none.
 */

#include <linux/delay.h>
#include <linux/module.h>

#include "../fault.h"
#include "perf_core.h"

/* A task can have events of these software PMUs: task clock, CPU clock, plain and tracing. */
#define MAX_STRAY_PMUS	8

#ifndef CONFIG_ARM_PMU
struct pmu el0pmu_pmu;
#endif

/*
 * The core takes a reference on pmu->module before it offers a PMU any generic
 * event, and fails the whole open if the module is going. With THIS_MODULE
 * there, an rmmod could break somebody's perf, and their perf the rmmod. So the
 * core counts on this stand-in, which is never going, and our own events hold
 * the module themselves. The core's put is its last use of the PMU for an event.
 */
static struct module stand_in = {
	.name = KBUILD_MODNAME,
#ifdef CONFIG_MODULE_UNLOAD
	.refcnt = ATOMIC_INIT(1),
#endif
};

static void wait_for_dying_events(void)
{
#ifdef CONFIG_MODULE_UNLOAD
	while (atomic_read_acquire(&stand_in.refcnt) > 1)
		usleep_range(100, 200);
#endif
}

/**
 * el0pmu_core_register() - register one of the module's PMUs
 * @pmu: filled in, but for its module
 * @name: its name in sysfs
 *
 * Return: 0 or a negative error.
 */
int el0pmu_core_register(struct pmu *pmu, const char *name)
{
	int cpu, err;

	pmu->module = &stand_in;
	err = el0pmu_injected_error() ?: perf_pmu_register(pmu, name, -1);
	if (err || pmu != &el0pmu_pmu)
		return err;

	for_each_possible_cpu(cpu)
		el0pmu_bracket_init(&per_cpu(el0pmu_cpus, cpu).kernel.our_bracket, pmu, cpu);
	return 0;
}

/**
 * el0pmu_core_unregister() - undo el0pmu_core_register()
 * @pmu: a PMU that accepts no more events
 *
 * This waits for all that can still be running our code without a reference.
 */
void el0pmu_core_unregister(struct pmu *pmu)
{
	wait_for_dying_events();
	el0pmu_context_unregister(pmu);
}

/**
 * el0pmu_core_unpin_context() - undo el0pmu_core_pin_context()
 * @event: an event that is being destroyed, and still holds its context
 */
void el0pmu_core_unpin_context(struct perf_event *event)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&event->ctx->lock, flags);
	event->ctx->pin_count--;
	raw_spin_unlock_irqrestore(&event->ctx->lock, flags);
}

/**
 * el0pmu_core_rotate_now() - run a PMU's multiplexing timer ahead of time
 * @pmu: the PMU whose flexible events the core is to schedule again
 *
 * Starting the timer with no delay would let the task run until the clock
 * event arrives, and without high-resolution timers that is a whole tick.
 *
 * Context: interrupts off, with none of the scheduler's or the core's locks.
 */
void el0pmu_core_rotate_now(struct pmu *pmu)
{
	typeof(el0pmu_cpu_context(pmu, 0)) mux = el0pmu_cpu_context(pmu, smp_processor_id());
	struct hrtimer *timer = &mux->hrtimer;

	lockdep_assert_irqs_disabled();
	if (hrtimer_try_to_cancel(timer) < 0)
		return;

	/* While this is set, the core leaves restarting the timer to its caller. */
	mux->hrtimer_active = 1;
	if (ACCESS_PRIVATE(timer, function)(timer) == HRTIMER_RESTART)
		hrtimer_start_expires(timer, HRTIMER_MODE_ABS_PINNED_HARD);
}

/**
 * el0pmu_core_rotate_strays() - rotate the hardware groups that software PMUs list
 *
 * Context: as for el0pmu_core_rotate_now().
 */
void el0pmu_core_rotate_strays(void)
{
	struct pmu *pmus[MAX_STRAY_PMUS];
	unsigned int count = el0pmu_stray_pmus(pmus, ARRAY_SIZE(pmus));

	while (count--)
		el0pmu_core_rotate_now(pmus[count]);
}
