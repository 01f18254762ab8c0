// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing our perf events. */

#include <linux/module.h>

#include "access/access.h"
#include "access/process.h"
#include "access/watch.h"
#include "compat/filter.h"
#include "counters/global.h"
#include "open.h"
#include "route.h"

/**
 * struct fitting - a group that is being tried on an empty PMU
 * @free: the counters that are left
 * @caps: the PMU
 * @counts_disabled: disabled members need a counter too
 */
struct fitting {
	u32 free;
	const struct el0pmu_caps *caps;
	bool counts_disabled;
};

static bool member_fits(struct perf_event *member, struct fitting *fitting)
{
	u32 roles;

	if (is_software_event(member))
		return true;
	if (!el0pmu_is_ours(member))
		return false;

	roles = to_el0pmu_event(member)->config.roles;
	if (roles & EL0PMU_OWNER)
		return false;
	if (!fitting->counts_disabled && member->state <= PERF_EVENT_STATE_OFF &&
	    !member->attr.enable_on_exec)
		return true;

	return el0pmu_policy_take(&fitting->free, roles, fitting->caps) >= 0;
}

/*
 * Enabling a member has no way to fail, so disabled ones count too. But a plain
 * generic group was written for armpmu, which leaves them out, and which may
 * have more counters on one cluster than we can promise on all.
 */
static bool group_fits(struct perf_event *perf)
{
	struct perf_event *member, *leader = perf->group_leader;
	struct perf_event *first = el0pmu_first_hardware_event(perf);
	struct fitting fitting = {
		.free = el0pmu_machine.every.counters,
		.caps = el0pmu_caps_for(perf),
		.counts_disabled = el0pmu_names_us(first) || (first->attr.config1 & EL0PMU_RDPMC),
	};

	if (el0pmu_has_role(to_el0pmu_event(perf), EL0PMU_OWNER))
		return leader == perf;
	if (!fitting.counts_disabled && !(perf->attr.config1 & EL0PMU_RDPMC))
		fitting.free = (perf->cpu < 0 ? &el0pmu_machine.some : fitting.caps)->counters;

	/* Only a bare reader can borrow the cycle counter from global_cycles. */
	if (el0pmu_global_enabled() &&
	    !(el0pmu_is_ours(leader) && el0pmu_has_role(to_el0pmu_event(leader), EL0PMU_BARE)))
		fitting.free &= ~EL0PMU_CYCLE_BIT;

	if (!member_fits(leader, &fitting))
		return false;
	if (leader == perf)
		return true;

	for_each_sibling_event(member, leader) {
		if (!member_fits(member, &fitting))
			return false;
	}
	return member_fits(perf, &fitting);
}

static enum el0pmu_watch watch_for(const struct el0pmu_event *event)
{
	if (!el0pmu_has_role(event, EL0PMU_READER))
		return EL0PMU_WATCH_NOTHING;

	/* The core does not call us for all the switches that change such an event's access. */
	if (EL0PMU_SHARED_CONTEXT || !event->perf->hw.target)
		return EL0PMU_WATCH_ALL_SWITCHES;
	return EL0PMU_WATCH_CROSS_CALLS;
}

/* After an open that failed, the event may have no context. */
static void destroy(struct perf_event *perf)
{
	struct el0pmu_event *event = to_el0pmu_event(perf);

	if (el0pmu_grants_by_mapping(event))
		el0pmu_process_unmap(perf, NULL);
	else if (el0pmu_has_role(event, EL0PMU_READER) && perf->ctx)
		el0pmu_access_revoke(perf->ctx);
	if (event->image)
		el0pmu_own_event_destroy(event);
	el0pmu_watch_put(watch_for(event));
	el0pmu_event_destroy(event);

	el0pmu_armpmu_put();
	el0pmu_context_leave(perf);
	module_put(THIS_MODULE);
}

static int check_and_create(struct perf_event *perf)
{
	const struct el0pmu_event *parent;
	const struct pmu *cluster;
	struct el0pmu_config config;
	int err;

	/* A fork must not fail because permissions or CPUs have changed since the open. */
	if (perf->parent) {
		parent = to_el0pmu_event(perf->parent);
		return el0pmu_event_create(perf, &parent->config, parent->cluster);
	}

	err = el0pmu_route_decode(perf, &config, &cluster);
	if (err)
		return err;
	if (el0pmu_route_is_blocked_by_owner(perf))
		return -EBUSY;

	if (cluster && !el0pmu_armpmu_has_every_cpu(cluster))
		el0pmu_filter_start(&el0pmu_pmu, el0pmu_event_sits_out);

	/* A CPU's count is nobody's own, whatever attr.inherit says. */
	if (!perf->hw.target)
		config.roles &= ~(EL0PMU_BARE | EL0PMU_BARE_IF_UNMAPPED);

	err = el0pmu_event_create(perf, &config, cluster);
	if (!err && !group_fits(perf)) {
		el0pmu_event_destroy(to_el0pmu_event(perf));
		err = -EINVAL;
	}
	return err;
}

/**
 * el0pmu_event_init() - the PMU's event_init callback
 * @perf: an event of our type, of a generic type, or of one that nobody has
 *
 * Return: 0, -ENOENT to pass the event on, or the error for the caller.
 */
int el0pmu_event_init(struct perf_event *perf)
{
	struct el0pmu_event *event;
	int err;

	if (el0pmu_names_us(perf) ? !el0pmu_route_is_open() : !el0pmu_route_generic_to_us(perf))
		return -ENOENT;
	if (!try_module_get(THIS_MODULE))
		return -ENOENT;

	err = check_and_create(perf);
	if (err)
		goto put_module;

	event = to_el0pmu_event(perf);
	el0pmu_armpmu_get();
	/* For a sibling or a child, the core holds a context's mutex. */
	err = el0pmu_watch_get(watch_for(event), perf->group_leader == perf && !perf->parent);
	if (err)
		goto put_armpmu;

	err = el0pmu_context_prepare(perf);
	if (!err && el0pmu_has_role(event, EL0PMU_OWNER))
		err = el0pmu_own_event_init(event);
	if (err)
		goto put_watch;

	perf->destroy = destroy;
	return 0;

put_watch:
	el0pmu_watch_put(watch_for(event));
put_armpmu:
	el0pmu_armpmu_put();
	el0pmu_event_destroy(event);
put_module:
	module_put(THIS_MODULE);
	return err;
}
