// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets the counters when there are too few.
 *
 * From 6.2 the core schedules each PMU by itself, and does not know that armpmu
 * and we have one set of counters. No kernel knows of threads' sets. So we
 * restore perf's priorities across all three.
 */

#include "../internals/perf_core.h"
#include "handover.h"
#include "turns.h"

static struct el0pmu_contender contender(const struct perf_event *perf)
{
	return (struct el0pmu_contender){
		.side = el0pmu_is_ours(perf) ? EL0PMU_US : EL0PMU_ARMPMU,
		.pinned = el0pmu_is_pinned(perf),
		.per_task = perf->hw.target,
		.shared_context = EL0PMU_SHARED_CONTEXT,
	};
}

/**
 * el0pmu_turns_serve_events() - give free counters to the events that were promised one
 * @cpu: this CPU, held
 */
void el0pmu_turns_serve_events(struct el0pmu_cpu *cpu)
{
	struct el0pmu_event *event, *next;

	el0pmu_assert_held(cpu);
	/* A claim can put global_cycles on the list, but only at the head, behind us. */
	list_for_each_entry_safe(event, next, &cpu->counters.waiting, waiting) {
		if (cpu->counters.owner || el0pmu_place_claim(cpu, event))
			continue;
		list_del_init(&event->waiting);
		el0pmu_counter_start(cpu, event);
	}
}

/**
 * el0pmu_turns_serve_sets() - lay the running thread out, and see to whatever finds no room
 * @cpu: this CPU, held
 * @early: the last task's events have yet to come off
 */
void el0pmu_turns_serve_sets(struct el0pmu_cpu *cpu, bool early)
{
	struct el0pmu_sets *sets = cpu->counters.lot.running;
	struct el0pmu_census census;

	el0pmu_lot_place(cpu);
	/* A handover ends by reporting whatever is still missing. */
	if (!sets->missing || cpu->counters.handover.running)
		return;

	el0pmu_census_take(cpu, &census);
	if (early || el0pmu_lot_would_fit(cpu, &census))
		el0pmu_handover_request(cpu, EL0PMU_BOTH);
	else if (!cpu->counters.handover.requested)
		el0pmu_sets_mark_lost(sets);
}

/**
 * el0pmu_turns_yield_cycle_counter() - have a set leave the cycle counter to a needier event
 * @cpu: this CPU, held
 *
 * A set's cycles can do with an event counter. The next commit finds them one.
 */
void el0pmu_turns_yield_cycle_counter(struct el0pmu_cpu *cpu)
{
	struct el0pmu_lot *lot = &cpu->counters.lot;

	if (lot->running && (lot->reserved & EL0PMU_CYCLE_BIT) && !lot->running->lent)
		el0pmu_lot_release(cpu);
}

/* The rare part of el0pmu_turns_admit(). */
bool el0pmu_turns_admit_specially(struct el0pmu_cpu *cpu, struct perf_event *perf)
{
	struct el0pmu_counters *counters = &cpu->counters;
	struct el0pmu_contender event = contender(perf);

	el0pmu_turns_serve_events(cpu);
	/* A pinned event may be off only because the core is reordering, so sets wait for it. */
	if (!event.pinned && el0pmu_turns_sets_may_gain(cpu) && counters->lot.running->missing)
		el0pmu_turns_serve_sets(cpu, false);

	if (event.side == EL0PMU_US && el0pmu_need_of(to_el0pmu_event(perf)))
		el0pmu_turns_yield_cycle_counter(cpu);

	if (!event.pinned)
		return !counters->owner &&
		       !el0pmu_policy_refuses(counters->handover.refused, event);
	if (event.per_task)
		return !counters->owner;

	/* An owner was promised every CPU, so a user's later CPU-wide event loses. */
	if (!el0pmu_core_opened_by_kernel(perf))
		return !atomic_read(&el0pmu_owners);

	/* The core has taken an owner's event off for this one, but knows nothing of a loan. */
	if (counters->lot.running && counters->owner == &counters->lot.running->image)
		el0pmu_lot_release(cpu);
	return !counters->owner;
}

/* armpmu may find no other place for a 64-bit event on a PMU whose event counters have 32. */
static bool cycle_counter_is_stuck(const struct el0pmu_cpu *cpu, u64 pinned)
{
	const struct perf_event *occupant = el0pmu_entry_of(cpu, EL0PMU_CYCLE_COUNTER);

	return (pinned & EL0PMU_CYCLE_BIT) && !el0pmu_is_ours(occupant) &&
	       el0pmu_armpmu_is_wide(occupant) && cpu->hw.caps.wide == EL0PMU_CYCLE_BIT;
}

