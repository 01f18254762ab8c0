// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping PMUSERENR_EL0 right for the running task.
 *
 * The core calls pmu_enable whenever it switches in or out a task that has one
 * of our events, and every commit decides afresh. watch.c covers the moments
 * when the answer or the register changes and the core does not call.
 */

#include "access.h"

/* ctx->nr_user will not do: it counts armpmu's rdpmc events, which anyone may open. */
static bool has_reader(struct perf_event_context *ctx)
{
	struct perf_event *event;

	el0pmu_core_for_each_event(event, ctx) {
		if (el0pmu_is_ours(event) && (event->attr.config1 & EL0PMU_RDPMC))
			return true;
	}
	return false;
}

/*
 * KVM's copy is out of reach, so nothing is settled until we write the register
 * from another thread or after KVM_RUN. If this is a switch, the irq_work runs
 * before the next task does.
 */
static noinline void apply_in_vcpu_thread(struct el0pmu_cpu *cpu, u32 access)
{
	u32 in_kvms_copy = cpu->access.granted;

	/* Only KVM sets SW, and its guest needs the value that it set. */
	if (!(el0pmu_hw_read_access() & ARMV8_PMU_USERENR_SW))
		el0pmu_access_write(cpu, access);

	cpu->access.granted = in_kvms_copy | access;
	cpu->access.stale = true;
	if (!cpu->access.retrying)
		irq_work_queue(&cpu->access.irq_work);
	else if (!access)
		queue_work_on(smp_processor_id(), system_highpri_wq, &cpu->access.work);
}

static __always_inline u32 apply(struct el0pmu_cpu *cpu)
{
	u32 access = el0pmu_access_due(cpu);

	if (access & ARMV8_PMU_USERENR_ER)
		el0pmu_counters_hide_free(cpu);

	/* While we grant nothing and have nothing to take back, armpmu decides. */
	if (access == cpu->access.granted && !(access && cpu->access.stale))
		return access;

	if (unlikely(el0pmu_in_vcpu_thread()))
		apply_in_vcpu_thread(cpu, access);
	else
		el0pmu_access_write(cpu, access);
	return access;
}

/*
 * A task that loses our access and goes on running may be a reader of armpmu's
 * too. And armpmu, unlike us, can correct KVM's copy of the register.
 */
static noinline void consult_armpmu(struct el0pmu_cpu *cpu)
{
	if (cpu->kernel.armpmu && !cpu->counters.owner) {
		el0pmu_armpmu_restart(cpu);
		apply(cpu);
	}
}

/* The part of el0pmu_access_sync() for a task that has or had access. */
void el0pmu_access_sync_claims(struct el0pmu_cpu *cpu, struct perf_event_context *ctx)
{
	struct perf_event_context *reader = ctx && has_reader(ctx) ? ctx : NULL;
	u32 before = cpu->access.granted;

	el0pmu_assert_held(cpu);
	if (reader != cpu->access.reader) {
		WRITE_ONCE(cpu->access.reader, reader);
		el0pmu_counters_set_audience(cpu, reader);
	}

	if (!(before & ~apply(cpu)))
		return;
	if ((ctx && el0pmu_armpmu_counters(cpu)) || el0pmu_in_vcpu_thread())
		consult_armpmu(cpu);
}

/**
 * el0pmu_access_shut() - take all access away now, without waiting for a commit
 * @cpu: this CPU, held
 *
 * The next commit grants again whatever is due.
 */
void el0pmu_access_shut(struct el0pmu_cpu *cpu)
{
	if (unlikely(el0pmu_in_vcpu_thread()))
		apply_in_vcpu_thread(cpu, 0);
	else
		el0pmu_access_write(cpu, 0);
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
	el0pmu_hold(cpu);
	el0pmu_access_mark_stale(cpu);
	el0pmu_commit_and_unhold(cpu);
	local_irq_restore(flags);
}

/**
 * el0pmu_access_review() - follow a change in the running task's claims
 * @cpu: this CPU, with interrupts off
 * @process_reads: the task's process has mapped a per-CPU rdpmc event
 */
