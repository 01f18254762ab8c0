// SPDX-License-Identifier: MIT
/* The vendors' level-1 formulas. Most are Arm's one formula with a few corrections. */
#include <math.h>
#include <string.h>

#include "topdown.h"

#define ARM		0x41
#define NVIDIA		0x4e
#define MICROSOFT	0x6d
#define AMPERE		0xc0
#define ANY_REVISION	0xff

/* Counters are read one after another, so a true 0% or 100% comes out a little off. */
#define SHARE_SLACK	0.01
#define SUM_SLACK	0.05

#define MISPREDICTING(name, slots, frontend, backend, erratum) \
	{ name, slots, "br_mis_pred", frontend, backend, erratum, EL0PMU_METHOD_ARM }
#define N2(name, erratum) MISPREDICTING(name, 5, 1, 3, erratum)
#define FLUSHING(name, slots, method) \
	{ name, slots, "stall_frontend_flush", 1, 0, false, EL0PMU_METHOD_##method }

/* Events that only these cores have. */
#define C1_WFX_CLOCK_CYCLES			"r225"
#define OLYMPUS_CPU_SLOT			"r1e1"
#define OLYMPUS_FRONTEND_WITHOUT_MISPRED	"r1e2"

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
	{ ARM, 0xd40, ANY_REVISION, MISPREDICTING("Neoverse V1", 8, 4, 0, false) },
	{ ARM, 0xd4f, ANY_REVISION, MISPREDICTING("Neoverse V2", 8, 1, 3, false) },
	{ ARM, 0xd8e, ANY_REVISION, FLUSHING("Neoverse N3", 5, ARM) },
	{ ARM, 0xd84, ANY_REVISION, FLUSHING("Neoverse V3", 10, ARM) },
	{ ARM, 0xd83, ANY_REVISION, FLUSHING("Neoverse V3", 10, ARM) },
	{ ARM, 0xd8a, ANY_REVISION, FLUSHING("C1-Nano", 3, ARM) },
	{ ARM, 0xd8b, ANY_REVISION, FLUSHING("C1-Pro", 5, BACKEND_WAITS) },
	{ ARM, 0xd90, ANY_REVISION, FLUSHING("C1-Premium", 10, FRONTEND_WAITS) },
	{ ARM, 0xd8c, ANY_REVISION, FLUSHING("C1-Ultra", 10, FRONTEND_WAITS) },
	{ AMPERE, 0xac3, ANY_REVISION, { .name = "AmpereOne", .method = EL0PMU_METHOD_AMPERE } },
	{ AMPERE, 0xac4, ANY_REVISION, { .name = "AmpereOne", .method = EL0PMU_METHOD_AMPERE } },
	{ NVIDIA, 0x010, ANY_REVISION, { .name = "Olympus", .method = EL0PMU_METHOD_NVIDIA } },
};

struct el0pmu_formula el0pmu_formula_for(uint32_t midr, unsigned int slots)
{
	unsigned int implementer = midr >> 24, part = (midr >> 4) & 0xfff;
	unsigned int revision = ((midr >> 16) & 0xf0) | (midr & 0xf);
	struct el0pmu_formula formula = { .name = slots ? "generic" : "stall ratios" };

	for (unsigned int i = 0; i < ARRAY_SIZE(cores); i++) {
		if (cores[i].implementer == implementer && cores[i].part == part &&
		    revision <= cores[i].last_revision) {
			formula = cores[i].formula;
			break;
		}
	}
	if (!formula.slots && formula.method != EL0PMU_METHOD_NVIDIA)
		formula.slots = slots;
	return formula;
}

struct el0pmu_formula el0pmu_formula_without_slots(const struct el0pmu_formula *formula)
{
	/* Erratum AC03_CPU_29 spoils STALL_FRONTEND too, so there is nothing to fall back on. */
	return formula->method == EL0PMU_METHOD_AMPERE ? *formula : el0pmu_formula_for(0, 0);
}

static bool by_slots(const struct el0pmu_formula *formula)
{
	return formula->slots || formula->method != EL0PMU_METHOD_ARM;
}

static bool counts_waiting(const struct el0pmu_formula *formula)
{
	return formula->method == EL0PMU_METHOD_BACKEND_WAITS ||
	       formula->method == EL0PMU_METHOD_FRONTEND_WAITS;
}

