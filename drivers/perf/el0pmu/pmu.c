// SPDX-License-Identifier: GPL-2.0-only
/* Our perf PMU: the core's callbacks for events that are open. */

#include "access/process.h"
#include "commit.h"
#include "compat/filter.h"
#include "open.h"
#include "pmu.h"
#include "sysfs.h"

static void el0pmu_pmu_disable(struct pmu *pmu)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_pause(cpu);
	el0pmu_core_bracket_opened(cpu);
}

static void el0pmu_pmu_enable(struct pmu *pmu)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_filter_finish(pmu);
	el0pmu_core_bracket_closed(cpu);
	el0pmu_commit_here_and_unhold(cpu);
}

/* The core has the PMU disabled around add and del, so the CPU is paused. */
static int el0pmu_add(struct perf_event *perf, int flags)
{
	struct el0pmu_event *event = to_el0pmu_event(perf);

	if (perf->attr.inherit && perf->hw.target && el0pmu_has_role(event, EL0PMU_READER) &&
	    !event->pins_context)
		el0pmu_event_keep_with_thread(event);

	return el0pmu_turns_add(el0pmu_this_cpu(), event, flags & PERF_EF_START);
}

static void el0pmu_del(struct perf_event *perf, int flags)
{
	struct el0pmu_event *event = to_el0pmu_event(perf);
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	/* Write access must not outlast the loan of the PMU, even if no commit were to come. */
	if (unlikely(event->counter < 0) && event->image)
		el0pmu_access_shut(cpu);
	el0pmu_turns_remove(cpu, event);

	if (!el0pmu_page_exists(perf))
		return;
	if (el0pmu_core_is_switching_out(perf))
		el0pmu_page_switch_out(perf);
	else
		perf_event_update_userpage(perf);
}

static void el0pmu_start(struct perf_event *perf, int flags)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_hold(cpu);
	el0pmu_counter_start(cpu, to_el0pmu_event(perf));
	el0pmu_commit_and_unhold(cpu);
}

static void el0pmu_stop(struct perf_event *perf, int flags)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_hold(cpu);
	el0pmu_counter_stop(cpu, to_el0pmu_event(perf));
	el0pmu_unhold(cpu);
}

static void el0pmu_read(struct perf_event *perf)
{
	struct el0pmu_event *event = to_el0pmu_event(perf);
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_hold(cpu);
	if (!el0pmu_counter_is_stopped(event))
		el0pmu_counter_update(cpu, event);
	el0pmu_unhold(cpu);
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

static int el0pmu_event_idx(struct perf_event *perf)
{
	const struct el0pmu_event *event = to_el0pmu_event(perf);

	if (!EL0PMU_KERNEL_HAS_RDPMC && el0pmu_has_role(event, EL0PMU_READER))
		el0pmu_page_offer_reads(perf);
	return el0pmu_policy_index(event->counter, event->config.roles);
}

static void el0pmu_event_mapped(struct perf_event *perf, struct mm_struct *mm)
{
	const struct el0pmu_event *event = to_el0pmu_event(perf);

	/* Older kernels call this when the mmap has failed, too. */
	if (!el0pmu_page_exists(perf))
		return;

	el0pmu_page_mapped(perf, el0pmu_has_role(event, EL0PMU_READER));
	if (el0pmu_grants_by_mapping(event))
		el0pmu_process_map(perf, mm);
}

static void el0pmu_event_unmapped(struct perf_event *perf, struct mm_struct *mm)
{
	if (el0pmu_grants_by_mapping(to_el0pmu_event(perf)))
		el0pmu_process_unmap(perf, mm);
}

/**
 * el0pmu_pmu_register() - register the PMU, which accepts no event yet
 *
 * Return: 0 or a negative error.
 */
int el0pmu_pmu_register(void)
{
	el0pmu_pmu = (struct pmu){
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
		.read		= el0pmu_read,
		.start_txn	= el0pmu_start_txn,
		.commit_txn	= el0pmu_commit_txn,
		.cancel_txn	= el0pmu_cancel_txn,
		.event_idx	= el0pmu_event_idx,
	};

	return el0pmu_core_register(&el0pmu_pmu, EL0PMU_NAME);
}

void el0pmu_pmu_unregister(void)
{
	el0pmu_core_unregister(&el0pmu_pmu);
}
