// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the perf core does not tell a driver, learnt from tracepoints.
 *
 * The probes on cross-calls and on the context switch, the "watches", cost every
 * task on the machine, so each is attached only while something needs it. The
 * others stay attached.
 */

#include <linux/binfmts.h>
#include <linux/delay.h>
#include <linux/sched/signal.h>
#include <linux/tracepoint.h>

#include "demand.h"
#include "el0pmu.h"

static void on_switch(void *data, EL0PMU_SWITCH_PROTO)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();
	bool next_reads = el0pmu_process_reads(next);

	/* A dying CPU ends in a kernel thread, so its global count is saved in time. */
	if (unlikely(!cpu->online) && cpu->caps.counters && el0pmu_global_enabled()) {
		el0pmu_cpu_pause(cpu);
		el0pmu_global_apply(cpu, next);
		el0pmu_cpu_release(cpu);
	}

	if (!cpu->granted && !next_reads)
		return;

	el0pmu_cpu_hold(cpu);
	cpu->process_reads = next_reads;
	/* Such a grant is not withdrawn in between, and KVM may have overwritten it. */
	if (next_reads || cpu->global)
		cpu->access_stale = true;
	el0pmu_cpu_release(cpu);
}

/* An exec drops the mappings, and can remove events without freeing them. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	unsigned long flags;

	local_irq_save(flags);
	if (el0pmu_this_cpu()->granted)
		el0pmu_access_review(NULL);
	local_irq_restore(flags);
}

static noinline void check_after_call(struct el0pmu_cpu *cpu, smp_call_func_t function)
{
	/* In a vCPU thread a restore raises an IPI, which could bring us back here. */
	if (el0pmu_in_vcpu_thread())
		return;

	if (read_sysreg(pmuserenr_el0) != cpu->granted) {
		el0pmu_access_restore();
		return;
	}

	/* Up to the read, an NMI may have mended what the call did. */
	barrier();
	if (!cpu->interrupted)
		cpu->harmless_call = function;
	cpu->interrupted = false;
}

/*
 * Writing 0 to kernel.perf_user_access clears PMUSERENR_EL0 from a cross-call.
 * Every read(2) is a cross-call too, so remember one that did no harm.
 */
static void on_cross_call(void *data, EL0PMU_CALL_PROTO)
{
	smp_call_func_t function = EL0PMU_CALL_FUNCTION;
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	if (!cpu->granted)
		return;

	/*
	 * A cross-call also takes the last event out of a running task's context.
	 * Were the task to exit before the event is freed, no callback would come.
	 */
	if (cpu->reader && !cpu->reader->is_active)
		el0pmu_access_review(NULL);
	else if (!function || function != cpu->harmless_call)
		check_after_call(cpu, function);
}

static void switch_world(bool in_guest)
{
	struct el0pmu_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = el0pmu_this_cpu();
	el0pmu_cpu_hold(cpu);
	el0pmu_counter_switch_world(cpu, in_guest);
	el0pmu_cpu_drop(cpu);
	local_irq_restore(flags);
}

static void on_guest_entry(void *data, unsigned long pc)
{
	switch_world(true);
}

static void on_guest_exit(void *data, int reason, unsigned int class, unsigned long pc)
{
	switch_world(false);
}

/* KVM has put the vCPU, and left an old value or 0 in PMUSERENR_EL0. */
static void on_kvm_run_end(void *data, u32 reason, int error)
{
	el0pmu_access_restore();
}

/**
 * struct probe - a function on a tracepoint
 * @name: the tracepoint's
 * @function: ours
 * @needed: whether this kernel should have the tracepoint
 * @tracepoint: set by find_tracepoint()
 */
struct probe {
	const char *name;
	void *function;
	bool needed;
	struct tracepoint *tracepoint;
};

static struct probe call_watch = { EL0PMU_CALL_TRACEPOINT, on_cross_call, true };
static struct probe switch_watch = { "sched_switch", on_switch, true };

static struct probe probes[] = {
	{ "sched_process_exec", on_exec, true },
	{ "kvm_exit", on_guest_exit, IS_ENABLED(CONFIG_KVM) },
	{ "kvm_entry", on_guest_entry, IS_ENABLED(CONFIG_KVM) },
	{ "kvm_userspace_exit", on_kvm_run_end, IS_ENABLED(CONFIG_KVM) },
};

