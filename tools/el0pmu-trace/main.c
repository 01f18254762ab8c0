// SPDX-License-Identifier: MIT
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "commands.h"
#include "diag.h"

#define EXIT_USAGE	2
#define DEFAULT_TOP	20
#define DEFAULT_LINE_SIZE 64
#define MIN_LINE_SIZE	8

static const char usage[] =
	"Usage: el0pmu-trace spe [OPTION]... FILE\n"
	"       el0pmu-trace etm [--csv | --json] FILE\n"
	"Read a perf recording of Arm SPE samples or of a CoreSight ETM trace.\n"
	"FILE is a perf.data, or - for standard input.\n"
	"\n"
	"  spe               show the hottest instructions, functions, lines or data\n"
	"  etm               show which thread ran where\n"
	"  --csv, --json     print a row for each SPE record or group, or each ETM thread\n"
	"  -h, --help        print this help\n"
	"  -V, --version     print the version\n"
	"\n"
	"For spe:\n"
	"  --by GROUP        group by instruction (default), function, line, file,\n"
	"                    thread or cache-line\n"
	"  --top N           show N groups, or all for 0 (a table has 20 by default)\n"
	"  --sort KEY        rank them by samples (default), by total latency, or by\n"
	"                    misses: l1d, llc, tlb or branch\n"
	"  --line-size N     a cache line has N bytes (default 64)\n"
	"  --physical        tell cache lines apart by their physical addresses\n"
	"  --packets         list the packets\n"
	"  --raw             FILE is a bare SPE buffer\n"
	"\n"
	"To choose samples, with lists such as 0,4-7:\n"
	"  --pid LIST, --tid LIST, --cpu LIST\n"
	"  --op LIST         of load, store, branch and other\n"
	"\n"
	"To find symbols:\n"
	"  --symfs DIR       look for the recorded files under DIR\n"
	"  --buildid-dir DIR look for perf's copies of them in DIR, as in ~/.debug\n"
	"  --vmlinux FILE    take the kernel's symbols and lines from FILE\n"
	"  --kallsyms FILE   take its symbols from this copy of /proc/kallsyms\n";

/* The letters of the options that only some uses take. */
#define ETM_OPTIONS	"cj"
#define FILTER_OPTIONS	"PTCO"
#define SUMMARY_OPTIONS	"btsfBkK"
#define CACHE_OPTIONS	"ly"

static const struct option long_options[] = {
	{ "csv", no_argument, NULL, 'c' },
	{ "json", no_argument, NULL, 'j' },
	{ "packets", no_argument, NULL, 'p' },
	{ "raw", no_argument, NULL, 'r' },
	{ "top", required_argument, NULL, 't' },
	{ "sort", required_argument, NULL, 's' },
	{ "by", required_argument, NULL, 'b' },
	{ "line-size", required_argument, NULL, 'l' },
	{ "physical", no_argument, NULL, 'y' },
	{ "pid", required_argument, NULL, 'P' },
	{ "tid", required_argument, NULL, 'T' },
	{ "cpu", required_argument, NULL, 'C' },
	{ "op", required_argument, NULL, 'O' },
	{ "buildid-dir", required_argument, NULL, 'B' },
	{ "kallsyms", required_argument, NULL, 'K' },
	{ "symfs", required_argument, NULL, 'f' },
	{ "vmlinux", required_argument, NULL, 'k' },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, 'V' },
	{}
};

static const char *printable(const char *text)
{
	return text_escape(text, FORMAT_TABLE);
}

static int finish(int status)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
	return status;
}

static void set_format(struct options *options, enum format format)
{
	if (options->format != FORMAT_TABLE && options->format != format)
		errx(EXIT_USAGE, "choose one of --csv, --json and --packets");
	options->format = format;
}

static bool is_directory(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISDIR(status.st_mode);
}

static const char *existing(const char *option, const char *path, bool directory)
{
	if (access(path, R_OK))
		err(EXIT_FAILURE, "%s", printable(path));
	if (is_directory(path) != directory)
		errx(EXIT_USAGE, "%s takes a %s, not '%s'", option,
		     directory ? "directory" : "file", printable(path));
	return path;
}

