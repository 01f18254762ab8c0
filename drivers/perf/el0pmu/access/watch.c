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

#include "../counters/global.h"
#include "../fault.h"
#include "../internals/demand.h"
#include "../internals/tracepoint.h"
#include "access.h"
#include "process.h"
#include "watch.h"

static void on_switch(void *data, EL0PMU_SWITCH_PROTO)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();
	bool next_reads = el0pmu_process_reads(next);

	/* A dying CPU ends in a kernel thread, so its global count is saved in time. */
	if (unlikely(!cpu->counters.online) && cpu->hw.caps.counters && el0pmu_global_enabled()) {
		el0pmu_pause(cpu);
		el0pmu_global_apply(cpu, next);
		el0pmu_commit_and_unhold(cpu);
	}

	if (cpu->access.granted || next_reads)
		el0pmu_access_switch_process(cpu, next_reads);
}

/* An exec drops the mappings, and can remove events without freeing them. */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	unsigned long flags;

	local_irq_save(flags);
	if (el0pmu_this_cpu()->access.granted)
		el0pmu_process_review(NULL);
	local_irq_restore(flags);
}

/*
 * Writing 0 to kernel.perf_user_access clears PMUSERENR_EL0 from a cross-call.
 * Every read(2) is a cross-call too, so one that did no harm is remembered.
 */
static void on_cross_call(void *data, EL0PMU_CALL_PROTO)
{
	smp_call_func_t function = EL0PMU_CALL_FUNCTION;
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	if (!cpu->access.granted)
		return;

	/*
	 * A cross-call also takes the last event out of a running task's context.
	 * Were the task to exit before the event is freed, no callback would come.
	 */
	if (cpu->access.reader && !el0pmu_core_is_active(cpu->access.reader))
		el0pmu_process_review(NULL);
	else if (!function || function != cpu->access.harmless_call)
		el0pmu_access_check_after_call(cpu, function);
}

static void switch_world(bool in_guest)
{
	struct el0pmu_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = el0pmu_this_cpu();
	el0pmu_hold(cpu);
	el0pmu_counters_switch_world(cpu, in_guest);
	el0pmu_unhold(cpu);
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

static struct el0pmu_probe call_probe = { EL0PMU_CALL_TRACEPOINT, on_cross_call };
static struct el0pmu_probe switch_probe = { "sched_switch", on_switch };

static struct el0pmu_probe lasting_probes[] = {
	{ "sched_process_exec", on_exec },
	{ "kvm_exit", IS_ENABLED(CONFIG_KVM) ? on_guest_exit : NULL },
	{ "kvm_entry", IS_ENABLED(CONFIG_KVM) ? on_guest_entry : NULL },
	{ "kvm_userspace_exit", IS_ENABLED(CONFIG_KVM) ? on_kvm_run_end : NULL },
};

static int attach_call_watch(void)
{
	return el0pmu_probes_attach(&call_probe, 1);
}

static void detach_call_watch(void)
{
	el0pmu_probes_detach(&call_probe, 1);
}

static DEFINE_EL0PMU_DEMAND(call_watchers, attach_call_watch, detach_call_watch);

static int attach_switch_watch(void)
{
	int err = el0pmu_demand_get(&call_watchers);

	if (err)
		return err;

	err = el0pmu_probes_attach(&switch_probe, 1);
	if (err)
		el0pmu_demand_put(&call_watchers);
	return err;
}

static void detach_switch_watch(void)
{
	el0pmu_probes_detach(&switch_probe, 1);
	el0pmu_demand_put(&call_watchers);
}

static DEFINE_EL0PMU_DEMAND(switch_watchers, attach_switch_watch, detach_switch_watch);

static struct el0pmu_demand *watchers_of(enum el0pmu_watch watch)
{
	return watch == EL0PMU_WATCH_ALL_SWITCHES ? &switch_watchers : &call_watchers;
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

/**
 * el0pmu_watches_init() - attach every probe but the watches
 *
 * Return: 0, or a negative error with none attached.
 */
int el0pmu_watches_init(void)
{
	int err = el0pmu_probes_find(&call_probe, 1) ?: el0pmu_probes_find(&switch_probe, 1) ?:
		  el0pmu_probes_attach(lasting_probes, ARRAY_SIZE(lasting_probes));

	if (!err) {
		err = el0pmu_injected_error() ?: el0pmu_sysctl_listen(el0pmu_access_restore);
		if (err)
			el0pmu_probes_detach(lasting_probes, ARRAY_SIZE(lasting_probes));
	}

	if (err)
		tracepoint_synchronize_unregister();
	return err;
}

/**
 * el0pmu_watches_exit() - detach every probe, and wait until none of the module's is running
 *
 * The watches must have no users left.
 */
void el0pmu_watches_exit(void)
{
	el0pmu_sysctl_unlisten();
	flush_work(&watch_attach_work);
	el0pmu_demand_flush(&switch_watchers);
	el0pmu_demand_flush(&call_watchers);
	el0pmu_probes_detach(lasting_probes, ARRAY_SIZE(lasting_probes));
	tracepoint_synchronize_unregister();
}
