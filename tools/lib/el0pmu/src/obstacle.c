// SPDX-License-Identifier: MIT
/* Telling a driver that is absent from one that this process cannot see. */
#include <fcntl.h>
#include <unistd.h>

#include "obstacle.h"
#include "pmu.h"

/* The search for a driver reads a file while it has a directory open. */
static int descriptor_error(void)
{
	int first = open("/", O_PATH | O_CLOEXEC);
	int second = first < 0 ? -1 : open("/", O_PATH | O_CLOEXEC);
	int err = second < 0 ? errno : 0;

	close(first);
	close(second);
	return err;
}

const struct el0pmu_obstacle *el0pmu_obstacle_find(void)
{
	static const struct el0pmu_obstacle own_files = {
		.what = "this process has no file descriptors left",
		.fix = "raise the limit with 'ulimit -n'",
		.err = EMFILE,
	}, all_files = {
		.what = "the system has no file descriptors left",
		.fix = "raise the limit in fs.file-max",
		.err = ENFILE,
	}, no_sysfs = {
		.what = "this process cannot see " EL0PMU_DEVICES,
		.fix = "mount /sys, or let the sandbox see it",
		.err = ENODEV,
		.only_for_perf = true,
	};
	bool kernel_lacks_perf = !access(EL0PMU_SYSCTL, F_OK) &&
				 access(EL0PMU_SYSCTL "/perf_event_paranoid", F_OK);
	int err = descriptor_error();

	if (err == EMFILE || err == ENFILE)
		return err == EMFILE ? &own_files : &all_files;
	/* Every kernel that has perf events has the software PMU. */
	if (!kernel_lacks_perf && access(EL0PMU_DEVICES "/software/type", R_OK))
		return &no_sysfs;
	return NULL;
}

int el0pmu_obstacle_check(void)
{
	const struct el0pmu_obstacle *obstacle = el0pmu_obstacle_find();

	return obstacle ? el0pmu_fail(obstacle->err, "%s; %s", obstacle->what, obstacle->fix) : 0;
}
