// SPDX-License-Identifier: MIT
/* One run of a command, with groups of events counting it. */
#include <stdlib.h>

#include "command.h"
#include "comparison.h"
#include "stat_run.h"

/*
 * Not pinned: a pinned event that loses its counter in a descendant just stops,
 * whereas a flexible one's running time shows the loss.
 */
static void open_group(struct el0pmu_group *opened, const struct el0pmu_pmu *pmu,
		       struct stat_group group, pid_t pid)
{
	struct el0pmu_event events[EL0PMU_MAX_EVENTS];
	unsigned int size = 0;
	int err;

	do {
		events[size++] = group.events->event[el0pmu_pass_next(&group.members)];
	} while (group.members);
	err = el0pmu_group_open(opened, pmu, events, size, pid, EL0PMU_GROUP_INHERIT);
	if (err == -E2BIG && size > 1)
		die("%s; with -r N, the command runs N times for each group that fits, and with --scale, events take turns",
		    el0pmu_error());
	check(err);
}

void check_groups(const struct el0pmu_pmu *pmu, const struct stat_group *groups,
		  unsigned int nr_groups)
{
	for (unsigned int i = 0; i < nr_groups; i++) {
		struct el0pmu_group opened;

		open_group(&opened, pmu, groups[i], 0);
		el0pmu_group_close(&opened);
	}
}

static uint64_t nanoseconds(struct timeval time)
{
	return time.tv_sec * 1000000000ULL + time.tv_usec * 1000ULL;
}

void count_command(struct stat_run *run)
{
	struct child child = run->quiet ? child_fork_quiet(run->command) : child_fork(run->command);
	struct el0pmu_group opened[MAX_GROUPS];
	struct rusage usage;
	uint64_t start;
	bool started;

	for (unsigned int i = 0; i < run->nr_groups; i++)
		open_group(&opened[i], run->pmu, run->groups[i], child.pid);
	start = el0pmu_now();
	started = child_release(child);
	run->status = wait_for(child.pid, &usage);
	run->time[STAT_ELAPSED] = el0pmu_now() - start;
	forward_signals(0);
	if (!started)
		exit_like(run->status);

	run->time[STAT_USER] = nanoseconds(usage.ru_utime);
	run->time[STAT_SYSTEM] = nanoseconds(usage.ru_stime);
	for (unsigned int i = 0; i < run->nr_groups; i++) {
		check(el0pmu_group_read(&opened[i], &run->reading[i]));
		el0pmu_group_close(&opened[i]);
	}
}
