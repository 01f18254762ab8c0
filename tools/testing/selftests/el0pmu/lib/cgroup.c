// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cgroup.h"
#include "counter.h"

static int root, folders[NR_CGROUPS];

static const char *name_of(unsigned int cgroup)
{
	return path_of("el0pmu-selftest-%u", cgroup);
}

/* A cgroup that a failed run left behind is used again. */
static void create_in(const char *file_system, const char *options)
{
	char place[] = "/tmp/el0pmu-cgroups-XXXXXX";

	REQUIRE(mkdtemp(place) && !mount("none", place, file_system, 0, options));
	root = open(place, O_DIRECTORY | O_CLOEXEC);
	REQUIRE(root >= 0 && !umount2(place, MNT_DETACH) && !rmdir(place));

	for (unsigned int cgroup = 0; cgroup < NR_CGROUPS; cgroup++) {
		REQUIRE(!mkdirat(root, name_of(cgroup), 0755) || errno == EEXIST);
		folders[cgroup] = openat(root, name_of(cgroup), O_DIRECTORY | O_CLOEXEC);
		REQUIRE(folders[cgroup] >= 0);
	}
}

/*
 * perf's controller is in the unified hierarchy only if nothing has mounted it
 * by itself, and only once some other controller has been enabled there.
 */
void cgroups_create(void)
{
	int fd;

	create_in("cgroup2", NULL);
	fd = cgroup_event_try(ATTR(PERF_COUNT_SW_DUMMY, .type = PERF_TYPE_SOFTWARE), 0,
			      machine.cpus[0], -1);
	if (fd >= 0) {
		close(fd);
		return;
	}
	REQUIRE(fd == -ENOENT);
	cgroups_remove();
	create_in("cgroup", "perf_event");
}

void cgroups_remove(void)
{
	for (unsigned int cgroup = 0; cgroup < NR_CGROUPS; cgroup++) {
		close(folders[cgroup]);
		/* The orphan of a task that was killed may still be on its way out. */
		for (int waited = 0; unlinkat(root, name_of(cgroup), AT_REMOVEDIR); waited++) {
			REQUIRE(errno == EBUSY && waited < 1000);
			sleep_ms(10);
		}
	}
	close(root);
}

void cgroup_join(unsigned int cgroup)
{
	int fd = openat(folders[cgroup], "cgroup.procs", O_WRONLY);

	REQUIRE(fd >= 0 && write(fd, "0", 1) == 1);
	close(fd);
}

int cgroup_event_try(struct perf_event_attr *attr, unsigned int cgroup, int cpu, int leader)
{
	int fd = syscall(SYS_perf_event_open, attr, folders[cgroup], cpu, leader,
			 PERF_FLAG_FD_CLOEXEC | PERF_FLAG_PID_CGROUP);

	return fd < 0 ? -errno : fd;
}
