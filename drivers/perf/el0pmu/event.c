// SPDX-License-Identifier: GPL-2.0-only
/* Opening and closing events: which are ours, and whether they are valid. */

#include <linux/module.h>

#include "alloc.h"
#include "host.h"
#include "papi.h"

/* The core publishes the PMU before the hosts are wrapped. */
static bool events_allowed;

void el0pmu_events_allow(bool allow)
{
	/* Pairs with accepting_events(): an event sees all that loading set up. */
	smp_store_release(&events_allowed, allow);
}

static bool accepting_events(void)
{
	/* Pairs with el0pmu_events_allow(). */
	return smp_load_acquire(&events_allowed);
}

/* An event that follows a task has to suit every CPU. */
static const struct el0pmu_caps *caps_for(const struct perf_event *event)
{
	const struct el0pmu_cpu *cpu;

	if (event->cpu < 0)
		return &el0pmu_machine.every;

	cpu = per_cpu_ptr(&el0pmu_cpus, event->cpu);
	return cpu->caps.counters ? &cpu->caps : &el0pmu_machine.every;
}

static int decode(struct perf_event *event, struct el0pmu_config *config)
{
	const struct el0pmu_caps *caps = caps_for(event);
	int number;

	/* An event that some cluster lacks is valid, and stays off that cluster. */
	number = el0pmu_config_number(&event->attr, event->cpu < 0 ? &el0pmu_machine.some : caps);
	if (number == -ENOENT)
		number = el0pmu_host_map_event(event);
	if (number < 0)
		return number;

	return el0pmu_config_decode(&event->attr, number, caps, el0pmu_machine.vhe, config);
}

/* The hardware PMU that the event's group already has, if any. */
static struct pmu *pmu_of_group(struct perf_event *event)
{
	struct perf_event *member, *leader = event->group_leader;

	if (leader == event)
		return NULL;
	if (!is_software_event(leader))
		return leader->pmu;

	for_each_sibling_event(member, leader) {
		if (!is_software_event(member))
			return member->pmu;
	}
	return NULL;
}

static bool has_host(const struct perf_event *event)
{
	return event->cpu < 0 ? el0pmu_host_any() : per_cpu(el0pmu_cpus, event->cpu).host;
}

/**
 * el0pmu_serves_generic() - is this an event of a generic type that we should count?
 * @event: an event that the core is offering to a PMU
 *
 * Return: true if so. Whatever we would refuse stays the host's, as before.
 */
bool el0pmu_serves_generic(struct perf_event *event)
{
	u32 type = event->attr.type;
	struct el0pmu_config config;
	struct pmu *pmu;

	if (type != PERF_TYPE_HARDWARE && type != PERF_TYPE_HW_CACHE && type != PERF_TYPE_RAW)
		return false;
	if (!accepting_events() || el0pmu_host_is_probe(event))
		return false;

	pmu = event->parent ? event->parent->pmu : pmu_of_group(event);
	if (pmu)
		return pmu == &el0pmu_pmu;
	if (!has_host(event))
		return true;

	return (event->attr.config1 & EL0PMU_RDPMC) && module_is_live(THIS_MODULE) &&
	       !decode(event, &config) && el0pmu_access_permitted(config.roles);
}

static bool member_fits(struct perf_event *member, u32 *free, const struct el0pmu_caps *caps)
{
	if (is_software_event(member))
		return true;

	return el0pmu_is_ours(member) && !(el0pmu_roles(member) & EL0PMU_OWNER) &&
	       el0pmu_alloc_take(free, el0pmu_roles(member), caps) >= 0;
}

/* Disabled members count too: enabling one has no way to fail. */
static bool group_fits(struct perf_event *event)
{
	struct perf_event *member, *leader = event->group_leader;
	const struct el0pmu_caps *caps = caps_for(event);
	u32 free = el0pmu_machine.every.counters;

	if (el0pmu_roles(event) & EL0PMU_OWNER)
		return leader == event;

	/* Only a bare reader can borrow the cycle counter from global_cycles. */
	if (el0pmu_global_enabled() && !(el0pmu_is_ours(leader) &&
					 (el0pmu_roles(leader) & EL0PMU_BARE)))
		free &= ~EL0PMU_CYCLE_BIT;

	if (!member_fits(leader, &free, caps))
		return false;
	if (leader == event)
		return true;

	for_each_sibling_event(member, leader) {
		if (!member_fits(member, &free, caps))
			return false;
	}
	return member_fits(event, &free, caps);
}

