// SPDX-License-Identifier: MIT
/* el0pmu stat: counts events in a command and its descendants. */
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "arith.h"
#include "command.h"
#include "machine.h"
#include "stat_compare.h"

#define MAX_REPEATS	1000000
#define COMPARE_SECONDS	30

static const char usage[] =
	"Usage: el0pmu stat [OPTION]... [--] COMMAND [ARGUMENT]...\n"
	"       el0pmu stat --compare [OPTION]... [--] COMMAND... --vs COMMAND...\n"
	"Count events in COMMAND and its children, and exit with its status.\n\n"
	"  -e, --events LIST   names from 'el0pmu list', or numbers such as 0x11; each\n"
	"                      counts in user mode, unless it ends in :k or :uk\n"
	"      --topdown       level-1 top-down analysis\n"
	"  -r, --repeat N      run N times, and give the mean and the spread; with more\n"
	"                      events than counters, N times for each group that fits\n"
	"      --scale         without -r, let events take turns, and estimate\n"
	"      --csv, --json   instead of a table\n"
	"  -o, --output FILE   instead of standard error\n\n"
	"      --compare       run the commands in turn, until their ratios are clear\n"
	"      --confidence P  of the ratios' intervals, in percent (95)\n"
	"      --seconds S     without -r, start no more rounds than fit in this (30)\n";

struct job {
	/* From the command line. */
	unsigned long repeats;
	enum el0pmu_format format;
	const char *output;
	bool compare;
	struct el0pmu_compare_options compare_options;

	struct el0pmu_pmu pmu;
	struct el0pmu_plan plan;
	/* The events' groups, and then those of the plan's parts. */
	struct stat_group groups[MAX_GROUPS];
	unsigned int nr_groups;
	struct stat_result result;
};

static unsigned long parse_repeats(const char *text)
{
	char *end;
	long repeats = strtol(text, &end, 10);

	if (*end || repeats < 1 || repeats > MAX_REPEATS)
		die("--repeat needs a number from 1 to %d, not '%s'", MAX_REPEATS, text);
	return repeats;
}

static double parse_positive(const char *option, const char *text, const char *unit)
{
	char *end;
	double number = strtod(text, &end);

	if ((*end && strcmp(end, unit)) || !(number > 0))
		die("%s needs a positive number, not '%s'", option, text);
	return number;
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
		{ "compare", no_argument, NULL, 'V' },
		{ "confidence", required_argument, NULL, 'P' },
		{ "seconds", required_argument, NULL, 'B' },
		{ 0 }
	};
	struct el0pmu_compare_options *comparing = &job->compare_options;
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
		else if (option == 'V')
			job->compare = true;
		else if (option == 'P')
			comparing->confidence = parse_positive("--confidence", optarg, "%") / 100;
		else if (option == 'B')
			comparing->seconds = parse_positive("--seconds", optarg, "s");
		else
			set_format(job, option == 'C' ? EL0PMU_CSV : EL0PMU_JSON);
	}
	if (optind == argc)
		die("no command to count; see 'el0pmu stat --help'");
	if (job->compare && (job->result.wants_topdown || job->result.scaled))
		die("--compare takes exact counts of events, and so neither --topdown nor --scale");
	if (!job->compare && (comparing->confidence || comparing->seconds))
		die("--confidence and --seconds need --compare");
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

/* A command may do something that must not happen twice, so only the user can allow that. */
static bool may_repeat(const struct job *job)
{
	return job->compare || job->repeats > (job->result.scaled ? 1 : 0);
}

