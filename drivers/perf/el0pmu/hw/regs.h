/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The PMU's registers, behind shadows. In a KVM guest every access traps, and
 * on silicon many are slow, so a write that would change nothing is skipped.
 */
#ifndef EL0PMU_HW_REGS_H
#define EL0PMU_HW_REGS_H

#include "hold.h"

u64 el0pmu_hw_read_value(unsigned int counter);
u64 el0pmu_hw_read_type(unsigned int counter);
void el0pmu_hw_write_value(unsigned int counter, u64 value);
void el0pmu_hw_write_type(unsigned int counter, u64 type);
void el0pmu_hw_quiesce(u32 counters);
void el0pmu_hw_mend_selector(const struct el0pmu_hw *hw);

void el0pmu_hw_adopt(struct el0pmu_hw *hw, const struct el0pmu_caps *caps, bool shared);
void el0pmu_hw_reset(struct el0pmu_hw *hw);
void el0pmu_hw_tidy(struct el0pmu_hw *hw, u32 free, u32 ours);
void el0pmu_regs_take_over(struct el0pmu_regs *regs, bool interrupt);
void el0pmu_regs_wipe(struct el0pmu_regs *regs, u32 counters);

/* Most cores have six event counters. A batch names those and the cycle counter in line. */
#define EL0PMU_USUAL_COUNTERS	(GENMASK(5, 0) | EL0PMU_CYCLE_BIT)
#define EL0PMU_EACH_USUAL_COUNTER(X)						\
	do {									\
		X(0, pmevcntr0_el0); X(1, pmevcntr1_el0); X(2, pmevcntr2_el0);	\
		X(3, pmevcntr3_el0); X(4, pmevcntr4_el0); X(5, pmevcntr5_el0);	\
		X(EL0PMU_CYCLE_COUNTER, pmccntr_el0);				\
	} while (0)

#define EL0PMU_READ_IF_NAMED(n, name) ({		\
	if (counters & BIT(n)) {			\
		values[n] = read_sysreg(name);		\
		if ((n) != EL0PMU_CYCLE_COUNTER)	\
			common &= values[n];		\
	}						\
})

#define EL0PMU_WRITE_IF_NAMED(n, name) ({	\
	if (counters & BIT(n))			\
		write_sysreg(values[n], name);	\
})

/*
 * These read or write each of the counters at its place in an array. The reads
 * return the bits that all the event counters among them have set.
 */
u32 el0pmu_hw_read_values(u64 *values, u32 counters);
void el0pmu_regs_write_values(struct el0pmu_regs *regs, const u64 *values, u32 counters);

static __always_inline u32 el0pmu_hw_read_usual_values(u64 *values, u32 counters)
{
	u32 common = U32_MAX;

	EL0PMU_EACH_USUAL_COUNTER(EL0PMU_READ_IF_NAMED);
	return common;
}

/* The shadows must not know the counters' values. */
static __always_inline void el0pmu_hw_write_usual_values(const u64 *values, u32 counters)
{
	EL0PMU_EACH_USUAL_COUNTER(EL0PMU_WRITE_IF_NAMED);
}

static __always_inline u32 el0pmu_hw_read_access(void)
{
	return read_sysreg(pmuserenr_el0);
}

/* No ISB follows: only EL0 can tell, and the return to EL0 synchronises. */
static __always_inline void el0pmu_hw_write_access(u32 access)
{
	write_sysreg(access, pmuserenr_el0);
}

/* Makes writes take effect of which the shadows know nothing, such as armpmu's. */
static __always_inline void el0pmu_hw_settle(void)
{
	isb();
}

static inline void el0pmu_hw_clear_overflows(u32 counters)
{
	write_sysreg(counters, pmovsclr_el0);
	/* The next user may unmask the interrupt, or read the flags. */
	isb();
}

/* Somebody else has used these counters. */
static __always_inline void el0pmu_regs_forget(struct el0pmu_regs *regs, u32 counters)
{
	regs->type_known &= ~counters;
	regs->value_known &= ~counters;
	regs->blank &= ~counters;
}

