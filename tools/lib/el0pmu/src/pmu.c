// SPDX-License-Identifier: MIT
/* What this machine's perf drivers offer. */
#include <dirent.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "obstacle.h"
#include "pmu.h"

/* The type registers hold 10 bits of an event's number, and 16 from PMUv3p1 on. */
#define EVENT_MAX_V3	0x3ff
#define EVENT_MAX_V3P1	0xffff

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

static int fail_to_find(const char *message)
{
	return el0pmu_obstacle_check() ?: el0pmu_fail_static(ENODEV, message);
}

int el0pmu_pmu_find_el0pmu(struct el0pmu_pmu *pmu)
{
	*pmu = (struct el0pmu_pmu){ .is_el0pmu = true };
	if (!add_cluster(pmu, EL0PMU_NAME))
		return fail_to_find("the el0pmu module is not loaded; see 'el0pmu doctor'");
	return 0;
}

/* Where the kernel's driver has no PMU, el0pmu takes its usual name too, for perf and DPDK. */
static bool is_alias_of_el0pmu(const char *name)
{
	char host[8];

	return !strcmp(name, "armv8_pmuv3") &&
	       el0pmu_read_text(host, sizeof(host), EL0PMU_SYSFS "/caps/host") &&
	       !strcmp(host, "none");
}

static bool is_kernel_driver(const char *name)
{
	return (!strncmp(name, "armv8_", 6) || !strncmp(name, "armv9_", 6)) &&
	       !is_alias_of_el0pmu(name);
}

int el0pmu_pmu_find_kernel(struct el0pmu_pmu *pmu)
{
	DIR *devices = opendir(EL0PMU_DEVICES);
	struct dirent *entry;
	bool all = true;

	*pmu = (struct el0pmu_pmu){ 0 };
	if (!devices)
		return fail_to_find("cannot list " EL0PMU_DEVICES "; see 'el0pmu doctor'");
	while ((entry = readdir(devices)))
		if (is_kernel_driver(entry->d_name))
			all &= add_cluster(pmu, entry->d_name);
	closedir(devices);

	if (!all)
		return fail_to_find("cannot use all of the kernel's PMUs; load el0pmu");
	if (!pmu->clusters)
		return fail_to_find("the kernel has found no Arm PMU; see 'el0pmu doctor'");
	return 0;
}

int el0pmu_pmu_find_kernel_at_el0(struct el0pmu_pmu *pmu)
{
	int err = el0pmu_pmu_find_kernel(pmu);

	if (err)
		return err;
	if (el0pmu_read_number(0, EL0PMU_SYSCTL "/perf_user_access") != 1)
		return el0pmu_fail(EOPNOTSUPP, "the kernel's driver allows EL0 reads only with kernel.perf_user_access=1, from Linux 5.17");
	/* A count would stop, and a read trap, on every cluster but one. */
	if (pmu->clusters > 1)
		return el0pmu_fail(EOPNOTSUPP, "the kernel's driver cannot follow a reader between kinds of core; load el0pmu");
	return 0;
}

int el0pmu_pmu_find_any(struct el0pmu_pmu *pmu)
{
	return el0pmu_pmu_find_el0pmu(pmu) ? el0pmu_pmu_find_kernel(pmu) : 0;
}

/*
 * The kernel's driver neither checks this limit nor shows the PMU's version, and a core
 * that drops a number's top bits counts some other event. Without the module, go by the
 * architecture: Armv8.1 requires PMUv3p1, and a CPU with none of its instructions is older.
 */
static long highest_event(const struct el0pmu_pmu *pmu)
{
	long fallback = EVENT_MAX_V3P1;

	if (pmu->is_device)
		return pmu->info.event_max;
#ifdef __aarch64__
	if (!(getauxval(AT_HWCAP) & (HWCAP_ATOMICS | HWCAP_ASIMDRDM)))
		fallback = EVENT_MAX_V3;
#endif
	return el0pmu_read_number(fallback, EL0PMU_SYSFS "/caps/event_max");
}

static bool fits_type_register(const struct el0pmu_pmu *pmu, unsigned int number)
{
	return number <= EVENT_MAX_V3 || number <= highest_event(pmu);
}

bool el0pmu_pmu_has(const struct el0pmu_pmu *pmu, unsigned int number)
{
	const char *name = el0pmu_common_name(number);
	char path[160];

	if (!fits_type_register(pmu, number))
		return false;
	/* The architecture requires cycles, which saves most sets a look-up. */
	if (!name || number == EL0PMU_EVENT_CYCLES)
		return true;
	if (pmu->is_device)
		return pmu->info.events[number >= 64] >> number % 64 & 1;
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
	if (!fits_type_register(pmu, event->number))
		return el0pmu_fail(ENOENT, "this machine's CPUs do not all count '%s': it is event %#x, and theirs end at %#lx",
				   event->name, event->number, highest_event(pmu));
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

static int fail_access(const struct el0pmu_pmu *pmu, const struct perf_event_attr *attr, int err)
{
	long paranoid = el0pmu_read_number(2, EL0PMU_SYSCTL "/perf_event_paranoid");

	if (paranoid > 2)
		return el0pmu_fail(err, "kernel.perf_event_paranoid is %ld, which forbids all counting; see 'el0pmu doctor'",
				   paranoid);
	if (paranoid > 1 && !attr->exclude_kernel)
		return el0pmu_fail(err, EL0PMU_KERNEL_MODE_RULE);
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
	if (errno == EBUSY && !attr->exclusive)
		return el0pmu_fail(EBUSY, EL0PMU_THREAD_OWNS_PMU);
	return el0pmu_fail(errno, "%s refused event %#llx: %m", pmu->cluster[0].name,
			   (unsigned long long)attr->config);
}
