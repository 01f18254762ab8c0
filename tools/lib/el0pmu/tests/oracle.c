// SPDX-License-Identifier: MIT
/*
 * Shows the library's tables to a test that compares them with Arm's.
 *
 * With no argument it lists Arm's event names and their numbers. Given a MIDR,
 * it prints the formula's events, then for each line of their counts on
 * standard input: frontend, backend, bad speculation and retiring.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "topdown.h"

static int evaluate(uint32_t midr)
{
	struct el0pmu_plan plan = { .formula = el0pmu_formula_for(midr, 0) };
	struct el0pmu_topdown_result result;
	struct el0pmu_part *part = plan.part;

	if (el0pmu_plan_split(&plan, EL0PMU_TERMS))
		return 1;
	for (unsigned int i = 0; i < part->events.count; i++)
		printf("%u ", part->events.event[i].number);
	putchar('\n');
	for (;;) {
		for (unsigned int i = 0; i < part->events.count; i++)
			if (scanf("%" SCNu64, &part->count[i]) != 1)
				return 0;
		if (el0pmu_plan_result(&plan, &result))
			return 1;
		printf("%.17g %.17g %.17g %.17g\n", result.frontend_bound, result.backend_bound,
		       result.bad_speculation, result.retiring);
	}
}

int main(int argc, char **argv)
{
	if (argc > 1)
		return evaluate(strtoul(argv[1], NULL, 0));
	for (unsigned int i = 0; i < el0pmu_nr_names; i++)
		if (el0pmu_names[i].kind != EL0PMU_NAME_GENERIC)
			printf("%s %u\n", el0pmu_names[i].name, el0pmu_names[i].number);
	return 0;
}
