// SPDX-License-Identifier: GPL-2.0-only
/*
 * The counter behind global_cycles, which runs freely on every CPU.
 *
 * Each CPU has a pinned event that the perf core does not know of, since one
 * that it knew would hold the module and die with its CPU. Like any of ours, it
 * survives power-down. It counts up from 0 in 64 bits, so it never interrupts.
 */

#include <linux/cpu.h>

#include "counters.h"
#include "global.h"
#include "handover.h"

/* The CPU hotplug lock covers changes to this. */
static bool enabled;

static DEFINE_PER_CPU(struct el0pmu_event *, global_event);

bool el0pmu_global_enabled(void)
{
	return READ_ONCE(enabled);
}

/**
 * el0pmu_global_apply() - start or stop this CPU's counter, as the parameter says
 * @cpu: this CPU, paused
 * @task: the task that runs here, or is about to
 */
void el0pmu_global_apply(struct el0pmu_cpu *cpu, const struct task_struct *task)
{
	struct el0pmu_counters *counters = &cpu->counters;
	bool wanted = enabled && el0pmu_cpu_serves(cpu, task);

	el0pmu_assert_held(cpu);
	if (wanted && !counters->global) {
		/* A thread that has borrowed the counter must do so again, from this event. */
		if (counters->lot.running && (counters->lot.reserved & EL0PMU_CYCLE_BIT))
			el0pmu_lot_release(cpu);

		counters->global = this_cpu_read(global_event);
		list_add_tail(&counters->global->waiting, &counters->waiting);
		el0pmu_turns_serve_events(cpu);
		if (!counters->unpausable)
			el0pmu_handover_request(cpu, 0);
	} else if (!wanted && counters->global) {
		el0pmu_turns_remove(cpu, counters->global);
		counters->global = NULL;
	}
}

static void apply_here(void *unused)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_pause(cpu);
	el0pmu_global_apply(cpu, current);
	el0pmu_commit_and_unhold(cpu);
}

/**
 * el0pmu_global_enable() - start or stop the counter on every CPU
 * @on: start it. The caller keeps armpmu wrapped for as long as it is on.
 */
void el0pmu_global_enable(bool on)
{
	cpus_read_lock();
	WRITE_ONCE(enabled, on);
	on_each_cpu(apply_here, NULL, true);
	cpus_read_unlock();
}

/**
 * el0pmu_global_destroy() - free the events, which must be off
 */
void el0pmu_global_destroy(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		el0pmu_private_event_destroy(per_cpu(global_event, cpu));
}

/**
 * el0pmu_global_create() - make the events
 *
 * Return: 0, or -ENOMEM with none made.
 */
int el0pmu_global_create(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(global_event, cpu) = el0pmu_private_event_create(cpu, EL0PMU_GLOBAL);
		if (!per_cpu(global_event, cpu)) {
			el0pmu_global_destroy();
			return -ENOMEM;
		}
	}
	return 0;
}
