// SPDX-License-Identifier: GPL-2.0-only
/* The life of a CPU's state: probing, hotplug, power-down, and the commit. */

#include <linux/cpu.h>
#include <linux/cpu_pm.h>
#include <asm/virt.h>

#include "host.h"

DEFINE_PER_CPU(struct el0pmu_cpu, el0pmu_cpus);
struct el0pmu_machine el0pmu_machine;

static enum cpuhp_state hotplug_state;

/**
 * el0pmu_cpu_commit() - make the hardware match what was decided during a hold
 * @cpu: this CPU, held once
 */
void el0pmu_cpu_commit(struct el0pmu_cpu *cpu)
{
	/* Tracepoints fire on a CPU without a PMUv3 too. */
	if (unlikely(!cpu->caps.counters))
		return;

	cpu->commit_owed = false;
	if (unlikely(!list_empty(&cpu->waiting)))
		el0pmu_turns_serve_waiting(cpu);

	el0pmu_access_sync(cpu);
	if (!cpu->wanted)
		return;

	if (unlikely(!cpu->caps.interrupt))
		el0pmu_alone_start_folding(cpu);
	/* Last, so that an event that counts the kernel sees as little of us as can be. */
	el0pmu_regs_enable(&cpu->regs, cpu->wanted, &cpu->caps);
}

/**
 * el0pmu_cpu_tidy() - assume nothing about the counters that we do not have
 * @unused: for on_each_cpu()
 *
 * The free ones end up empty, and otherwise as the host leaves them.
 *
 * Context: interrupts off, and the CPU not held.
 */
void el0pmu_cpu_tidy(void *unused)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	if (!cpu->caps.counters || cpu->owner)
		return;

	el0pmu_cpu_hold(cpu);
	el0pmu_hw_quiesce(el0pmu_free_counters(cpu));
	el0pmu_regs_forget(&cpu->regs, ~cpu->claimed);
	el0pmu_regs_blank(&cpu->regs, el0pmu_free_counters(cpu));

	if (!el0pmu_busy_counters(cpu))
		write_sysreg(cpu->regs.pmcr, pmcr_el0);
	cpu->regs.started = read_sysreg(pmcr_el0) & ARMV8_PMU_PMCR_E;
	el0pmu_cpu_drop(cpu);
}

static int cpu_arrives(unsigned int number)
{
	struct el0pmu_cpu *cpu = per_cpu_ptr(&el0pmu_cpus, number);
	struct el0pmu_caps caps;
	struct pmu *host;
	int err = el0pmu_injected_error();

	/* Our events stay off a CPU that we cannot drive, and time_running shows it. */
	if (err || !el0pmu_hw_probe(&caps))
		return err;

	host = cpu->host ?: el0pmu_host_find(number);
	if (IS_ERR(host)) {
		pr_err("cannot count on CPU%u: looking for its driver gave %pe\n", number, host);
		/* That fails a load, but is no reason to keep a CPU offline later. */
		return hotplug_state ? 0 : PTR_ERR(host);
	}

	local_irq_disable();
	el0pmu_cpu_hold(cpu);
	cpu->caps = caps;
	if (host)
		el0pmu_host_join(cpu, host);
	else
		el0pmu_alone_reset(cpu);
	el0pmu_regs_adopt(&cpu->regs, &cpu->caps);
	el0pmu_machine_add(&el0pmu_machine, &cpu->caps);
	cpu->online = true;
	el0pmu_global_apply(cpu, current);
	el0pmu_cpu_release(cpu);
	local_irq_enable();
	return 0;
}

/* On the way offline, the core removes CPU-wide events after this. */
static int cpu_departs(unsigned int number)
{
	struct el0pmu_cpu *cpu = per_cpu_ptr(&el0pmu_cpus, number);

	if (!cpu->online)
		return 0;

	local_irq_disable();
	el0pmu_cpu_tidy(NULL);
	el0pmu_cpu_pause(cpu);
	cpu->online = false;
	el0pmu_global_apply(cpu, current);
	el0pmu_cpu_release(cpu);
	local_irq_enable();

	hrtimer_cancel(&cpu->fold_timer);
	irq_work_sync(&cpu->handover);
	irq_work_sync(&cpu->access_irq_work);
	cancel_work_sync(&cpu->access_work);
	return 0;
}

/*
 * A host saves and restores our events itself. That leaves CPUs without one,
 * and an owner, which is still on the CPU if its thread suspends the machine.
 */
static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	if (!cpu->caps.counters)
		return NOTIFY_DONE;

	if (cpu->host && !cpu->owner && !cpu->suspended_owner) {
		/* The kernel clears PMUSERENR_EL0 on its way back, whether or not events run. */
		if (action == CPU_PM_EXIT && cpu->granted)
			el0pmu_access_restore();
		return NOTIFY_OK;
	}

	switch (action) {
	case CPU_PM_ENTER:
		/* The hold lasts until power is back. */
		el0pmu_cpu_pause(cpu);
		cpu->suspended_owner = cpu->owner;
		if (cpu->owner)
			el0pmu_own_leave(cpu);
		el0pmu_alone_power_down(cpu);
		break;
	case CPU_PM_ENTER_FAILED:
	case CPU_PM_EXIT:
		el0pmu_alone_power_up(cpu);
		if (cpu->suspended_owner)
			el0pmu_own_enter(cpu, cpu->suspended_owner);
		cpu->suspended_owner = NULL;
		cpu->access_stale = true;
		el0pmu_cpu_release(cpu);
		break;
	}
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = {
	.notifier_call = power_changes,
	/* After the host, which resets the PMU when power comes back. */
	.priority = -1,
};

static void probe_here(void *unused)
{
	struct el0pmu_caps caps;

	if (el0pmu_hw_probe(&caps)) {
		/* Not known until the CPU has found its host, which can only take it away. */
		caps.interrupt = true;
		el0pmu_machine_add(&el0pmu_machine, &caps);
	}
}

/**
 * el0pmu_cpus_probe() - describe the online CPUs' PMUs, without changing them
 *
 * Return: 0, or -ENODEV if none has a PMUv3.
 */
int el0pmu_cpus_probe(void)
{
	int number;

	for_each_possible_cpu(number) {
		struct el0pmu_cpu *cpu = per_cpu_ptr(&el0pmu_cpus, number);

		el0pmu_alone_init(cpu);
		el0pmu_access_init(cpu);
		el0pmu_turns_init(cpu);
	}

	el0pmu_machine.vhe = is_kernel_in_hyp_mode();
	for_each_online_cpu(number)
		smp_call_function_single(number, probe_here, NULL, true);

	if (el0pmu_machine.every.counters)
		return 0;

	pr_err("no CPU has a PMUv3; in a virtual machine, have the hypervisor provide one\n");
	return -ENODEV;
}

/**
 * el0pmu_cpus_attach() - take on every CPU, now and whenever one comes online
 *
 * Return: 0 or a negative error. Either way, hosts may have been taken on.
 */
int el0pmu_cpus_attach(void)
{
	int ret = el0pmu_injected_error() ?: cpu_pm_register_notifier(&power_notifier);

	if (ret)
		return ret;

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
 * el0pmu_cpus_detach() - undo el0pmu_cpus_attach(), but for the hosts
 */
void el0pmu_cpus_detach(void)
{
	cpuhp_remove_state(hotplug_state);
	cpu_pm_unregister_notifier(&power_notifier);
}
