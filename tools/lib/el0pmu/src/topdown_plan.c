// SPDX-License-Identifier: MIT
/* Fitting a top-down formula to this machine's cores and free counters. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"
#include "topdown.h"

int el0pmu_plan_split(struct el0pmu_plan *plan, unsigned int width)
{
	struct el0pmu_part *part = NULL;
	int err = 0;

	memset(plan->part, 0, sizeof(plan->part));
	plan->nr_parts = 0;
	for (enum el0pmu_term term = 0; term < EL0PMU_TERMS && !err; term++) {
		const char *name = el0pmu_formula_event(&plan->formula, term);

		if (!name)
			continue;
		/* Parts run at different times, so each needs its own base event. */
		if (!part || part->events.count > width) {
			part = &plan->part[plan->nr_parts++];
			err = el0pmu_events_parse(&part->events,
						  el0pmu_formula_base(&plan->formula));
		}
		part->term[part->events.count - 1] = term;
		err = err ?: el0pmu_events_parse(&part->events, name);
	}
	return err;
}

/* The name of an event that the formula needs and the PMU lacks, or NULL. */
static const char *missing_event(const struct el0pmu_formula *formula,
				 const struct el0pmu_pmu *pmu)
{
	for (enum el0pmu_term term = 0; term < EL0PMU_TERMS; term++) {
		const char *name = el0pmu_formula_event(formula, term);
		struct el0pmu_events events = { 0 };

		if (name && (el0pmu_events_parse(&events, name) ||
			     !el0pmu_pmu_has(pmu, events.event[0].number)))
			return name;
	}
	return NULL;
}

/* Whether a list such as "0-3,8" holds @cpu. */
static bool list_has(char *list, int cpu)
{
	do {
		long first = strtol(list, &list, 10);
		long last = *list == '-' ? strtol(list + 1, &list, 10) : first;

		if (cpu >= first && cpu <= last)
			return true;
	} while (*list++ == ',');
	return false;
}

unsigned int el0pmu_slots_of_cpu(const char *devices, const struct el0pmu_pmu *pmu, int cpu)
{
	for (unsigned int i = 0; i < pmu->clusters; i++) {
		const char *name = pmu->cluster[i].name;
		char list[4096];

		if (el0pmu_read_text(list, sizeof(list), "%s/%s/cpus", devices, name) &&
		    list_has(list, cpu))
			return el0pmu_read_number(0, "%s/%s/caps/slots", devices, name);
	}
	return 0;
}

/* el0pmu gives no slots if clusters differ, but the kernel's driver has a PMU for each. */
static unsigned int slots_of_cpu(const struct el0pmu_pmu *pmu, int cpu)
{
	unsigned int slots = pmu->clusters == 1 ? el0pmu_pmu_cap(pmu, "slots") : 0;
	struct el0pmu_pmu kernel;

	if (!slots && !el0pmu_pmu_find_kernel(&kernel))
		slots = el0pmu_slots_of_cpu(EL0PMU_DEVICES, &kernel, cpu);
	return slots;
}

static int formula_of_cpus(struct el0pmu_formula *formula, const struct el0pmu_pmu *pmu)
{
	struct el0pmu_cpus allowed;
	unsigned int slots = 0;
	uint32_t first = 0;
	int err = el0pmu_allowed_cpus(&allowed);

	if (err)
		return err;
	formula->name = NULL;
	for (int cpu = 0; cpu < EL0PMU_MAX_CPUS; cpu++) {
		struct el0pmu_formula here;
		uint32_t midr;

		if (!el0pmu_has_cpu(&allowed, cpu))
			continue;
		midr = el0pmu_midr(cpu);
		if (!formula->name || midr != first)
			slots = slots_of_cpu(pmu, cpu);
		here = el0pmu_formula_for(midr, slots);
		if (!formula->name) {
			*formula = here;
			first = midr;
		}
		/* The generic formula has one name, but each kind of core has its own slots. */
		if (strcmp(here.name, formula->name) || (slots && (midr ^ first) & 0xff00fff0))
			return el0pmu_fail(EXDEV, "top-down needs one kind of core; choose it with taskset or sched_setaffinity");
	}
	return 0;
}

static int choose_formula(struct el0pmu_formula *formula, const struct el0pmu_pmu *pmu)
{
	int err = formula_of_cpus(formula, pmu);
	const char *missing;

	if (err)
		return err;
	if (formula->method == EL0PMU_METHOD_AMPERE && !formula->slots)
		return el0pmu_fail(ENOENT, "no top-down on this machine: it hides the number of slots, and %s miscounts frontend stalls",
				   formula->name);
	/* A hypervisor can hide the slot events of a core that has them. */
	if (missing_event(formula, pmu))
		*formula = el0pmu_formula_without_slots(formula);
	missing = missing_event(formula, pmu);
	if (missing)
		return el0pmu_fail(ENOENT, "no top-down on this machine: it has neither the slot events nor %s",
				   missing);
	return 0;
}

int el0pmu_plan_make(struct el0pmu_plan *plan, const struct el0pmu_pmu *pmu)
{
	int err = choose_formula(&plan->formula, pmu);

	if (err)
		return err;
	/* Only a trial shows how many counters others have left. The first part is the widest. */
	for (unsigned int width = EL0PMU_TERMS; width; width--) {
		err = el0pmu_plan_split(plan, width) ?:
		      el0pmu_group_try(pmu, plan->part->events.event, plan->part->events.count);
		if (err != -E2BIG && err != -EBUSY)
			break;
	}
	return err;
}

int el0pmu_plan_result(const struct el0pmu_plan *plan, struct el0pmu_topdown_result *result)
{
	double rate[EL0PMU_TERMS] = { 0 };
	int err;

	for (unsigned int p = 0; p < plan->nr_parts; p++) {
		const struct el0pmu_part *part = &plan->part[p];

		if (!part->count[0]) {
			*result = (struct el0pmu_topdown_result){ NAN, NAN, NAN, NAN,
								  plan->formula.name, 0 };
			return el0pmu_fail(EAGAIN, "no top-down result: part %u of %u has not had a turn on the counters; measure for longer",
					   p + 1, plan->nr_parts);
		}
		for (unsigned int i = 1; i < part->events.count; i++)
			rate[part->term[i - 1]] = (double)part->count[i] / part->count[0];
	}
	err = el0pmu_formula_apply(&plan->formula, rate, result);
	if (plan->nr_parts > 1)
		result->flags |= EL0PMU_TOPDOWN_SPLIT;
	return err;
}
