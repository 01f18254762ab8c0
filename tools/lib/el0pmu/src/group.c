// SPDX-License-Identifier: MIT
/* Groups of perf events, through system calls. */
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pmu.h"

/* Any event that cannot go on the cycle counter serves to count the others. */
#define NOT_CYCLES 0x03

/* 0 for a descriptor that is not a perf event's. */
static uint32_t id_of(int fd)
{
	uint64_t id;

	return ioctl(fd, PERF_EVENT_IOC_ID, &id) ? 0 : id;
}

/* The program may have closed the descriptor, and have a file of its own at that number. */
static bool is_still_ours(const struct el0pmu_group *group, unsigned int cluster, unsigned int i)
{
	return id_of(group->fd[cluster][i]) == group->id[cluster][i];
}

/* Opens events until one fails, and returns its error. @group->size says how many opened. */
static int open_events(struct el0pmu_group *group, const struct el0pmu_pmu *pmu,
		       const struct el0pmu_event *events, unsigned int size, pid_t pid,
		       unsigned int flags)
{
	group->clusters = pmu->clusters;
	memset(group->last_running, 0, sizeof(group->last_running));
	for (group->size = 0; group->size < size; group->size++) {
		unsigned int i = group->size;
		int number = el0pmu_pmu_resolve(pmu, &events[i]);
		/*
		 * No "long": the kernel's driver would refuse it, chain it or
		 * multiplex it, and counts have 64 bits without it. That driver
		 * also leaves a disabled leader out when it checks that a group
		 * fits, unless the leader has enable_on_exec.
		 */
		struct perf_event_attr attr = {
			.config = number,
			.config1 = flags & EL0PMU_GROUP_RDPMC ? EL0PMU_RDPMC : 0,
			.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
				       PERF_FORMAT_TOTAL_TIME_RUNNING,
			.disabled = !i,
			.enable_on_exec = !i,
			.pinned = !i && (flags & EL0PMU_GROUP_PINNED),
			.inherit = !!(flags & EL0PMU_GROUP_INHERIT),
			.exclude_user = !events[i].user,
			.exclude_kernel = !events[i].kernel,
		};

		if (number < 0)
			return number;
		for (unsigned int c = 0; c < pmu->clusters; c++) {
			int fd;

			attr.type = pmu->cluster[c].type;
			fd = el0pmu_event_open(pmu, &attr, pid, i ? group->fd[c][0] : -1);
			if (fd < 0) {
				while (c--)
					close(group->fd[c][i]);
				return fd;
			}
			group->fd[c][i] = fd;
			group->id[c][i] = id_of(fd);
		}
	}
	return 0;
}

void el0pmu_group_close(struct el0pmu_group *group)
{
	/* The leader goes last, or its siblings would each be scheduled alone. */
	while (group->size) {
		group->size--;
		for (unsigned int c = 0; c < group->clusters; c++)
			if (is_still_ours(group, c, group->size))
				close(group->fd[c][group->size]);
	}
}

void el0pmu_group_disable(struct el0pmu_group *group)
{
	for (unsigned int c = 0; group->size && c < group->clusters; c++)
		if (is_still_ours(group, c, 0))
			ioctl(group->fd[c][0], PERF_EVENT_IOC_DISABLE, 0);
}

/* The kernel's driver tells what it has only by refusing a group that is too large. */
static int largest_group_of(const struct el0pmu_pmu *pmu, uint16_t number)
{
	struct el0pmu_event events[EL0PMU_MAX_EVENTS];
	struct el0pmu_group group;
	int err, size;

	for (unsigned int i = 0; i < EL0PMU_MAX_EVENTS; i++)
		events[i] = (struct el0pmu_event){ .number = number, .raw = 1, .user = 1 };
	err = open_events(&group, pmu, events, EL0PMU_MAX_EVENTS, 0, 0);
	size = group.size;
	el0pmu_group_close(&group);
	return err && err != -EINVAL ? err : size;
}

int el0pmu_pmu_counters(const struct el0pmu_pmu *pmu)
{
	if (pmu->is_device)
		return pmu->info.counters;
	return pmu->is_el0pmu ? el0pmu_pmu_cap(pmu, "counters") : largest_group_of(pmu, NOT_CYCLES);
}

