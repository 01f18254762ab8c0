// SPDX-License-Identifier: GPL-2.0-only
/*
 * Trying a PMU before trusting it.
 *
 * A hypervisor can advertise a PMUv3 and then make its registers undefined, as
 * Xen 4.17 does, or have them ignore writes, as older KVM does for a guest with
 * no PMU. Firmware can name an interrupt that is wired to nothing.
 */

#include <linux/arm-smccc.h>
#include <linux/bitfield.h>
#include <linux/delay.h>
#include <asm/virt.h>

#include "regs.h"
#include "trial.h"

#define DFR0_PMUVER		GENMASK(11, 8)
#define PMUVER_V3		0x1
#define PMUVER_V3P1		0x4
#define PMUVER_V3P4		0x5
#define PMUVER_V3P5		0x6
#define PMUVER_IMP_DEF		0xf

#define PMCR_COUNTERS		GENMASK(15, 11)
#define PMMIR_SLOTS		GENMASK(7, 0)
#define PMMIR_THRESHOLD_WIDTH	GENMASK(23, 20)

/* A working counter needs one or two. The rest are for emulators with a coarse clock. */
#define CYCLE_POLLS		1000

/* The wait is counted in polls, not by the clock, which runs on while a vCPU is preempted. */
#define INTERRUPT_POLLS		1000
#define INTERRUPT_POLL_US	10

/**
 * struct findings - what the steps of a trial have read
 * @version: ID_AA64DFR0_EL1.PMUVer
 * @pmcr: PMCR_EL0
 * @pmceid: PMCEID0_EL0 and PMCEID1_EL0
 * @pmmir: PMMIR_EL1, or 0
 * @counted: the cycle counter moved
 */
struct findings {
	unsigned int version;
	u64 pmcr;
	u64 pmceid[2];
	u64 pmmir;
	bool counted;
};

/*
 * Runs a step with everything masked, pseudo-NMIs included, and with vectors
 * that skip an undefined instruction. Taking an exception writes ELR_EL1, and
 * nothing else can now, so that register tells whether the step trapped.
 */
static notrace bool survives(void (*step)(struct findings *found), struct findings *found)
{
	u64 daif = read_sysreg(daif), vectors;
	bool trapped;

	asm volatile("msr daifset, #0xf" : : : "memory");
	vectors = read_sysreg(vbar_el1);
	write_sysreg(el0pmu_skipping_vectors, vbar_el1);
	write_sysreg(0, elr_el1);
	/* Otherwise the step could still trap to the kernel's vectors. */
	isb();

	step(found);

	trapped = read_sysreg(elr_el1);
	write_sysreg(vectors, vbar_el1);
	/* The kernel's vectors must be back before an interrupt can come. */
	isb();
	write_sysreg(daif, daif);
	return !trapped;
}

static u32 counters_of(u64 pmcr)
{
	return (BIT(FIELD_GET(PMCR_COUNTERS, pmcr)) - 1) | EL0PMU_CYCLE_BIT;
}

/* Reads every register that the driver will ever touch, but for PMMIR_EL1. */
static notrace void read_everything(struct findings *found)
{
	unsigned int counter;
	u32 counters;

	found->pmcr = read_sysreg(pmcr_el0);
	found->pmceid[0] = read_sysreg(pmceid0_el0);
	found->pmceid[1] = read_sysreg(pmceid1_el0);
	read_sysreg(pmcntenset_el0);
	read_sysreg(pmintenset_el1);
	read_sysreg(pmovsset_el0);
	read_sysreg(pmselr_el0);
	el0pmu_hw_read_access();

	counters = counters_of(found->pmcr);
	el0pmu_drain_counters(counter, counters) {
		el0pmu_hw_read_type(counter);
		el0pmu_hw_read_value(counter);
	}
}

static notrace void read_features(struct findings *found)
{
	found->pmmir = read_sysreg_s(SYS_PMMIR_EL1);
}

/*
 * armpmu may be using the cycle counter, so everything is put back. Its event
 * loses the cycles of this function, all of which are the kernel's.
 */
static notrace void count_cycles(struct findings *found)
{
	u64 enabled = read_sysreg(pmcntenset_el0), filter, value;
	int polls = CYCLE_POLLS;

	write_sysreg(EL0PMU_CYCLE_BIT, pmcntenclr_el0);
	isb();
	filter = read_sysreg(pmccfiltr_el0);
	value = read_sysreg(pmccntr_el0);
	write_sysreg(ARMV8_PMU_INCLUDE_EL2, pmccfiltr_el0);
	write_sysreg(0, pmccntr_el0);
	write_sysreg(found->pmcr | ARMV8_PMU_PMCR_E, pmcr_el0);
	isb();
	write_sysreg(EL0PMU_CYCLE_BIT, pmcntenset_el0);

	do {
		isb();
		found->counted = read_sysreg(pmccntr_el0);
	} while (!found->counted && --polls);

	write_sysreg(EL0PMU_CYCLE_BIT, pmcntenclr_el0);
	isb();
	write_sysreg(filter, pmccfiltr_el0);
	write_sysreg(value, pmccntr_el0);
	write_sysreg(found->pmcr, pmcr_el0);
	isb();
	write_sysreg(enabled & EL0PMU_CYCLE_BIT, pmcntenset_el0);
}

