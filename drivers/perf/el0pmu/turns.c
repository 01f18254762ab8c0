// SPDX-License-Identifier: GPL-2.0-only
/*
 * Who gets the counters when the two drivers want more than there are.
 *
 * From 6.2 the core schedules each PMU by itself, and does not know that these
 * two have one set of counters. So we restore its rules across them: pinned
 * events come before flexible ones, and flexible ones take turns. Before
 * 6.2 it does that itself, except that CPU-wide events can starve a task's.
 *
 * Only the core can take an event off a PMU with its times intact, and it
 * cannot be called from an add callback. A "handover" therefore follows from an
 * irq_work, as soon as interrupts are on, and has it rotate both PMUs. Until
 * then one of our events may be active to the core while it has no counter.
 */

#include <linux/hash.h>

#include "alloc.h"
#include "el0pmu.h"

static enum el0pmu_side side_of(const struct perf_event *event)
{
	return el0pmu_is_ours(event) ? EL0PMU_US : EL0PMU_HOST;
}

static enum el0pmu_side other_side(enum el0pmu_side side)
{
	return side == EL0PMU_US ? EL0PMU_HOST : EL0PMU_US;
}

/*
 * A function of time alone, so that it holds across context switches. A fixed
 * period could fall in step with a rotation and starve one of its groups.
 */
static enum el0pmu_side whose_turn(void)
{
	return hash_long(jiffies / 2, 1) ? EL0PMU_US : EL0PMU_HOST;
}

/* The host enters a chained pair under its upper counter only. */
static struct perf_event *holder_of(struct el0pmu_cpu *cpu, unsigned int counter)
{
	return el0pmu_event_on(cpu, counter) ?: el0pmu_event_on(cpu, counter + 1);
}

/**
 * el0pmu_turns_pinned_counters() - find the counters that no rotation frees
 * @cpu: this CPU
 * @cpu_wide_only: leave out the events that go away with the running task
 *
 * Return: the counters, without that of global_cycles, which can be borrowed.
 */
u64 el0pmu_turns_pinned_counters(struct el0pmu_cpu *cpu, bool cpu_wide_only)
{
	u64 busy = el0pmu_busy_counters(cpu) & ~(u64)cpu->unpausable, pinned = 0;
	unsigned int counter;

	el0pmu_drain_counters(counter, busy) {
		struct perf_event *event = holder_of(cpu, counter);

		if (el0pmu_is_pinned(event) && !(cpu_wide_only && event->hw.target))
			pinned |= BIT_ULL(counter);
	}
	return pinned;
}

static u64 flexible_counters(struct el0pmu_cpu *cpu, enum el0pmu_side side)
{
	u64 held = side == EL0PMU_US ? cpu->claimed & ~cpu->unpausable : el0pmu_host_counters(cpu);

	return held ? held & ~el0pmu_turns_pinned_counters(cpu, false) : 0;
}

static void rotate(struct el0pmu_cpu *cpu, enum el0pmu_side side)
{
	struct pmu *pmu = side == EL0PMU_US ? &el0pmu_pmu : cpu->host;
	unsigned int counter;
	u64 flexible;

	if (!pmu)
		return;

	el0pmu_cpu_hold(cpu);
	flexible = flexible_counters(cpu, side);
	el0pmu_drain_counters(counter, flexible)
		el0pmu_mark_for_rotation(holder_of(cpu, counter));
	el0pmu_cpu_drop(cpu);

	el0pmu_rotate_now(pmu);
}

static void run_handover(struct irq_work *work)
{
	struct el0pmu_cpu *cpu = container_of(work, struct el0pmu_cpu, handover);
	enum el0pmu_side first = cpu->winner ?: EL0PMU_HOST, second = other_side(first);

	cpu->handing_over = true;
	if (cpu->winner) {
		cpu->refused = second;
		rotate(cpu, second);
		cpu->refused = EL0PMU_NEITHER;
	}

	/* In a shared context that has let the winner in, and another would undo it. */
	if (!(cpu->winner && EL0PMU_SHARED_CONTEXT)) {
		rotate(cpu, first);
		/* It gets what is left, and its timer brings it back for more. */
		rotate(cpu, second);
	}
	cpu->handing_over = false;
}

void el0pmu_turns_init(struct el0pmu_cpu *cpu)
{
	INIT_LIST_HEAD(&cpu->waiting);
	cpu->handover = IRQ_WORK_INIT_HARD(run_handover);
}

/**
 * el0pmu_turns_hand_over() - have all flexible events scheduled again, soon
 * @cpu: this CPU, held
 * @winner: the side that may take the other's counters, or %EL0PMU_NEITHER
 */
