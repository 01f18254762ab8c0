// SPDX-License-Identifier: GPL-2.0-only
/* Laying a thread's sets out on a CPU's counters. */

#include "lot.h"
#include "own.h"

/* The last name that was given to a layout's types. */
static atomic64_t type_names;

/* Returns the bits that all the event counters have set. */
static u32 stop_and_save(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets)
{
	u32 reserved = cpu->counters.lot.reserved;

	el0pmu_assert_held(cpu);
	cpu->counters.wanted &= ~reserved;
	el0pmu_regs_disable(&cpu->hw.regs, reserved);
	return el0pmu_hw_read_values(sets->image.value, reserved);
}

/* The counters must be stopped. Returns true if they had other types. */
static bool load(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets)
{
	u32 left = sets->counters;
	bool differed = false;
	unsigned int counter;

	el0pmu_assert_held(cpu);
	el0pmu_drain_counters(counter, left)
		differed |= el0pmu_regs_set_type(&cpu->hw.regs, counter, sets->image.type[counter]);
	el0pmu_regs_write_values(&cpu->hw.regs, sets->image.value, sets->counters);
	el0pmu_lot_note_loaded(cpu, sets);
	return differed;
}

/**
 * el0pmu_lot_can_park() - may the lot stay reserved when its thread goes?
 * @cpu: this CPU, held
 *
 * Return: false if there is none, if its thread lacks something, or if somebody
 * is waiting for a counter. Also false on a CPU that is going offline: nobody
 * could unpark the lot there, and armpmu would keep it after we were unloaded.
 */
bool el0pmu_lot_can_park(const struct el0pmu_cpu *cpu)
{
	const struct el0pmu_lot *lot = &cpu->counters.lot;

	return lot->reserved && !(lot->running && lot->running->missing) &&
	       list_empty(&cpu->counters.waiting) && cpu->counters.online;
}

/**
 * el0pmu_lot_park() - stop and save the running thread's counters, and keep them reserved
 * @cpu: this CPU, held
 *
 * Return: false, with nothing done, if that cannot be.
 */
bool el0pmu_lot_park(struct el0pmu_cpu *cpu)
{
	struct el0pmu_sets *sets = cpu->counters.lot.running;

	if (!sets || !el0pmu_lot_can_park(cpu))
		return false;

	el0pmu_lot_note_parked(cpu, sets, cpu->counters.lot.reserved, stop_and_save(cpu, sets));
	return true;
}

/**
 * el0pmu_lot_resume() - give the parked counters to a thread, from the next commit
 * @cpu: this CPU, held
 * @sets: the thread's
 *
 * Return: false, with nothing done, if it has to be laid out again.
 */
bool el0pmu_lot_resume(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets)
{
	struct el0pmu_lot *lot = &cpu->counters.lot;

	if (!el0pmu_lot_suits(cpu, sets) || !el0pmu_lot_can_load(cpu, sets))
		return false;

	if (!el0pmu_lot_holds(cpu, sets)) {
		/* With the lower of two names, all such threads and CPUs agree in the end. */
		if (!load(cpu, sets))
			sets->types = min(sets->types, lot->types);
		lot->types = sets->types;
	}
	el0pmu_lot_note_resumed(cpu, sets, sets->counters);
	return true;
}

static void reserve(struct el0pmu_cpu *cpu, u32 counters)
{
	struct el0pmu_lot *lot = &cpu->counters.lot;
	unsigned int counter;

	lot->reserved |= counters;
	el0pmu_drain_counters(counter, counters)
		el0pmu_place_take(cpu, lot->placeholder->perf, counter);
}

/* The counters must be stopped. */
static void give_back(struct el0pmu_cpu *cpu)
{
	struct el0pmu_lot *lot = &cpu->counters.lot;
	u32 counters = lot->reserved;
	unsigned int counter;

	/* An overflow that is not handled yet must not fall to a counter's next event. */
	el0pmu_hw_clear_overflows(counters);
	el0pmu_drain_counters(counter, counters)
		el0pmu_place_give_back(cpu, counter);
	lot->reserved = 0;
	lot->parked = 0;
	lot->loaded = NULL;
}

/**
 * el0pmu_lot_unpark() - free the counters that the last thread left reserved
 * @cpu: this CPU, held, with a parked lot
 */
