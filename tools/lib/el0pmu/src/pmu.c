// SPDX-License-Identifier: MIT
/* What this machine's perf drivers offer. */
#include <dirent.h>
#include <limits.h>
#include <linux/el0pmu.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pmu.h"

int el0pmu_allowed_cpus(struct el0pmu_cpus *cpus)
{
	if (sched_getaffinity(0, sizeof(*cpus), cpus->mask))
		return el0pmu_fail(errno, "cannot get the CPU affinity: %m");
	return 0;
}

static bool add_cluster(struct el0pmu_pmu *pmu, const char *name)
{
	long type = el0pmu_read_number(-1, EL0PMU_DEVICES "/%s/type", name);

	if (type < 0 || pmu->clusters == EL0PMU_MAX_CLUSTERS ||
	    strlen(name) >= sizeof(pmu->cluster->name))
		return false;
	memcpy(pmu->cluster[pmu->clusters].name, name, strlen(name) + 1);
	pmu->cluster[pmu->clusters++].type = type;
	return true;
}

int el0pmu_pmu_find_el0pmu(struct el0pmu_pmu *pmu)
{
	*pmu = (struct el0pmu_pmu){ .is_el0pmu = true };
	if (!add_cluster(pmu, EL0PMU_NAME))
		return el0pmu_fail(ENODEV, "the el0pmu module is not loaded; see 'el0pmu doctor'");
	return 0;
}

int el0pmu_pmu_find_kernel(struct el0pmu_pmu *pmu)
{
	DIR *devices = opendir(EL0PMU_DEVICES);
	struct dirent *entry;
	bool all = true;

	*pmu = (struct el0pmu_pmu){ 0 };
	if (!devices)
		return el0pmu_fail(ENODEV, "cannot list " EL0PMU_DEVICES ": %m");
	while ((entry = readdir(devices)))
		if (!strncmp(entry->d_name, "armv8_", 6) || !strncmp(entry->d_name, "armv9_", 6))
			all &= add_cluster(pmu, entry->d_name);
	closedir(devices);

	if (!all)
		return el0pmu_fail(ENODEV, "cannot use all of the kernel's PMUs; load el0pmu");
	if (!pmu->clusters)
		return el0pmu_fail(ENODEV, "the kernel has found no Arm PMU; see 'el0pmu doctor'");
	return 0;
}

int el0pmu_pmu_find_any(struct el0pmu_pmu *pmu)
{
	return el0pmu_pmu_find_el0pmu(pmu) ? el0pmu_pmu_find_kernel(pmu) : 0;
}

bool el0pmu_pmu_has(const struct el0pmu_pmu *pmu, unsigned int number)
{
	const char *name = el0pmu_common_name(number);
	char path[160];

	/* The architecture requires cycles, which saves most sets a look-up. */
	if (!name || number == EL0PMU_EVENT_CYCLES)
		return true;
	for (unsigned int i = 0; i < pmu->clusters; i++) {
		snprintf(path, sizeof(path), EL0PMU_DEVICES "/%s/events/%s%s", pmu->cluster[i].name,
			 pmu->is_el0pmu ? EL0PMU_ALIAS_PREFIX : "", name);
		if (access(path, F_OK))
			return false;
	}
	return true;
}

int el0pmu_pmu_resolve(const struct el0pmu_pmu *pmu, const struct el0pmu_event *event)
{
	/* Some cores count events that they do not declare, so a number is trusted. */
	if (event->raw || el0pmu_pmu_has(pmu, event->number))
		return event->number;
	if (el0pmu_pmu_has(pmu, event->fallback))
		return event->fallback;
	return el0pmu_fail(ENOENT, "this machine's CPUs do not all count '%s'; see 'el0pmu list'",
			   event->name);
}

long el0pmu_pmu_cap(const struct el0pmu_pmu *pmu, const char *name)
{
	long least = LONG_MAX;

	for (unsigned int i = 0; i < pmu->clusters; i++) {
		long cap = el0pmu_read_number(0, EL0PMU_DEVICES "/%s/caps/%s",
					      pmu->cluster[i].name, name);

		least = MIN(least, cap);
	}
	return least;
}

bool el0pmu_pmu_has_cycle_counter(const struct el0pmu_pmu *pmu)
{
	char value[4] = "N";

	if (pmu->is_el0pmu)
		el0pmu_read_text(value, sizeof(value), EL0PMU_PARAMETERS "/global_cycles");
	return *value == 'N';
}

static int fail_access(const struct el0pmu_pmu *pmu, const struct perf_event_attr *attr, int err)
{
	long paranoid = el0pmu_read_number(2, EL0PMU_SYSCTL "/perf_event_paranoid");

	if (paranoid > 2)
		return el0pmu_fail(err, "kernel.perf_event_paranoid is %ld, which forbids all counting; see 'el0pmu doctor'",
				   paranoid);
	if (paranoid > 1 && !attr->exclude_kernel)
		return el0pmu_fail(err, "counting in the kernel needs CAP_PERFMON, or kernel.perf_event_paranoid at 1 or less");
	if (err == EACCES && pmu->is_el0pmu && (attr->config1 & EL0PMU_RDPMC))
		return el0pmu_fail(err, "EL0 reads need CAP_PERFMON or the module's access_gid group; see 'el0pmu doctor'");
	return el0pmu_fail(err, "a security policy, such as a container's, forbids perf_event_open");
}

int el0pmu_event_open(const struct el0pmu_pmu *pmu, struct perf_event_attr *attr, pid_t pid,
		      int leader)
{
	int fd;

	attr->size = sizeof(*attr);
	attr->exclude_hv = 1;
	fd = syscall(SYS_perf_event_open, attr, pid, -1, leader, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0)
		return fd;
	if (errno == EACCES || errno == EPERM)
		return fail_access(pmu, attr, errno);
	return el0pmu_fail(errno, "%s refused event %#llx: %m", pmu->cluster[0].name,
			   (unsigned long long)attr->config);
}
