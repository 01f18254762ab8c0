// SPDX-License-Identifier: GPL-2.0-only
/*
 * The life of a CPU's counters, and those of armpmu's duties that fall to us
 * where it cannot do them: rewinding 32-bit counts, and saving counts over a
 * power-down.
 */

#include "counters.h"
#include "handover.h"

/* A count has nearly 2^32 events before a reader is misled: 200 a nanosecond at this rate. */
#define FOLD_PERIOD_NS	(20 * NSEC_PER_MSEC)

static u32 narrow_events(const struct el0pmu_cpu *cpu)
{
	return el0pmu_running_events(cpu) & ~cpu->hw.caps.wide;
}

static enum hrtimer_restart fold(struct hrtimer *timer)
{
	struct el0pmu_cpu *cpu = container_of(timer, struct el0pmu_cpu, counters.fold_timer);
	u32 narrow = narrow_events(cpu);
	unsigned int counter;

	el0pmu_hold(cpu);
	el0pmu_regs_disable(&cpu->hw.regs, ~cpu->counters.unpausable);
	el0pmu_drain_counters(counter, narrow)
		el0pmu_counter_rewind(cpu, el0pmu_event_on(cpu, counter));
	el0pmu_lot_rewind(cpu);

	/* The commit starts the timer again, if anything is still running. */
	el0pmu_commit_and_unhold(cpu);
	return HRTIMER_NORESTART;
}

/**
 * el0pmu_counters_start_folding() - keep the timer going while a 32-bit count runs
 * @cpu: this CPU, held, on which no overflow interrupt arrives
 *
 * A switch leaves the timer alone. It stops when it finds nothing to do.
 */
void el0pmu_counters_start_folding(struct el0pmu_cpu *cpu)
{
	struct el0pmu_counters *counters = &cpu->counters;

	if (!hrtimer_is_queued(&counters->fold_timer) && counters->online &&
	    (counters->lot.running || narrow_events(cpu)))
		hrtimer_start(&counters->fold_timer, FOLD_PERIOD_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

/**
 * el0pmu_counters_init() - set up a CPU that has never been online
 * @number: the CPU
 *
 * Return: 0 or -ENOMEM. Either way, el0pmu_counters_exit() undoes it.
 */
int el0pmu_counters_init(int number)
{
	struct el0pmu_cpu *cpu = per_cpu_ptr(&el0pmu_cpus, number);
	struct el0pmu_counters *counters = &cpu->counters;

	INIT_LIST_HEAD(&counters->waiting);
	hrtimer_setup(&counters->fold_timer, fold, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	el0pmu_handover_init(cpu);

	counters->lot.placeholder = el0pmu_private_event_create(number, EL0PMU_PLACEHOLDER);
	return counters->lot.placeholder ? 0 : -ENOMEM;
}

void el0pmu_counters_exit(int number)
{
	el0pmu_private_event_destroy(per_cpu(el0pmu_cpus, number).counters.lot.placeholder);
}

void el0pmu_counters_set_online(struct el0pmu_cpu *cpu, bool online)
{
	el0pmu_assert_held(cpu);
	cpu->counters.online = online;
}

/**
 * el0pmu_counters_drain() - wait for a departed CPU's timer and irq_work
 * @cpu: the CPU, which is no longer online and so starts no timer
 */
void el0pmu_counters_drain(struct el0pmu_cpu *cpu)
{
	hrtimer_cancel(&cpu->counters.fold_timer);
	irq_work_sync(&cpu->counters.handover.work);
}

/**
 * el0pmu_counters_tidy() - assume nothing about the counters that we do not have
 * @cpu: this CPU, held
 *
 * The free ones end up empty, and otherwise as armpmu leaves them.
 */
void el0pmu_counters_tidy(struct el0pmu_cpu *cpu)
{
	el0pmu_assert_held(cpu);
	if (!cpu->hw.caps.counters || cpu->counters.owner)
		return;

	el0pmu_counters_unpark(cpu);
	el0pmu_hw_tidy(&cpu->hw, el0pmu_free_counters(cpu), cpu->counters.claimed);
}

/**
 * el0pmu_counters_power_down() - save what armpmu does not, before the registers are lost
 * @cpu: this CPU, held, after armpmu has had its turn
 *
 * armpmu stops and starts our events with its own. That leaves CPUs that it
 * does not drive, threads' sets and an owner. The last two are on the CPU if
 * their thread suspends the machine.
 *
 * Return: true if the hold has to last until el0pmu_counters_power_up().
 */
bool el0pmu_counters_power_down(struct el0pmu_cpu *cpu)
{
	struct el0pmu_counters *counters = &cpu->counters;
	unsigned int counter;
	u32 running;

	el0pmu_assert_held(cpu);
	if (counters->owner) {
		counters->suspended_owner = counters->owner;
		el0pmu_own_leave(cpu);
	} else if (counters->lot.reserved) {
		/* armpmu has stopped the PMU for these, and will not start it if they are gone. */
		el0pmu_regs_note_stopped(&cpu->hw.regs);
		if (counters->lot.running)
			el0pmu_lot_release(cpu);
		el0pmu_counters_unpark(cpu);
	}
	if (cpu->kernel.armpmu && !counters->suspended_owner)
		return false;

	running = el0pmu_running_events(cpu);
	counters->suspended = running;
	counters->powered_down = true;
	el0pmu_regs_disable(&cpu->hw.regs, U32_MAX);
	el0pmu_drain_counters(counter, running)
		el0pmu_counter_stop(cpu, el0pmu_event_on(cpu, counter));
	return true;
}

/**
 * el0pmu_counters_power_up() - undo el0pmu_counters_power_down()
 * @cpu: this CPU, with interrupts off
 *
 * Return: true if the hold had to last, and is now the caller's to commit.
 */
bool el0pmu_counters_power_up(struct el0pmu_cpu *cpu)
{
	struct el0pmu_counters *counters = &cpu->counters;
	unsigned int counter;

	if (!counters->powered_down)
		return false;

	el0pmu_assert_held(cpu);
	counters->powered_down = false;
	el0pmu_hw_reset(&cpu->hw);
	el0pmu_drain_counters(counter, counters->suspended)
		el0pmu_counter_start(cpu, el0pmu_event_on(cpu, counter));
	if (counters->suspended_owner)
		el0pmu_own_enter(cpu, counters->suspended_owner);
	counters->suspended_owner = NULL;
	return true;
}
