// SPDX-License-Identifier: MIT
/* el0pmu stat: counts events in a command and its descendants. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#include "arith.h"
#include "diagnose.h"
#include "stat.h"

#define MAX_REPEATS	1000000
#define NSEC_PER_SEC	1000000000ULL

static const char usage[] =
	"Usage: el0pmu stat [OPTION]... [--] COMMAND [ARGUMENT]...\n"
	"Count events in COMMAND and its children, and exit with its status.\n\n"
	"  -e, --events LIST  names from 'el0pmu list', or numbers such as 0x11; each\n"
	"                     counts in user mode, unless it ends in :k or :uk\n"
	"      --topdown      level-1 top-down analysis\n"
	"  -r, --repeat N     run N times, and give the mean and the spread\n"
	"      --scale        let events take turns on the counters, and estimate\n"
	"      --csv, --json  instead of a table\n"
	"  -o, --output FILE  instead of standard error\n";

struct job {
	struct el0pmu_pmu pmu;
	struct el0pmu_plan plan;
	unsigned long repeats;
	enum el0pmu_format format;
	const char *output;
	struct stat_result result;
	/* The events' groups, and then those of the plan's parts. */
	struct el0pmu_group groups[EL0PMU_MAX_EVENTS + EL0PMU_TERMS];
};

static unsigned long parse_repeats(const char *text)
{
	char *end;
	long repeats = strtol(text, &end, 10);

	if (*end || repeats < 1 || repeats > MAX_REPEATS)
		die("--repeat needs a number from 1 to %d, not '%s'", MAX_REPEATS, text);
	return repeats;
}

static void set_format(struct job *job, enum el0pmu_format format)
{
	if (job->format != EL0PMU_TABLE && job->format != format)
		die("choose one of --csv and --json");
	job->format = format;
}

static void parse_options(struct job *job, int argc, char **argv)
{
	static const struct option options[] = {
		{ "events", required_argument, NULL, 'e' },
		{ "topdown", no_argument, NULL, 'T' },
		{ "repeat", required_argument, NULL, 'r' },
		{ "scale", no_argument, NULL, 'S' },
		{ "csv", no_argument, NULL, 'C' },
		{ "json", no_argument, NULL, 'J' },
		{ "output", required_argument, NULL, 'o' },
		{ 0 }
	};
	int option;

	while ((option = next_option(argc, argv, "e:r:o:", options, usage)) != -1) {
		if (option == 'e')
			check(el0pmu_events_parse(&job->result.events, optarg));
		else if (option == 'T')
			job->result.wants_topdown = true;
		else if (option == 'r')
			job->repeats = parse_repeats(optarg);
		else if (option == 'S')
			job->result.scaled = true;
		else if (option == 'o')
			job->output = optarg;
		else
			set_format(job, option == 'C' ? EL0PMU_CSV : EL0PMU_JSON);
	}
	if (optind == argc)
		die("no command to count; see 'el0pmu stat --help'");
	job->result.command = argv + optind;
}

/* As many of the usual events as this machine has, and can count together now. */
static void choose_events(struct el0pmu_events *events, const struct el0pmu_pmu *pmu)
{
	static const char * const usual[] = {
		"instructions", "branches", "branch-misses", "cache-references", "cache-misses",
	};

	check(el0pmu_events_parse(events, "cycles"));
	for (unsigned int i = 0; i < ARRAY_SIZE(usual); i++) {
		check(el0pmu_events_parse(events, usual[i]));
		if (el0pmu_group_try(pmu, events->event, events->count))
			events->count--;
	}
}

/*
 * Not pinned: a pinned event that loses its counter in a descendant just stops,
 * whereas a flexible one's running time shows the loss.
 */
static void open_group(struct job *job, struct el0pmu_group *group,
		       const struct el0pmu_event *events, unsigned int size, pid_t pid)
{
	int err = el0pmu_group_open(group, &job->pmu, events, size, pid, EL0PMU_GROUP_INHERIT);

	if (err == -E2BIG && size > 1)
		die("%s; with --scale, events take turns", el0pmu_error());
	check(err);
}

static struct el0pmu_reading close_group(struct el0pmu_group *group)
{
	struct el0pmu_reading reading;

	check(el0pmu_group_read(group, &reading));
	el0pmu_group_close(group);
	return reading;
}

