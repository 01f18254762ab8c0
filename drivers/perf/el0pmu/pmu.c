// SPDX-License-Identifier: GPL-2.0-only
/* The struct pmu: the perf core's scheduling callbacks, and registration. */

#include <linux/delay.h>
#include <linux/module.h>

#include "alloc.h"
#include "papi.h"

#ifndef CONFIG_ARM_PMU
struct pmu el0pmu_pmu;
#endif

static void el0pmu_pmu_disable(struct pmu *pmu)
{
	el0pmu_cpu_pause(el0pmu_this_cpu());
}

static void el0pmu_pmu_enable(struct pmu *pmu)
{
	el0pmu_cpu_release(el0pmu_this_cpu());
}

/*
 * Between threads whose contexts are clones, the core swaps the contexts and
 * lets the counters run on, so a thread would find another's count in them. It
 * does not swap a pinned context. We hold the context's lock here.
 */
static void keep_with_thread(struct perf_event *event)
{
	if (event->hw.target && (el0pmu_roles(event) & (EL0PMU_READER | EL0PMU_PINS_CONTEXT)) ==
				EL0PMU_READER) {
		event->ctx->pin_count++;
		event->hw.event_base_rdpmc |= EL0PMU_PINS_CONTEXT;
	}
}

/* The core has the PMU disabled around add and del, so the CPU is paused. */
static int el0pmu_add(struct perf_event *event, int flags)
{
	if (event->attr.inherit)
		keep_with_thread(event);

	return el0pmu_counter_add(el0pmu_this_cpu(), event, flags & PERF_EF_START);
}

/* True if the event comes off only because its task does, and will be back with it. */
static bool is_switching_out(const struct perf_event *event)
{
	return event->cpu < 0 && !event->ctx->is_active && !(current->flags & PF_EXITING);
}

static void el0pmu_del(struct perf_event *event, int flags)
{
	el0pmu_counter_free(el0pmu_this_cpu(), event);

	if (!READ_ONCE(event->rb))
		return;
	if (is_switching_out(event))
		el0pmu_page_switch_out(event);
	else
		perf_event_update_userpage(event);
}

static void el0pmu_start(struct perf_event *event, int flags)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_cpu_hold(cpu);
	el0pmu_counter_start(cpu, event);
	el0pmu_cpu_release(cpu);
}

static void el0pmu_stop(struct perf_event *event, int flags)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_cpu_hold(cpu);
	el0pmu_counter_stop(cpu, event);
	el0pmu_cpu_drop(cpu);
}

/* The core's defaults would only pause a CPU that it has paused already. */
static void el0pmu_start_txn(struct pmu *pmu, unsigned int flags)
{
}

static int el0pmu_commit_txn(struct pmu *pmu)
{
	return 0;
}

static void el0pmu_cancel_txn(struct pmu *pmu)
{
}

static int el0pmu_event_idx(struct perf_event *event)
{
	if (!EL0PMU_KERNEL_HAS_RDPMC)
		el0pmu_page_describe(event);

	if (el0pmu_papi_would_misread(event))
		return EL0PMU_INDEX_NONE;

	return el0pmu_alloc_user_index(event->hw.idx, el0pmu_roles(event));
}

static void el0pmu_event_mapped(struct perf_event *event, struct mm_struct *mm)
{
	/* Older kernels call this when the mmap has failed, too. */
	if (!READ_ONCE(event->rb))
		return;

	el0pmu_page_mapped(event);
	if (el0pmu_grants_by_mapping(event))
		el0pmu_process_map(event, mm);
}

static void el0pmu_event_unmapped(struct perf_event *event, struct mm_struct *mm)
{
	if (el0pmu_grants_by_mapping(event))
		el0pmu_process_unmap(event, mm);
}

/*
 * The core takes a reference on pmu->module before it offers us any generic
 * event, and fails the whole open if the module is going. With THIS_MODULE
 * there, an rmmod could break somebody's perf, and their perf the rmmod. So the
 * core counts on this stand-in, which is never going, and our own events pin the
 * module themselves. The core's put is its last use of the PMU for an event.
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
 * el0pmu_pmu_register() - register the PMU, which accepts no event yet
 *
 * Return: 0 or a negative error.
 */
int el0pmu_pmu_register(void)
{
	el0pmu_pmu = (struct pmu){
		.module		= &stand_in,
		.attr_groups	= el0pmu_attr_groups,
		.task_ctx_nr	= perf_hw_context,
		.capabilities	= PERF_PMU_CAP_HETEROGENEOUS_CPUS | PERF_PMU_CAP_EXTENDED_REGS,
		.pmu_enable	= el0pmu_pmu_enable,
		.pmu_disable	= el0pmu_pmu_disable,
		.event_init	= el0pmu_event_init,
		.event_mapped	= el0pmu_event_mapped,
		.event_unmapped	= el0pmu_event_unmapped,
		.add		= el0pmu_add,
		.del		= el0pmu_del,
		.start		= el0pmu_start,
		.stop		= el0pmu_stop,
		.read		= el0pmu_counter_refresh,
		.start_txn	= el0pmu_start_txn,
		.commit_txn	= el0pmu_commit_txn,
		.cancel_txn	= el0pmu_cancel_txn,
		.event_idx	= el0pmu_event_idx,
	};

	return el0pmu_injected_error() ?: perf_pmu_register(&el0pmu_pmu, EL0PMU_NAME, -1);
}

/**
 * el0pmu_pmu_unregister() - undo el0pmu_pmu_register()
 *
 * This waits for all that can still be running our code without a reference:
 * any PMU's event_init, and whatever has interrupts off.
 */
void el0pmu_pmu_unregister(void)
{
	wait_for_dying_events();
	el0pmu_unregister_pmu(&el0pmu_pmu);
}
