// SPDX-License-Identifier: GPL-2.0-only
/* The parts of counter.h that are not on the path of a context switch. */

#include "counter.h"

void el0pmu_counter_start(struct el0pmu_cpu *cpu, struct el0pmu_event *event)
{
	__el0pmu_counter_start(cpu, event);
}

void el0pmu_counter_stop(struct el0pmu_cpu *cpu, struct el0pmu_event *event)
{
	__el0pmu_counter_stop(cpu, event);
}

/**
 * el0pmu_counter_rewind() - give a running event on a 32-bit counter its whole range again
 * @cpu: this CPU, held
 * @event: the event
 */
void el0pmu_counter_rewind(struct el0pmu_cpu *cpu, struct el0pmu_event *event)
{
	el0pmu_counter_stop(cpu, event);
	event->raw = EL0PMU_NARROW_START;
	el0pmu_counter_start(cpu, event);
}

/**
 * el0pmu_counters_switch_world() - apply exclude_guest and exclude_host
 * @cpu: this CPU, held
 * @in_guest: KVM is about to enter a guest, rather than just back from one
 */
void el0pmu_counters_switch_world(struct el0pmu_cpu *cpu, bool in_guest)
{
	u32 running = el0pmu_running_events(cpu);
	unsigned int counter;

	el0pmu_assert_held(cpu);
	cpu->counters.in_guest = in_guest;
	el0pmu_drain_counters(counter, running)
		el0pmu_counter_set_type(cpu, el0pmu_event_on(cpu, counter));
	el0pmu_regs_sync(&cpu->hw.regs);
}
