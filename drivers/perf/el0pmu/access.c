// SPDX-License-Identifier: GPL-2.0-only
/*
 * EL0 access: who may ask for it, and keeping PMUSERENR_EL0 right.
 *
 * The core calls pmu_enable whenever it switches in or out a task that has one
 * of our events, so every commit decides afresh. probes.c covers the moments
 * when the answer or the register changes and the core does not call.
 */

#include <linux/cred.h>
#include <linux/module.h>
#include <asm/virt.h>

#include "access.h"
#include "host.h"

static long access_gid = -1;

static int set_access_gid(const char *text, const struct kernel_param *param)
{
	long gid;

	if (kstrtol(text, 10, &gid) || gid < -1 || gid >= U32_MAX) {
		pr_err("access_gid takes a group's number, or -1 for none\n");
		return -EINVAL;
	}

	WRITE_ONCE(access_gid, gid);
	return 0;
}

static const struct kernel_param_ops access_gid_ops = {
	.set = set_access_gid,
	.get = param_get_long,
};
module_param_cb(access_gid, &access_gid_ops, &access_gid, 0644);
MODULE_PARM_DESC(access_gid, "Group that may read counters without CAP_PERFMON (default -1: none)");

/**
 * el0pmu_access_permitted() - may the caller open an event with these roles?
 * @roles: a mask of &enum el0pmu_role
 *
 * Return: true if it may.
 */
bool el0pmu_access_permitted(u32 roles)
{
	kgid_t gid = KGIDT_INIT(READ_ONCE(access_gid));
	bool member = gid_valid(gid) && in_egroup_p(gid);

	/* Asking for a capability is audited, so do not ask without need. */
	return el0pmu_access_allowed(roles, false, member) ||
	       el0pmu_access_allowed(roles, perfmon_capable(), member);
}

/**
 * el0pmu_in_vcpu_thread() - may KVM be keeping PMUSERENR_EL0 for a guest?
 *
 * With VHE, KVM saves the register when it loads a vCPU and restores that copy
 * when it puts it, which in a context switch is after perf has had its say. It
 * has a preempt notifier on the thread for just that long.
 *
 * Return: true if the running thread is inside KVM_RUN on a VHE host.
 */
bool el0pmu_in_vcpu_thread(void)
{
#ifdef CONFIG_PREEMPT_NOTIFIERS
	return !hlist_empty(&current->preempt_notifiers) && el0pmu_machine.vhe;
#else
	return false;
#endif
}

/* NULL while the core switches the task out, or has not switched it in yet. */
static struct perf_event_context *running_context(const struct el0pmu_cpu *cpu)
{
	struct perf_event_context *ctx = el0pmu_task_context(current);

	if (!ctx || ctx->is_active)
		return ctx;

	/* An NMI can find it inactive while another PMU is rescheduled, and no commit follows. */
	return ctx == cpu->reader && in_nmi() ? ctx : NULL;
}

/* ctx->nr_user will not do: it counts the host's rdpmc events, which anyone may open. */
static bool has_reader(struct perf_event_context *ctx)
{
	struct perf_event *event;

	list_for_each_entry_rcu(event, &ctx->event_list, event_entry, irqs_disabled()) {
		if (el0pmu_is_ours(event) && (el0pmu_roles(event) & EL0PMU_READER))
			return true;
	}
	return false;
}

static void forget_leftovers(struct el0pmu_cpu *cpu)
{
	cpu->regs.blank &= ~cpu->leftovers;
	cpu->leftovers = 0;
}

static __always_inline u32 decide(const struct el0pmu_cpu *cpu)
{
	return el0pmu_access_decide((struct el0pmu_claims){
		.owner = cpu->owner,
		.task = cpu->reader,
		.process = cpu->process_reads,
		.global = cpu->global,
		.host = cpu->host_grants && el0pmu_host_counters(cpu),
	});
}

/*
 * KVM's copy is out of reach, so nothing is settled until we write the register
 * from another thread or after KVM_RUN. If this is a switch, the irq_work runs
 * before the next task does.
 */
static noinline void sync_in_vcpu_thread(struct el0pmu_cpu *cpu, u32 access)
{
	/* Only KVM sets SW, and its guest needs the value that it set. */
	if (!(read_sysreg(pmuserenr_el0) & ARMV8_PMU_USERENR_SW))
		write_sysreg(access, pmuserenr_el0);

	cpu->granted |= access;
	cpu->access_stale = true;
	if (!cpu->retrying_access)
		irq_work_queue(&cpu->access_irq_work);
	else if (!access)
		queue_work_on(smp_processor_id(), system_highpri_wq, &cpu->access_work);
}

