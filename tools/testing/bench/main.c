// SPDX-License-Identifier: GPL-2.0-only
/* Chooses trials, runs each in a process of its own, and prints what they cost. */

#include <err.h>
#include <fnmatch.h>
#include <getopt.h>
#include <glob.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bench.h"

#define EXIT_USAGE		2
/* The perf core leaves its hooks in the scheduler for a second after the last event. */
#define HOOKS_LINGER_US		1200000
/* The module's own come out one after another, each within two seconds. */
#define MODULE_LINGERS_SECONDS	6
#define TRIAL_TIMEOUT_SECONDS	120
#define MOST_FILES		8192

static const char usage[] =
	"Usage: %s [OPTION]... [PATTERN]...\n"
	"Time the paths that match, such as switch/4, switch or 'read*', or else all. Needs root.\n"
	"  --cpu N      the CPU to run on; by default, the present one\n"
	"  --driver D   kernel or el0pmu; by default, each that is there\n"
	"  --largest N  leave out sizes above N\n"
	"  --list       name the paths, and run nothing\n"
	"  --metered    let the meter count, in QEMU\n";

static char **patterns;
static const char *only_driver;
static int cpu = -1, largest = INT_MAX;
static bool list;

void skip(const char *reason)
{
	snprintf(result->skipped, sizeof(result->skipped), "%s", reason);
	result->skipped[strcspn(result->skipped, "\n")] = 0;
	_exit(0);
}

bool fork_partner(void)
{
	pid_t pid = fork();

	if (pid < 0)
		err(1, "fork");
	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return !pid;
}

static bool is_chosen(const struct path *path, const char *name)
{
	for (char **pattern = patterns; *pattern; pattern++)
		if (!fnmatch(*pattern, name, 0) || !fnmatch(*pattern, path->name, 0))
			return true;
	return !*patterns;
}

static bool read_type(const char *folder, unsigned int *type)
{
	char name[300];
	bool found;
	FILE *file;

	snprintf(name, sizeof(name), "%s/type", folder);
	file = fopen(name, "r");
	if (!file)
		return false;
	found = fscanf(file, "%u", type) == 1;
	fclose(file);
	return found;
}

/* Each cluster has a PMU of its own. An event bound to our CPU opens only on ours. */
static bool find_kernel_pmu(struct trial *trial)
{
	bool found = false;
	glob_t pmus;

	if (glob("/sys/bus/event_source/devices/armv[89]_*", 0, NULL, &pmus))
		return false;
	for (size_t i = 0; i < pmus.gl_pathc && !found; i++)
		found = read_type(pmus.gl_pathv[i], &trial->type) && pmu_covers(trial, cpu);
	globfree(&pmus);
	return found;
}

/* Returns false if the trial was skipped. */
static bool run_trial(const struct path *path, const struct trial *trial, const char *name)
{
	int status;
	pid_t pid;

	if (trial->control || (path->flags & PATH_IDLE))
		usleep(HOOKS_LINGER_US);

	memset(result, 0, sizeof(*result));
	fflush(stdout);
	pid = fork();
	if (!pid) {
		alarm(TRIAL_TIMEOUT_SECONDS);
		path->run(trial);
		_exit(0);
	}
	if (pid < 0 || waitpid(pid, &status, 0) != pid)
		err(1, "fork");
	if (WIFSIGNALED(status))
		errx(1, "%s: %s", name, strsignal(WTERMSIG(status)));
	if (status)
		errx(1, "%s failed", name);

	/* Its partner must not run during the next trial. */
	while (wait(NULL) > 0)
		;
	return !*result->skipped;
}

/* The meter's reports and these lines come in the same order. */
static void run_metered(const struct path *path, struct trial trial, const char *name)
{
	const char *role = trial.control ? "control" : "trial";

	if (!run_trial(path, &trial, name)) {
		printf("skip %s %d %s\n", name, trial.exclude_guest, result->skipped);
		return;
	}
	MARK(MARK_REPORT);
	printf("%s %s %d %u\n", role, name, trial.exclude_guest, result->operations);
}

static void run_timed(const struct path *path, struct trial trial, const char *name, double control)
{
	bool ran = run_trial(path, &trial, name);
	double nanoseconds = (result->nanoseconds - control) / result->operations;

	printf("%-20s %-8s %-13s ", name, trial.el0pmu ? "el0pmu" : "kernel",
	       trial.exclude_guest ? "yes" : "no");
	if (ran)
		printf("%12.1f %12.1f\n", nanoseconds * cycles_per_nanosecond(&trial), nanoseconds);
	else
		printf("skipped: %s\n", result->skipped);
}