void el0pmu_access_review(struct el0pmu_cpu *cpu, bool process_reads)
{
	el0pmu_hold(cpu);
	cpu->access.process_reads = process_reads;
	el0pmu_access_mark_stale(cpu);
	el0pmu_counters_set_audience(cpu, cpu->access.reader);
	el0pmu_commit_and_unhold(cpu);
}

/*
 * Readers share PMSELR_EL0. One that was preempted after selecting its counter
 * may come back to another's choice, so its page must make it start again. A
 * task's own events get that from the core, which updates them at each switch.
 */
static void restart_per_cpu_reads(struct el0pmu_cpu *cpu)
{
	u32 counters = cpu->counters.claimed & ~cpu->counters.lot.reserved;
	unsigned int counter;

	if (cpu->hw.caps.counters && !cpu->counters.owner)
		el0pmu_hw_mend_selector(&cpu->hw);

	el0pmu_drain_counters(counter, counters) {
		struct el0pmu_event *event = el0pmu_event_on(cpu, counter);

		if (el0pmu_grants_by_mapping(event))
			el0pmu_page_force_retry(event->perf);
	}
}

/**
 * el0pmu_access_switch_process() - follow a context switch that the core may not report
 * @cpu: this CPU, with interrupts off
 * @process_reads: the next task's process has mapped a per-CPU rdpmc event
 */
void el0pmu_access_switch_process(struct el0pmu_cpu *cpu, bool process_reads)
{
	el0pmu_hold(cpu);
	cpu->access.process_reads = process_reads;
	if (process_reads)
		restart_per_cpu_reads(cpu);
	/* Such a grant is not withdrawn in between, and KVM may have overwritten it. */
	if (process_reads || cpu->counters.global)
		el0pmu_access_mark_stale(cpu);
	el0pmu_commit_and_unhold(cpu);
}

/**
 * el0pmu_access_check_after_call() - mend the register if a cross-call has changed it
 * @cpu: this CPU, on which we have granted something
 * @function: what the call ran, or NULL if the kernel does not say
 */
void el0pmu_access_check_after_call(struct el0pmu_cpu *cpu, smp_call_func_t function)
{
	/* In a vCPU thread a restore raises an IPI, which could bring us back here. */
	if (el0pmu_in_vcpu_thread())
		return;

	if (el0pmu_hw_read_access() != cpu->access.granted) {
		el0pmu_access_restore();
		return;
	}

	/*
	 * An overflow NMI may have restored the register before we read it.
	 * Call this function harmless only if none ran.
	 */
	barrier();
	if (!cpu->access.interrupted)
		cpu->access.harmless_call = function;
	cpu->access.interrupted = false;
}

static bool runs_reader(int cpu, void *ctx)
{
	return READ_ONCE(per_cpu(el0pmu_cpus, cpu).access.reader) == ctx;
}

static void review_reader(void *unused)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_access_review(cpu, cpu->access.process_reads);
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
		on_each_cpu_cond(runs_reader, review_reader, ctx, true);
		return;
	}

	/* Mostly a task closes its own event, and there is no need to look further. */
	local_irq_save(flags);
	if (runs_reader(smp_processor_id(), ctx))
		review_reader(NULL);
	local_irq_restore(flags);
}

static void retry_from_irq_work(struct irq_work *work)
{
	struct el0pmu_access *access = container_of(work, struct el0pmu_access, irq_work);

	access->retrying = true;
	el0pmu_access_restore();
	access->retrying = false;
}

static void retry_from_work(struct work_struct *work)
{
	el0pmu_access_restore();
}

void el0pmu_access_init(struct el0pmu_cpu *cpu)
{
	cpu->access.irq_work = IRQ_WORK_INIT_HARD(retry_from_irq_work);
	INIT_WORK(&cpu->access.work, retry_from_work);
}

/**
 * el0pmu_access_drain() - wait for a departed CPU's retries
 * @cpu: the CPU
 */
void el0pmu_access_drain(struct el0pmu_cpu *cpu)
{
	irq_work_sync(&cpu->access.irq_work);
	cancel_work_sync(&cpu->access.work);
}
