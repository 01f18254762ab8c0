// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which driver counts a perf event, and what the event means if we do.
 *
 * An event that names el0pmu is held to our ABI. One of a generic type was
 * written for armpmu. We take it only where we do better, and once a group is
 * ours, we accept every member that armpmu would have accepted.
 */

#include <linux/module.h>

#include "access/permission.h"
#include "internals/perf_core.h"
#include "route.h"

/* The core publishes the PMU before the CPUs are ready. */
static bool is_open;

void el0pmu_route_open(bool open)
{
	/* Pairs with el0pmu_route_is_open(): an event sees all that loading set up. */
	smp_store_release(&is_open, open);
}

bool el0pmu_route_is_open(void)
{
	/* Pairs with el0pmu_route_open(). */
	return smp_load_acquire(&is_open);
}

/* An event that follows a task has to suit every CPU. */
const struct el0pmu_caps *el0pmu_caps_for(const struct perf_event *perf)
{
	const struct el0pmu_caps *caps = &el0pmu_machine.every;

	if (perf->cpu >= 0 && per_cpu(el0pmu_cpus, perf->cpu).hw.caps.counters)
		caps = &per_cpu(el0pmu_cpus, perf->cpu).hw.caps;
	return caps;
}

/* The PMU that would have had a generic event, or NULL. */
static struct pmu *armpmu_for(const struct perf_event *perf)
{
	return perf->cpu < 0 ? el0pmu_armpmu_default() :
			       per_cpu(el0pmu_cpus, perf->cpu).kernel.armpmu;
}

/* The first hardware event of the group that a new event is joining, or else the event itself. */
struct perf_event *el0pmu_first_hardware_event(struct perf_event *perf)
{
	struct perf_event *member, *leader = perf->group_leader;

	if (leader == perf || !is_software_event(leader))
		return leader;

	for_each_sibling_event(member, leader) {
		if (!is_software_event(member))
			return member;
	}
	return perf;
}

/* The hardware PMU to which the core has tied the event's group already, if any. */
static struct pmu *pmu_of_group(struct perf_event *perf)
{
	struct perf_event *first = el0pmu_first_hardware_event(perf);

	if (first != perf)
		return first->pmu;

	return perf->group_leader == perf ? NULL : el0pmu_pmu_that_lists(perf->group_leader);
}

static int number_of(struct perf_event *perf, const struct perf_event_attr *attr,
		     struct pmu *armpmu)
{
	int number = el0pmu_config_number(attr, el0pmu_caps_for(perf));

	/* An event that some cluster lacks is valid, and stays off that cluster. */
	if (number == -ENOENT && perf->cpu < 0)
		number = el0pmu_config_number(attr, &el0pmu_machine.some);
	if (number == -ENOENT && armpmu)
		number = el0pmu_armpmu_map_event(armpmu, perf);
	return number;
}

static int decode(struct perf_event *perf, const struct perf_event_attr *attr, struct pmu *armpmu,
		  struct el0pmu_config *config)
{
	int number = number_of(perf, attr, armpmu);

	if (number < 0)
		return number;

	return el0pmu_config_decode(attr, number, el0pmu_caps_for(perf), el0pmu_machine.vhe,
				    config);
}

static int decode_leniently(struct perf_event *perf, struct pmu *armpmu,
			    struct el0pmu_config *config)
{
	struct perf_event_attr attr = perf->attr;

	el0pmu_config_drop_reserved(&attr);
	return decode(perf, &attr, armpmu, config);
}

/*
 * armpmu refuses rdpmc for a per-CPU event, whose counter means nothing on
 * another CPU. A program that relies on that would read wrong counts from us.
 */
static bool is_permitted_reader(struct perf_event *perf)
{
	struct el0pmu_config config;

	return perf->hw.target && !decode(perf, &perf->attr, armpmu_for(perf), &config) &&
	       el0pmu_access_permitted(config.roles);
}

/* A number that a core's designer has defined means something else on another core. */
static bool is_the_same_everywhere(const struct el0pmu_config *config)
{
	u32 number = config->type & EL0PMU_TYPE_EVENT;

	return el0pmu_config_is_architectural(number) &&
	       !el0pmu_caps_lack_event(&el0pmu_machine.every, number);
}

/* armpmu would count this event on one cluster alone, though it means the same on all. */
static bool spans_clusters(struct perf_event *perf)
{
	struct el0pmu_config config;

	/* An exclusive event could not keep armpmu's events off. */
	return el0pmu_armpmu_has_clusters() && perf->cpu < 0 && !perf->attr.exclusive &&
	       !el0pmu_core_is_for_kvm(perf) && !decode_leniently(perf, NULL, &config) &&
	       is_the_same_everywhere(&config);
}

/*
 * With no armpmu, a generic event got ENOENT before we were loaded. The perf tool
 * falls back on a software clock for that error, and for no other.
 */
static bool can_count_alone(struct perf_event *perf)
{
	struct el0pmu_config config;

	return !decode_leniently(perf, NULL, &config) &&
	       (perf->cpu < 0 || per_cpu(el0pmu_cpus, perf->cpu).hw.caps.counters);
}