static void describe(const struct findings *found, struct el0pmu_caps *caps)
{
	u64 low = found->pmceid[0], high = found->pmceid[1];

	*caps = (struct el0pmu_caps){
		.counters = counters_of(found->pmcr),
		.event_max = found->version >= PMUVER_V3P1 ? GENMASK(15, 0) : GENMASK(9, 0),
		.threshold_max = (BIT(FIELD_GET(PMMIR_THRESHOLD_WIDTH, found->pmmir)) - 1) &
				 FIELD_MAX(EL0PMU_TYPE_THRESHOLD),
		.slots = FIELD_GET(PMMIR_SLOTS, found->pmmir),
		.events = {
			lower_32_bits(low) | high << 32,
			upper_32_bits(low) | (high & GENMASK_ULL(63, 32)),
		},
	};
	caps->wide = found->version >= PMUVER_V3P5 ? caps->counters : EL0PMU_CYCLE_BIT;
}

/**
 * el0pmu_try_pmu() - describe this CPU's PMU, and leave it as it was
 * @caps: filled in if it works, as for a PMU with no interrupt
 *
 * Context: bound to the CPU, which is not held.
 * Return: the verdict. Unless the PMU counts, none of its registers may be touched.
 */
enum el0pmu_verdict el0pmu_try_pmu(struct el0pmu_caps *caps)
{
	struct findings found = { FIELD_GET(DFR0_PMUVER, read_sysreg(id_aa64dfr0_el1)) };
	enum el0pmu_verdict verdict = EL0PMU_TRAPS;
	unsigned long flags;

	if (found.version < PMUVER_V3 || found.version == PMUVER_IMP_DEF)
		return EL0PMU_ABSENT;

	/* PMCR_EL0 must not change between the step that reads it and the one that restores it. */
	local_irq_save(flags);
	if (survives(read_everything, &found) && survives(count_cycles, &found))
		verdict = found.counted ? EL0PMU_COUNTS : EL0PMU_STANDS_STILL;
	local_irq_restore(flags);
	if (verdict != EL0PMU_COUNTS)
		return verdict;

	/* A hypervisor that is older than this register may not emulate it. We can do without. */
	if (found.version >= PMUVER_V3P4 && !survives(read_features, &found))
		found.pmmir = 0;

	describe(&found, caps);
	return EL0PMU_COUNTS;
}

/* KVM raises the interrupt only for a counter that is enabled. */
static void raise_overflow(bool counter_is_busy)
{
	if (!counter_is_busy)
		write_sysreg(EL0PMU_CYCLE_BIT, pmcntenset_el0);
	write_sysreg(EL0PMU_CYCLE_BIT, pmintenset_el1);
	write_sysreg(read_sysreg(pmcr_el0) | ARMV8_PMU_PMCR_E, pmcr_el0);
	write_sysreg(EL0PMU_CYCLE_BIT, pmovsset_el0);
	/* Otherwise the caller could find the flag not yet set, and think it handled. */
	isb();
}

/**
 * el0pmu_try_interrupt() - does an overflow reach armpmu's handler?
 * @cycle_counter_is_busy: says whether armpmu has that counter at this moment
 *
 * This sets the cycle counter's overflow flag, which only the handler will
 * clear. An event on that counter is none the worse: the handler finds that
 * its period is not over. PMCR_EL0.E stays set, as the handler would leave it.
 *
 * Context: bound to a CPU that has armpmu and none of our events, with
 * interrupts on.
 * Return: true if it does.
 */
bool el0pmu_try_interrupt(bool (*cycle_counter_is_busy)(void))
{
	bool arrived = false;
	int polls;

	/* Each poll raises it again, since armpmu may have stopped the PMU in between. */
	for (polls = 0; !arrived && polls < INTERRUPT_POLLS; polls++) {
		local_irq_disable();
		raise_overflow(cycle_counter_is_busy());
		local_irq_enable();
		udelay(INTERRUPT_POLL_US);
		arrived = !(read_sysreg(pmovsset_el0) & EL0PMU_CYCLE_BIT);
	}

	local_irq_disable();
	if (!cycle_counter_is_busy())
		el0pmu_hw_quiesce(EL0PMU_CYCLE_BIT);
	else if (!arrived)
		el0pmu_hw_clear_overflows(EL0PMU_CYCLE_BIT);
	local_irq_enable();
	return arrived;
}

/* The SMC Calling Convention's query for a hypervisor's UID, and the first word of KVM's. */
#define HYPERVISOR_UID_CALL	0x8600ff01
#define KVM_UID_WORD_0		0xb66fb428

static bool is_kvm_guest(void)
{
	struct arm_smccc_res answer;

	if (arm_smccc_1_1_get_conduit() != SMCCC_CONDUIT_HVC)
		return false;

	arm_smccc_1_1_hvc(HYPERVISOR_UID_CALL, &answer);
	return (u32)answer.a0 == KVM_UID_WORD_0;
}

static void survey_here(void *argument)
{
	enum el0pmu_verdict verdict, *best = argument;
	struct el0pmu_caps caps;

	verdict = el0pmu_try_pmu(&caps);
	*best = max(*best, verdict);
	if (verdict == EL0PMU_COUNTS) {
		/* The interrupt is tried later, and el0pmu_machine_add() can only take it away. */
		caps.interrupt = true;
		el0pmu_machine_add(&el0pmu_machine, &caps);
	}
}

/**
 * el0pmu_survey_machine() - fill in el0pmu_machine from the online CPUs
 *
 * Return: the best verdict on any of them.
 */
enum el0pmu_verdict el0pmu_survey_machine(void)
{
	enum el0pmu_verdict best = EL0PMU_ABSENT;
	int cpu;

	el0pmu_machine.vhe = is_kernel_in_hyp_mode();
	el0pmu_machine.kvm_guest = is_kvm_guest();
	for_each_online_cpu(cpu)
		smp_call_function_single(cpu, survey_here, &best, true);
	return best;
}
