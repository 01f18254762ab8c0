/* SPDX-License-Identifier: GPL-2.0-only */
/* Keeping PMUSERENR_EL0 right for the running task. */
#ifndef EL0PMU_ACCESS_ACCESS_H
#define EL0PMU_ACCESS_ACCESS_H

#include "../counters/counters.h"
#include "../internals/perf_core.h"
#include "../internals/scheduler.h"
#include "decide.h"

void el0pmu_access_init(struct el0pmu_cpu *cpu);
void el0pmu_access_drain(struct el0pmu_cpu *cpu);
void el0pmu_access_sync_claims(struct el0pmu_cpu *cpu, struct perf_event_context *ctx);
void el0pmu_access_restore(void);
void el0pmu_access_review(struct el0pmu_cpu *cpu, bool process_reads);
void el0pmu_access_revoke(struct perf_event_context *ctx);
void el0pmu_access_switch_process(struct el0pmu_cpu *cpu, bool process_reads);
void el0pmu_access_check_after_call(struct el0pmu_cpu *cpu, smp_call_func_t function);
void el0pmu_access_shut(struct el0pmu_cpu *cpu);

/* The one writer of PMUSERENR_EL0. */
static __always_inline void el0pmu_access_write(struct el0pmu_cpu *cpu, u32 access)
{
	el0pmu_assert_held(cpu);
	el0pmu_hw_write_access(access);
	cpu->access.granted = access;
	cpu->access.stale = false;
}

static __always_inline u32 el0pmu_access_due(const struct el0pmu_cpu *cpu)
{
	return el0pmu_access_decide((struct el0pmu_claims){
		.owner = cpu->counters.owner,
		.task = cpu->access.reader,
		.thread = cpu->counters.lot.running,
		.process = cpu->access.process_reads,
		.global = cpu->counters.global,
		.armpmu = cpu->counters.global && el0pmu_armpmu_counters(cpu) ?
			  cpu->access.armpmu_grant : 0,
	});
}

/* NULL in the midst of a switch, but before 6.2 the next task's context after a swap. */
static __always_inline struct perf_event_context *el0pmu_running_context(struct el0pmu_cpu *cpu)
{
	struct perf_event_context *ctx = el0pmu_task_context(current);

	if (!ctx || el0pmu_core_is_active(ctx))
		return ctx;

	/* An NMI can find it inactive while another PMU is rescheduled, and no commit follows. */
	if (ctx == cpu->access.reader && in_nmi())
		return ctx;

	/* A thread's sets leave after the core's part of a switch, so that may have been a swap. */
	return el0pmu_context_swapped_for(ctx);
}

/* Gives the running task the access that it should have. This is part of each commit. */
static __always_inline void el0pmu_access_sync(struct el0pmu_cpu *cpu)
{
	struct perf_event_context *ctx = el0pmu_running_context(cpu);

	/* Plain counting has nothing to give or to take back. */
	if (cpu->access.granted || (ctx && el0pmu_context_may_read(ctx)) || el0pmu_access_due(cpu))
		el0pmu_access_sync_claims(cpu, ctx);
}

/* True if the running task's access depends on nothing but whether it has sets. */
static inline bool el0pmu_access_is_for_threads_alone(const struct el0pmu_cpu *cpu)
{
	return !cpu->access.reader && !cpu->access.process_reads && !cpu->counters.global;
}

/* armpmu has just set the register for its own readers. */
static __always_inline void el0pmu_access_armpmu_wrote(struct el0pmu_cpu *cpu)
{
	cpu->access.stale = true;
	if (unlikely(cpu->counters.global))
		cpu->access.armpmu_grant = el0pmu_in_vcpu_thread() ? 0 : el0pmu_hw_read_access();
	else
		cpu->access.armpmu_grant = 0;
}

static __always_inline void el0pmu_access_note_interrupt(struct el0pmu_cpu *cpu)
{
	cpu->access.interrupted = true;
}

/* The register has been lost or overwritten, so the next commit is to write it. */
static inline void el0pmu_access_mark_stale(struct el0pmu_cpu *cpu)
{
	cpu->access.stale = true;
}

#endif /* EL0PMU_ACCESS_ACCESS_H */
