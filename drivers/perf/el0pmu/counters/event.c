// SPDX-License-Identifier: GPL-2.0-only
/* Making and freeing the state of our events. */

#include <linux/slab.h>

#include "../fault.h"
#include "../internals/perf_core.h"
#include "event.h"

/**
 * el0pmu_event_create() - give a new perf event its state
 * @perf: the event
 * @config: what it was decoded to
 * @cluster: see &struct el0pmu_event
 *
 * Return: 0 or -ENOMEM.
 */
int el0pmu_event_create(struct perf_event *perf, const struct el0pmu_config *config,
			const struct pmu *cluster)
{
	struct el0pmu_event *event;

	event = el0pmu_injected_error() ? NULL : kmalloc(sizeof(*event), GFP_KERNEL);
	if (!event)
		return -ENOMEM;

	*event = (struct el0pmu_event){
		.perf = perf,
		.config = *config,
		.counter = -1,
		.cluster = cluster,
		.waiting = LIST_HEAD_INIT(event->waiting),
	};
	perf->pmu_private = event;
	perf->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;

	/* On PMUv3p9, armpmu opens single counters to its readers by this flag. */
	perf->hw.flags = config->roles & (EL0PMU_READER | EL0PMU_GLOBAL) ?
			 PERF_EVENT_FLAG_USER_READ_CNT : 0;
	/* This is the width that the page shows until the event first has a counter. */
	el0pmu_armpmu_set_wide(perf, (config->roles & EL0PMU_CYCLES) ||
			       (el0pmu_machine.every.wide & ~EL0PMU_CYCLE_BIT));
	return 0;
}

/**
 * el0pmu_event_sits_out() - does an event keep to a cluster that is not this CPU's?
 * @perf: one of ours, which is alive or was found under RCU
 *
 * Return: true if so.
 */
bool el0pmu_event_sits_out(struct perf_event *perf)
{
	const struct el0pmu_event *event = READ_ONCE(perf->pmu_private);

	return event && !el0pmu_cluster_allows(el0pmu_this_cpu(), event);
}

/**
 * el0pmu_event_destroy() - undo el0pmu_event_create()
 * @event: on no CPU and on no context's list
 *
 * Those who walk that list under RCU may still find the event, and ask
 * el0pmu_event_sits_out() about it.
 */
void el0pmu_event_destroy(struct el0pmu_event *event)
{
	if (event->pins_context)
		el0pmu_core_unpin_context(event->perf);
	WRITE_ONCE(event->perf->pmu_private, NULL);
	kfree_rcu(event, rcu);
}

/**
 * el0pmu_event_keep_with_thread() - keep an inherited reader's counter its thread's own
 * @event: one that the core is adding
 */
void el0pmu_event_keep_with_thread(struct el0pmu_event *event)
{
	el0pmu_core_pin_context(event->perf);
	event->pins_context = true;
}

/**
 * el0pmu_private_event_create() - make a pinned event that the core does not know of
 * @cpu: the CPU that will use it
 * @role: %EL0PMU_GLOBAL or %EL0PMU_PLACEHOLDER
 *
 * armpmu serves it like any other, at an overflow and over a power-down.
 *
 * Return: an event that would count cycles in all modes, or NULL.
 */
struct el0pmu_event *el0pmu_private_event_create(int cpu, u32 role)
{
	struct el0pmu_config config;
	struct perf_event *perf;

	perf = el0pmu_injected_error() ? NULL :
	       kzalloc_node(sizeof(*perf), GFP_KERNEL, cpu_to_node(cpu));
	if (!perf)
		return NULL;

	perf->pmu = &el0pmu_pmu;
	perf->group_leader = perf;
	perf->attr.pinned = 1;

	/* An attr with nothing else set is valid on every PMU. */
	el0pmu_config_decode(&perf->attr, EL0PMU_EVENT_CYCLES, &el0pmu_machine.every,
			     el0pmu_machine.vhe, &config);
	config.roles |= role;
	if (!el0pmu_event_create(perf, &config, NULL))
		return to_el0pmu_event(perf);

	kfree(perf);
	return NULL;
}

/**
 * el0pmu_private_event_destroy() - undo el0pmu_private_event_create()
 * @event: its result, even NULL
 */
void el0pmu_private_event_destroy(struct el0pmu_event *event)
{
	if (event)
		kfree(event->perf);
	kfree(event);
}
