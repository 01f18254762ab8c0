/* SPDX-License-Identifier: MIT */
/* The perf drivers of this machine, and groups of events opened on them. */
#ifndef EL0PMU_PMU_H
#define EL0PMU_PMU_H

#include <linux/el0pmu.h>
#include <sched.h>
#include <sys/types.h>

#include "events.h"

#define EL0PMU_DEVICES		"/sys/bus/event_source/devices"
#define EL0PMU_SYSCTL		"/proc/sys/kernel"
#define EL0PMU_PARAMETERS	"/sys/module/el0pmu/parameters"
#define EL0PMU_MAX_CLUSTERS	4

/* The most that an arm64 kernel can have, which is more than a cpu_set_t holds. */
#define EL0PMU_MAX_CPUS		4096

struct el0pmu_cpus {
	cpu_set_t mask[EL0PMU_MAX_CPUS / CPU_SETSIZE];
};

int el0pmu_allowed_cpus(struct el0pmu_cpus *cpus);

static inline bool el0pmu_has_cpu(const struct el0pmu_cpus *cpus, int cpu)
{
	return CPU_ISSET_S(cpu, sizeof(*cpus), cpus->mask);
}

#define EL0PMU_COUNTERS_HELD \
	"other pinned events hold the counters that this set needs; see 'el0pmu doctor'"
#define EL0PMU_THREAD_OWNS_PMU \
	"this thread has been given the whole PMU, as by 'el0pmu run --own-pmu', and so can open no events on it"
#define EL0PMU_KERNEL_MODE_RULE \
	"counting in the kernel needs CAP_PERFMON, or kernel.perf_event_paranoid at 1 or less"

/*
 * el0pmu is one perf PMU. The kernel's driver has one for each kind of core. The
 * device has none, and describes itself in @info, so that it needs no /sys.
 */
struct el0pmu_pmu {
	bool is_el0pmu, is_device;
	struct el0pmu_info info;
	unsigned int clusters;
	struct {
		char name[32];
		uint32_t type;
	} cluster[EL0PMU_MAX_CLUSTERS];
};

/* Each gives -ENODEV if there is no such driver, or an obstacle's error. "Any" prefers el0pmu. */
int el0pmu_pmu_find_el0pmu(struct el0pmu_pmu *pmu);
int el0pmu_pmu_find_kernel(struct el0pmu_pmu *pmu);
int el0pmu_pmu_find_any(struct el0pmu_pmu *pmu);

/* The kernel's driver, or -EOPNOTSUPP if it cannot serve a thread that reads at EL0. */
int el0pmu_pmu_find_kernel_at_el0(struct el0pmu_pmu *pmu);

/* False for a common event that some CPU declares it lacks, or a number too high for one. */
bool el0pmu_pmu_has(const struct el0pmu_pmu *pmu, unsigned int number);

/* The number to count for @event, or -ENOENT. */
int el0pmu_pmu_resolve(const struct el0pmu_pmu *pmu, const struct el0pmu_event *event);

/* A number from caps/, the least over the clusters, or 0 if there is none. */
long el0pmu_pmu_cap(const struct el0pmu_pmu *pmu, const char *name);

/* Event counters, without the cycle counter, or a negative errno. */
int el0pmu_pmu_counters(const struct el0pmu_pmu *pmu);

/* Why a cycles event must take an event counter, or NULL if it can have the cycle counter. */
const char *el0pmu_pmu_why_no_cycle_counter(const struct el0pmu_pmu *pmu);

/* The words that follow a number of event counters: "one for cycles", or why there is none. */
static inline const char *el0pmu_pmu_cycle_counter_text(const struct el0pmu_pmu *pmu)
{
	return el0pmu_pmu_why_no_cycle_counter(pmu) ?: "one for cycles";
}

/* -E2BIG, with the limit in its message, if these events can never fit. */
int el0pmu_pmu_check_size(const struct el0pmu_pmu *pmu, const struct el0pmu_event *events,
			  unsigned int size);

/* perf_event_open(2) on any CPU. A failure's message names the remedy. */
int el0pmu_event_open(const struct el0pmu_pmu *pmu, struct perf_event_attr *attr, pid_t pid,
		      int leader);

enum {
	EL0PMU_GROUP_RDPMC	= 1 << 0,
	EL0PMU_GROUP_PINNED	= 1 << 1,
	EL0PMU_GROUP_INHERIT	= 1 << 2,
};

/* The same events, as one perf group on each cluster. */
struct el0pmu_group {
	unsigned int size, clusters;
	int fd[EL0PMU_MAX_CLUSTERS][EL0PMU_MAX_EVENTS];
	uint32_t id[EL0PMU_MAX_CLUSTERS][EL0PMU_MAX_EVENTS];
	uint64_t last_running[EL0PMU_MAX_CLUSTERS];
};

struct el0pmu_reading {
	uint64_t enabled, running;
	uint64_t count[EL0PMU_MAX_EVENTS];
};

/* The group starts at el0pmu_group_enable() or at exec. -E2BIG: it can never fit. */
int el0pmu_group_open(struct el0pmu_group *group, const struct el0pmu_pmu *pmu,
		      const struct el0pmu_event *events, unsigned int size, pid_t pid,
		      unsigned int flags);
void el0pmu_group_close(struct el0pmu_group *group);

/* Frees the counters now, even if a child process still has copies of the descriptors. */
void el0pmu_group_disable(struct el0pmu_group *group);

/* Both give -EBUSY if a pinned group is without its counters. */
int el0pmu_group_enable(struct el0pmu_group *group);
int el0pmu_group_read(struct el0pmu_group *group, struct el0pmu_reading *reading);

/* Whether these events can all be counted now: 0, -EBUSY, -E2BIG or another error. */
int el0pmu_group_try(const struct el0pmu_pmu *pmu, const struct el0pmu_event *events,
		     unsigned int size);

#endif
