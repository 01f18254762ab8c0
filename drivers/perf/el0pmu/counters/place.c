// SPDX-License-Identifier: GPL-2.0-only
/* Moving events between counters, for those who need particular ones. */

#include "own.h"
#include "place.h"

enum el0pmu_need el0pmu_need_of(const struct el0pmu_event *event)
{
	if (el0pmu_has_role(event, EL0PMU_PLACEHOLDER))
		return EL0PMU_NEED_OF_THREAD;
	if (el0pmu_has_role(event, EL0PMU_BARE))
		return EL0PMU_NEED_OF_BARE_EVENT;
	if (el0pmu_has_role(event, EL0PMU_GLOBAL))
		return EL0PMU_NEED_OF_GLOBAL;

	/* With no page to give an index, the program must be reading PMCCNTR_EL0. */
	if (el0pmu_has_role(event, EL0PMU_BARE_IF_UNMAPPED) && !el0pmu_page_exists(event->perf))
		return EL0PMU_NEED_OF_UNMAPPED;
	return EL0PMU_NEEDS_ANY_COUNTER;
}

static bool move_ours(struct el0pmu_cpu *cpu, struct el0pmu_event *event, u32 avoided)
{
	u32 free = el0pmu_claimable_counters(cpu, event->config.roles) & ~avoided;
	int counter = el0pmu_policy_take(&free, event->config.roles, &cpu->hw.caps);
	bool had_cycle_counter = event->counter == EL0PMU_CYCLE_COUNTER;
	bool running = !el0pmu_counter_is_stopped(event);

	if (counter < 0)
		return false;

	__el0pmu_place_free(cpu, event);
	if (had_cycle_counter)
		event->left_at = event->raw;
	el0pmu_place_occupy(cpu, event, counter);
	if (running)
		el0pmu_counter_start(cpu, event);
	else
		perf_event_update_userpage(event->perf);
	return true;
}

/* Moves either driver's event to a free counter that is not one of @avoided, if there is one. */
static bool move(struct el0pmu_cpu *cpu, struct perf_event *perf, u32 avoided)
{
	u32 before = el0pmu_armpmu_counters(cpu);
	bool moved;

	if (el0pmu_is_ours(perf))
		return move_ours(cpu, to_el0pmu_event(perf), avoided);

	moved = el0pmu_armpmu_move(cpu, perf, avoided);
	el0pmu_regs_forget(&cpu->hw.regs, before | el0pmu_armpmu_counters(cpu));
	/* armpmu stops a counter with no ISB, and we may write to it next. */
	el0pmu_hw_settle();
	return moved;
}

/**
 * el0pmu_place_clear() - move other events out of some event counters
 * @cpu: this CPU, held, with no counters reserved for sets but the cycle counter
 * @counters: the counters
 *
 * Return: true if they are all free now.
 */
bool el0pmu_place_clear(struct el0pmu_cpu *cpu, u32 counters)
{
	u32 busy;

	while ((busy = counters & el0pmu_busy_counters(cpu))) {
		if (!move(cpu, el0pmu_occupant(cpu, __ffs(busy)), counters))
			return false;
	}
	return true;
}

/* global_cycles waits while a thread has the cycle counter to itself. */
static void suspend_global(struct el0pmu_cpu *cpu)
{
	__el0pmu_place_free(cpu, cpu->counters.global);
	cpu->counters.unpausable = 0;
	list_add(&cpu->counters.global->waiting, &cpu->counters.waiting);
}

/**
 * el0pmu_place_borrow_cycle_counter() - clear the cycle counter of a less needy event
 * @cpu: this CPU, held
 * @need: the borrower's
 * @start: the value with which the borrower will load it
 *
 * Return: true if it is free now.
 */
bool el0pmu_place_borrow_cycle_counter(struct el0pmu_cpu *cpu, enum el0pmu_need need, s64 start)
{
	struct perf_event *occupant = el0pmu_entry_of(cpu, EL0PMU_CYCLE_COUNTER);
	struct el0pmu_event *ours = NULL;

	if (occupant && el0pmu_is_ours(occupant))
		ours = to_el0pmu_event(occupant);
	if (ours && el0pmu_need_of(ours) >= need)
		return false;

	if (ours && ours == cpu->counters.global) {
		suspend_global(cpu);
	} else if (occupant) {
		if (!el0pmu_free_counters(cpu) || !move(cpu, occupant, EL0PMU_CYCLE_BIT))
			return false;
		cpu->counters.displaced = true;
	}

	cpu->counters.borrowed_at = start;
	return true;
}

