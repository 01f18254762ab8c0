// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "counter.h"
#include "device.h"
#include "el0.h"
#include "task.h"

int device_open(void)
{
	int fd = open(EL0PMU_DEVICE, O_RDONLY | O_CLOEXEC);

	REQUIRE(fd >= 0);
	return fd;
}

int device_try(unsigned long request, unsigned long argument)
{
	int fd = device_open();
	int error = ioctl(fd, request, argument) ? errno : 0;

	close(fd);
	return error;
}

struct thread_set thread_set_prepare(unsigned int size)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	struct thread_set set = { { .view = (u64)page, .size = size }, page };

	REQUIRE(page != MAP_FAILED);
	for (unsigned int i = 0; i < EL0PMU_MAX_COUNTERS; i++) {
		set.request.events[i].number = i < machine.counters ? machine.work : CYCLES;
		set.request.events[i].modes = EL0PMU_COUNT_USER;
	}
	return set;
}

int thread_set_try(struct thread_set *set)
{
	return device_try(EL0PMU_IOC_OPEN, (u64)&set->request);
}

struct thread_set thread_set_open(unsigned int size)
{
	struct thread_set set = thread_set_prepare(size);
	int error = thread_set_try(&set);

	if (error)
		fail("cannot open a set of %u: %s", size, strerror(error));
	return set;
}

void thread_set_close(struct thread_set *set)
{
	errno = device_try(EL0PMU_IOC_CLOSE, set->request.view);
	REQUIRE(!errno && !munmap((void *)set->view, getpagesize()));
}

int thread_set_resume(struct thread_set *set)
{
	return device_try(EL0PMU_IOC_RESUME, set->request.view);
}

bool thread_set_read(struct thread_set *set, u64 *counts)
{
	volatile struct el0pmu_set_view *view = set->view;
	bool counting, as_promised;
	u64 sequence;

	do {
		sequence = view->sequence;
		counting = view->counters;
		as_promised = counting || view->direct != sequence;
		for (unsigned int i = 0; counting && i < set->request.size; i++) {
			unsigned int counter = view->counter[i];

			counts[i] = view->offset[i] + (int)el0_counter(counter);
			as_promised &= view->counters >> counter & 1;
			as_promised &= view->direct != sequence || counter == i;
		}
	} while (view->sequence != sequence);

	REQUIRE(as_promised);
	return counting;
}

static bool has_grown_by(struct thread_set *set, const u64 *before, u64 instructions)
{
	u64 counts[EL0PMU_MAX_COUNTERS];
	bool right = thread_set_read(set, counts);

	if (!right)
		note("the set has been lost");
	for (unsigned int i = 0; right && i < set->request.size; i++)
		right = count_matches(set->request.events[i].number, counts[i] - before[i],
				      instructions);
	return right;
}

bool thread_set_has_counted(struct thread_set *set, u64 instructions)
{
	return has_grown_by(set, (u64 [EL0PMU_MAX_COUNTERS]) {}, instructions);
}

bool thread_set_keeps_counting(struct thread_set *set)
{
	u64 before[EL0PMU_MAX_COUNTERS] = {};

	thread_set_read(set, before);
	spin(WORK);
	return has_grown_by(set, before, WORK);
}

int loan_take(unsigned long request)
{
	int fd = device_open();

	REQUIRE(!ioctl(fd, request, EL0PMU_COUNT_USER));
	return fd;
}

u64 loan_lost_time(int fd)
{
	u64 time;

	REQUIRE(!ioctl(fd, EL0PMU_IOC_LOST_TIME, &time));
	return time;
}
