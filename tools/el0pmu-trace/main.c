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

static const char usage[] =
	"Usage: el0pmu-trace spe [OPTION]... FILE\n"
	"       el0pmu-trace etm [--csv | --json] FILE\n"
	"Read a perf recording of Arm SPE samples or of a CoreSight ETM trace.\n"
	"FILE is a perf.data, or - for standard input.\n"
	"\n"
	"  spe               show the hottest instructions\n"
	"  etm               show which thread ran where\n"
	"  --csv, --json     print a row for each SPE record, or for each ETM thread\n"
	"  -h, --help        print this help\n"
	"  -V, --version     print the version\n"
	"\n"
	"For spe:\n"
	"  --packets         list the packets\n"
	"  --raw             FILE is a bare SPE buffer\n"
	"  --top N           show N instructions (default 20; 0 for all)\n"
	"  --sort KEY        rank them by samples (default) or by total latency\n"
	"  --symfs DIR       look for the recorded files under DIR\n"
	"  --vmlinux FILE    take the kernel's symbols from FILE\n";

static const struct option long_options[] = {
	{ "csv", no_argument, NULL, 'c' },
	{ "json", no_argument, NULL, 'j' },
	{ "packets", no_argument, NULL, 'p' },
	{ "raw", no_argument, NULL, 'r' },
	{ "top", required_argument, NULL, 't' },
	{ "sort", required_argument, NULL, 's' },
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
	case 't':
		if (!*optarg || optarg[strspn(optarg, "0123456789")])
			errx(EXIT_USAGE, "--top takes a whole number, not '%s'", printable(optarg));
		options->top = strtoul(optarg, NULL, 10);
		break;
	case 's':
		options->by_latency = !strcmp(optarg, "latency");
		if (!options->by_latency && strcmp(optarg, "samples"))
			errx(EXIT_USAGE, "--sort takes samples or latency, not '%s'",
			     printable(optarg));
		break;
	case 'f':
		options->symbol_paths.root = existing("--symfs", optarg, true);
		break;
	case 'k':
		options->symbol_paths.vmlinux = existing("--vmlinux", optarg, false);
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

int main(int argc, char **argv)
{
	struct options options = { .top = DEFAULT_TOP, .symbol_paths.root = "" };
	const char *command, *path, *spe_option = NULL, *summary_option = NULL;
	bool spe, streams_to_terminal;
	struct input input;
	int letter, index;

	/* Names are taken as UTF-8, and numbers keep their C form. */
	setlocale(LC_CTYPE, "C.UTF-8");

	while ((letter = getopt_long(argc, argv, ":hV", long_options, &index)) != -1) {
		if (letter == '?' || letter == ':')
			refuse_option(letter, argv[optind - 1]);
		take_option(&options, letter);
		if (!strchr("cj", letter))
			spe_option = long_options[index].name;
		if (strchr("tsfk", letter))
			summary_option = long_options[index].name;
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
	if (!spe && spe_option)
		errx(EXIT_USAGE, "--%s is only for spe", spe_option);
	if (summary_option && options.format != FORMAT_TABLE)
		errx(EXIT_USAGE, "--%s is only for the summary", summary_option);

	path = argv[optind + 1];
	streams_to_terminal = spe && options.format != FORMAT_TABLE && isatty(STDOUT_FILENO);
	diag_begin(strcmp(path, "-") ? path : "standard input",
		   isatty(STDERR_FILENO) && !streams_to_terminal);
	input_open(&input, open_input(path), !options.raw);

	if (spe)
		spe_command(&input, &options);
	else
		etm_command(&input, &options);
	return finish(diag_failed() ? EXIT_FAILURE : EXIT_SUCCESS);
}
