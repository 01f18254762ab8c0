/* SPDX-License-Identifier: GPL-2.0-only */
/* What the architecture asks of one CPU's accesses to its PMU. Nothing here knows of QEMU. */
#ifndef ORDER_RULES_H
#define ORDER_RULES_H

#include "log.h"

#define FIELD(word, low, bits)	(((word) >> (low)) & ((1u << (bits)) - 1))

/* Counters are bits of a mask, in which the cycle counter is the last. */
#define NR_COUNTERS	32

/* What a write can do to a counter. SELECT is a write of PMSELR_EL0, kept under counter 0. */
enum effect {
	ENABLE_SET, ENABLE_CLEAR, INTERRUPT_SET, INTERRUPT_CLEAR, FLAG_SET, FLAG_CLEAR,
	SET_UP, STOP, SELECT, NR_EFFECTS
};

/**
 * struct history - one CPU's recent writes, and what has synchronised it since
 * @writes: the latest for each effect and counter, with the @epoch that it was in
 * @epoch: how many times the CPU has synchronised. Writes of this epoch are pending.
 * @isb: the latest synchronisation, or NULL if that was no ISB
 * @isb_since: from this epoch on, nothing but @isb has synchronised the CPU. Without
 *	that one instruction, the writes of all these epochs would be pending.
 * @last_write: the epoch of the latest of @writes
 */
struct history {
	struct write {
		const struct site *site;
		uint64_t epoch;
	} writes[NR_EFFECTS][NR_COUNTERS];
	uint64_t epoch;
	const struct site *isb;
	uint64_t isb_since, last_write;
};

/**
 * struct pmu - the PMU just before an access, as if every write had taken effect
 * @version: ID_AA64DFR0_EL1.PMUVer
 * @counters: those that this exception level has
 * @enabled: PMCNTENSET_EL0
 * @started: PMCR_EL0.E
 * @selected: PMSELR_EL0.SEL
 */
struct pmu {
	unsigned int version;
	uint32_t counters, enabled;
	bool started;
	unsigned int selected;
};

bool is_pmu_access(uint32_t opcode);

/* @value is what the access writes, if it does. */
void rules_access(struct history *history, const struct pmu *pmu, const struct site *site,
		  uint64_t value);

/* @isb is NULL for an exception's entry or return. */
void rules_synchronise(struct history *history, const struct site *isb);

/* True if one more synchronisation would make no difference. */
static inline bool rules_are_settled(const struct history *history)
{
	return history->last_write < history->isb_since;
}

#endif /* ORDER_RULES_H */