static const char *absolute(const char *path)
{
	char *result = pool_alloc(PATH_MAX);

	if (!realpath(path, result))
		err(EXIT_FAILURE, "%s", printable(path));
	return result;
}

/* Whether getopt refused @word for being like --csv=1. */
static bool was_given_a_value(const char *word)
{
	const size_t length = strcspn(word, "=");

	if (!word[length] || strncmp(word, "--", 2))
		return false;
	for (const struct option *option = long_options; option->name; option++) {
		if (option->val == optopt && !strncmp(option->name, word + 2, length - 2))
			return !option->has_arg;
	}
	return false;
}

/* getopt's own messages would pass @word's control characters to the terminal. */
static void refuse_option(int letter, const char *word)
{
	if (letter == ':')
		errx(EXIT_USAGE, "%s needs a value", printable(word));
	/* Within a word such as -xy, @word is still the one before it. */
	if (optopt && !was_given_a_value(word))
		word = pool_printf("-%c", optopt);
	errx(EXIT_USAGE, "'%s' is not an option; see el0pmu-trace --help", printable(word));
}

static u64 whole_number(const char *option)
{
	if (!*optarg || optarg[strspn(optarg, "0123456789")])
		errx(EXIT_USAGE, "%s takes a whole number, not '%s'", option, printable(optarg));
	return strtoull(optarg, NULL, 10);
}

static int choice(const char *option, const char *const *names)
{
	const char *all = NULL;

	for (int i = 0; names[i]; i++) {
		if (!strcmp(optarg, names[i]))
			return i;
		all = !i ? *names :
			   pool_printf("%s%s %s", all, names[i + 1] ? "," : " or", names[i]);
	}
	errx(EXIT_USAGE, "%s takes %s, not '%s'", option, all, printable(optarg));
}

static void take_ids(const char *option, struct array *ids)
{
	if (!filter_parse_ids(ids, optarg))
		errx(EXIT_USAGE, "%s takes a list of numbers such as 0,4-7, not '%s'", option,
		     printable(optarg));
}

static void take_option(struct options *options, int letter)
{
	switch (letter) {
	case 'c':
		set_format(options, FORMAT_CSV);
		break;
	case 'j':
		set_format(options, FORMAT_JSON);
		break;
	case 'p':
		set_format(options, FORMAT_PACKETS);
		break;
	case 'r':
		options->raw = true;
		break;
	case 'b':
		options->view = choice("--by", view_names);
		break;
	case 't':
		options->top = whole_number("--top");
		break;
	case 's':
		options->measure = choice("--sort", measure_names);
		options->has_measure = true;
		break;
	case 'l':
		options->line_size = whole_number("--line-size");
		if (options->line_size < MIN_LINE_SIZE || options->line_size > MAX_LINE_SIZE ||
		    !powerof2(options->line_size))
			errx(EXIT_USAGE, "--line-size takes a power of two from %d to %d, not %s",
			     MIN_LINE_SIZE, MAX_LINE_SIZE, optarg);
		break;
	case 'y':
		options->physical = true;
		break;
	case 'P':
		take_ids("--pid", &options->filter.pids);
		break;
	case 'T':
		take_ids("--tid", &options->filter.tids);
		break;
	case 'C':
		take_ids("--cpu", &options->filter.cpus);
		break;
	case 'O':
		if (!filter_parse_operations(&options->filter.operations, optarg))
			errx(EXIT_USAGE, "--op takes a list of load, store, branch and other, not '%s'",
			     printable(optarg));
		break;
	case 'f':
		options->paths.root = absolute(existing("--symfs", optarg, true));
		break;
	case 'B':
		options->paths.cache = existing("--buildid-dir", optarg, true);
		break;
	case 'k':
		options->paths.vmlinux = existing("--vmlinux", optarg, false);
		break;
	case 'K':
		options->paths.kallsyms = existing("--kallsyms", optarg, false);
		break;
	case 'h':
		fputs(usage, stdout);
		exit(finish(EXIT_SUCCESS));
	case 'V':
		puts("el0pmu-trace " VERSION);
		exit(finish(EXIT_SUCCESS));
	}
}

