// SPDX-License-Identifier: MIT
#include <dirent.h>
#include <linux/el0pmu.h>
#include <sys/syscall.h>

#include "guest.h"
#include "view.h"

unsigned int backend;

struct el0pmu_set *open_set(const char *events, unsigned int flags)
{
	struct el0pmu_set *set;

	REQUIRE(succeeds(el0pmu_open(&set, events, backend | flags)));
	REQUIRE(el0pmu_backend(set) == backend);
	return set;
}

/* The device has no read(2), but its view can be read without the inline code. */
static int read_otherwise(struct set *set, struct el0pmu_reading *reading)
{
	return set->on_device ? el0pmu_view_read(set, reading->count, set->events.count, 1) :
				el0pmu_group_read(&set->group, reading);
}

int read_between_syscalls(struct el0pmu_set *set, uint64_t *counts)
{
	struct el0pmu_reading before, after;
	int status;

	REQUIRE(succeeds(read_otherwise(to_set(set), &before)));
	status = el0pmu_read(set, counts, el0pmu_size(set));
	REQUIRE(succeeds(read_otherwise(to_set(set), &after)));
	REQUIRE(in_range(status, 0, to_set(set)->flags & EL0PMU_SHARE ? EL0PMU_MULTIPLEXED : 0));
	for (unsigned int i = 0; i < el0pmu_size(set); i++)
		REQUIRE(in_range(counts[i], before.count[i], after.count[i]));
	return status;
}

int hold_counter(int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.config = EL0PMU_EVENT_CYCLES,
		.pinned = 1,
	};
	struct el0pmu_pmu pmu;
	int event;

	REQUIRE(succeeds(el0pmu_pmu_find_any(&pmu)));
	attr.type = pmu.cluster[0].type;
	event = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);
	REQUIRE(event >= 0);
	return event;
}

void in_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	REQUIRE(succeeds(pthread_create(&thread, NULL, function, argument)));
	REQUIRE(succeeds(pthread_join(thread, NULL)));
}

void move_to_cpu(int cpu)
{
	cpu_set_t only = { 0 };

	CPU_SET(cpu, &only);
	REQUIRE(succeeds(sched_setaffinity(0, sizeof(only), &only)));
}

void write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	REQUIRE(file);
	fputs(text, file);
	REQUIRE(succeeds(fclose(file)));
}

int open_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	int count = 0;

	while (readdir(folder))
		count++;
	closedir(folder);
	return count;
}

long mapped_pages(void)
{
	return el0pmu_read_number(-1, "/proc/self/statm");
}

bool uses_device(void)
{
	return backend == EL0PMU_BACKEND_EL0PMU && !access(EL0PMU_DEVICE, F_OK);
}