static void make_groups(struct job *job)
{
	const struct el0pmu_events *events = &job->result.events;
	struct el0pmu_passes passes = { 0 };

	if (events->count && may_repeat(job))
		check(el0pmu_passes_plan(&passes, events, EL0PMU_BACKEND_SYSCALL));
	else if (events->count && !job->result.scaled)
		passes.events[passes.count++] = el0pmu_pass_of_all(events);
	else
		for (; passes.count < events->count; passes.count++)
			passes.events[passes.count] = 1U << passes.count;

	for (unsigned int i = 0; i < passes.count; i++)
		job->groups[job->nr_groups++] = (struct stat_group){ events, passes.events[i] };
	for (unsigned int p = 0; p < job->plan.nr_parts; p++) {
		events = &job->plan.part[p].events;
		job->groups[job->nr_groups++] =
			(struct stat_group){ events, el0pmu_pass_of_all(events) };
	}
	check_groups(&job->pmu, job->groups, job->nr_groups);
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

static void add_reading(struct job *job, unsigned int group, const struct el0pmu_reading *reading)
{
	unsigned int first_part = job->nr_groups - job->plan.nr_parts;
	uint32_t members = job->groups[group].members;
	struct stat_result *result = &job->result;

	if (group >= first_part)
		el0pmu_part_add(&job->plan.part[group - first_part], reading->count);
	else
		for (const uint64_t *count = reading->count; members; count++)
			add_to_row(&result->row[el0pmu_pass_next(&members)], *count, reading,
				   result->scaled);
}

static int run_pass(struct job *job, unsigned int pass)
{
	static struct stat_run run;

	run.pmu = &job->pmu;
	run.command = job->result.command;
	run.groups = &job->groups[pass];
	run.nr_groups = job->result.passes > 1 ? 1 : job->nr_groups;
	count_command(&run);

	for (int i = 0; i < STAT_TIMES; i++)
		spread_add(&job->result.time[i].spread, run.time[i]);
	for (unsigned int i = 0; i < run.nr_groups; i++)
		add_reading(job, pass + i, &run.reading[i]);
	return run.status;
}

/* Returns the first wait status that was not success. */
static int run_all(struct job *job)
{
	unsigned int passes = job->result.passes;
	int first = 0, status = 0;

	for (unsigned long i = 0; i < (job->repeats ?: 1) * passes; i++) {
		if (WIFSIGNALED(status) || was_signalled())
			break;
		job->result.runs += !(i % passes);
		status = run_pass(job, i % passes);
		first = first ?: status;
	}
	return first;
}

static FILE *open_output(const struct job *job)
{
	FILE *out = job->output ? fopen(job->output, "we") : stderr;

	if (!out)
		die("cannot write '%s': %m", job->output);
	return out;
}

static _Noreturn void count_one_command(struct job *job)
{
	struct stat_result *result = &job->result;
	char machine[EL0PMU_MACHINE_SIZE];
	FILE *out = open_output(job);
	int status;

	result->passes = may_repeat(job) ? job->nr_groups : 1;
	status = run_all(job);

	result->driver = job->pmu.is_el0pmu ? "el0pmu" : "kernel";
	result->machine = el0pmu_machine(machine);
	result->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	for (unsigned int i = 0; i < result->events.count; i++) {
		const struct el0pmu_event *event = &result->events.event[i];
		struct stat_row *row = &result->row[i];

		row->name = event->name;
		row->assumed = row->spread.n && !row->spread.max &&
			       (el0pmu_event_is_assumed(event) ||
				(event->raw && !el0pmu_pmu_has(&job->pmu, event->number)));
	}
	result->time[STAT_ELAPSED].name = "elapsed_ns";
	result->time[STAT_USER].name = "user_ns";
	result->time[STAT_SYSTEM].name = "system_ns";
	if (result->wants_topdown && el0pmu_plan_result(&job->plan, &result->topdown))
		result->no_topdown = el0pmu_error();
	stat_print(result, out, job->format);
	finish_output(out);
	exit_like(status);
}

static _Noreturn void compare_commands(struct job *job)
{
	struct el0pmu_compare_options *options = &job->compare_options;
	static struct contest contest;
	FILE *out;

	options->rounds = job->repeats;
	options->seconds = options->seconds ?: COMPARE_SECONDS;
	contest_prepare(&contest, job->result.command, &job->result.events, options);
	out = open_output(job);
	contest_run(&contest, &job->pmu, job->groups, job->nr_groups);
	check(el0pmu_comparison_report(contest.comparison, out, job->format));
	exit(0);
}

int cmd_stat(int argc, char **argv)
{
	static struct job job = { .format = EL0PMU_TABLE };
	struct stat_result *result = &job.result;

	parse_options(&job, argc, argv);
	check(el0pmu_pmu_find_any(&job.pmu));
	if (result->wants_topdown)
		check(el0pmu_plan_make(&job.plan, &job.pmu));
	else if (!result->events.count)
		choose_events(&result->events, &job.pmu);
	/* A mistake in the events must not empty the file, nor one in its name waste a run. */
	make_groups(&job);
	if (job.compare)
		compare_commands(&job);
	count_one_command(&job);
}