static bool avoids_cycle_counter(const struct el0pmu_pmu *pmu)
{
	int cycles;

	if (pmu->is_device)
		return !(pmu->info.flags & EL0PMU_INFO_CYCLE_COUNTER);
	if (pmu->is_el0pmu)
		return !el0pmu_read_number(1, EL0PMU_SYSFS "/caps/cycle_counter");
	cycles = largest_group_of(pmu, EL0PMU_EVENT_CYCLES);
	return cycles >= 0 && cycles == el0pmu_pmu_counters(pmu);
}

const char *el0pmu_pmu_why_no_cycle_counter(const struct el0pmu_pmu *pmu)
{
	char global[4] = "N";

	if (avoids_cycle_counter(pmu))
		return "cycles take one of them: the cycle counter is avoided, as on SMT cores";
	if (pmu->is_device)
		*global = pmu->info.flags & EL0PMU_INFO_GLOBAL_CYCLES ? 'Y' : 'N';
	else if (pmu->is_el0pmu)
		el0pmu_read_text(global, sizeof(global), EL0PMU_PARAMETERS "/global_cycles");
	return *global == 'N' ? NULL : "global_cycles has the cycle counter";
}

int el0pmu_pmu_check_size(const struct el0pmu_pmu *pmu, const struct el0pmu_event *events,
			  unsigned int size)
{
	int counters = el0pmu_pmu_counters(pmu), needed = size;
	bool cycle_counter = !el0pmu_pmu_why_no_cycle_counter(pmu);

	for (unsigned int i = 0; i < size; i++)
		if (cycle_counter && events[i].number == EL0PMU_EVENT_CYCLES)
			needed = size - 1;
	if (counters < 0 || needed <= counters)
		return 0;
	return el0pmu_fail(E2BIG, "the set needs %d event counter%s, but this machine has %d, and %s",
			   needed, needed == 1 ? "" : "s", counters,
			   el0pmu_pmu_cycle_counter_text(pmu));
}

int el0pmu_group_open(struct el0pmu_group *group, const struct el0pmu_pmu *pmu,
		      const struct el0pmu_event *events, unsigned int size, pid_t pid,
		      unsigned int flags)
{
	int err = open_events(group, pmu, events, size, pid, flags);

	if (err)
		el0pmu_group_close(group);
	return err == -EINVAL ? el0pmu_pmu_check_size(pmu, events, size) ?: err : err;
}

int el0pmu_group_read(struct el0pmu_group *group, struct el0pmu_reading *reading)
{
	struct {
		uint64_t size;
		struct el0pmu_reading reading;
	} data;
	uint64_t most = 0;

	for (unsigned int c = 0; c < group->clusters; c++) {
		/* read() takes longer once there is a second thread, which upsets the overhead. */
		ssize_t length = syscall(SYS_read, group->fd[c][0], &data, sizeof(data));
		uint64_t ran;

		if (!length)
			return el0pmu_fail_static(EBUSY, EL0PMU_COUNTERS_HELD);
		if (length < 0)
			return el0pmu_fail_static(errno, "cannot read the set's perf events");

		/*
		 * The clusters are read at different moments. Only the enabled
		 * time of the one in use keeps step with the running time.
		 */
		ran = data.reading.running - group->last_running[c];
		group->last_running[c] = data.reading.running;
		if (ran >= most)
			reading->enabled = data.reading.enabled;
		most = MAX(most, ran);

		reading->running = (c ? reading->running : 0) + data.reading.running;
		for (unsigned int i = 0; i < group->size; i++)
			reading->count[i] = (c ? reading->count[i] : 0) + data.reading.count[i];
	}
	return 0;
}

int el0pmu_group_enable(struct el0pmu_group *group)
{
	struct el0pmu_reading reading;

	for (unsigned int c = 0; c < group->clusters; c++)
		if (ioctl(group->fd[c][0], PERF_EVENT_IOC_ENABLE, 0))
			return el0pmu_fail(errno, "cannot enable the events: %m");
	return el0pmu_group_read(group, &reading);
}

int el0pmu_group_try(const struct el0pmu_pmu *pmu, const struct el0pmu_event *events,
		     unsigned int size)
{
	struct el0pmu_group group;
	int err = el0pmu_group_open(&group, pmu, events, size, 0, EL0PMU_GROUP_PINNED);

	if (!err)
		err = el0pmu_group_enable(&group);
	el0pmu_group_close(&group);
	return err;
}