const char *el0pmu_formula_base(const struct el0pmu_formula *formula)
{
	return formula->method == EL0PMU_METHOD_NVIDIA ? OLYMPUS_CPU_SLOT : "cycles";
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
	if (term == EL0PMU_WAITING)
		return counts_waiting(formula) ? C1_WFX_CLOCK_CYCLES : NULL;
	if (formula->method == EL0PMU_METHOD_NVIDIA && term == EL0PMU_FRONTEND)
		return OLYMPUS_FRONTEND_WITHOUT_MISPRED;
	if (formula->method == EL0PMU_METHOD_AMPERE &&
	    (term == EL0PMU_FRONTEND || term == EL0PMU_STALL_SLOT))
		return NULL;
	return by_slots(formula) ? by_slot[term] : by_cycle[term];
}

static bool is_share(double value)
{
	return value >= -SHARE_SLACK && value <= 1 + SHARE_SLACK;
}

/* Turns @rate into rates for each cycle in which the core was not waiting. */
static void leave_out_waiting(const struct el0pmu_formula *formula, double *rate)
{
	bool frontend = formula->method == EL0PMU_METHOD_FRONTEND_WAITS;
	double waiting = rate[EL0PMU_WAITING];

	rate[EL0PMU_STALL_SLOT] -= formula->slots * waiting;
	rate[frontend ? EL0PMU_FRONTEND : EL0PMU_BACKEND] -= formula->slots * waiting;
	if (frontend)
		rate[EL0PMU_RECOVERY] -= waiting;
	for (enum el0pmu_term term = 0; term < EL0PMU_TERMS; term++)
		rate[term] /= 1 - waiting;
}

static void apply_arm(const struct el0pmu_formula *formula, double slots, const double *rate,
		      struct el0pmu_topdown_result *result)
{
	double used = 1 - (rate[EL0PMU_STALL_SLOT] - formula->slot_erratum) / slots;
	double retired = rate[EL0PMU_OP_RETIRED] / rate[EL0PMU_OP_SPEC];
	double frontend_recovery = formula->frontend_penalty * rate[EL0PMU_RECOVERY];
	double backend_recovery = formula->backend_penalty * rate[EL0PMU_RECOVERY];

	result->frontend_bound = (rate[EL0PMU_FRONTEND] - formula->slot_erratum) / slots -
				 frontend_recovery;
	result->backend_bound = rate[EL0PMU_BACKEND] / slots - backend_recovery;
	result->retiring = used * retired;
	result->bad_speculation = used * (1 - retired) + frontend_recovery + backend_recovery;
}

static void apply_ampere(double slots, const double *rate, struct el0pmu_topdown_result *result)
{
	result->backend_bound = rate[EL0PMU_BACKEND] / slots;
	result->retiring = rate[EL0PMU_OP_RETIRED] / slots;
	result->bad_speculation = (rate[EL0PMU_OP_SPEC] - rate[EL0PMU_OP_RETIRED]) / slots;
	result->frontend_bound = 1 - result->backend_bound - rate[EL0PMU_OP_SPEC] / slots;
}

static bool apply_slots(const struct el0pmu_formula *formula, const double *counted,
			struct el0pmu_topdown_result *result)
{
	double rate[EL0PMU_TERMS], sum;

	memcpy(rate, counted, sizeof(rate));
	if (counts_waiting(formula))
		leave_out_waiting(formula, rate);

	if (formula->method == EL0PMU_METHOD_AMPERE) {
		apply_ampere(formula->slots, rate, result);
	} else if (formula->method == EL0PMU_METHOD_NVIDIA) {
		/* The rates are for each slot already. */
		apply_arm(formula, 1, rate, result);
		result->bad_speculation = 1 - result->frontend_bound - result->backend_bound -
					  result->retiring;
	} else {
		apply_arm(formula, formula->slots, rate, result);
	}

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
	    (by_slots(formula) && !rate[EL0PMU_OP_SPEC]))
		return el0pmu_fail(ENODATA, "no top-down result: this machine declares the stall events, but they counted nothing");

	if (by_slots(formula)) {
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