/* Somebody else may have written these counters, but not their types. */
static __always_inline void el0pmu_regs_forget_values(struct el0pmu_regs *regs, u32 counters)
{
	regs->value_known &= ~counters;
}

/* The PMU has been reset: nothing runs, and nothing else is known. */
static inline void el0pmu_regs_forget_all(struct el0pmu_regs *regs)
{
	el0pmu_regs_forget(regs, U32_MAX);
	regs->enabled = 0;
	regs->fresh = 0;
	regs->started = false;
}

/* armpmu has cleared PMCR_EL0.E. */
static __always_inline void el0pmu_regs_note_stopped(struct el0pmu_regs *regs)
{
	regs->started = false;
}

/* armpmu has issued an ISB, and then set PMCR_EL0.E. */
static __always_inline void el0pmu_regs_note_started(struct el0pmu_regs *regs)
{
	regs->started = true;
	regs->unsynced = false;
}

/* The present reader may see what these free counters hold. */
static __always_inline void el0pmu_regs_mark_blank(struct el0pmu_regs *regs, u32 counters)
{
	regs->blank |= counters;
}

static __always_inline void el0pmu_regs_unmark_blank(struct el0pmu_regs *regs, u32 counters)
{
	regs->blank &= ~counters;
}

/* Makes the types and values that we have written take effect. */
static __always_inline void el0pmu_regs_sync(struct el0pmu_regs *regs)
{
	if (regs->unsynced) {
		isb();
		regs->unsynced = false;
	}
}

/* The counters must be running. */
static __always_inline void el0pmu_regs_stop(struct el0pmu_regs *regs, u32 counters)
{
	regs->enabled &= ~counters;
	write_sysreg(counters, pmcntenclr_el0);
	/* Until this, a counter may still move after it has been read or written. */
	isb();
}

static __always_inline void el0pmu_regs_disable(struct el0pmu_regs *regs, u32 counters)
{
	if (counters & regs->enabled)
		el0pmu_regs_stop(regs, counters & regs->enabled);
}

/* True if a counter whose value is not known can be started with el0pmu_regs_start() alone. */
static inline bool el0pmu_regs_are_ready(const struct el0pmu_regs *regs)
{
	return regs->started && !regs->fresh && !regs->unsynced;
}

static __always_inline void el0pmu_regs_start(struct el0pmu_regs *regs, u32 counters)
{
	regs->enabled |= counters;
	write_sysreg(counters, pmcntenset_el0);
	/*
	 * The next access may be to PMCNTENCLR_EL0, with no return to EL0 in
	 * between. Only an ISB orders the two halves of a pair.
	 */
	isb();
}

/**
 * el0pmu_hw_enable() - make a batch of counters run, all from the same instant
 * @hw: this CPU's
 * @counters: the counters that should be running; some may be already
 */
static __always_inline void el0pmu_hw_enable(struct el0pmu_hw *hw, u32 counters)
{
	struct el0pmu_regs *regs = &hw->regs;

	if (unlikely(regs->fresh))
		el0pmu_regs_take_over(regs, hw->caps.interrupt);

	/* Otherwise a counter could start with its old type or value. */
	el0pmu_regs_sync(regs);

	if (unlikely(!regs->started)) {
		write_sysreg(regs->pmcr | ARMV8_PMU_PMCR_E, pmcr_el0);
		regs->started = true;
	}

	if (counters & ~regs->enabled) {
		regs->value_known &= ~counters;
		el0pmu_regs_start(regs, counters);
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

/* Returns true if the register had to be written. */
static __always_inline
bool el0pmu_regs_set_type(struct el0pmu_regs *regs, unsigned int counter, u64 type)
{
	if ((regs->type_known & BIT(counter)) && regs->type[counter] == type)
		return false;

	el0pmu_hw_write_type(counter, type);
	regs->type[counter] = type;
	regs->fresh |= BIT(counter) & ~regs->type_known;
	regs->type_known |= BIT(counter);
	regs->unsynced = true;
	return true;
}

#endif /* EL0PMU_HW_REGS_H */
