// SPDX-License-Identifier: MIT
/* Arm's level-1 formulas, which are one formula with a few corrections. */
#include <math.h>

#include "topdown.h"

#define ARM		0x41
#define MICROSOFT	0x6d
#define ANY_REVISION	0xff

/* Counters are read one after another, so a true 0% or 100% comes out a little off. */
#define SHARE_SLACK	0.01
#define SUM_SLACK	0.05

#define N2(name, erratum)	{ name, 5, "br_mis_pred", 1, 3, erratum }
#define FLUSHING(name, slots)	{ name, slots, "stall_frontend_flush", 1, 0, false }

/* The first match wins. */
static const struct {
	uint8_t implementer;
	uint16_t part;
	uint8_t last_revision;	/* 0xXY for rXpY */
	struct el0pmu_formula formula;
} cores[] = {
	{ ARM, 0xd49, 0x02, N2("Neoverse N2 r0p0-r0p2", true) },
	{ ARM, 0xd49, ANY_REVISION, N2("Neoverse N2", false) },
	{ MICROSOFT, 0xd49, 0x02, N2("Neoverse N2 r0p0-r0p2", true) },
	{ MICROSOFT, 0xd49, ANY_REVISION, N2("Neoverse N2", false) },
	{ ARM, 0xd40, ANY_REVISION, { "Neoverse V1", 8, "br_mis_pred", 4, 0, false } },
	{ ARM, 0xd4f, ANY_REVISION, { "Neoverse V2", 8, "br_mis_pred", 1, 3, false } },
	{ ARM, 0xd8e, ANY_REVISION, FLUSHING("Neoverse N3", 5) },
	{ ARM, 0xd84, ANY_REVISION, FLUSHING("Neoverse V3", 10) },
	{ ARM, 0xd83, ANY_REVISION, FLUSHING("Neoverse V3", 10) },
	{ ARM, 0xd8a, ANY_REVISION, FLUSHING("C1-Nano", 3) },
};

struct el0pmu_formula el0pmu_formula_for(uint32_t midr, unsigned int slots)
{
	unsigned int implementer = midr >> 24, part = (midr >> 4) & 0xfff;
	unsigned int revision = ((midr >> 16) & 0xf0) | (midr & 0xf);

	for (unsigned int i = 0; i < ARRAY_SIZE(cores); i++)
		if (cores[i].implementer == implementer && cores[i].part == part &&
		    revision <= cores[i].last_revision)
			return cores[i].formula;
	return (struct el0pmu_formula){
		.name = slots ? "generic" : "stall ratios",
		.slots = slots,
	};
}

const char *el0pmu_formula_event(const struct el0pmu_formula *formula, enum el0pmu_term term)
{
	static const char * const by_slot[EL0PMU_TERMS] = {
		[EL0PMU_OP_RETIRED] = "op_retired",
		[EL0PMU_OP_SPEC] = "op_spec",
		[EL0PMU_STALL_SLOT] = "stall_slot",
		[EL0PMU_FRONTEND] = "stall_slot_frontend",
		[EL0PMU_BACKEND] = "stall_slot_backend",
	};
	static const char * const by_cycle[EL0PMU_TERMS] = {
		[EL0PMU_FRONTEND] = "stall_frontend",
		[EL0PMU_BACKEND] = "stall_backend",
	};

	if (term == EL0PMU_RECOVERY)
		return formula->recovery;
	return formula->slots ? by_slot[term] : by_cycle[term];
}

static bool is_share(double value)
{
	return value >= -SHARE_SLACK && value <= 1 + SHARE_SLACK;
}

static bool apply_slots(const struct el0pmu_formula *formula, const double *rate,
			struct el0pmu_topdown_result *result)
{
	double used = 1 - (rate[EL0PMU_STALL_SLOT] - formula->slot_erratum) / formula->slots;
	double retired = rate[EL0PMU_OP_RETIRED] / rate[EL0PMU_OP_SPEC];
	double frontend_recovery = formula->frontend_penalty * rate[EL0PMU_RECOVERY];
	double backend_recovery = formula->backend_penalty * rate[EL0PMU_RECOVERY];
	double sum;

	result->frontend_bound = (rate[EL0PMU_FRONTEND] - formula->slot_erratum) / formula->slots -
				 frontend_recovery;
	result->backend_bound = rate[EL0PMU_BACKEND] / formula->slots - backend_recovery;
	result->retiring = used * retired;
	result->bad_speculation = used * (1 - retired) + frontend_recovery + backend_recovery;

	sum = result->frontend_bound + result->backend_bound + result->retiring +
	      result->bad_speculation;
	return is_share(result->retiring) && is_share(result->bad_speculation) &&
	       fabs(sum - 1) <= SUM_SLACK;
}

int el0pmu_formula_apply(const struct el0pmu_formula *formula, const double rate[EL0PMU_TERMS],
			 struct el0pmu_topdown_result *result)
{
	bool in_range = true;

	*result = (struct el0pmu_topdown_result){ NAN, NAN, NAN, NAN, formula->name, 0 };
	/* No real core runs without a stall. An emulator or a hypervisor's filter does this. */
	if ((!rate[EL0PMU_FRONTEND] && !rate[EL0PMU_BACKEND]) ||
	    (formula->slots && !rate[EL0PMU_OP_SPEC]))
		return el0pmu_fail(ENODATA, "no top-down result: this machine declares the stall events, but they counted nothing");

	if (formula->slots) {
		in_range = apply_slots(formula, rate, result);
	} else {
		result->frontend_bound = rate[EL0PMU_FRONTEND];
		result->backend_bound = rate[EL0PMU_BACKEND];
		result->flags = EL0PMU_TOPDOWN_STALLS_ONLY;
	}
	if (!in_range || !is_share(result->frontend_bound) || !is_share(result->backend_bound))
		result->flags |= EL0PMU_TOPDOWN_OUT_OF_RANGE;
	return 0;
}
