// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lending the whole PMU to a thread that programs it itself, the "owner".
 *
 * Nobody else has a counter while an owner runs. It may have asked through a
 * perf event or through the device; either way it is known here by its image.
 */

#include <linux/slab.h>

#include "census.h"
#include "own.h"

atomic_t el0pmu_owners;

static void look_for_pinned(void *found)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();
	struct el0pmu_census census;

	el0pmu_census_take(cpu, &census);
	if (el0pmu_census_pinned(cpu, &census) & census.cpu_wide)
		WRITE_ONCE(*(bool *)found, true);
}

/**
 * el0pmu_own_register() - promise a new owner every CPU
 * @image: zeroed; receives its first registers
 * @cycles_type: the cycle counter's filter
 *
 * Return: 0, or -EBUSY if a CPU-wide pinned event has a counter somewhere.
 */
int el0pmu_own_register(struct el0pmu_image *image, u64 cycles_type)
{
	bool pinned = false;

	el0pmu_image_init(image, cycles_type);

	/* Count first: a pinned event then either shows up below or is turned away. */
	atomic_inc(&el0pmu_owners);
	on_each_cpu(look_for_pinned, &pinned, true);
	if (!pinned)
		return 0;

	el0pmu_own_unregister();
	return -EBUSY;
}

/**
 * el0pmu_own_register_heir() - the same for a thread that the running owner starts
 * @image: zeroed; receives its first registers
 * @cycles_type: the cycle counter's filter, in case the parent is without the PMU
 *
 * Programs set the PMU up once and then start threads, which expect to find it so.
 */
void el0pmu_own_register_heir(struct el0pmu_image *image, u64 cycles_type)
{
	struct el0pmu_cpu *cpu;
	unsigned long flags;

	atomic_inc(&el0pmu_owners);
	local_irq_save(flags);
	cpu = el0pmu_this_cpu();
	if (cpu->counters.owner)
		el0pmu_image_copy_live(&cpu->hw, image);
	else
		el0pmu_image_init(image, cycles_type);
	local_irq_restore(flags);
}

void el0pmu_own_unregister(void)
{
	atomic_dec(&el0pmu_owners);
}

/**
 * el0pmu_own_event_init() - set up an event that has the role %EL0PMU_OWNER
 * @event: the event
 *
 * Return: 0, -EINVAL unless it counts for a task, -EBUSY or -ENOMEM.
 */
int el0pmu_own_event_init(struct el0pmu_event *event)
{
	struct el0pmu_image *image;
	int err = 0;

	if (!event->perf->hw.target || is_sampling_event(event->perf))
		return -EINVAL;

	image = kzalloc(sizeof(*image), GFP_KERNEL);
	if (!image)
		return -ENOMEM;

	if (event->perf->parent)
		el0pmu_own_register_heir(image, event->config.type);
	else
		err = el0pmu_own_register(image, event->config.type);

	if (err)
		kfree(image);
	else
		event->image = image;
	return err;
}

/**
 * el0pmu_own_event_destroy() - undo el0pmu_own_event_init()
 * @event: no longer on any CPU
 */
void el0pmu_own_event_destroy(struct el0pmu_event *event)
{
	el0pmu_own_unregister();
	kfree(event->image);
}

/**
 * el0pmu_own_enter() - load an owner's registers
 * @cpu: this CPU, held, with every counter free
 * @image: the owner's
 */
void el0pmu_own_enter(struct el0pmu_cpu *cpu, struct el0pmu_image *image)
{
	el0pmu_assert_held(cpu);
	cpu->counters.owner = image;
	el0pmu_image_load(&cpu->hw, image);
}

/**
 * el0pmu_own_leave() - save the owner's registers, and make the PMU the drivers' again
 * @cpu: this CPU, held, with an owner
 */
void el0pmu_own_leave(struct el0pmu_cpu *cpu)
{
	el0pmu_assert_held(cpu);
	el0pmu_image_unload(&cpu->hw, cpu->counters.owner);
	cpu->counters.owner = NULL;
}
