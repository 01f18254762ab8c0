// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cases.h"
#include "el0.h"
#include "kselftest.h"
#include "machine.h"
#include "settings.h"
#include "task.h"

#define MAX_CASES	64

static struct {
	const char *name;
	unsigned int needs;
} cases[MAX_CASES];

static unsigned int nr_cases, all_needs;

void case_register(const char *name, unsigned int needs)
{
	REQUIRE(nr_cases < MAX_CASES);
	cases[nr_cases].name = name;
	cases[nr_cases++].needs = needs;
	all_needs |= needs;
}

static void change_if_present(const char *path, s64 value)
{
	if (file_exists(path))
		setting_change(path, value);
}

void case_begin(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	settings_restore();
	machine_refresh();

	change_if_present(PARAMETERS "/global_cycles", 0);
	change_if_present(PARAMETERS "/access_gid", -1);
	/* The kernel's driver needs this to stand a chance, and el0pmu must not. */
	change_if_present(USER_ACCESS, !machine_has(NEED_EL0PMU));
	/* The watchdog holds a counter, and cases count on having them all. */
	if (file_exists(SYSCTL("nmi_watchdog")) && file_number(SYSCTL("nmi_watchdog")))
		setting_change(SYSCTL("nmi_watchdog"), 0);

	/* On one CPU, every other task that the case starts causes switches. */
	move_to(machine.cpus[0]);
	el0_catch_traps();
	case_start_clock();
}

/* The first thing that main() does. @wanted are the features that it will ask about. */
void cases_prepare(const char *program, unsigned int wanted)
{
	if (!strcmp(program, "exec_self"))
		exec_self_main();
	if (geteuid())
		ksft_exit_skip("needs root\n");

	settings_init();
	machine_probe(wanted);
}

/* With EL0PMU_APPLICABLE set, cases that would skip are left out of the plan. */
int cases_main(int argc, char **argv, int (*run)(int argc, char **argv))
{
	char **arguments;
	int count = 0;

	cases_prepare(argv[0], all_needs);
	arguments = calloc(argc + 2 * nr_cases + 1, sizeof(*arguments));
	REQUIRE(arguments);
	arguments[count++] = argv[0];
	for (unsigned int i = 0; i < nr_cases && getenv("EL0PMU_APPLICABLE"); i++) {
		if (machine_has(cases[i].needs))
			continue;
		arguments[count++] = "-T";
		arguments[count++] = (char *)cases[i].name;
	}
	memcpy(arguments + count, argv + 1, (argc - 1) * sizeof(*argv));
	return run(count + argc - 1, arguments);
}
