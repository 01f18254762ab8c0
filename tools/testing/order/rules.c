// SPDX-License-Identifier: GPL-2.0-only
/*
 * By the Arm Architecture Reference Manual, D24.1.2.2, a write to a system
 * register is ordered only with later accesses to the same register by the same
 * name. Whatever else it does is pending until a context synchronisation event:
 * an ISB, or an exception's entry or return. Each check() below is an access
 * whose result depends on such an effect.
 */

#include <stddef.h>

#include "rules.h"

/* The bits of an MRS or MSR that name a system register whose op0 is 3. */
#define REGISTER(op1, crn, crm, op2)	((op1) << 11 | (crn) << 7 | (crm) << 3 | (op2))

#define PMICNTR_EL0	REGISTER(3, 9, 4, 0)
#define PMICFILTR_EL0	REGISTER(3, 9, 6, 0)
#define PMCR_EL0	REGISTER(3, 9, 12, 0)
#define PMCNTENSET_EL0	REGISTER(3, 9, 12, 1)
#define PMCNTENCLR_EL0	REGISTER(3, 9, 12, 2)
#define PMOVSCLR_EL0	REGISTER(3, 9, 12, 3)
#define PMSELR_EL0	REGISTER(3, 9, 12, 5)
#define PMCCNTR_EL0	REGISTER(3, 9, 13, 0)
#define PMXEVTYPER_EL0	REGISTER(3, 9, 13, 1)
#define PMXEVCNTR_EL0	REGISTER(3, 9, 13, 2)
#define PMZR_EL0	REGISTER(3, 9, 13, 4)
#define PMOVSSET_EL0	REGISTER(3, 9, 14, 3)
#define PMEVCNTR0_EL0	REGISTER(3, 14, 8, 0)
#define PMEVTYPER0_EL0	REGISTER(3, 14, 12, 0)
#define PMCCFILTR_EL0	REGISTER(3, 14, 15, 7)
#define PMSSCR_EL1	REGISTER(0, 9, 13, 3)
#define PMINTENSET_EL1	REGISTER(0, 9, 14, 1)
#define PMINTENCLR_EL1	REGISTER(0, 9, 14, 2)
#define PMUACR_EL1	REGISTER(0, 9, 14, 4)
#define PMECR_EL1	REGISTER(0, 9, 14, 5)
#define PMMIR_EL1	REGISTER(0, 9, 14, 6)
#define PMIAR_EL1	REGISTER(0, 9, 14, 7)

#define PMCR_E		1
#define PMCR_P		2
#define PMCR_C		4

#define PMUVER_V3	1
#define PMUVER_V3P4	5
#define PMUVER_V3P9	9

#define CYCLE_COUNTER	(NR_COUNTERS - 1)
#define CYCLE_BIT	(1u << CYCLE_COUNTER)

/**
 * struct access - the instruction that is being judged
 * @history: of its CPU
 * @pmu: before it
 * @site: where it is
 * @writes: whether it is an MSR
 * @value: what it writes
 */
struct access {
	struct history *history;
	const struct pmu *pmu;
	const struct site *site;
	bool writes;
	uint64_t value;
};

static unsigned int register_of(uint32_t opcode)
{
	return FIELD(opcode, 5, 14);
}

bool is_pmu_access(uint32_t opcode)
{
	unsigned int name = register_of(opcode);

	if ((opcode & 0xffd80000) != 0xd5180000)
		return false;
	return (name >= PMSSCR_EL1 && name <= PMIAR_EL1) ||
	       (name >= PMICNTR_EL0 && name <= PMOVSSET_EL0) ||
	       (name >= PMEVCNTR0_EL0 && name <= PMCCFILTR_EL0);
}

void rules_synchronise(struct history *history, const struct site *isb)
{
	if (!isb)
		history->isb_since = history->epoch + 1;
	else if (!history->isb || history->isb->address != isb->address)
		history->isb_since = history->epoch;
	history->isb = isb;
	history->epoch++;
}

/* The access is wrong if @effect is pending for one of @counters. */
static void check(const struct access *access, enum effect effect, uint32_t counters,
		  const char *rule)
{
	const struct history *history = access->history;
	struct write last = {};

	for (; counters; counters &= counters - 1) {
		struct write write = history->writes[effect][__builtin_ctz(counters)];

		if (!write.site || write.epoch < history->isb_since ||
		    (write.site == last.site && write.epoch == last.epoch))
			continue;
		log_hazard(rule, write.site, write.epoch == history->epoch ? NULL : history->isb,
			   access->site);
		last = write;
	}
}

static void record(struct history *history, enum effect effect, uint32_t counters,
		   const struct site *site)
{
	for (; counters; counters &= counters - 1) {
		history->writes[effect][__builtin_ctz(counters)] =
			(struct write) { site, history->epoch };
		history->last_write = history->epoch;
	}
}

static void leave_pending(const struct access *access, enum effect effect, uint32_t counters)
{
	record(access->history, effect, counters, access->site);
}

static void change_running(const struct access *access, uint32_t enabled, bool started)
{
	const struct pmu *pmu = access->pmu;
	uint32_t before = pmu->started ? pmu->enabled & pmu->counters : 0;
	uint32_t after = started ? enabled & pmu->counters : 0;

	check(access, SET_UP, after & ~before,
	      "a counter is started while its type or value is pending");
	leave_pending(access, STOP, before & ~after);
	/* Nobody can count on a counter's standing still once it has been started again. */
	record(access->history, STOP, after & ~before, NULL);
}

