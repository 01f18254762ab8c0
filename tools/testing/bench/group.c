// SPDX-License-Identifier: GPL-2.0-only
/* Events through the bare system calls, opened alike on either driver. */

#include <err.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench.h"

#define INST_RETIRED	0x08

/* A group is cycles and then instructions, the two events that QEMU counts. */
struct perf_event_attr event_attr(const struct trial *trial, unsigned int member)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = trial->type,
		.config = member ? INST_RETIRED : EL0PMU_EVENT_CYCLES,
		/* The kernel's driver has no long event counters to read before PMUv3p5. */
		.config1 = member ? EL0PMU_RDPMC : EL0PMU_RDPMC | EL0PMU_LONG,
		.exclude_kernel = 1,
		.exclude_guest = trial->exclude_guest,
	};
}

int event_open(struct perf_event_attr *attr, int leader)
{
	int fd = syscall(SYS_perf_event_open, attr, 0, -1, leader, 0);

	if (fd < 0 && errno == EINVAL && leader >= 0)
		skip("the PMU has too few counters");
	if (fd < 0 && errno == EOPNOTSUPP && attr->sample_period)
		skip("the PMU has no interrupt");
	if (fd < 0)
		err(1, "perf_event_open");
	return fd;
}

bool pmu_covers(const struct trial *trial, int cpu)
{
	struct perf_event_attr attr = event_attr(trial, 0);
	int fd = syscall(SYS_perf_event_open, &attr, 0, cpu, -1, 0);

	if (fd < 0 && errno != ENOENT)
		err(1, "perf_event_open");
	return fd >= 0 && !close(fd);
}

/* The mapping is read-only, so samples overwrite each other and none is lost. */
struct perf_event_mmap_page *event_map(int fd, unsigned int data_pages)
{
	void *page = mmap(NULL, (1 + data_pages) * getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		err(1, "mmap of an event");
	return page;
}

uint64_t event_count(int fd)
{
	uint64_t count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		errx(1, "an event has lost its counter");
	return count;
}

void group_open(struct group *group, const struct trial *trial, unsigned int size, uint64_t bits)
{
	group->size = trial->control ? 0 : size;
	for (unsigned int i = 0; i < group->size; i++) {
		struct perf_event_attr attr = event_attr(trial, i);

		attr.read_format = PERF_FORMAT_GROUP;
		attr.config1 &= bits;
		group->fds[i] = event_open(&attr, i ? group->fds[0] : -1);
		group->pages[i] = bits & EL0PMU_RDPMC ? event_map(group->fds[i], 0) : NULL;
	}
}

void group_close(struct group *group)
{
	for (unsigned int i = group->size; i--;) {
		if (group->pages[i])
			munmap(group->pages[i], getpagesize());
		close(group->fds[i]);
	}
}

bool group_is_counting(const struct group *group)
{
	uint64_t values[2][1 + MAX_GROUP];

	for (unsigned int i = 0; i < 2; i++)
		if (read(group->fds[0], values[i], sizeof(values[i])) <= 0)
			err(1, "read of a group");
	for (unsigned int i = 1; i <= group->size; i++)
		if (values[0][i] == values[1][i])
			return false;
	return true;
}

/* A group that is not on the hardware would look cheap. */
void group_require_counting(const struct group *group)
{
	if (group->size && !group_is_counting(group))
		skip("the events do not count: other users have the counters");
}