static void match_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

static int find_tracepoint(struct probe *probe)
{
	for_each_kernel_tracepoint(match_tracepoint, probe);
	if (probe->tracepoint)
		return 0;

	pr_err("this kernel has no %s tracepoint\n", probe->name);
	return -EOPNOTSUPP;
}

static int attach(struct probe *probe)
{
	return el0pmu_injected_error() ?:
	       tracepoint_probe_register(probe->tracepoint, probe->function, NULL);
}

static void detach(struct probe *probe)
{
	tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
}

static int attach_call_watch(void)
{
	return attach(&call_watch);
}

static void detach_call_watch(void)
{
	detach(&call_watch);
}

static DEFINE_EL0PMU_DEMAND(call_watchers, attach_call_watch, detach_call_watch);

static int attach_switch_watch(void)
{
	int err = el0pmu_demand_get(&call_watchers);

	if (err)
		return err;

	err = attach(&switch_watch);
	if (err)
		el0pmu_demand_put(&call_watchers);
	return err;
}

static void detach_switch_watch(void)
{
	detach(&switch_watch);
	el0pmu_demand_put(&call_watchers);
}

static DEFINE_EL0PMU_DEMAND(switch_watchers, attach_switch_watch, detach_switch_watch);

static struct el0pmu_demand *watchers_of(enum el0pmu_watch watch)
{
	return watch == EL0PMU_WATCH_SWITCHES ? &switch_watchers : &call_watchers;
}

static void attach_watches_briefly(struct work_struct *work)
{
	if (!el0pmu_demand_get(&switch_watchers))
		el0pmu_demand_put(&switch_watchers);
}

static DECLARE_WORK(watch_attach_work, attach_watches_briefly);

/**
 * el0pmu_watch_get() - keep the probes attached that a grant of access relies on
 * @watch: which of them
 * @may_attach: the caller holds no perf context mutex. Attaching takes the CPU
 *		hotplug lock, which nests outside those.
 *
 * Return: 0 or a negative error. Without @may_attach the error may be one that
 * restarts the system call, by when a worker has attached them.
 */
int el0pmu_watch_get(enum el0pmu_watch watch, bool may_attach)
{
	if (!watch || el0pmu_demand_try_get(watchers_of(watch)))
		return 0;
	if (may_attach)
		return el0pmu_demand_get(watchers_of(watch));

	schedule_work(&watch_attach_work);
	usleep_range(1000, 2000);
	return restart_syscall();
}

/**
 * el0pmu_watch_put() - undo el0pmu_watch_get(); takes no lock
 * @watch: as it was given there
 */
void el0pmu_watch_put(enum el0pmu_watch watch)
{
	if (watch)
		el0pmu_demand_put(watchers_of(watch));
}

static void detach_first(int count)
{
	while (count--) {
		if (probes[count].needed)
			detach(&probes[count]);
	}
	tracepoint_synchronize_unregister();
}

/**
 * el0pmu_probes_attach() - attach every probe but the watches
 *
 * Return: 0, or a negative error with none attached.
 */
int el0pmu_probes_attach(void)
{
	int i, err = find_tracepoint(&call_watch) ?: find_tracepoint(&switch_watch);

	if (err)
		return err;

	for (i = 0; i < ARRAY_SIZE(probes); i++) {
		if (!probes[i].needed)
			continue;
		err = find_tracepoint(&probes[i]) ?: attach(&probes[i]);
		if (err)
			break;
	}

	err = err ?: el0pmu_injected_error() ?: el0pmu_sysctl_listen(el0pmu_access_restore);
	if (err)
		detach_first(i);
	return err;
}

/**
 * el0pmu_probes_detach() - detach every probe, and wait until none is running
 *
 * The watches must have no users left.
 */
void el0pmu_probes_detach(void)
{
	el0pmu_sysctl_unlisten();
	flush_work(&watch_attach_work);
	el0pmu_demand_flush(&switch_watchers);
	el0pmu_demand_flush(&call_watchers);
	detach_first(ARRAY_SIZE(probes));
}
