// SPDX-License-Identifier: MIT
/* el0pmu list: the counters and events of this machine. */
#include <stdlib.h>
#include <string.h>

#include "diagnose.h"
#include "topdown.h"

static const char usage[] =
	"Usage: el0pmu list [--all] [TEXT]\n"
	"Show this machine's counters, and the events whose names contain TEXT.\n\n"
	"  -a, --all  add the events that the CPUs lack, and those that no CPU declares\n";

static void print_machine(const struct el0pmu_pmu *pmu)
{
	int counters = el0pmu_pmu_counters(pmu);
	long width = el0pmu_pmu_cap(pmu, "counter_width");
	struct el0pmu_plan plan;

	fputs("driver:  ", stdout);
	for (unsigned int i = 0; i < pmu->clusters; i++)
		printf(" %s", pmu->cluster[i].name);
	puts(pmu->is_el0pmu ? "" : " (the kernel's; el0pmu is not loaded)");

	if (counters < 0)
		printf("counters: unknown: %s\n", el0pmu_error());
	else if (width)
		printf("counters: %d of %ld bits, and %s\n", counters, width,
		       el0pmu_pmu_cycle_counter_text(pmu));
	else
		printf("counters: %d, and %s\n", counters, el0pmu_pmu_cycle_counter_text(pmu));

	if (el0pmu_plan_make(&plan, pmu))
		printf("top-down: %s\n", el0pmu_error());
	else
		printf("top-down: %s, in %u part%s\n", plan.formula.name, plan.nr_parts,
		       plan.nr_parts == 1 ? "" : "s");
}

static unsigned int print_events(const struct el0pmu_pmu *pmu, enum el0pmu_name_kind kind,
				 const char *text, bool all)
{
	static const char * const titles[] = {
		[EL0PMU_NAME_GENERIC] = "perf's generic events",
		[EL0PMU_NAME_COMMON] = "Arm's common events",
		[EL0PMU_NAME_EXTENDED] = "Arm's other events (only the core's manual says which it has)",
	};
	unsigned int shown = 0;

	for (unsigned int i = 0; i < el0pmu_nr_names; i++) {
		const struct el0pmu_name *name = &el0pmu_names[i];
		struct el0pmu_event event = { .number = name->number, .fallback = name->fallback };
		int number;

		if (name->kind != kind || !strcasestr(name->name, text))
			continue;
		number = el0pmu_pmu_resolve(pmu, &event);
		if (number < 0 && !all)
			continue;
		if (!shown++)
			printf("\n%s\n", titles[kind]);
		printf("  %-28s 0x%04x%s\n", name->name, number < 0 ? name->number : number,
		       number < 0 ? "  not on this machine" : "");
	}
	return shown;
}

int cmd_list(int argc, char **argv)
{
	static const struct option options[] = { { "all", no_argument, NULL, 'a' }, { 0 } };
	struct el0pmu_pmu pmu;
	unsigned int shown;
	const char *text;
	bool all = false;

	while (next_option(argc, argv, "a", options, usage) != -1)
		all = true;
	if (argc - optind > 1)
		die("unexpected '%s'; see 'el0pmu list --help'", argv[optind + 1]);
	text = argv[optind] ?: "";
	check_found(el0pmu_pmu_find_any(&pmu));

	print_machine(&pmu);
	shown = print_events(&pmu, EL0PMU_NAME_GENERIC, text, all);
	shown += print_events(&pmu, EL0PMU_NAME_COMMON, text, all);
	if (all)
		shown += print_events(&pmu, EL0PMU_NAME_EXTENDED, text, all);
	finish_output(stdout);
	if (!shown)
		complain("no event's name contains '%s'%s", text, all ? "" : "; try --all");
	return !shown;
}
