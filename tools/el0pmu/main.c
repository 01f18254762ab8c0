// SPDX-License-Identifier: MIT
/* The el0pmu command: it chooses the subcommand. */
#include <stdlib.h>
#include <string.h>

#include "command.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{ "doctor", cmd_doctor, "say what blocks EL0 reads, and how to fix it" },
	{ "list", cmd_list, "show this machine's counters and events" },
	{ "stat", cmd_stat, "count events in a command, or compare commands" },
	{ "diff", cmd_diff, "compare two saved reports, and find regressions" },
	{ "run", cmd_run, "run a command that reads counters with a bare mrs" },
};

static void print_usage(FILE *out)
{
	fputs("Usage: el0pmu SUBCOMMAND [--help] [OPTION]...\n       el0pmu --version\n\n", out);
	for (unsigned int i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(out, "  %-8s%s\n", commands[i].name, commands[i].summary);
}

int main(int argc, char **argv)
{
	setvbuf(stderr, NULL, _IOLBF, 0);
	if (argc < 2) {
		print_usage(stderr);
		return EXIT_TROUBLE;
	}
	for (unsigned int i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].run(argc - 1, argv + 1);

	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V"))
		puts("el0pmu " EL0PMU_VERSION);
	else if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		print_usage(stdout);
	else
		die("unknown subcommand '%s'; see 'el0pmu --help'", argv[1]);
	finish_output(stdout);
	return 0;
}