/**
 * el0pmu_route_generic_to_us() - is this an event of a generic type that we should count?
 * @perf: an event that the core is offering to a PMU
 *
 * Return: true if so.
 */
bool el0pmu_route_generic_to_us(struct perf_event *perf)
{
	u32 type = perf->attr.type;
	struct pmu *pmu;

	if (type != PERF_TYPE_HARDWARE && type != PERF_TYPE_HW_CACHE && type != PERF_TYPE_RAW)
		return false;
	if (!el0pmu_route_is_open() || el0pmu_armpmu_is_scout(perf))
		return false;

	pmu = perf->parent ? perf->parent->pmu : pmu_of_group(perf);
	if (pmu)
		return pmu == &el0pmu_pmu;
	if (!armpmu_for(perf))
		return can_count_alone(perf);
	if (!module_is_live(THIS_MODULE))
		return false;

	return ((perf->attr.config1 & EL0PMU_RDPMC) && is_permitted_reader(perf)) ||
	       (!(perf->attr.config1 & EL0PMU_RDPMC) && spans_clusters(perf));
}

/* PAPI names armpmu on some cores. Where that selects no cluster, it means no more than RAW. */
static bool looks_like_papi(const struct perf_event *perf)
{
	const struct perf_event_attr *leader = &perf->group_leader->attr;

	return perf->attr.config1 == EL0PMU_RDPMC && leader->pinned &&
	       leader->read_format == PERF_FORMAT_GROUP && !el0pmu_armpmu_has_clusters();
}

/*
 * The group would have been @armpmu's, had we not taken its first event. Any other
 * cluster's PMU must go on refusing to join it. Such a member would keep the group
 * off the CPUs where it used to count.
 */
static bool joins_generic_group(struct pmu *armpmu, struct perf_event *perf)
{
	struct perf_event *first = el0pmu_first_hardware_event(perf);

	return armpmu == armpmu_for(perf) && pmu_of_group(perf) == &el0pmu_pmu &&
	       (first == perf || !el0pmu_names_us(first));
}

/**
 * el0pmu_route_away_from() - should armpmu decline an event, so that it comes to us?
 * @armpmu: the PMU that is being offered the event
 * @perf: the event
 *
 * The core starts its search again when a PMU changes an event's type and
 * declines it. pmu_private then tells us which cluster the event named.
 *
 * Return: true if it should.
 */
bool el0pmu_route_away_from(struct pmu *armpmu, struct perf_event *perf)
{
	if (perf->attr.type != armpmu->type)
		return !el0pmu_armpmu_is_asked_after_us(armpmu) && el0pmu_route_generic_to_us(perf);

	if (perf->parent || !(looks_like_papi(perf) || joins_generic_group(armpmu, perf)))
		return false;

	perf->attr.type = PERF_TYPE_RAW;
	if (el0pmu_route_generic_to_us(perf)) {
		perf->pmu_private = armpmu;
		return true;
	}

	perf->attr.type = armpmu->type;
	return false;
}

/**
 * el0pmu_route_is_blocked_by_owner() - is a thread that has the whole PMU opening a task's event?
 * @perf: a new event of either driver
 *
 * The task is the thread or, most likely, one that has inherited the PMU from
 * it. The event would never get a counter, and would read as 0.
 *
 * Return: true if so.
 */
bool el0pmu_route_is_blocked_by_owner(const struct perf_event *perf)
{
	return perf->hw.target && !perf->parent && !el0pmu_core_is_for_kvm(perf) &&
	       this_cpu_read(el0pmu_cpus.counters.owner);
}

/**
 * el0pmu_route_decode() - work out how to count an event that has come to us
 * @perf: a new event that is not inherited
 * @config: receives how to program it
 * @cluster: receives the only cluster on which it may count, or NULL
 *
 * Return: 0, or the error for the caller.
 */
int el0pmu_route_decode(struct perf_event *perf, struct el0pmu_config *config,
			const struct pmu **cluster)
{
	struct pmu *named = perf->pmu_private, *armpmu = named ?: armpmu_for(perf);
	int err;

	*cluster = named;
	if (el0pmu_names_us(perf) || el0pmu_names_us(el0pmu_first_hardware_event(perf))) {
		err = decode(perf, &perf->attr, armpmu, config);
		return err ?: el0pmu_access_permitted(config->roles) ? 0 : -EACCES;
	}

	if ((perf->attr.config1 & EL0PMU_RDPMC) && !perf->hw.target)
		return -EINVAL;

	err = decode_leniently(perf, armpmu, config);
	/* As with armpmu, a caller who may not read at EL0 gets an event that counts. */
	if (!err && !el0pmu_access_permitted(config->roles)) {
		perf->attr.config1 &= ~(u64)EL0PMU_RDPMC;
		err = decode_leniently(perf, armpmu, config);
	}

	if (!err && !(config->roles & EL0PMU_READER) && !is_the_same_everywhere(config))
		*cluster = armpmu;
	return err;
}
