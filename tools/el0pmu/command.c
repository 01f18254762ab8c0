// SPDX-License-Identifier: MIT
/* The messages and the option parsing that the subcommands share. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"

void complain(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	el0pmu_put_message("el0pmu", format, args);
	va_end(args);
}

int check(int status)
{
	if (status < 0)
		die("%s", el0pmu_error());
	return status;
}

void finish_output(FILE *out)
{
	if (fflush(out) || ferror(out))
		die("cannot write the output: %m");
}

int next_option(int argc, char **argv, const char *letters, const struct option *options,
		const char *usage)
{
	const char *word = argv[optind];
	char all[32];
	int option;

	/* Stop at the first operand: what follows belongs to the user's command. */
	snprintf(all, sizeof(all), "+:h%s", letters);
	option = getopt_long(argc, argv, all, options, NULL);
	if (option == 'h' || (option == '?' && !strcmp(word, "--help"))) {
		fputs(usage, stdout);
		finish_output(stdout);
		exit(0);
	}
	if (option == '?' || option == ':')
		die("%s '%s'; see 'el0pmu %s --help'",
		    option == '?' ? "unknown option" : "a value must follow", word, argv[0]);
	return option;
}
