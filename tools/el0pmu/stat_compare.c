// SPDX-License-Identifier: MIT
/* el0pmu stat --compare: measuring commands for a comparison. */
#include <argz.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "command.h"
#include "stat_compare.h"

#define SEPARATOR "--vs"

static void add_command(struct contest *contest, char **command)
{
	size_t length;
	char *name;

	if (!*command)
		die("a command must come before and after each " SEPARATOR);
	if (argz_create(command, &name, &length))
		die("cannot copy a command: out of memory");
	argz_stringify(name, length, ' ');
	check(el0pmu_comparison_add(contest->comparison, name));
	free(name);
	contest->commands[contest->comparison->nr_candidates - 1] = command;
}

void contest_prepare(struct contest *contest, char **words, const struct el0pmu_events *events,
		     const struct el0pmu_compare_options *options)
{
	struct el0pmu_comparison *comparison;

	check(el0pmu_comparison_new(&comparison, events, options));
	contest->comparison = comparison;
	comparison->measure[comparison->nr_measures++] =
		(struct el0pmu_measure){ .name = "elapsed_ns", .is_time = true };

	for (char **end = words; *end; end++) {
		if (!strcmp(*end, SEPARATOR)) {
			*end = NULL;
			add_command(contest, words);
			words = end + 1;
		}
	}
	if (!comparison->nr_candidates)
		die("--compare needs commands with --vs between them, and no quotes round them: el0pmu stat --compare ./old 9 --vs ./new 9");
	add_command(contest, words);
	check(el0pmu_comparison_check(comparison));
}

/* A run that failed, or that was counted only in part, would make a false winner. */
static void check_run(const struct stat_run *run, const char *name)
{
	if (WIFSIGNALED(run->status))
		complain("nothing was compared: '%s' ended with the signal %s", name,
			 strsignal(WTERMSIG(run->status)));
	else if (run->status)
		complain("nothing was compared: '%s' exited with %d", name,
			 WEXITSTATUS(run->status));
	if (run->status)
		exit_like(run->status);
	if (was_signalled())
		die("nothing was compared: a signal ended the series");
	if (run->reading->running < WHOLE_TIME * run->reading->enabled)
		die("nothing was compared: other perf events took the counters from '%s'; see 'el0pmu doctor'",
		    name);
}

static int sample(void *context, unsigned int pass, unsigned int candidate,
		  double values[EL0PMU_MAX_MEASURES])
{
	struct contest *contest = context;
	struct stat_run *run = &contest->run;
	uint32_t members = contest->groups[pass].members;

	run->command = contest->commands[candidate];
	run->groups = &contest->groups[pass];
	count_command(run);
	check_run(run, contest->comparison->name[candidate]);

	for (const uint64_t *count = run->reading->count; members; count++)
		values[el0pmu_pass_next(&members)] = *count;
	if (!pass)
		values[contest->comparison->nr_measures - 1] = run->time[STAT_ELAPSED];
	return 0;
}

void contest_run(struct contest *contest, const struct el0pmu_pmu *pmu,
		 const struct stat_group *groups, unsigned int nr_groups)
{
	struct el0pmu_comparison *comparison = contest->comparison;
	double ignored[EL0PMU_MAX_MEASURES];

	contest->groups = groups;
	contest->run = (struct stat_run){ .pmu = pmu, .quiet = true, .nr_groups = 1 };
	comparison->nr_passes = nr_groups;
	comparison->backend = pmu->is_el0pmu ? "el0pmu" : "kernel";

	/* A first run of each fills the page cache. */
	for (unsigned int i = 0; i < comparison->nr_candidates; i++)
		sample(contest, 0, i, ignored);
	check(el0pmu_comparison_run(comparison, sample, contest));
}
