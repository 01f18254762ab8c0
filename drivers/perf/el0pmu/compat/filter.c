// SPDX-License-Identifier: GPL-2.0-only
/*
 * Having the core pass over single groups on some CPUs.
 *
 * Refusing a group in the add callback will not do. The core takes that for a
 * full PMU: it puts a pinned group into the error state, and tries no later one.
 *
 * Before 6.2 it asks a driver about each event first. From then on it asks only
 * about the whole PMU, just before it goes through the groups. We use that moment
 * to mark a group as off, and undo that at pmu_enable. The core holds the context's
 * lock throughout, and does not update the group's times in between.
 */

#include "context.h"
#include "filter.h"

static bool (*event_sits_out)(struct perf_event *event);

#ifdef EL0PMU_HAVE_PMU_CONTEXT
/* Leaders, linked by their active_list, which the core uses only while they run. */
static DEFINE_PER_CPU(struct list_head, hidden_groups);

static bool hide_groups(struct pmu *pmu, int cpu)
{
	struct perf_event_context *ctx = el0pmu_task_context(current);
	struct list_head *hidden = this_cpu_ptr(&hidden_groups);
	struct perf_event *event;

	/* Whichever context the core is scheduling, it has also locked a task's active one. */
	if (!ctx || !ctx->is_active)
		return false;
	lockdep_assert_held(&ctx->lock);

	list_for_each_entry(event, &ctx->event_list, event_entry) {
		struct perf_event *leader = event->group_leader;

		if (event->pmu == pmu && leader->state == PERF_EVENT_STATE_INACTIVE &&
		    event_sits_out(event)) {
			WRITE_ONCE(leader->state, PERF_EVENT_STATE_OFF);
			list_add(&leader->active_list, hidden);
		}
	}
	return false;
}

/**
 * el0pmu_filter_show_groups() - the rare part of el0pmu_filter_finish()
 */
void el0pmu_filter_show_groups(void)
{
	struct perf_event *leader, *next;

	list_for_each_entry_safe(leader, next, this_cpu_ptr(&hidden_groups), active_list) {
		lockdep_assert_held(&leader->ctx->lock);
		list_del_init(&leader->active_list);
		WRITE_ONCE(leader->state, PERF_EVENT_STATE_INACTIVE);
	}
}

static void prepare(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		INIT_LIST_HEAD(per_cpu_ptr(&hidden_groups, cpu));
}

static void publish(struct pmu *pmu)
{
	WRITE_ONCE(pmu->filter, hide_groups);
}
#else
static int may_run(struct perf_event *event)
{
	return !event_sits_out(event);
}

static void prepare(void)
{
}

static void publish(struct pmu *pmu)
{
	WRITE_ONCE(pmu->filter_match, may_run);
}
#endif

/**
 * el0pmu_filter_start() - begin to filter, until the PMU is unregistered
 * @pmu: ours
 * @sits_out: tells whether a task's event must keep its group off this CPU. It is
 *	called under RCU, so the event may have been destroyed.
 *
 * Filtering adds to each switch, so it waits for the first event that needs it.
 *
 * Context: may sleep.
 */
void el0pmu_filter_start(struct pmu *pmu, bool (*sits_out)(struct perf_event *event))
{
	static DEFINE_MUTEX(lock);

	mutex_lock(&lock);
	if (!event_sits_out) {
		event_sits_out = sits_out;
		prepare();
		/* The core reads the callback with no barrier, so each CPU must have had one. */
		kick_all_cpus_sync();
		publish(pmu);
	}
	mutex_unlock(&lock);
}
