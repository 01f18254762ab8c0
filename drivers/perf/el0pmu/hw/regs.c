// SPDX-License-Identifier: GPL-2.0-only
/*
 * Register access. Counters are named directly, never through PMSELR_EL0,
 * which belongs to EL0 whenever it has access.
 */

#include "regs.h"

#define PMSELR_COUNTER		GENMASK(4, 0)

/* A register's name is part of the instruction, so each counter needs code of its own. */
#define ON_EVENT_COUNTER(counter, X) do {					\
	switch (counter) {							\
	X(0); X(1); X(2); X(3); X(4); X(5); X(6); X(7); X(8); X(9); X(10);	\
	X(11); X(12); X(13); X(14); X(15); X(16); X(17); X(18); X(19); X(20);	\
	X(21); X(22); X(23); X(24); X(25); X(26); X(27); X(28); X(29); X(30);	\
	}									\
} while (0)

#define READ_VALUE(n)	case n: return read_sysreg(pmevcntr##n##_el0)
#define READ_TYPE(n)	case n: return read_sysreg(pmevtyper##n##_el0)
#define WRITE_VALUE(n)	case n: write_sysreg(value, pmevcntr##n##_el0); return
#define WRITE_TYPE(n)	case n: write_sysreg(type, pmevtyper##n##_el0); return

u64 el0pmu_hw_read_value(unsigned int counter)
{
	if (counter != EL0PMU_CYCLE_COUNTER)
		ON_EVENT_COUNTER(counter, READ_VALUE);
	return read_sysreg(pmccntr_el0);
}

u64 el0pmu_hw_read_type(unsigned int counter)
{
	ON_EVENT_COUNTER(counter, READ_TYPE);
	return read_sysreg(pmccfiltr_el0);
}

void el0pmu_hw_write_value(unsigned int counter, u64 value)
{
	if (counter != EL0PMU_CYCLE_COUNTER)
		ON_EVENT_COUNTER(counter, WRITE_VALUE);
	write_sysreg(value, pmccntr_el0);
}

void el0pmu_hw_write_type(unsigned int counter, u64 type)
{
	ON_EVENT_COUNTER(counter, WRITE_TYPE);
	write_sysreg(type & ~EL0PMU_TYPE_EVENT, pmccfiltr_el0);
}

u32 el0pmu_hw_read_values(u64 *values, u32 counters)
{
	u32 common = el0pmu_hw_read_usual_values(values, counters);
	u32 others = counters & ~EL0PMU_USUAL_COUNTERS;
	unsigned int counter;

	el0pmu_drain_counters(counter, others) {
		values[counter] = el0pmu_hw_read_value(counter);
		common &= values[counter];
	}
	return common;
}

void el0pmu_regs_write_values(struct el0pmu_regs *regs, const u64 *values, u32 counters)
{
	u32 others = counters & ~EL0PMU_USUAL_COUNTERS;
	unsigned int counter;

	regs->value_known &= ~counters;
	regs->unsynced = true;
	el0pmu_hw_write_usual_values(values, counters);
	el0pmu_drain_counters(counter, others)
		el0pmu_hw_write_value(counter, values[counter]);
}

/**
 * el0pmu_hw_quiesce() - stop counters, and leave no interrupt behind
 * @counters: counters that armpmu is not using
 */
void el0pmu_hw_quiesce(u32 counters)
{
	/* An interrupt may just have been unmasked, through the other half of the pair. */
	isb();
	write_sysreg(counters, pmcntenclr_el0);
	write_sysreg(counters, pmintenclr_el1);
	/* A counter that has not stopped yet could set its flag again. */
	isb();
	el0pmu_hw_clear_overflows(counters);
}

/**
 * el0pmu_hw_mend_selector() - make PMSELR_EL0 name an event counter that exists
 * @hw: this CPU's
 *
 * The register is unknown after a reset, and readers share it. One that selects
 * a counter and is then preempted reads through whatever it finds there, before
 * the page's lock makes it try again. That read must not trap.
 */
