// SPDX-License-Identifier: GPL-2.0-only
/*
 * Register access. Counters are named directly, never through PMSELR_EL0,
 * which belongs to EL0 whenever it has access.
 */

#include <linux/bitfield.h>

#include "regs.h"

#define DFR0_PMUVER		GENMASK(11, 8)
#define PMUVER_V3		0x1
#define PMUVER_V3P1		0x4
#define PMUVER_V3P4		0x5
#define PMUVER_V3P5		0x6
#define PMUVER_IMP_DEF		0xf

#define PMCR_COUNTERS		GENMASK(15, 11)
#define PMMIR_SLOTS		GENMASK(7, 0)
#define PMMIR_THRESHOLD_WIDTH	GENMASK(23, 20)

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

/**
 * el0pmu_hw_probe() - describe this CPU's PMU, without changing it
 * @caps: filled in, as for a PMU with no host
 *
 * Return: false if the CPU has no PMUv3. Its registers are then undefined.
 */
bool el0pmu_hw_probe(struct el0pmu_caps *caps)
{
	unsigned int version = FIELD_GET(DFR0_PMUVER, read_sysreg(id_aa64dfr0_el1));
	u64 low, high, pmmir = 0;

	if (version < PMUVER_V3 || version == PMUVER_IMP_DEF)
		return false;

	low = read_sysreg(pmceid0_el0);
	high = read_sysreg(pmceid1_el0);
	if (version >= PMUVER_V3P4)
		pmmir = read_sysreg_s(SYS_PMMIR_EL1);

	*caps = (struct el0pmu_caps){
		.counters = (BIT(FIELD_GET(PMCR_COUNTERS, read_sysreg(pmcr_el0))) - 1) |
			    EL0PMU_CYCLE_BIT,
		.event_max = version >= PMUVER_V3P1 ? GENMASK(15, 0) : GENMASK(9, 0),
		.threshold_max = (BIT(FIELD_GET(PMMIR_THRESHOLD_WIDTH, pmmir)) - 1) &
				 FIELD_MAX(EL0PMU_TYPE_THRESHOLD),
		.slots = FIELD_GET(PMMIR_SLOTS, pmmir),
		.events = {
			lower_32_bits(low) | high << 32,
			upper_32_bits(low) | (high & GENMASK_ULL(63, 32)),
		},
	};
	caps->wide = version >= PMUVER_V3P5 ? caps->counters : EL0PMU_CYCLE_BIT;
	return true;
}

/**
 * el0pmu_hw_quiesce() - stop counters, and leave no interrupt behind
 * @counters: counters that the host is not using
 */
void el0pmu_hw_quiesce(u32 counters)
{
	write_sysreg(counters, pmcntenclr_el0);
	write_sysreg(counters, pmintenclr_el1);
	/* A counter that has not stopped yet could set its flag again. */
	isb();
	write_sysreg(counters, pmovsclr_el0);
	isb();
}

/**
 * el0pmu_regs_adopt() - start from the PMU as its last reset configured it
 * @regs: the shadows, all of which are dropped
 * @caps: loses its wide event counters if they are set to overflow at 32 bits
 */
void el0pmu_regs_adopt(struct el0pmu_regs *regs, struct el0pmu_caps *caps)
{
	u64 pmcr = read_sysreg(pmcr_el0);

	el0pmu_regs_forget_all(regs);
	regs->started = pmcr & ARMV8_PMU_PMCR_E;
	regs->pmcr = pmcr & ARMV8_PMU_PMCR_MASK & ~ARMV8_PMU_PMCR_E;
	if (!(pmcr & ARMV8_PMU_PMCR_LP))
		caps->wide = EL0PMU_CYCLE_BIT;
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
 * el0pmu_regs_blank() - wipe what former owners left in free counters
 * @regs: the shadows
 * @counters: free counters
 */
void el0pmu_regs_blank(struct el0pmu_regs *regs, u32 counters)
{
	unsigned int counter;

	regs->blank |= counters;
	el0pmu_drain_counters(counter, counters)
		el0pmu_regs_write(regs, counter, 0);
}