static void set_up(const struct access *access, uint32_t counters)
{
	check(access, STOP, counters, "a counter is written while its stop is pending");
	leave_pending(access, SET_UP, counters);
}

static void lacks(const struct access *access, const char *rule)
{
	log_hazard(rule, access->site, NULL, access->site);
}

static void touch_counter(const struct access *access, unsigned int counter, bool its_type)
{
	if (!(access->pmu->counters & 1u << counter))
		lacks(access, "the core has no such counter");
	else if (access->writes)
		set_up(access, 1u << counter);
	else if (!its_type)
		check(access, STOP, 1u << counter, "a counter is read while its stop is pending");
}

static void touch_selected(const struct access *access, bool its_type)
{
	check(access, SELECT, 1, "the selected counter is used while the selection is pending");
	/* Selecting the cycle counter gives its filter, but not its value. */
	if (access->pmu->selected == CYCLE_COUNTER && !its_type)
		lacks(access, "the core has no such counter");
	else
		touch_counter(access, access->pmu->selected, its_type);
}

/* Returns the counters that the access concerns: all of them, for a read. */
static uint32_t touch_pair(const struct access *access, enum effect half, enum effect other)
{
	uint32_t counters = access->pmu->counters & (access->writes ? access->value : ~0u);

	check(access, other, counters,
	      "one half of a set and clear pair is used while the other is pending");
	if (access->writes)
		leave_pending(access, half, counters);
	return counters;
}

static void touch_enables(const struct access *access, bool sets)
{
	const struct pmu *pmu = access->pmu;
	uint32_t counters = sets ? touch_pair(access, ENABLE_SET, ENABLE_CLEAR) :
				   touch_pair(access, ENABLE_CLEAR, ENABLE_SET);

	if (access->writes)
		change_running(access, sets ? pmu->enabled | counters : pmu->enabled & ~counters,
			       pmu->started);
}

static void touch_flags(const struct access *access, bool sets)
{
	uint32_t counters = sets ? touch_pair(access, FLAG_SET, FLAG_CLEAR) :
				   touch_pair(access, FLAG_CLEAR, FLAG_SET);

	if (!access->writes)
		check(access, STOP, counters, "a flag is read while its counter's stop is pending");
	else if (!sets)
		check(access, STOP, counters, "a flag is cleared while its counter's stop is pending");
}

static void touch_unmask(const struct access *access)
{
	uint32_t counters = touch_pair(access, INTERRUPT_SET, INTERRUPT_CLEAR);

	if (access->writes)
		check(access, FLAG_CLEAR, counters,
		      "an interrupt is unmasked while the clearing of its flag is pending");
}

static void write_control(const struct access *access)
{
	uint32_t reset = (access->value & PMCR_P ? ~CYCLE_BIT : 0) |
			 (access->value & PMCR_C ? CYCLE_BIT : 0);

	/* The fields of one write act together, so it may both reset counters and start them. */
	change_running(access, access->pmu->enabled, access->value & PMCR_E);
	leave_pending(access, SET_UP, reset & access->pmu->counters);
}

/* For the registers that are optional, this is the version below which they never exist. */
static unsigned int first_version_with(unsigned int name)
{
	switch (name) {
	case PMMIR_EL1:
		return PMUVER_V3P4;
	case PMICNTR_EL0:
	case PMICFILTR_EL0:
	case PMZR_EL0:
	case PMSSCR_EL1:
	case PMUACR_EL1:
	case PMECR_EL1:
	case PMIAR_EL1:
		return PMUVER_V3P9;
	default:
		return PMUVER_V3;
	}
}

void rules_access(struct history *history, const struct pmu *pmu, const struct site *site,
		  uint64_t value)
{
	uint32_t opcode = site->code[CONTEXT];
	const struct access access = { history, pmu, site, !FIELD(opcode, 21, 1), value };
	unsigned int name = register_of(opcode);

	if (pmu->version < first_version_with(name))
		return lacks(&access, "the core has no such register");

	switch (name) {
	case PMCR_EL0:
		if (access.writes)
			write_control(&access);
		break;
	case PMCNTENSET_EL0:
	case PMCNTENCLR_EL0:
		touch_enables(&access, name == PMCNTENSET_EL0);
		break;
	case PMOVSSET_EL0:
	case PMOVSCLR_EL0:
		touch_flags(&access, name == PMOVSSET_EL0);
		break;
	case PMINTENSET_EL1:
		touch_unmask(&access);
		break;
	case PMINTENCLR_EL1:
		touch_pair(&access, INTERRUPT_CLEAR, INTERRUPT_SET);
		break;
	case PMSELR_EL0:
		leave_pending(&access, SELECT, access.writes);
		break;
	case PMXEVTYPER_EL0:
	case PMXEVCNTR_EL0:
		touch_selected(&access, name == PMXEVTYPER_EL0);
		break;
	case PMCCNTR_EL0:
		touch_counter(&access, CYCLE_COUNTER, false);
		break;
	case PMEVCNTR0_EL0 ... PMCCFILTR_EL0:
		touch_counter(&access, name % NR_COUNTERS, name >= PMEVTYPER0_EL0);
		break;
	}
}
