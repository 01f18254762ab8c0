// SPDX-License-Identifier: MIT
/* el0pmu diff: compares two saved reports, and can gate CI on the result. */
#include <getopt.h>
#include <math.h>
#include <string.h>

#include "diff.h"
#include "keys.h"
#include "message.h"

static const char usage[] =
	"Usage: el0pmu diff [OPTION]... OLD NEW\n"
	"Compare two CSV or JSON reports: of a profile, of stat, or of a comparison.\n\n"
	"  -t, --threshold P  exit with 1 if a figure has grown by more than P percent\n"
	"  -e, --events LIST  compare only these events\n"
	"  -f, --figure NAME  min, median, p99, max, total or self of a region (median);\n"
	"                     min, mean or max of stat's runs (mean)\n"
	"      --require-all  with a threshold, a missing region is an error\n"
	"      --force        with a threshold, judge even reports that are not alike\n\n"
	"Exit with 0 if all is well, with 1 for a regression, and with 2 for an error.\n";

static struct diff diff = { .threshold = NAN };
static const char *figure_name;
static bool require_all, force;

static _Noreturn void finish(int status)
{
	if (fflush(stdout) || ferror(stdout))
		die("cannot write the output: %m");
	exit(status);
}

static double parse_threshold(const char *text)
{
	char *end;
	double threshold = strtod(text, &end);

	if (end == text || (*end && strcmp(end, "%")) || !isfinite(threshold) || threshold < 0)
		die("--threshold needs a percentage such as 2 or 0.5%%, not '%s'", text);
	return threshold;
}

static const char *parse_figure(const char *text)
{
	static const char * const names[] = {
		"min", "median", "mean", "p99", "max", "total", "self",
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(names); i++)
		if (!strcasecmp(text, names[i]))
			return names[i];
	die("'%s' is not a figure; see 'el0pmu diff --help'", text);
}

static void choose_events(char *list)
{
	const char *name = strtok(list, ", ");

	if (!name)
		die("--events names no event");
	for (; name; name = strtok(NULL, ", ")) {
		char *key = key_of_event(name);

		if (json_object_set_new_nocheck(diff.chosen, key, json_string_nocheck(name)))
			need(NULL);
		free(key);
	}
}

static void parse_options(int argc, char **argv)
{
	static const struct option options[] = {
		{ "threshold", required_argument, NULL, 't' },
		{ "events", required_argument, NULL, 'e' },
		{ "figure", required_argument, NULL, 'f' },
		{ "require-all", no_argument, NULL, 'A' },
		{ "force", no_argument, NULL, 'F' },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
		{ 0 }
	};
	int option;

	while ((option = getopt_long(argc, argv, ":t:e:f:hV", options, NULL)) != -1) {
		if (option == 't') {
			diff.threshold = parse_threshold(optarg);
		} else if (option == 'e') {
			choose_events(optarg);
		} else if (option == 'f') {
			figure_name = parse_figure(optarg);
		} else if (option == 'A') {
			require_all = true;
		} else if (option == 'F') {
			force = true;
		} else if (option == 'h' || option == 'V') {
			fputs(option == 'h' ? usage : "el0pmu-diff " EL0PMU_VERSION "\n", stdout);
			finish(0);
		} else {
			die("%s '%s'; see 'el0pmu diff --help'",
			    option == '?' ? "unknown option" : "a value must follow",
			    argv[optind - 1]);
		}
	}
	if (argc - optind != 2)
		die("name two reports, the old and the new; see 'el0pmu diff --help'");
	if (require_all && isnan(diff.threshold))
		die("--require-all needs --threshold");
}

int main(int argc, char **argv)
{
	size_t regressions, missing;
	bool alike;

	setvbuf(stderr, NULL, _IOLBF, 0);
	diff.chosen = need(json_object());
	parse_options(argc, argv);
	report_read(&diff.old, argv[optind], figure_name);
	report_read(&diff.new, argv[optind + 1], figure_name);

	alike = check_alike(&diff);
	regressions = print_figures(&diff);
	missing = print_unmatched(&diff);
	if (isnan(diff.threshold))
		finish(0);
	if (!alike && !force)
		die("no verdict, because of the above; --force gives one all the same");
	if (missing && require_all)
		die("no verdict, because a %s is missing", diff.old.kind->subject);

	if (regressions)
		printf("\n%zu figure%s grew by more than %g%%\n", regressions,
		       regressions == 1 ? "" : "s", diff.threshold);
	else
		printf("\nno figure grew by more than %g%%\n", diff.threshold);
	finish(regressions ? EXIT_REGRESSION : 0);
}