static __always_inline u32 apply(struct el0pmu_cpu *cpu)
{
	u32 access = decide(cpu), exposed;

	if (access == EL0PMU_ACCESS_READ) {
		exposed = el0pmu_free_counters(cpu) & ~cpu->regs.blank;
		if (unlikely(exposed))
			el0pmu_regs_blank(&cpu->regs, exposed);
	}

	/* While we grant nothing and have nothing to take back, the host decides. */
	if (access == cpu->granted && !(access && cpu->access_stale))
		return access;

	if (unlikely(el0pmu_in_vcpu_thread())) {
		sync_in_vcpu_thread(cpu, access);
		return access;
	}

	write_sysreg(access, pmuserenr_el0);
	cpu->granted = access;
	cpu->access_stale = false;
	return access;
}

/*
 * A task that loses our access and goes on running may be a reader of the
 * host's too. And the host, unlike us, can correct KVM's copy of the register.
 */
static noinline void consult_host(struct el0pmu_cpu *cpu)
{
	el0pmu_host_decide_access(cpu);
	apply(cpu);
}

static noinline void sync_claims(struct el0pmu_cpu *cpu, struct perf_event_context *ctx)
{
	struct perf_event_context *reader = ctx && has_reader(ctx) ? ctx : NULL;
	u32 before = cpu->granted;

	if (reader != cpu->reader) {
		WRITE_ONCE(cpu->reader, reader);
		forget_leftovers(cpu);
	}

	if (!(before & ~apply(cpu)))
		return;
	if ((ctx && el0pmu_host_counters(cpu)) || el0pmu_in_vcpu_thread())
		consult_host(cpu);
}

/**
 * el0pmu_access_sync() - give the running task the access that it should have
 * @cpu: this CPU, held once
 */
void el0pmu_access_sync(struct el0pmu_cpu *cpu)
{
	struct perf_event_context *ctx = running_context(cpu);

	/* Plain counting has nothing to give or to take back. */
	if (cpu->granted || (ctx && el0pmu_context_may_read(ctx)) || decide(cpu))
		sync_claims(cpu, ctx);
}

/**
 * el0pmu_access_restore() - decide again, and assume nothing about the register
 *
 * Context: any but NMI.
 */
void el0pmu_access_restore(void)
{
	struct el0pmu_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = el0pmu_this_cpu();
	el0pmu_cpu_hold(cpu);
	cpu->access_stale = true;
	el0pmu_cpu_release(cpu);
	local_irq_restore(flags);
}

/**
 * el0pmu_access_review() - follow a change in the running task's claims
 * @unused: for smp_call_function()
 *
 * Context: interrupts off, and the CPU not held.
 */
void el0pmu_access_review(void *unused)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_cpu_hold(cpu);
	cpu->process_reads = el0pmu_process_reads(current);
	cpu->access_stale = true;
	forget_leftovers(cpu);
	el0pmu_cpu_release(cpu);
}

static bool runs_reader(int cpu, void *ctx)
{
	return READ_ONCE(per_cpu(el0pmu_cpus, cpu).reader) == ctx;
}

/**
 * el0pmu_access_revoke() - review the access that came from a context's events
 * @ctx: a task's context, which an rdpmc event has left
 *
 * The core's last call came while the event was still on the list, and it will
 * not call at the next switch if that was the last of ours.
 */
void el0pmu_access_revoke(struct perf_event_context *ctx)
{
	unsigned long flags;

	if (ctx != el0pmu_task_context(current)) {
		on_each_cpu_cond(runs_reader, el0pmu_access_review, ctx, true);
		return;
	}

	/* Mostly a task closes its own event, and there is no need to look further. */
	local_irq_save(flags);
	if (runs_reader(smp_processor_id(), ctx))
		el0pmu_access_review(NULL);
	local_irq_restore(flags);
}

static void retry_from_irq_work(struct irq_work *work)
{
	struct el0pmu_cpu *cpu = container_of(work, struct el0pmu_cpu, access_irq_work);

	cpu->retrying_access = true;
	el0pmu_access_restore();
	cpu->retrying_access = false;
}

static void retry_from_work(struct work_struct *work)
{
	el0pmu_access_restore();
}

void el0pmu_access_init(struct el0pmu_cpu *cpu)
{
	cpu->access_irq_work = IRQ_WORK_INIT_HARD(retry_from_irq_work);
	INIT_WORK(&cpu->access_work, retry_from_work);
}
