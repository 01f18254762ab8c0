// SPDX-License-Identifier: GPL-2.0-only
/*
 * One set of a thread's counters, and its view. Nothing here touches a register.
 *
 * Every counter of a set is used as a signed 32-bit one, whatever its width, so
 * that a reader needs no look at the width: see hw/count.h.
 *
 * Once a set is in its thread's table, it is used only on that thread's CPU,
 * while that is held. The thread is then in the kernel, so writes to the view
 * need no order among themselves.
 */

#include <linux/slab.h>

#include "../hw/count.h"
#include "set.h"

/**
 * el0pmu_set_create() - make a set whose counts are 0, and clear its view
 * @view: its view, mapped in the kernel
 * @configs: its events
 * @size: how many there are
 * @watches_switches: the view is to report switches
 *
 * Return: the set, which kfree() frees, or NULL.
 */
struct el0pmu_set *el0pmu_set_create(struct el0pmu_set_view *view,
				     const struct el0pmu_config *configs, unsigned int size,
				     bool watches_switches)
{
	struct el0pmu_set *set = kzalloc(struct_size(set, members, size), GFP_KERNEL_ACCOUNT);
	unsigned int i;

	if (!set)
		return NULL;

	set->view = memset(view, 0, sizeof(*view));
	set->shape.size = size;
	set->sequence = 1;
	set->fresh = true;
	set->watches_switches = watches_switches;
	for (i = 0; i < size; i++) {
		set->members[i].type = configs[i].type;
		if (configs[i].roles & EL0PMU_CYCLES)
			set->shape.cycles |= BIT(i);
	}
	return set;
}

/**
 * el0pmu_set_collect() - add the counters' values to the counts, and leave the counters
 * @set: a set, placed or not
 * @values: what each counter held when it was stopped
 */
void el0pmu_set_collect(struct el0pmu_set *set, const u64 *values)
{
	unsigned int i;

	for (i = 0; set->counters && i < set->shape.size; i++)
		set->members[i].offset += el0pmu_count_extend(values[set->counter[i]], false);
	set->counters = 0;
}

/**
 * el0pmu_set_lay_out() - work out what a set's counters start with
 * @set: a set that is not placed, but has its counters chosen
 * @counters: those, as a mask
 * @wide: the counters that have 64 bits
 * @types: receives the type registers, by counter
 * @values: receives the values, by counter
 */
void el0pmu_set_lay_out(struct el0pmu_set *set, u32 counters, u32 wide, u64 *types, u64 *values)
{
	unsigned int i;

	set->counters = counters;
	for (i = 0; i < set->shape.size; i++) {
		unsigned int counter = set->counter[i];

		types[counter] = set->members[i].type;
		values[counter] = el0pmu_count_truncate(EL0PMU_NARROW_START, wide & BIT(counter));
		set->members[i].offset -= EL0PMU_NARROW_START;
	}
}

/* Events take counters from the lowest up, so the mask alone shows that event n has counter n. */
bool el0pmu_set_is_direct(const struct el0pmu_set *set)
{
	unsigned int last = set->shape.size - 1;

	return set->counters == GENMASK(last, 0) && set->counter[last] == last &&
	       last != EL0PMU_CYCLE_COUNTER;
}

/**
 * el0pmu_set_publish() - write a set's view
 * @set: the set
 *
 * A set that has missed events shows no counters until its thread has taken
 * note, so that no two reads can span the gap without a failure between them.
 */
void el0pmu_set_publish(struct el0pmu_set *set)
{
	struct el0pmu_set_view *view = set->view;
	unsigned int i;

	set->sequence += 2;
	view->sequence = set->sequence;
	view->direct = !set->lost && el0pmu_set_is_direct(set) ? set->sequence : 0;
	view->counters = set->lost ? 0 : set->counters;
	view->lost = set->lost;
	view->losses = set->losses;
	for (i = 0; i < set->shape.size; i++) {
		view->offset[i] = set->members[i].offset;
		view->counter[i] = set->counter[i];
	}
}

/**
 * el0pmu_set_mark_lost() - tell a set's thread if it is running without it
 * @set: a set, placed or not
 */
void el0pmu_set_mark_lost(struct el0pmu_set *set)
{
	if (set->counters || set->lost)
		return;

	set->lost = true;
	set->losses++;
	el0pmu_set_publish(set);
}

/**
 * el0pmu_set_note_switch() - report that a set's thread has come to this CPU
 * @set: the set
 */
void el0pmu_set_note_switch(struct el0pmu_set *set)
{
	if (set->watches_switches) {
		set->view->switches = ++set->switches;
		set->view->cpu = smp_processor_id();
	}
}