void el0pmu_lot_unpark(struct el0pmu_cpu *cpu)
{
	bool had_cycle_counter = cpu->counters.lot.parked & EL0PMU_CYCLE_BIT;

	give_back(cpu);
	if (had_cycle_counter)
		el0pmu_place_refill_cycle_counter(cpu);
}

/* Turns the saved values into counts, after which the thread has no layout. */
static void collect(struct el0pmu_sets *sets)
{
	struct el0pmu_set *set;
	unsigned int i;

	el0pmu_for_each_set(set, i, sets)
		el0pmu_set_collect(set, sets->image.value);
	if (sets->lent && sets->loan.kind == EL0PMU_LOAN_OF_CYCLES)
		sets->loan.cycles = sets->image.value[EL0PMU_CYCLE_COUNTER];

	sets->counters = 0;
	sets->lent = false;
	sets->stale = true;
	/* The next commit lays the thread out again, if it is still running then. */
	sets->unsettled = true;
	sets->missing = true;
	sets->busy_when_placed = U64_MAX;
}

/**
 * el0pmu_lot_release() - take all its counters from the running thread
 * @cpu: this CPU, held, whose running thread has sets
 *
 * The views are not updated. Before the thread is next at EL0, it is laid out again.
 */
void el0pmu_lot_release(struct el0pmu_cpu *cpu)
{
	struct el0pmu_lot *lot = &cpu->counters.lot;
	struct el0pmu_sets *sets = lot->running;

	if (cpu->counters.owner == &sets->image)
		el0pmu_own_leave(cpu);

	if (lot->reserved) {
		stop_and_save(cpu, sets);
		give_back(cpu);
		if (sets->lent)
			el0pmu_place_return_cycle_counter(cpu,
							  sets->image.value[EL0PMU_CYCLE_COUNTER]);
	}
	collect(sets);
}

static void place_loan(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets)
{
	if (sets->loan.kind == EL0PMU_LOAN_OF_PMU) {
		sets->lent = el0pmu_place_take_pmu(cpu, &sets->image);
	} else if (el0pmu_place_borrow_cycle_counter(cpu, EL0PMU_NEED_OF_THREAD,
						     sets->loan.cycles)) {
		sets->image.type[EL0PMU_CYCLE_COUNTER] = sets->loan.type;
		sets->image.value[EL0PMU_CYCLE_COUNTER] = sets->loan.cycles;
		reserve(cpu, EL0PMU_CYCLE_BIT);
		sets->lent = true;
	}

	if (sets->lent)
		el0pmu_sets_end_loss(sets);
}

/* Sets are checked when they are opened, but a lesser CPU may have come online since. */
static bool can_count(const struct el0pmu_cpu *cpu, const struct el0pmu_set *set)
{
	unsigned int i;

	for (i = 0; el0pmu_machine.mixed && i < set->shape.size; i++) {
		if (!el0pmu_caps_can_count(&cpu->hw.caps, &el0pmu_machine, set->members[i].type,
					   false))
			return false;
	}
	return true;
}

static void lay_out(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets, struct el0pmu_set *set,
		    u32 counters)
{
	reserve(cpu, counters);
	el0pmu_set_lay_out(set, counters, cpu->hw.caps.wide, sets->image.type, sets->image.value);
}

static void place_first_set(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets)
{
	struct el0pmu_set *set, *first = NULL;
	struct el0pmu_shape others = { };
	unsigned int i;
	u32 lowest;

	el0pmu_for_each_set(set, i, sets) {
		if (set->first) {
			first = set;
		} else {
			others.size += set->shape.size;
			others.cycles |= set->shape.cycles;
		}
	}
	if (!first || !can_count(cpu, first))
		return;

	lowest = el0pmu_policy_direct(el0pmu_claimable_counters(cpu, EL0PMU_READER),
				      first->shape.size, others, &cpu->hw.caps);
	if (!lowest || !el0pmu_place_clear(cpu, lowest))
		return;

	for (i = 0; i < first->shape.size; i++)
		first->counter[i] = i;
	lay_out(cpu, sets, first, lowest);
}

static void place_other_sets(struct el0pmu_cpu *cpu, struct el0pmu_sets *sets, bool fresh)
{
	u32 counters, free = el0pmu_claimable_counters(cpu, EL0PMU_READER);
	struct el0pmu_set *set;
	unsigned int i;

	el0pmu_for_each_set(set, i, sets) {
		if (set->counters || set->fresh != fresh || !can_count(cpu, set))
			continue;

		counters = el0pmu_policy_take_all(&free, set->shape, &cpu->hw.caps, set->counter);
		if (counters)
			lay_out(cpu, sets, set, counters);
	}
}

