// SPDX-License-Identifier: GPL-2.0-only
/*
 * global_cycles: a free-running cycle counter on every CPU, for every task.
 *
 * Each CPU has a pinned event that the perf core does not know of, since one
 * that it knew would pin the module and die with its CPU. Like any of ours, it
 * survives power-down. It counts up from 0 in 64 bits, so it never interrupts.
 */

#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "host.h"

static bool global_cycles;

/* The module's parameter lock covers these. Hotplug reads enabled under its own. */
static bool loaded;
static bool enabled;

static DEFINE_PER_CPU(struct perf_event *, global_event);

bool el0pmu_global_enabled(void)
{
	return READ_ONCE(enabled);
}

/**
 * el0pmu_global_apply() - start or stop this CPU's counter, as the parameter says
 * @cpu: this CPU, held
 * @task: the task that runs here, or is about to
 */
void el0pmu_global_apply(struct el0pmu_cpu *cpu, const struct task_struct *task)
{
	bool wanted = enabled && el0pmu_cpu_serves(cpu, task);

	if (wanted && !cpu->global) {
		cpu->global = this_cpu_read(global_event);
		cpu->host_grants = false;
		list_add_tail(&cpu->global->active_entry, &cpu->waiting);
		el0pmu_turns_serve_waiting(cpu);
		if (!cpu->unpausable)
			el0pmu_turns_hand_over(cpu, EL0PMU_NEITHER);
	} else if (!wanted && cpu->global) {
		el0pmu_counter_free(cpu, cpu->global);
		cpu->global = NULL;
	}
}

static void apply_here(void *unused)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_cpu_pause(cpu);
	el0pmu_global_apply(cpu, current);
	el0pmu_cpu_release(cpu);
}

static int enable(bool on)
{
	int err;

	if (on == enabled)
		return 0;

	if (on) {
		err = el0pmu_watch_get(EL0PMU_WATCH_SWITCHES, true);
		if (err)
			return err;
		el0pmu_host_get();
	}

	cpus_read_lock();
	WRITE_ONCE(enabled, on);
	on_each_cpu(apply_here, NULL, true);
	cpus_read_unlock();

	if (!on) {
		el0pmu_host_put();
		el0pmu_watch_put(EL0PMU_WATCH_SWITCHES);
	}
	return 0;
}

static int set_global_cycles(const char *text, const struct kernel_param *param)
{
	int err = param_set_bool(text, param);

	if (err || !loaded)
		return err;

	err = enable(global_cycles);
	global_cycles = enabled;
	return err;
}

static const struct kernel_param_ops global_cycles_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_global_cycles,
	.get = param_get_bool,
};
module_param_cb(global_cycles, &global_cycles_ops, &global_cycles, 0644);
MODULE_PARM_DESC(global_cycles, "Let every task read a free-running PMCCNTR_EL0 (default off)");

static void free_events(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		kfree(per_cpu(global_event, cpu));
}

static struct perf_event *new_event(int cpu)
{
	struct perf_event *event = kzalloc_node(sizeof(*event), GFP_KERNEL, cpu_to_node(cpu));
	struct el0pmu_config config;

	if (!event)
		return NULL;

	event->pmu = &el0pmu_pmu;
	event->group_leader = event;
	event->attr.pinned = 1;
	INIT_LIST_HEAD(&event->active_entry);

	/* An attr with nothing else set is valid on every PMU. */
	el0pmu_config_decode(&event->attr, EL0PMU_EVENT_CYCLES, &el0pmu_machine.every,
			     el0pmu_machine.vhe, &config);
	config.roles |= EL0PMU_GLOBAL;
	el0pmu_event_configure(event, &config);
	return event;
}

/**
 * el0pmu_global_init() - obey the parameter from now on
 *
 * Return: 0 or a negative error.
 */
int el0pmu_global_init(void)
{
	int cpu, err = 0;

	for_each_possible_cpu(cpu) {
		per_cpu(global_event, cpu) = el0pmu_injected_error() ? NULL : new_event(cpu);
		if (!per_cpu(global_event, cpu))
			err = -ENOMEM;
	}

	kernel_param_lock(THIS_MODULE);
	if (!err)
		err = enable(global_cycles);
	loaded = !err;
	kernel_param_unlock(THIS_MODULE);

	if (err)
		free_events();
	return err;
}

/**
 * el0pmu_global_exit() - undo el0pmu_global_init()
 */
void el0pmu_global_exit(void)
{
	/* The parameter stays writable until the module is gone. */
	kernel_param_lock(THIS_MODULE);
	loaded = false;
	enable(false);
	kernel_param_unlock(THIS_MODULE);

	free_events();
}
