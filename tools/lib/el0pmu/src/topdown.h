/* SPDX-License-Identifier: MIT */
/* Top-down analysis: the formulas, and a plan for counting their events. */
#ifndef EL0PMU_TOPDOWN_H
#define EL0PMU_TOPDOWN_H

#include "pmu.h"

/* The formula's inputs. The two that form a ratio come first, to share a part. */
enum el0pmu_term {
	EL0PMU_OP_RETIRED,
	EL0PMU_OP_SPEC,
	EL0PMU_STALL_SLOT,
	EL0PMU_FRONTEND,
	EL0PMU_BACKEND,
	EL0PMU_RECOVERY,
	/* Cycles in which the core was awake only to answer snoops. */
	EL0PMU_WAITING,
	EL0PMU_TERMS
};

enum el0pmu_method {
	EL0PMU_METHOD_ARM,
	/* Arm's, for cores that count waiting as stalls of the backend, or of the frontend. */
	EL0PMU_METHOD_BACKEND_WAITS,
	EL0PMU_METHOD_FRONTEND_WAITS,
	/* The frontend's stall events miscount, so the frontend gets what the others leave. */
	EL0PMU_METHOD_AMPERE,
	/* SMT shares the slots, so an event counts them. Bad speculation gets what is left. */
	EL0PMU_METHOD_NVIDIA,
};

struct el0pmu_formula {
	const char *name;
	/* In each cycle. 0 if they are unknown, or are counted in place of cycles. */
	unsigned int slots;
	/* The event for recovery from bad speculation, and the cycles each costs either end. */
	const char *recovery;
	unsigned int frontend_penalty, backend_penalty;
	/* STALL_SLOT and STALL_SLOT_FRONTEND count one too many in every cycle. */
	bool slot_erratum;
	enum el0pmu_method method;
};

/* @slots is PMMIR_EL1.SLOTS, or 0 if the core lacks it or the slot events. */
struct el0pmu_formula el0pmu_formula_for(uint32_t midr, unsigned int slots);

/* What is left of @formula on a machine that hides its slot events. */
struct el0pmu_formula el0pmu_formula_without_slots(const struct el0pmu_formula *formula);

/* The name of the event that the others are rates of: cycles, as a rule. */
const char *el0pmu_formula_base(const struct el0pmu_formula *formula);

/* The name of the event for @term, or NULL if the formula does without. */
const char *el0pmu_formula_event(const struct el0pmu_formula *formula, enum el0pmu_term term);

/* @rate holds each term's events for each of the base event. */
int el0pmu_formula_apply(const struct el0pmu_formula *formula, const double rate[EL0PMU_TERMS],
			 struct el0pmu_topdown_result *result);

/* Events that are counted together: the base event, then one for each term. */
struct el0pmu_part {
	struct el0pmu_events events;
	enum el0pmu_term term[EL0PMU_TERMS];
	uint64_t count[1 + EL0PMU_TERMS];
};

static inline void el0pmu_part_add(struct el0pmu_part *part, const uint64_t *counts)
{
	for (unsigned int i = 0; i < part->events.count; i++)
		part->count[i] += counts[i];
}

struct el0pmu_plan {
	struct el0pmu_formula formula;
	unsigned int nr_parts;
	struct el0pmu_part part[EL0PMU_TERMS];
};

/* Chooses the formula for the CPUs that the caller may use, and the fewest parts that fit. */
int el0pmu_plan_make(struct el0pmu_plan *plan, const struct el0pmu_pmu *pmu);

/* PMMIR_EL1.SLOTS of the PMU among @devices, a folder as in sysfs, that has @cpu; or 0. */
unsigned int el0pmu_slots_of_cpu(const char *devices, const struct el0pmu_pmu *pmu, int cpu);

/* Shares the formula's terms among parts of at most @width events beside the base. */
int el0pmu_plan_split(struct el0pmu_plan *plan, unsigned int width);

/* The result for the counts that have been added to the parts. */
int el0pmu_plan_result(const struct el0pmu_plan *plan, struct el0pmu_topdown_result *result);

int el0pmu_topdown_open_plan(struct el0pmu_topdown **topdown, const struct el0pmu_plan *plan,
			     unsigned int flags);

#endif
