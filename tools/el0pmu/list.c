// SPDX-License-Identifier: MIT
/* el0pmu list: the counters and events of this machine. */
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "cores.h"
#include "topdown.h"

static const char usage[] =
	"Usage: el0pmu list [--all] [TEXT]\n"
	"Show this machine's counters, and the events whose names contain TEXT.\n\n"
	"  -a, --all  add the events that the CPUs lack, those that they may have,\n"
	"             and PAPI's names\n";

static void print_machine(const struct el0pmu_pmu *pmu)
{
	int counters = el0pmu_pmu_counters(pmu);
	long width = el0pmu_pmu_cap(pmu, "counter_width");
	struct el0pmu_plan plan;

	fputs("driver:  ", stdout);
	for (unsigned int i = 0; i < pmu->clusters; i++)
		printf(" %s", pmu->cluster[i].name);
	puts(pmu->is_el0pmu ? "" : " (the kernel's; el0pmu is not loaded)");

	fputs("cores:   ", stdout);
	for (uint32_t cores = el0pmu_cores(); cores; cores &= cores - 1)
		printf(" %s%s", el0pmu_core_name(cores), cores & (cores - 1) ? "," : "\n");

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

struct listing {
	struct el0pmu_pmu pmu;
	const char *text;
	bool all;
	/* It is printed above the first event that is shown. */
	const char *title;
	unsigned int shown;
};

static void print_event(struct listing *listing, const char *name, unsigned int usual_number)
{
	struct el0pmu_events events = { 0 };
	const char *mark = "";
	int number;

	if (!strcasestr(name, listing->text))
		return;
	number = el0pmu_events_parse(&events, name) ?:
		 el0pmu_pmu_resolve(&listing->pmu, events.event);
	if (number < 0)
		mark = "  not on this machine";
	else if (el0pmu_event_is_assumed(events.event))
		mark = "  only the core's manual can say";
	if (*mark && !listing->all)
		return;
	if (listing->title)
		printf("\n%s\n", listing->title);
	printf("  %-28s 0x%04x%s\n", name, number < 0 ? usual_number : (unsigned int)number, mark);
	listing->title = NULL;
	listing->shown++;
}

static void print_kind(struct listing *listing, enum el0pmu_name_kind kind, const char *title)
{
	listing->title = title;
	for (unsigned int i = 0; i < el0pmu_nr_names; i++)
		if (el0pmu_names[i].kind == kind)
			print_event(listing, el0pmu_names[i].name, el0pmu_names[i].number);
}

static bool is_listed_elsewhere(const struct el0pmu_core_event *event)
{
	for (unsigned int i = 0; i < el0pmu_nr_names; i++)
		if (!strcmp(el0pmu_names[i].name, event->name))
			return true;
	return el0pmu_core_event(event->name, el0pmu_cores()) != event;
}

static void print_core_events(struct listing *listing)
{
	listing->title = "These cores' own names";
	for (unsigned int i = 0; i < el0pmu_nr_core_events; i++) {
		const struct el0pmu_core_event *event = &el0pmu_core_events[i];

		if ((event->cores & el0pmu_cores()) && !is_listed_elsewhere(event))
			print_event(listing, event->name, event->number);
	}
}

int cmd_list(int argc, char **argv)
{
	static const struct option options[] = { { "all", no_argument, NULL, 'a' }, { 0 } };
	struct listing listing = { 0 };

	while (next_option(argc, argv, "a", options, usage) != -1)
		listing.all = true;
	if (argc - optind > 1)
		die("unexpected '%s'; see 'el0pmu list --help'", argv[optind + 1]);
	listing.text = argv[optind] ?: "";
	check(el0pmu_pmu_find_any(&listing.pmu));

	print_machine(&listing.pmu);
	print_kind(&listing, EL0PMU_NAME_GENERIC, "perf's generic events");
	print_kind(&listing, EL0PMU_NAME_COMMON, "Arm's common events");
	print_kind(&listing, EL0PMU_NAME_EXTENDED, "Arm's other events");
	print_core_events(&listing);
	if (listing.all)
		print_kind(&listing, EL0PMU_NAME_ALIAS, "PAPI's names");
	finish_output(stdout);
	if (!listing.shown)
		complain("no event's name contains '%s'%s", listing.text,
			 listing.all ? "" : "; try --all");
	return !listing.shown;
}
