// SPDX-License-Identifier: MIT
/*
 * Shows the library's tables to a test that compares them with Arm's.
 *
 * Given a MIDR, it prints the formula's events, then for each line of their counts on
 * standard input: frontend, backend, bad speculation and retiring. Given a MIDR and names,
 * it prints each one's number on that core, or -1. With no argument it lists Arm's names.
 */
#include <inttypes.h>
#include <stdlib.h>

#include "cores.h"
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

static int look_up(char **names)
{
	for (; *names; names++) {
		struct el0pmu_events events = { 0 };

		printf("%d\n", el0pmu_events_parse(&events, *names) ? -1 : events.event[0].number);
	}
	return 0;
}

int main(int argc, char **argv)
{
	el0pmu_cores_pretend(argv[1]);
	if (argc > 2)
		return look_up(argv + 2);
	if (argc > 1)
		return evaluate(strtoul(argv[1], NULL, 0));
	for (unsigned int i = 0; i < el0pmu_nr_names; i++)
		if (el0pmu_names[i].kind == EL0PMU_NAME_COMMON ||
		    el0pmu_names[i].kind == EL0PMU_NAME_EXTENDED)
			printf("%s %u\n", el0pmu_names[i].name, el0pmu_names[i].number);
	return 0;
}
