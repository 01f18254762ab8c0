/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Holding a CPU: the critical section of the driver.
 *
 * Turning interrupts off does not keep out an overflow that arrives as a
 * pseudo-NMI. So the handler looks at the hold, and if the CPU is held it masks
 * the interrupt and returns. The line is level-triggered, and rises again when
 * the last hold ends.
 *
 * Holds nest. The parts only record their decisions while the CPU is held, and
 * the commit at the end of the outermost hold writes them to the hardware.
 */
#ifndef EL0PMU_HW_HOLD_H
#define EL0PMU_HW_HOLD_H

#include "../state.h"

static __always_inline bool el0pmu_is_held(const struct el0pmu_cpu *cpu)
{
	return cpu->hw.depth;
}

/* These two cost nothing unless the kernel proves its locking. */
static __always_inline void el0pmu_assert_local(const struct el0pmu_cpu *cpu)
{
	if (IS_ENABLED(CONFIG_PROVE_LOCKING))
		WARN_ON_ONCE(!irqs_disabled() || cpu != raw_cpu_ptr(&el0pmu_cpus));
}

static __always_inline void el0pmu_assert_held(const struct el0pmu_cpu *cpu)
{
	el0pmu_assert_local(cpu);
	if (IS_ENABLED(CONFIG_PROVE_LOCKING))
		WARN_ON_ONCE(!el0pmu_is_held(cpu));
}

/**
 * el0pmu_hold() - begin a change of this CPU's state
 * @cpu: this CPU, with interrupts off
 */
static __always_inline void el0pmu_hold(struct el0pmu_cpu *cpu)
{
	el0pmu_assert_local(cpu);
	cpu->hw.depth++;
	barrier();
}

/**
 * el0pmu_unhold() - end a hold that has left nothing to commit
 * @cpu: this CPU
 */
static __always_inline void el0pmu_unhold(struct el0pmu_cpu *cpu)
{
	el0pmu_assert_held(cpu);
	barrier();
	cpu->hw.depth--;
	/* An NMI before the decrement shows in masked. One after it runs in full. */
	barrier();
	if (unlikely(cpu->hw.masked) && !cpu->hw.depth)
		write_sysreg(xchg_relaxed(&cpu->hw.masked, 0), pmintenset_el1);
}

/**
 * el0pmu_commit_and_unhold() - end a hold, and commit if it is the outermost
 * @cpu: this CPU
 */
static __always_inline void el0pmu_commit_and_unhold(struct el0pmu_cpu *cpu)
{
	if (cpu->hw.depth == 1)
		el0pmu_upcalls.commit(cpu);
	el0pmu_unhold(cpu);
}

/**
 * el0pmu_put_off_overflows() - mask the overflows that have interrupted a hold
 * @cpu: this CPU, held by the code that the NMI has interrupted
 */
static inline void el0pmu_put_off_overflows(struct el0pmu_cpu *cpu)
{
	u64 pending = read_sysreg(pmovsset_el0) & read_sysreg(pmintenset_el1);

	write_sysreg(pending, pmintenclr_el1);
	/* The line must fall before the handler returns. */
	isb();
	cpu->hw.masked |= pending;
}

#endif /* EL0PMU_HW_HOLD_H */
