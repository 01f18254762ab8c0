// SPDX-License-Identifier: GPL-2.0-only
/*
 * The host's duties, on a CPU that has no host: resetting the PMU, saving counts
 * over a power-down, and rewinding 32-bit counters. The last is also needed
 * where there is a host, but the firmware gave it no interrupt.
 */

#include "count.h"
#include "el0pmu.h"

/* A counter has nearly 2^32 events before a reader is misled: 200 a nanosecond at this rate. */
#define FOLD_PERIOD_NS	(20 * NSEC_PER_MSEC)

static u32 narrow_running(const struct el0pmu_cpu *cpu)
{
	return cpu->wanted & ~cpu->caps.wide;
}

static enum hrtimer_restart fold(struct hrtimer *timer)
{
	struct el0pmu_cpu *cpu = container_of(timer, struct el0pmu_cpu, fold_timer);
	u32 narrow = narrow_running(cpu);
	unsigned int counter;

	if (!narrow)
		return HRTIMER_NORESTART;

	el0pmu_cpu_pause(cpu);
	el0pmu_drain_counters(counter, narrow) {
		struct perf_event *event = el0pmu_event_on(cpu, counter);

		el0pmu_counter_stop(cpu, event);
		event->hw.event_base = EL0PMU_NARROW_START;
		el0pmu_counter_start(cpu, event);
	}

	/* The commit starts the timer again. */
	el0pmu_cpu_release(cpu);
	return HRTIMER_NORESTART;
}

void el0pmu_alone_init(struct el0pmu_cpu *cpu)
{
	cpu->used = &cpu->alone_used;
	cpu->slots = cpu->alone_slots;
	hrtimer_setup(&cpu->fold_timer, fold, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
}

/**
 * el0pmu_alone_start_folding() - keep the timer going while a 32-bit counter runs
 * @cpu: this CPU, held, which has no overflow interrupt
 *
 * A switch leaves the timer alone. It stops when it finds nothing to do.
 */
void el0pmu_alone_start_folding(struct el0pmu_cpu *cpu)
{
	if (narrow_running(cpu) && cpu->online && !hrtimer_is_queued(&cpu->fold_timer))
		hrtimer_start(&cpu->fold_timer, FOLD_PERIOD_NS, HRTIMER_MODE_REL_PINNED_HARD);
}

/**
 * el0pmu_alone_reset() - bring a PMU in an unknown state to rest
 * @cpu: this CPU, held
 */
void el0pmu_alone_reset(struct el0pmu_cpu *cpu)
{
	u64 pmcr = ARMV8_PMU_PMCR_LC;

	if (cpu->caps.wide & ~EL0PMU_CYCLE_BIT)
		pmcr |= ARMV8_PMU_PMCR_LP;

	write_sysreg(pmcr, pmcr_el0);
	el0pmu_hw_quiesce(cpu->caps.counters);
	el0pmu_regs_forget_all(&cpu->regs);
}

/**
 * el0pmu_alone_power_down() - stop every event before the registers are lost
 * @cpu: this CPU, paused
 */
void el0pmu_alone_power_down(struct el0pmu_cpu *cpu)
{
	u32 running = cpu->wanted;
	unsigned int counter;

	cpu->suspended = running;
	el0pmu_drain_counters(counter, running)
		el0pmu_counter_stop(cpu, el0pmu_event_on(cpu, counter));
}

/**
 * el0pmu_alone_power_up() - undo el0pmu_alone_power_down()
 * @cpu: this CPU, held
 */
void el0pmu_alone_power_up(struct el0pmu_cpu *cpu)
{
	unsigned int counter;

	el0pmu_alone_reset(cpu);
	el0pmu_drain_counters(counter, cpu->suspended)
		el0pmu_counter_start(cpu, el0pmu_event_on(cpu, counter));
}
