/* SPDX-License-Identifier: GPL-2.0-only */
/* What access/ keeps for each CPU. */
#ifndef EL0PMU_ACCESS_STATE_H
#define EL0PMU_ACCESS_STATE_H

#include <linux/irq_work.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

/**
 * struct el0pmu_access - what the running task may do at EL0
 * @granted: what we have left, or KVM may restore, in PMUSERENR_EL0
 * @armpmu_grant: what armpmu last put there; kept only while global_cycles is on
 * @stale: somebody else may have written the register since we did
 * @process_reads: the running task's process has mapped a per-CPU rdpmc event
 * @interrupted: the overflow handler has run since a cross-call was last checked
 * @retrying: @irq_work is running, and must not queue itself
 * @reader: the context whose events give the running task access, or NULL
 * @harmless_call: a cross-call that was seen to leave the register alone
 * @irq_work: writes the register again once KVM has given it back
 * @work: the same, after forcing a vCPU thread off the CPU
 */
struct el0pmu_access {
	u32 granted;
	u32 armpmu_grant;
	bool stale;
	bool process_reads;
	bool interrupted;
	bool retrying;
	struct perf_event_context *reader;
	smp_call_func_t harmless_call;
	struct irq_work irq_work;
	struct work_struct work;
};

#endif /* EL0PMU_ACCESS_STATE_H */
