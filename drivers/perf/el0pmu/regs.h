/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The PMU's registers, behind shadows. In a KVM guest every access traps, and
 * on silicon many are slow, so a write that would change nothing is skipped.
 */
#ifndef EL0PMU_REGS_H
#define EL0PMU_REGS_H

#include "config.h"

/**
 * struct el0pmu_regs - what this CPU's registers are known to hold
 * @enabled: the counters that we have enabled
 * @type_known: the counters for which @type is right
 * @value_known: the stopped counters for which @value is right
 * @blank: the free counters that hold nothing to hide from the present reader
 * @fresh: counters taken over since the last enable; their overflow flags and
 *	   interrupt enables are whatever the last user left
 * @unsynced: a counter or type was written since the last ISB
 * @started: PMCR_EL0.E is set
 * @pmcr: PMCR_EL0 without E
 * @type: PMEVTYPER<n>_EL0 and PMCCFILTR_EL0
 * @value: PMEVCNTR<n>_EL0 and PMCCNTR_EL0
 */
struct el0pmu_regs {
	u32 enabled;
	u32 type_known;
	u32 value_known;
	u32 blank;
	u32 fresh;
	bool unsynced;
	bool started;
	u64 pmcr;
	u64 type[EL0PMU_MAX_COUNTERS];
	u64 value[EL0PMU_MAX_COUNTERS];
};

/* Visits the counters of a mask from the lowest, and empties the mask. */
#define el0pmu_drain_counters(counter, mask) \
	for (; (mask) && ((counter) = __ffs(mask), true); (mask) &= (mask) - 1)

u64 el0pmu_hw_read_value(unsigned int counter);
u64 el0pmu_hw_read_type(unsigned int counter);
void el0pmu_hw_write_value(unsigned int counter, u64 value);
void el0pmu_hw_write_type(unsigned int counter, u64 type);
bool el0pmu_hw_probe(struct el0pmu_caps *caps);
void el0pmu_hw_quiesce(u32 counters);

void el0pmu_regs_adopt(struct el0pmu_regs *regs, struct el0pmu_caps *caps);
void el0pmu_regs_take_over(struct el0pmu_regs *regs, bool interrupt);
void el0pmu_regs_blank(struct el0pmu_regs *regs, u32 counters);

/* Somebody else has used these counters. */
static inline void el0pmu_regs_forget(struct el0pmu_regs *regs, u32 counters)
{
	regs->type_known &= ~counters;
	regs->value_known &= ~counters;
	regs->blank &= ~counters;
}

/* The PMU has been reset: nothing runs, and nothing else is known. */
static inline void el0pmu_regs_forget_all(struct el0pmu_regs *regs)
{
	el0pmu_regs_forget(regs, U32_MAX);
	regs->enabled = 0;
	regs->fresh = 0;
	regs->started = false;
}

static __always_inline void el0pmu_regs_disable(struct el0pmu_regs *regs, u32 counters)
{
	counters &= regs->enabled;
	if (!counters)
		return;

	write_sysreg(counters, pmcntenclr_el0);
	/* Until this, a counter may still move after it has been read or written. */
	isb();
	regs->enabled &= ~counters;
}

/**
 * el0pmu_regs_enable() - make a batch of counters run, all from the same instant
 * @regs: the shadows
 * @counters: the counters that should be running; some may be already
 * @caps: this CPU's
 */
static __always_inline
void el0pmu_regs_enable(struct el0pmu_regs *regs, u32 counters, const struct el0pmu_caps *caps)
{
	if (unlikely(regs->fresh))
		el0pmu_regs_take_over(regs, caps->interrupt);

	/* Otherwise a counter could start with its old type or value. */
	if (regs->unsynced) {
		isb();
		regs->unsynced = false;
	}

	if (unlikely(!regs->started)) {
		write_sysreg(regs->pmcr | ARMV8_PMU_PMCR_E, pmcr_el0);
		regs->started = true;
	}

	/* No ISB follows: the return to EL0 synchronises. */
	if (counters & ~regs->enabled) {
		write_sysreg(counters, pmcntenset_el0);
		regs->enabled |= counters;
		regs->value_known &= ~counters;
	}
}

static __always_inline u64 el0pmu_regs_read(struct el0pmu_regs *regs, unsigned int counter)
{
	if (!(regs->value_known & BIT(counter))) {
		regs->value[counter] = el0pmu_hw_read_value(counter);
		regs->value_known |= BIT(counter) & ~regs->enabled;
	}
	return regs->value[counter];
}

static __always_inline
void el0pmu_regs_write(struct el0pmu_regs *regs, unsigned int counter, u64 value)
{
	if ((regs->value_known & BIT(counter)) && regs->value[counter] == value)
		return;

	el0pmu_hw_write_value(counter, value);
	regs->value[counter] = value;
	regs->value_known |= BIT(counter) & ~regs->enabled;
	regs->unsynced = true;
}

static __always_inline
void el0pmu_regs_set_type(struct el0pmu_regs *regs, unsigned int counter, u64 type)
{
	if ((regs->type_known & BIT(counter)) && regs->type[counter] == type)
		return;

	el0pmu_hw_write_type(counter, type);
	regs->type[counter] = type;
	regs->fresh |= BIT(counter) & ~regs->type_known;
	regs->type_known |= BIT(counter);
	regs->unsynced = true;
}

#endif /* EL0PMU_REGS_H */