void el0pmu_turns_hand_over(struct el0pmu_cpu *cpu, enum el0pmu_side winner)
{
	if (cpu->handing_over)
		return;

	if (irq_work_queue(&cpu->handover) || winner)
		cpu->winner = winner;
}

/**
 * el0pmu_turns_serve_waiting() - give free counters to the events that were promised one
 * @cpu: this CPU, held
 */
void el0pmu_turns_serve_waiting(struct el0pmu_cpu *cpu)
{
	struct perf_event *event, *next;

	/* A claim can put global_cycles on the list, but only at the head, behind us. */
	list_for_each_entry_safe(event, next, &cpu->waiting, active_entry) {
		if (el0pmu_counter_claim(cpu, event))
			continue;
		list_del_init(&event->active_entry);
		el0pmu_counter_start(cpu, event);
	}
}

/**
 * el0pmu_turns_admit() - may either driver's event try for a counter now?
 * @cpu: this CPU, held
 * @event: the event that the core is adding
 *
 * Return: true if it may.
 */
bool el0pmu_turns_admit(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	if (unlikely(!list_empty(&cpu->waiting)))
		el0pmu_turns_serve_waiting(cpu);

	if (unlikely(cpu->owner))
		return false;

	if (!el0pmu_is_pinned(event))
		return likely(!cpu->refused) || cpu->refused != side_of(event) ||
		       (EL0PMU_SHARED_CONTEXT && event->hw.target);

	/*
	 * An owner was promised every CPU, so a user's later CPU-wide event
	 * loses. The kernel's own, whose owner field is -1, do not.
	 */
	return likely(!atomic_read(&el0pmu_owners)) || event->hw.target || IS_ERR(event->owner);
}

/* Would a pinned event fit, after those that already wait, if no flexible event ran? */
static bool fits_among_pinned(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	u64 pinned = el0pmu_turns_pinned_counters(cpu, false);
	u32 free = el0pmu_machine.every.counters & ~pinned & ~cpu->unpausable;
	struct perf_event *earlier;

	list_for_each_entry(earlier, &cpu->waiting, active_entry) {
		if (earlier != cpu->global && ((el0pmu_roles(earlier) | el0pmu_roles(event)) &
					       EL0PMU_OWNER))
			return false;
		el0pmu_alloc_take(&free, el0pmu_roles(earlier), &cpu->caps);
	}

	if (el0pmu_roles(event) & EL0PMU_OWNER)
		return !pinned;

	return el0pmu_alloc_take(&free, el0pmu_roles(event), &cpu->caps) >= 0;
}

/* Does the other side have counters that the core will never take away for this event? */
static bool blocked_by_other_side(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	u64 flexible = flexible_counters(cpu, other_side(side_of(event)));
	unsigned int counter;

	if (!EL0PMU_SHARED_CONTEXT)
		return flexible;

	el0pmu_drain_counters(counter, flexible) {
		if (event->hw.target && !holder_of(cpu, counter)->hw.target)
			return true;
	}
	return false;
}

/**
 * el0pmu_turns_contend() - deal with either driver's event that found no counter
 * @cpu: this CPU, held
 * @event: the event that the core is adding
 *
 * Return: 0 if it is a pinned event of ours and now waits for the host's
 * flexible events to leave, otherwise -EAGAIN.
 */
int el0pmu_turns_contend(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	enum el0pmu_side side = side_of(event);

	if (!blocked_by_other_side(cpu, event))
		return -EAGAIN;

	if (!el0pmu_is_pinned(event)) {
		if (whose_turn() == side)
			el0pmu_turns_hand_over(cpu, side);
		return -EAGAIN;
	}

	if (side != EL0PMU_US || !fits_among_pinned(cpu, event))
		return -EAGAIN;

	list_add_tail(&event->active_entry, &cpu->waiting);
	el0pmu_turns_hand_over(cpu, EL0PMU_US);
	return 0;
}

/**
 * el0pmu_turns_give_way() - free one of our flexible groups for a pinned host event
 * @cpu: this CPU, paused
 *
 * Return: false if there is none left.
 */
bool el0pmu_turns_give_way(struct el0pmu_cpu *cpu)
{
	u64 flexible = flexible_counters(cpu, EL0PMU_US);
	struct perf_event *leader;
	unsigned int counter;

	if (!flexible)
		return false;

	leader = el0pmu_event_on(cpu, __ffs(flexible))->group_leader;
	el0pmu_drain_counters(counter, flexible) {
		struct perf_event *event = el0pmu_event_on(cpu, counter);

		if (event && el0pmu_is_ours(event) && event->group_leader == leader) {
			el0pmu_counter_free(cpu, event);
			perf_event_update_userpage(event);
			el0pmu_mark_for_rotation(event);
		}
	}

	el0pmu_turns_hand_over(cpu, EL0PMU_HOST);
	return true;
}