/* Would a pinned event fit, after those that already wait, if no flexible event ran? */
static bool fits_among_pinned(struct el0pmu_cpu *cpu, const struct el0pmu_census *census,
			      const struct el0pmu_event *event)
{
	u64 pinned = el0pmu_census_pinned(cpu, census);
	u32 roles = event->config.roles;
	u32 free = el0pmu_usable_counters(cpu, roles) & ~pinned & ~cpu->counters.unpausable;
	struct el0pmu_event *earlier;

	list_for_each_entry(earlier, &cpu->counters.waiting, waiting) {
		if (earlier != cpu->counters.global &&
		    ((earlier->config.roles | roles) & EL0PMU_OWNER))
			return false;
		el0pmu_policy_take(&free, earlier->config.roles, &cpu->hw.caps);
	}

	if (roles & EL0PMU_OWNER)
		return !pinned;
	if ((roles & EL0PMU_BARE) && cycle_counter_is_stuck(cpu, pinned))
		return false;

	return el0pmu_policy_take(&free, roles, &cpu->hw.caps) >= 0;
}

/* The core goes on believing that the group is on until the handover takes it off. */
static void evict_group(struct el0pmu_cpu *cpu, u32 flexible)
{
	struct perf_event *leader = el0pmu_entry_of(cpu, __ffs(flexible))->group_leader;
	unsigned int counter;

	/* Freeing the cycle counter can move a member, so it goes last, as it does here. */
	el0pmu_drain_counters(counter, flexible) {
		struct perf_event *perf = el0pmu_entry_of(cpu, counter);

		if (perf->group_leader == leader) {
			el0pmu_place_free(cpu, to_el0pmu_event(perf));
			perf_event_update_userpage(perf);
			el0pmu_mark_for_rotation(perf);
		}
	}
	el0pmu_handover_request(cpu, EL0PMU_US);
}

/**
 * el0pmu_turns_contend() - deal with either driver's event that has found no counter
 * @cpu: this CPU, paused
 * @perf: the event that the core is adding
 *
 * Return: the remedy, which has been applied.
 */
enum el0pmu_remedy el0pmu_turns_contend(struct el0pmu_cpu *cpu, struct perf_event *perf)
{
	struct el0pmu_contender event = contender(perf);
	struct el0pmu_census census;
	enum el0pmu_remedy remedy;
	bool ours = event.side == EL0PMU_US;

	/* The usual case is a rotation with only one side on the PMU. */
	if (ours ? !event.pinned && !el0pmu_armpmu_counters(cpu) : !cpu->counters.claimed)
		return EL0PMU_REFUSE;

	el0pmu_census_take(cpu, &census);
	remedy = el0pmu_policy_remedy(&census, event, el0pmu_policy_turn(jiffies),
				      ours && event.pinned &&
				      fits_among_pinned(cpu, &census, to_el0pmu_event(perf)));
	switch (remedy) {
	case EL0PMU_REFUSE:
		break;
	case EL0PMU_TAKE_TURN:
		el0pmu_handover_request(cpu, EL0PMU_BOTH & ~event.side);
		break;
	case EL0PMU_WAIT:
		list_add_tail(&to_el0pmu_event(perf)->waiting, &cpu->counters.waiting);
		el0pmu_handover_request(cpu, EL0PMU_BOTH);
		break;
	case EL0PMU_EVICT_GROUP:
		evict_group(cpu, el0pmu_policy_flexible(&census, EL0PMU_US));
		break;
	case EL0PMU_EVICT_SETS:
		el0pmu_lot_release(cpu);
		break;
	}
	return remedy;
}

/* A switch does not bring CPU-wide events back, so they would wait for a tick. */
static void owner_has_left(struct el0pmu_cpu *cpu)
{
	el0pmu_handover_request(cpu, 0);
}

/* The rare part of el0pmu_turns_remove(): the event has no counter. */
void el0pmu_turns_withdraw(struct el0pmu_cpu *cpu, struct el0pmu_event *event)
{
	list_del_init(&event->waiting);
	if (event->image && event->image == cpu->counters.owner) {
		el0pmu_own_leave(cpu);
		owner_has_left(cpu);
	}
}

/**
 * el0pmu_turns_thread_arrives() - make a thread the running one, and lay it out
 * @cpu: this CPU, paused
 * @sets: the thread's. It may be the running one already.
 * @early: the last task's events have yet to come off
 */
void el0pmu_turns_thread_arrives(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets, bool early)
{
	el0pmu_assert_held(cpu);
	cpu->counters.lot.running = sets;
	el0pmu_turns_serve_events(cpu);
	el0pmu_turns_serve_sets(cpu, early);
}

/**
 * el0pmu_turns_thread_leaves() - free the running thread's counters, if it has any
 * @cpu: this CPU, held
 */
void el0pmu_turns_thread_leaves(struct el0pmu_cpu *cpu)
{
	struct el0pmu_sets *sets = cpu->counters.lot.running;

	el0pmu_assert_held(cpu);
	if (!sets)
		return;

	if (cpu->counters.owner == &sets->image)
		owner_has_left(cpu);
	el0pmu_lot_release(cpu);
	el0pmu_sets_end_loss(sets);
	cpu->counters.lot.running = NULL;
}
