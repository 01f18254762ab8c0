// SPDX-License-Identifier: GPL-2.0-only
/* The life of each CPU's state: hotplug and power-down. */

#include <linux/cpu.h>
#include <linux/cpu_pm.h>

#include "commit.h"
#include "counters/global.h"
#include "cpu.h"
#include "fault.h"
#include "hw/trial.h"

static enum cpuhp_state hotplug_state;

static void commit(struct el0pmu_cpu *cpu)
{
	el0pmu_commit(cpu);
}

static void tidy(void *unused)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_hold(cpu);
	el0pmu_counters_tidy(cpu);
	el0pmu_commit_and_unhold(cpu);
}

const struct el0pmu_upcalls el0pmu_upcalls = {
	.commit = commit,
	.tidy = tidy,
	.switches = {
		.sched_in = el0pmu_thread_switch_in,
		.sched_out = el0pmu_thread_switch_out,
	},
};

static bool cycle_counter_is_busy(void)
{
	return el0pmu_busy_counters(el0pmu_this_cpu()) & EL0PMU_CYCLE_BIT;
}

/* Finds out, at a CPU's first arrival, what it can do. No counters means that it cannot count. */
static int get_to_know(unsigned int number, struct el0pmu_caps *caps)
{
	struct el0pmu_cpu *cpu = per_cpu_ptr(&el0pmu_cpus, number);
	struct pmu *armpmu;

	if (el0pmu_try_pmu(caps) != EL0PMU_COUNTS)
		return 0;

	armpmu = el0pmu_armpmu_find(number);
	if (IS_ERR(armpmu)) {
		pr_err("cannot count on CPU%u: looking for its driver gave %pe\n", number, armpmu);
		caps->counters = 0;
		/* That fails a load, but is no reason to keep a CPU offline later. */
		return hotplug_state ? 0 : PTR_ERR(armpmu);
	}
	if (!armpmu)
		return 0;

	local_irq_disable();
	el0pmu_hold(cpu);
	el0pmu_armpmu_join(cpu, armpmu, caps);
	el0pmu_unhold(cpu);
	local_irq_enable();

	if (caps->interrupt && !el0pmu_try_interrupt(cycle_counter_is_busy)) {
		caps->interrupt = false;
		caps->dead_interrupt = true;
	}
	return 0;
}

static int cpu_arrives(unsigned int number)
{
	struct el0pmu_cpu *cpu = per_cpu_ptr(&el0pmu_cpus, number);
	struct el0pmu_caps caps = cpu->hw.caps;
	int err = el0pmu_injected_error();

	if (!err && !caps.counters)
		err = get_to_know(number, &caps);
	/* Our events stay off a CPU that we cannot drive, and time_running shows it. */
	if (err || !caps.counters)
		return err;

	local_irq_disable();
	el0pmu_pause(cpu);
	el0pmu_hw_adopt(&cpu->hw, &caps, cpu->kernel.armpmu);
	el0pmu_counters_set_online(cpu, true);
	el0pmu_global_apply(cpu, current);
	el0pmu_commit_and_unhold(cpu);
	local_irq_enable();
	return 0;
}

/* On the way offline, the core removes CPU-wide events after this. */
static int cpu_departs(unsigned int number)
{
	struct el0pmu_cpu *cpu = per_cpu_ptr(&el0pmu_cpus, number);

	if (!cpu->counters.online)
		return 0;

	local_irq_disable();
	el0pmu_pause(cpu);
	el0pmu_counters_set_online(cpu, false);
	el0pmu_global_apply(cpu, current);
	el0pmu_counters_tidy(cpu);
	/* This is a kernel thread, so no access is due, whatever has gone wrong before. */
	el0pmu_access_shut(cpu);
	el0pmu_commit_and_unhold(cpu);
	local_irq_enable();

	el0pmu_counters_drain(cpu);
	el0pmu_access_drain(cpu);
	return 0;
}

static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	if (!cpu->hw.caps.counters)
		return NOTIFY_DONE;

	switch (action) {
	case CPU_PM_ENTER:
		el0pmu_hold(cpu);
		if (!el0pmu_counters_power_down(cpu))
			el0pmu_unhold(cpu);
		break;
	case CPU_PM_ENTER_FAILED:
	case CPU_PM_EXIT:
		/* The kernel clears PMUSERENR_EL0 on its way back, whether or not events run. */
		if (el0pmu_counters_power_up(cpu)) {
			el0pmu_access_mark_stale(cpu);
			el0pmu_commit_and_unhold(cpu);
		} else if (cpu->access.granted) {
			el0pmu_access_restore();
		}
		break;
	}
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = {
	.notifier_call = power_changes,
	/* After armpmu, which resets the PMU when power comes back. */
	.priority = -1,
};

static int check_for_pmu(void)
{
	switch (el0pmu_survey_machine()) {
	case EL0PMU_COUNTS:
		return 0;
	case EL0PMU_ABSENT:
		pr_err("no CPU has a PMUv3; in a virtual machine, have the hypervisor provide one\n");
		break;
	case EL0PMU_TRAPS:
		pr_err("the CPUs advertise a PMUv3, but its registers are undefined; have the hypervisor provide one\n");
		break;
	case EL0PMU_STANDS_STILL:
		pr_err("the CPUs advertise a PMUv3, but it does not count; have the hypervisor or the firmware provide one\n");
		break;
	}
	return -ENODEV;
}

/**
 * el0pmu_cpus_exit() - undo el0pmu_cpus_init()
 */
void el0pmu_cpus_exit(void)
{
	int number;

	for_each_possible_cpu(number)
		el0pmu_counters_exit(number);
}

/**
 * el0pmu_cpus_init() - see that some CPU counts, and set up the state of all
 *
 * Return: 0, -ENODEV or -ENOMEM.
 */
int el0pmu_cpus_init(void)
{
	int number, err = check_for_pmu();

	for_each_possible_cpu(number) {
		el0pmu_entries_init(per_cpu_ptr(&el0pmu_cpus, number));
		el0pmu_access_init(per_cpu_ptr(&el0pmu_cpus, number));
		err = err ?: el0pmu_counters_init(number);
	}

	if (err)
		el0pmu_cpus_exit();
	return err;
}

/**
 * el0pmu_cpus_attach() - take on every CPU, now and whenever one comes online
 *
 * Return: 0 or a negative error. Either way, PMUs of armpmu's may have been adopted.
 */
int el0pmu_cpus_attach(void)
{
	int ret = el0pmu_injected_error() ?: cpu_pm_register_notifier(&power_notifier);

	if (ret)
		return ret;

	el0pmu_armpmu_scan();
	ret = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perf/el0pmu:online", cpu_arrives,
				cpu_departs);
	if (ret < 0) {
		cpu_pm_unregister_notifier(&power_notifier);
		return ret;
	}

	hotplug_state = ret;
	return 0;
}

/**
 * el0pmu_cpus_detach() - undo el0pmu_cpus_attach(), but for the adoptions
 */
void el0pmu_cpus_detach(void)
{
	cpuhp_remove_state(hotplug_state);
	cpu_pm_unregister_notifier(&power_notifier);
}