void el0pmu_hw_mend_selector(const struct el0pmu_hw *hw)
{
	unsigned int selected = read_sysreg(pmselr_el0) & PMSELR_COUNTER;

	if (!(hw->caps.counters & ~EL0PMU_CYCLE_BIT & BIT(selected)))
		write_sysreg(0, pmselr_el0);
}

/**
 * el0pmu_hw_reset() - bring a PMU in an unknown state to rest
 * @hw: this CPU's, held, with none of armpmu's events
 */
void el0pmu_hw_reset(struct el0pmu_hw *hw)
{
	hw->regs.pmcr = ARMV8_PMU_PMCR_LC;
	if (hw->caps.wide & ~EL0PMU_CYCLE_BIT)
		hw->regs.pmcr |= ARMV8_PMU_PMCR_LP;

	write_sysreg(hw->regs.pmcr, pmcr_el0);
	el0pmu_hw_quiesce(hw->caps.counters);
	el0pmu_hw_mend_selector(hw);
	el0pmu_regs_forget_all(&hw->regs);
}

/**
 * el0pmu_hw_adopt() - take on a PMU whose CPU has come online
 * @hw: this CPU's, held
 * @caps: what trials have shown of it
 * @shared: armpmu drives it too, so it stays as armpmu's reset configured it
 */
void el0pmu_hw_adopt(struct el0pmu_hw *hw, const struct el0pmu_caps *caps, bool shared)
{
	u64 pmcr;

	hw->caps = *caps;
	if (!shared)
		el0pmu_hw_reset(hw);

	pmcr = read_sysreg(pmcr_el0);
	el0pmu_regs_forget_all(&hw->regs);
	hw->regs.started = pmcr & ARMV8_PMU_PMCR_E;
	hw->regs.pmcr = pmcr & ARMV8_PMU_PMCR_MASK & ~ARMV8_PMU_PMCR_E;
	/* Counters that overflow at 32 bits are narrow, however many bits they have. */
	if (!(pmcr & ARMV8_PMU_PMCR_LP))
		hw->caps.wide = EL0PMU_CYCLE_BIT;

	el0pmu_hw_mend_selector(hw);
	el0pmu_machine_add(&el0pmu_machine, &hw->caps);
}

/**
 * el0pmu_hw_tidy() - drop what the shadows say of the counters that are not ours
 * @hw: this CPU's, held
 * @free: the counters that nobody has. They end up stopped and empty.
 * @ours: the counters that we have
 */
void el0pmu_hw_tidy(struct el0pmu_hw *hw, u32 free, u32 ours)
{
	el0pmu_hw_quiesce(free);
	el0pmu_hw_mend_selector(hw);
	el0pmu_regs_forget(&hw->regs, ~ours);
	el0pmu_regs_wipe(&hw->regs, free);

	/* armpmu leaves a PMU with no events stopped. */
	if (free == hw->caps.counters)
		write_sysreg(hw->regs.pmcr, pmcr_el0);
	hw->regs.started = read_sysreg(pmcr_el0) & ARMV8_PMU_PMCR_E;
}

/**
 * el0pmu_regs_take_over() - set up the overflow of counters that others used last
 * @regs: the shadows
 * @interrupt: somebody handles the overflow interrupt
 *
 * An interrupt enable stays set when its counter is freed. A stopped counter
 * with a clear flag cannot use it, and the next event need not write it.
 */
void el0pmu_regs_take_over(struct el0pmu_regs *regs, bool interrupt)
{
	u32 fresh = regs->fresh & regs->type_known;

	write_sysreg(fresh, pmovsclr_el0);
	if (interrupt) {
		/* An old flag must be gone before it can interrupt. */
		isb();
		write_sysreg(fresh, pmintenset_el1);
	}
	regs->fresh = 0;
}

/**
 * el0pmu_regs_wipe() - zero what former users left in free counters
 * @regs: the shadows
 * @counters: free counters
 */
void el0pmu_regs_wipe(struct el0pmu_regs *regs, u32 counters)
{
	unsigned int counter;

	el0pmu_regs_mark_blank(regs, counters);
	el0pmu_drain_counters(counter, counters)
		el0pmu_regs_write(regs, counter, 0);
}