/**
 * el0pmu_lot_place() - lay the running thread out on the free counters, as well as can be
 * @cpu: this CPU, held, whose running thread has sets
 *
 * This may move other events, but takes none off. What finds no room is left
 * for the caller to find room for, or to report as lost.
 */
void el0pmu_lot_place(struct el0pmu_cpu *cpu)
{
	struct el0pmu_sets *sets = cpu->counters.lot.running;
	struct el0pmu_set *set;
	unsigned int i;

	el0pmu_lot_release(cpu);

	/*
	 * A remover empties its entry and then sets this flag. If we overwrite
	 * the flag, we must see the empty entry.
	 */
	smp_store_mb(sets->stale, false);

	if (el0pmu_cpu_serves(cpu, sets->task) && !cpu->counters.owner) {
		if (sets->loan.kind)
			place_loan(cpu, sets);
		if (sets->loan.kind != EL0PMU_LOAN_OF_PMU) {
			place_first_set(cpu, sets);
			place_other_sets(cpu, sets, false);
			place_other_sets(cpu, sets, true);
		}
	}

	sets->missing = sets->loan.kind && !sets->lent;
	sets->unsettled = false;
	el0pmu_for_each_set(set, i, sets) {
		el0pmu_set_publish(set);
		sets->missing |= !set->counters;
		sets->unsettled |= set->first && !el0pmu_set_is_direct(set);
	}
	sets->unsettled |= sets->missing;
	sets->busy_when_placed = el0pmu_busy_counters(cpu);

	sets->counters = cpu->counters.lot.reserved;
	if (!sets->counters) {
		sets->stale = true;
		return;
	}
	load(cpu, sets);
	sets->types = atomic64_inc_return(&type_names);
	cpu->counters.lot.types = sets->types;
	cpu->counters.wanted |= sets->counters;
}

/**
 * el0pmu_lot_would_fit() - would anything that is missing fit if no flexible event were on?
 * @cpu: this CPU, held, whose running thread has just been laid out
 * @census: of the CPU
 *
 * Return: true if it might.
 */
bool el0pmu_lot_would_fit(const struct el0pmu_cpu *cpu, const struct el0pmu_census *census)
{
	const struct el0pmu_sets *sets = cpu->counters.lot.running;
	u32 room = el0pmu_claimable_counters(cpu, EL0PMU_READER) |
		   (census->flexible & el0pmu_machine.every.counters);
	struct el0pmu_set *set;
	unsigned int i;

	if (!census->flexible)
		return false;
	if (sets->loan.kind == EL0PMU_LOAN_OF_PMU)
		return !el0pmu_census_pinned(cpu, census);
	if (sets->loan.kind && !sets->lent)
		return true;

	el0pmu_for_each_set(set, i, sets) {
		if (!set->counters &&
		    el0pmu_policy_take_all(&room, set->shape, &cpu->hw.caps, NULL))
			return true;
	}
	return false;
}

/**
 * el0pmu_lot_rewind() - give the lot's counters their whole range again
 * @cpu: this CPU, held
 *
 * This is for an overflow, or for the timer that stands in for one. It may run
 * in an NMI, and in the middle of armpmu's walk over its events, so it leaves
 * every event where it is.
 */
void el0pmu_lot_rewind(struct el0pmu_cpu *cpu)
{
	struct el0pmu_lot *lot = &cpu->counters.lot;
	struct el0pmu_sets *sets = lot->running;
	struct el0pmu_set *set;
	unsigned int i;

	/* A thread that parked with such a counter has been marked stale. */
	if (!sets || !lot->reserved)
		return;

	stop_and_save(cpu, sets);
	el0pmu_for_each_set(set, i, sets) {
		u32 counters = set->counters;

		if (!counters)
			continue;
		el0pmu_set_collect(set, sets->image.value);
		el0pmu_set_lay_out(set, counters, cpu->hw.caps.wide, sets->image.type,
				   sets->image.value);
		el0pmu_set_publish(set);
	}
	load(cpu, sets);
	cpu->counters.wanted |= lot->reserved;
}