static void run_case(const struct path *path, unsigned int size, const char *name,
		     const struct trial *driver)
{
	struct trial trial = { .size = size, .control = true };
	double control = 0;

	if ((path->flags & PATH_ADDED) && metered)
		run_metered(path, trial, name);
	else if ((path->flags & PATH_ADDED) && run_trial(path, &trial, name))
		control = result->nanoseconds;

	for (int exclude = 0; exclude <= !!(path->flags & PATH_EXCLUDE_GUEST); exclude++) {
		trial = *driver;
		trial.size = size;
		trial.exclude_guest = exclude;
		if (metered)
			run_metered(path, trial, name);
		else
			run_timed(path, trial, name, control);
	}
}

/* With no @driver, this only names the cases. Returns their number. */
static unsigned int run_chosen(const struct trial *driver)
{
	unsigned int chosen = 0;
	char name[64];

	for (const struct path *path = paths; path->name; path++) {
		for (unsigned int i = 0; !i || path->sizes[i]; i++) {
			unsigned int size = path->sizes[i];

			snprintf(name, sizeof(name), size ? "%s/%u" : "%s", path->name, size);
			if (!is_chosen(path, name) || (int)size > largest)
				continue;
			if (!chosen++ && driver && !metered)
				printf("%-20s %-8s %-13s %12s %12s\n", "path", "driver",
				       "exclude_guest", "cycles", "nanoseconds");
			if (driver)
				run_case(path, size, name, driver);
			else
				puts(name);
		}
	}
	return chosen;
}

static bool wants(const char *driver)
{
	return !only_driver || !strcmp(only_driver, driver);
}

static unsigned int find_drivers(struct trial *drivers)
{
	struct trial kernel = {}, el0pmu = { .el0pmu = true };
	unsigned int found = 0;

	if (wants("kernel") && find_kernel_pmu(&kernel))
		drivers[found++] = kernel;
	if (wants("el0pmu") && read_type(EL0PMU_SYSFS, &el0pmu.type))
		drivers[found++] = el0pmu;
	if (!found)
		errx(1, "CPU %d has no PMU of %s", cpu, only_driver ?: "either driver");
	return found;
}

static void take_cpu(void)
{
	struct rlimit files = { MOST_FILES, MOST_FILES };
	struct sched_param priority = { 1 };
	cpu_set_t set;

	if (cpu < 0)
		cpu = sched_getcpu();
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot run on CPU %d", cpu);
	if (sched_setscheduler(0, SCHED_FIFO, &priority) || setrlimit(RLIMIT_NOFILE, &files))
		err(1, "needs root, for a real-time priority and %d files", MOST_FILES);
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	result = mmap(NULL, sizeof(*result), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	if (result == MAP_FAILED)
		err(1, "mmap");
}

static int parse_number(const char *text)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (end == text || *end || number < 0 || number > INT_MAX)
		errx(EXIT_USAGE, "%s is not a number from 0 to %d", text, INT_MAX);
	return number;
}

static void parse(int argc, char **argv)
{
	static const struct option options[] = {
		{ "cpu", required_argument, NULL, 'c' },
		{ "driver", required_argument, NULL, 'd' },
		{ "help", no_argument, NULL, 'h' },
		{ "largest", required_argument, NULL, 'g' },
		{ "list", no_argument, NULL, 'l' },
		{ "metered", no_argument, NULL, 'm' },
		{}
	};
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		switch (option) {
		case 'c':
			cpu = parse_number(optarg);
			break;
		case 'g':
			largest = parse_number(optarg);
			break;
		case 'd':
			only_driver = optarg;
			if (!wants("kernel") && !wants("el0pmu"))
				errx(EXIT_USAGE, "the driver is kernel or el0pmu, not %s", optarg);
			break;
		case 'l':
			list = true;
			break;
		case 'm':
			metered = true;
			break;
		default:
			fprintf(option == 'h' ? stdout : stderr, usage, argv[0]);
			exit(option == 'h' ? 0 : EXIT_USAGE);
		}
	}
	patterns = argv + optind;
}

int main(int argc, char **argv)
{
	unsigned int nr_drivers = 0, chosen = 0;
	struct trial drivers[2];

	parse(argc, argv);
	if (list) {
		chosen = run_chosen(NULL);
	} else {
		take_cpu();
		nr_drivers = find_drivers(drivers);
	}

	/* One driver at a time, or the module's hooks would linger into the kernel's trials. */
	for (unsigned int i = 0; i < nr_drivers; i++) {
		if (!drivers[i].el0pmu && !access(EL0PMU_SYSFS, F_OK))
			sleep(MODULE_LINGERS_SECONDS);
		chosen = run_chosen(&drivers[i]);
	}
	MARK(MARK_REST);
	if (!chosen && !metered)
		errx(EXIT_USAGE, "no path matches; --list names them");
	return 0;
}
