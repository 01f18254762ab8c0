/* SPDX-License-Identifier: GPL-2.0-only */
/* Who gets which EL0 access. Nothing here touches a register. */
#ifndef EL0PMU_ACCESS_DECIDE_H
#define EL0PMU_ACCESS_DECIDE_H

#include "../hw/config.h"

#define EL0PMU_ACCESS_CYCLES	ARMV8_PMU_USERENR_CR
#define EL0PMU_ACCESS_READ	(ARMV8_PMU_USERENR_CR | ARMV8_PMU_USERENR_ER)
#define EL0PMU_ACCESS_WRITE	ARMV8_PMU_USERENR_EN

/**
 * struct el0pmu_claims - the running task's reasons to have access
 * @owner: it has the whole PMU at this moment
 * @task: it has an rdpmc event, on the hardware or not. A correct reader can be
 *	  preempted between loading the index and the mrs, and come back to find
 *	  its event disabled, multiplexed out, or bound to another CPU.
 * @thread: it has counters of its own, on the hardware or not, for the same reason
 * @process: its process has mapped a per-CPU rdpmc event
 * @global: global_cycles is on
 * @armpmu: what armpmu has granted it
 */
struct el0pmu_claims {
	bool owner;
	bool task;
	bool thread;
	bool process;
	bool global;
	u32 armpmu;
};

/**
 * el0pmu_access_decide() - work out PMUSERENR_EL0
 * @claims: the running task's
 *
 * Return: the value, or 0 if we grant nothing. The register is then armpmu's.
 */
static __always_inline u32 el0pmu_access_decide(struct el0pmu_claims claims)
{
	if (claims.owner)
		return EL0PMU_ACCESS_WRITE;
	if (claims.task || claims.thread || claims.process)
		return EL0PMU_ACCESS_READ;
	if (claims.global)
		return claims.armpmu | EL0PMU_ACCESS_CYCLES;

	return 0;
}

/**
 * el0pmu_access_allowed() - may a caller open such an event?
 * @roles: the event's &enum el0pmu_role
 * @perfmon: the caller has CAP_PERFMON
 * @member: the caller is in the group access_gid
 *
 * Write access is not the group's to have: it can count the kernel's events.
 *
 * Return: true if it may.
 */
static inline bool el0pmu_access_allowed(u32 roles, bool perfmon, bool member)
{
	return !(roles & EL0PMU_READER) || perfmon || (member && !(roles & EL0PMU_OWNER));
}

#endif /* EL0PMU_ACCESS_DECIDE_H */
