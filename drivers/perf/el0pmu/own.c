// SPDX-License-Identifier: GPL-2.0-only
/*
 * Lending the whole PMU to a thread that programs it itself.
 *
 * EL0 with write access reaches every register but the interrupt enables. So
 * nobody else has a counter while the owner runs, all interrupts are masked,
 * and nothing that it wrote is left behind.
 */

#include <linux/slab.h>

#include "el0pmu.h"

/* A thread's registers while it is not running; event->pmu_private. */
struct own_regs {
	u64 pmcr;
	u64 enabled;
	u64 overflowed;
	u64 selected;
	u64 type[EL0PMU_MAX_COUNTERS];
	u64 value[EL0PMU_MAX_COUNTERS];
};

/* Owner events in existence, running or not. */
atomic_t el0pmu_owners;

static void save_controls(struct own_regs *own)
{
	own->pmcr = read_sysreg(pmcr_el0);
	own->enabled = read_sysreg(pmcntenset_el0);
	own->selected = read_sysreg(pmselr_el0);
}

static void save_counters(struct own_regs *own, u32 counters)
{
	unsigned int counter;

	own->overflowed = read_sysreg(pmovsset_el0);
	el0pmu_drain_counters(counter, counters) {
		own->type[counter] = el0pmu_hw_read_type(counter);
		own->value[counter] = el0pmu_hw_read_value(counter);
	}
}

/**
 * el0pmu_own_enter() - load an owner's registers
 * @cpu: this CPU, held, with every counter free
 * @event: the owner
 */
void el0pmu_own_enter(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	const struct own_regs *own = event->pmu_private;
	u32 counters = cpu->caps.counters, left = counters;
	unsigned int counter;

	cpu->owner = event;
	el0pmu_hw_quiesce(counters);
	/* Whatever an NMI put off belonged to events that are gone. */
	cpu->masked = 0;

	el0pmu_drain_counters(counter, left) {
		el0pmu_hw_write_type(counter, own->type[counter]);
		el0pmu_hw_write_value(counter, own->value[counter]);
	}
	write_sysreg(own->overflowed & counters, pmovsset_el0);
	write_sysreg(own->selected, pmselr_el0);
	write_sysreg(own->pmcr & ARMV8_PMU_PMCR_MASK, pmcr_el0);
	isb();
	write_sysreg(own->enabled & counters, pmcntenset_el0);
}

/**
 * el0pmu_own_leave() - save the owner's registers, and make the PMU the drivers' again
 * @cpu: this CPU, held, with an owner
 */
void el0pmu_own_leave(struct el0pmu_cpu *cpu)
{
	struct own_regs *own = cpu->owner->pmu_private;

	save_controls(own);
	write_sysreg(cpu->regs.pmcr, pmcr_el0);
	isb();
	save_counters(own, cpu->caps.counters);

	/* A reader that is preempted after selecting a counter needs a valid one. */
	write_sysreg(0, pmselr_el0);
	el0pmu_hw_quiesce(cpu->caps.counters);
	el0pmu_regs_forget_all(&cpu->regs);
	cpu->owner = NULL;

	/* A switch does not bring CPU-wide events back; they would wait for a tick. */
	el0pmu_turns_hand_over(cpu, EL0PMU_NEITHER);
}

/* Programs set the PMU up once and then start threads, which expect to find it so. */
static void copy_from_running_owner(struct own_regs *own)
{
	struct el0pmu_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = el0pmu_this_cpu();
	if (cpu->owner) {
		save_controls(own);
		save_counters(own, cpu->caps.counters);
	}
	local_irq_restore(flags);
}

static void look_for_pinned(void *found)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	if (el0pmu_turns_pinned_counters(cpu, true))
		WRITE_ONCE(*(bool *)found, true);
}

/**
 * el0pmu_own_init() - set up an owner event
 * @event: a configured event with the role %EL0PMU_OWNER
 *
 * Return: 0, -EINVAL unless it counts for a task, -EBUSY if a CPU-wide pinned
 * event has a counter somewhere, or -ENOMEM.
 */
int el0pmu_own_init(struct perf_event *event)
{
	struct own_regs *own;
	bool pinned = false;

	if (!event->hw.target || is_sampling_event(event))
		return -EINVAL;

	own = kzalloc(sizeof(*own), GFP_KERNEL);
	if (!own)
		return -ENOMEM;

	own->pmcr = ARMV8_PMU_PMCR_E | ARMV8_PMU_PMCR_LC;
	own->enabled = EL0PMU_CYCLE_BIT;
	own->type[EL0PMU_CYCLE_COUNTER] = event->hw.config_base;
	event->pmu_private = own;

	/* Count first: a pinned event then either shows up below or is turned away. */
	atomic_inc(&el0pmu_owners);
	if (event->parent)
		copy_from_running_owner(own);
	else
		on_each_cpu(look_for_pinned, &pinned, true);

	if (pinned) {
		el0pmu_own_destroy(event);
		return -EBUSY;
	}
	return 0;
}

/**
 * el0pmu_own_destroy() - undo el0pmu_own_init()
 * @event: the owner, no longer on any CPU
 */
void el0pmu_own_destroy(struct perf_event *event)
{
	atomic_dec(&el0pmu_owners);
	kfree(event->pmu_private);
	event->pmu_private = NULL;
}