/* perf record --kcore makes perf.data a directory. */
static const char *recording_in(const char *directory)
{
	const char *path = pool_printf("%s/data", directory);

	if (access(path, F_OK) && errno == ENOENT)
		errx(EXIT_FAILURE, "%s: a directory, with no recording named data in it",
		     printable(directory));
	return path;
}

static int open_input(const char *path)
{
	int fd = STDIN_FILENO;

	if (strcmp(path, "-"))
		fd = open(is_directory(path) ? recording_in(path) : path, O_RDONLY);
	if (fd < 0)
		err(EXIT_FAILURE, "%s", printable(path));
	if (isatty(fd))
		errx(EXIT_USAGE, "the input is a terminal; name a file, or pipe a recording in");
	return fd;
}

/* The name of an option that was @given and is among @letters, or else is not; or NULL. */
static const char *given_option(const bool *given, const char *letters, bool among)
{
	for (const struct option *option = long_options; option->name; option++) {
		if (given[option->val] && !!strchr(letters, option->val) == among)
			return option->name;
	}
	return NULL;
}

static void refuse(const char *option, const char *reason)
{
	if (option)
		errx(EXIT_USAGE, "--%s %s", option, reason);
}

static void settle_spe_options(struct options *options, const bool *given)
{
	if (options->format == FORMAT_PACKETS)
		refuse(given_option(given, "pr", false), "does not go with --packets");
	if (options->format != FORMAT_TABLE && !given['b']) {
		refuse(given_option(given, SUMMARY_OPTIONS, true),
		       "is only for the summary; add --by to get that as CSV or JSON");
		options->view = VIEW_RECORDS;
	}
	if (options->format == FORMAT_TABLE && !given['t'])
		options->top = DEFAULT_TOP;
	if (options->view != VIEW_CACHE_LINE)
		refuse(given_option(given, CACHE_OPTIONS, true), "is only for --by cache-line");
	if (options->raw)
		refuse(given_option(given, "PC", true), "needs more than a bare buffer holds");
	options->filter.active = given_option(given, FILTER_OPTIONS, true);
}

int main(int argc, char **argv)
{
	struct options options = { .line_size = DEFAULT_LINE_SIZE, .paths.root = "" };
	bool spe, streams_to_terminal, given[UCHAR_MAX] = {};
	const char *command, *path;
	struct input input;
	int letter;

	/* Names are taken as UTF-8, and numbers keep their C form. */
	setlocale(LC_CTYPE, "C.UTF-8");

	while ((letter = getopt_long(argc, argv, ":hV", long_options, NULL)) != -1) {
		if (letter == '?' || letter == ':')
			refuse_option(letter, argv[optind - 1]);
		take_option(&options, letter);
		given[letter] = true;
	}
	if (optind == argc) {
		fputs(usage, stderr);
		return EXIT_USAGE;
	}

	command = argv[optind];
	spe = !strcmp(command, "spe");
	if (!spe && strcmp(command, "etm"))
		errx(EXIT_USAGE, "the command is spe or etm, not '%s'", printable(command));
	if (argc - optind != 2)
		errx(EXIT_USAGE, "%s takes one file, or - for standard input", command);
	if (spe)
		settle_spe_options(&options, given);
	else
		refuse(given_option(given, ETM_OPTIONS, false), "is only for spe");

	path = argv[optind + 1];
	options.paths.recording = is_directory(path) ? path : NULL;
	streams_to_terminal = options.view == VIEW_RECORDS && isatty(STDOUT_FILENO);
	diag_begin(strcmp(path, "-") ? path : "standard input",
		   isatty(STDERR_FILENO) && !streams_to_terminal);
	input_open(&input, open_input(path), !options.raw || options.view == VIEW_CACHE_LINE);

	if (spe)
		spe_command(&input, &options);
	else
		etm_command(&input, &options);
	return finish(diag_failed() ? EXIT_FAILURE : EXIT_SUCCESS);
}