static enum el0pmu_watch watch_for(const struct perf_event *event)
{
	if (!(el0pmu_roles(event) & EL0PMU_READER))
		return EL0PMU_WATCH_NOTHING;

	/* The core does not call us for all the switches that change such an event's access. */
	if (EL0PMU_SHARED_CONTEXT || !event->hw.target)
		return EL0PMU_WATCH_SWITCHES;
	return EL0PMU_WATCH_CALLS;
}

/**
 * el0pmu_event_configure() - set up the hardware state of a new event
 * @event: the event
 * @config: what it was decoded to
 */
void el0pmu_event_configure(struct perf_event *event, const struct el0pmu_config *config)
{
	struct hw_perf_event *hwc = &event->hw;

	hwc->idx = -1;
	hwc->state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	hwc->config_base = config->host_type;
	hwc->config = config->guest_type;
	hwc->event_base = 0;
	hwc->event_base_rdpmc = config->roles;
	hwc->flags = config->roles & EL0PMU_READER ? PERF_EVENT_FLAG_USER_READ_CNT : 0;

	/* What the page says until the event first has a counter. */
	if ((config->roles & EL0PMU_CYCLES) || (el0pmu_machine.every.wide & ~EL0PMU_CYCLE_BIT))
		hwc->flags |= ARMPMU_EVT_64BIT;
}

/* After an open that failed, the event may have no context. */
static void destroy(struct perf_event *event)
{
	struct perf_event_context *ctx = event->ctx;
	u32 roles = el0pmu_roles(event);
	unsigned long flags;

	if (roles & EL0PMU_PINS_CONTEXT) {
		raw_spin_lock_irqsave(&ctx->lock, flags);
		ctx->pin_count--;
		raw_spin_unlock_irqrestore(&ctx->lock, flags);
	}

	if (el0pmu_grants_by_mapping(event))
		el0pmu_process_unmap(event, NULL);
	else if ((roles & EL0PMU_READER) && ctx)
		el0pmu_access_revoke(ctx);
	if (roles & EL0PMU_OWNER)
		el0pmu_own_destroy(event);
	el0pmu_watch_put(watch_for(event));

	el0pmu_disown_context(&el0pmu_pmu, event->hw.target);
	el0pmu_host_put();
	module_put(THIS_MODULE);
}

static int check_and_configure(struct perf_event *event)
{
	struct perf_event *parent = event->parent;
	struct el0pmu_config config;
	int err;

	/* A fork must not fail because permissions or CPUs have changed since the open. */
	if (parent) {
		config.host_type = parent->hw.config_base;
		config.guest_type = parent->hw.config;
		config.roles = el0pmu_roles(parent) & ~EL0PMU_PINS_CONTEXT;
		el0pmu_event_configure(event, &config);
		return 0;
	}

	err = decode(event, &config);
	if (err)
		return err;
	if (!el0pmu_access_permitted(config.roles))
		return -EACCES;

	/* A CPU's count is nobody's own, whatever attr.inherit says. */
	if (!event->hw.target)
		config.roles &= ~(EL0PMU_BARE | EL0PMU_BARE_IF_UNMAPPED);
	if (el0pmu_papi_opened(event))
		config.roles |= EL0PMU_PAPI;

	el0pmu_event_configure(event, &config);
	return group_fits(event) ? 0 : -EINVAL;
}

/**
 * el0pmu_event_init() - the PMU's event_init callback
 * @event: an event of our type, of a generic type, or of one that nobody has
 *
 * Return: 0, -ENOENT to pass the event on, or the error for the caller.
 */
int el0pmu_event_init(struct perf_event *event)
{
	int err;

	if (event->attr.type == el0pmu_pmu.type ? !accepting_events() :
						  !el0pmu_serves_generic(event))
		return -ENOENT;

	err = check_and_configure(event);
	if (err)
		return err;

	if (!try_module_get(THIS_MODULE))
		return -ENOENT;

	el0pmu_host_get();
	/* For a sibling or a child, the core holds a context's mutex. */
	err = el0pmu_watch_get(watch_for(event), event->group_leader == event && !event->parent);
	if (err)
		goto put_host;

	if (el0pmu_roles(event) & EL0PMU_OWNER) {
		err = el0pmu_own_init(event);
		if (err)
			goto put_watch;
	}

	event->destroy = destroy;
	return 0;

put_watch:
	el0pmu_watch_put(watch_for(event));
put_host:
	el0pmu_host_put();
	module_put(THIS_MODULE);
	return err;
}