static unsigned int events_per_group(const struct stat_result *result)
{
	return result->scaled ? 1 : result->events.count;
}

static void open_groups(struct job *job, pid_t pid)
{
	const struct el0pmu_events *events = &job->result.events;
	unsigned int size = events_per_group(&job->result);
	struct el0pmu_group *group = job->groups;

	for (unsigned int first = 0; first < events->count; first += size)
		open_group(job, group++, &events->event[first], size, pid);
	for (unsigned int p = 0; p < job->plan.nr_parts; p++) {
		events = &job->plan.part[p].events;
		open_group(job, group++, events->event, events->count, pid);
	}
}

static void add_to_row(struct stat_row *row, uint64_t count, const struct el0pmu_reading *reading,
		       bool scaled)
{
	row->enabled += reading->enabled;
	row->running += reading->running;
	if (!reading->running)
		return;
	if (scaled && reading->running < reading->enabled)
		count = el0pmu_mul_div(count, reading->enabled, reading->running);
	spread_add(&row->spread, count);
}

static void collect_groups(struct job *job)
{
	struct stat_result *result = &job->result;
	unsigned int size = events_per_group(result);
	struct el0pmu_group *group = job->groups;
	struct el0pmu_reading reading;

	for (unsigned int first = 0; first < result->events.count; first += size) {
		reading = close_group(group++);
		for (unsigned int i = 0; i < size; i++)
			add_to_row(&result->row[first + i], reading.count[i], &reading,
				   result->scaled);
	}
	for (unsigned int p = 0; p < job->plan.nr_parts; p++) {
		reading = close_group(group++);
		el0pmu_part_add(&job->plan.part[p], reading.count);
	}
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_usec * 1000ULL;
}

static int run_once(struct job *job)
{
	struct child child = child_fork(job->result.command);
	struct stat_row *time = job->result.time;
	struct rusage usage;
	uint64_t start;
	bool started;
	int status;

	open_groups(job, child.pid);
	start = now();
	started = child_release(child);
	status = wait_for(child.pid, &usage);
	spread_add(&time[STAT_ELAPSED].spread, now() - start);
	forward_signals(0);
	if (!started)
		exit_like(status);

	spread_add(&time[STAT_USER].spread, nanoseconds(usage.ru_utime));
	spread_add(&time[STAT_SYSTEM].spread, nanoseconds(usage.ru_stime));
	collect_groups(job);
	job->result.runs++;
	return status;
}

/* Returns the first wait status that was not success. */
static int run_all(struct job *job)
{
	int first = 0, status = 0;

	while (job->result.runs < job->repeats && !WIFSIGNALED(status) && !was_signalled()) {
		status = run_once(job);
		first = first ?: status;
	}
	return first;
}

int cmd_stat(int argc, char **argv)
{
	static struct job job = { .repeats = 1, .format = EL0PMU_TABLE };
	struct stat_result *result = &job.result;
	FILE *out = stderr;
	int status;

	parse_options(&job, argc, argv);
	check_found(el0pmu_pmu_find_any(&job.pmu));
	if (result->wants_topdown)
		check(el0pmu_plan_make(&job.plan, &job.pmu));
	else if (!result->events.count)
		choose_events(&result->events, &job.pmu);
	/* A mistake in the events must not empty the file, nor one in its name waste a run. */
	open_groups(&job, 0);
	for (unsigned int i = 0; i < ARRAY_SIZE(job.groups); i++)
		el0pmu_group_close(&job.groups[i]);
	if (job.output)
		out = fopen(job.output, "we");
	if (!out)
		die("cannot write '%s': %m", job.output);

	status = run_all(&job);

	result->driver = job.pmu.is_el0pmu ? "el0pmu" : "kernel";
	result->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	for (unsigned int i = 0; i < result->events.count; i++)
		result->row[i].name = result->events.event[i].name;
	result->time[STAT_ELAPSED].name = "elapsed_ns";
	result->time[STAT_USER].name = "user_ns";
	result->time[STAT_SYSTEM].name = "system_ns";
	if (result->wants_topdown && el0pmu_plan_result(&job.plan, &result->topdown))
		result->no_topdown = el0pmu_error();
	stat_print(result, out, job.format);
	finish_output(out);
	exit_like(status);
}