static bool counts_cycles(const struct perf_event *perf)
{
	return (el0pmu_roles_of(perf) & (EL0PMU_CYCLES | EL0PMU_PLACEHOLDER)) == EL0PMU_CYCLES;
}

/**
 * el0pmu_place_refill_cycle_counter() - bring back an event that was moved off it
 * @cpu: this CPU, held, on which the cycle counter has just been freed
 *
 * Left where it is, a pinned event such as the watchdog would cost everyone a counter.
 */
void el0pmu_place_refill_cycle_counter(struct el0pmu_cpu *cpu)
{
	u32 busy = el0pmu_busy_counters(cpu);
	unsigned int counter;

	if (!cpu->counters.displaced)
		return;

	cpu->counters.displaced = false;
	el0pmu_drain_counters(counter, busy) {
		struct perf_event *perf = el0pmu_entry_of(cpu, counter);

		if (perf && counts_cycles(perf)) {
			move(cpu, perf, U32_MAX ^ EL0PMU_CYCLE_BIT);
			return;
		}
	}
}

/**
 * el0pmu_place_return_cycle_counter() - undo el0pmu_place_borrow_cycle_counter()
 * @cpu: this CPU, held, on which the borrower has just freed the counter
 * @end: the value at which the borrower left it
 */
void el0pmu_place_return_cycle_counter(struct el0pmu_cpu *cpu, s64 end)
{
	struct el0pmu_counters *counters = &cpu->counters;

	/*
	 * global_cycles was off the counter while this thread had it. Add the
	 * thread's cycles, so that it does not stand still.
	 */
	if (counters->global)
		counters->global->raw += end - counters->borrowed_at;
	else
		el0pmu_place_refill_cycle_counter(cpu);
}

/* The rare part of el0pmu_place_free(). */
void el0pmu_place_cycle_counter_freed(struct el0pmu_cpu *cpu, const struct el0pmu_event *event)
{
	if (event == cpu->counters.global)
		cpu->counters.unpausable = 0;

	if (el0pmu_has_role(event, EL0PMU_BARE))
		el0pmu_place_return_cycle_counter(cpu, event->raw);
	else if (!cpu->counters.global || event == cpu->counters.global)
		el0pmu_place_refill_cycle_counter(cpu);
}

/**
 * el0pmu_place_take_pmu() - lend the whole PMU, if nobody but global_cycles is on it
 * @cpu: this CPU, held
 * @image: the owner's registers
 *
 * Return: true if it was lent.
 */
bool el0pmu_place_take_pmu(struct el0pmu_cpu *cpu, struct el0pmu_image *image)
{
	if (cpu->counters.owner || el0pmu_busy_counters(cpu) != cpu->counters.unpausable)
		return false;

	if (cpu->counters.unpausable)
		suspend_global(cpu);
	el0pmu_own_enter(cpu, image);
	return true;
}

/* If so, a bare mrs gives the thread its own cycles already. */
static bool thread_has_cycle_counter(const struct el0pmu_cpu *cpu)
{
	return (cpu->counters.claimed & EL0PMU_CYCLE_BIT) &&
	       el0pmu_need_of(el0pmu_event_on(cpu, EL0PMU_CYCLE_COUNTER)) >=
	       EL0PMU_NEED_OF_BARE_EVENT;
}

/* The rare part of el0pmu_place_claim(). */
int el0pmu_place_claim_specially(struct el0pmu_cpu *cpu, struct el0pmu_event *event)
{
	enum el0pmu_need need = el0pmu_need_of(event);

	if (el0pmu_has_role(event, EL0PMU_OWNER))
		return el0pmu_place_take_pmu(cpu, event->image) ? 0 : -EAGAIN;

	/*
	 * The next thread's loan can move an event to a 32-bit counter just before its
	 * own thread is switched out. A bare mrs must not see it start again from 0.
	 */
	if (event->raw < 0)
		event->raw = event->left_at;

	if (el0pmu_place_borrow_cycle_counter(cpu, need, el0pmu_count_resume(event->raw, true))) {
		el0pmu_place_occupy(cpu, event, EL0PMU_CYCLE_COUNTER);
		if (event == cpu->counters.global)
			cpu->counters.unpausable = EL0PMU_CYCLE_BIT;
		return 0;
	}

	/* On an event counter it would count, but its program would read somebody else's cycles. */
	if (need == EL0PMU_NEED_OF_BARE_EVENT && !thread_has_cycle_counter(cpu))
		return -EAGAIN;

	return el0pmu_place_claim_free_counter(cpu, event, event->config.roles);
}
