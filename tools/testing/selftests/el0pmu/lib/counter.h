/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting through the raw perf ABI. */
#ifndef SELFTESTS_EL0PMU_COUNTER_H
#define SELFTESTS_EL0PMU_COUNTER_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "machine.h"

/* A user-mode rdpmc event on the PMU under test. Further arguments override fields. */
#define ATTR(event, ...) (&(struct perf_event_attr) {					\
	.size = sizeof(struct perf_event_attr), .type = machine.type,			\
	.config = (event), .config1 = EL0PMU_RDPMC,					\
	.exclude_kernel = 1, .exclude_hv = 1,						\
	.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,	\
	__VA_ARGS__ })

/* An ordinary event on the kernel's driver for the current CPU. */
#define HOST_ATTR(event, ...) \
	ATTR(event, .type = host_type(sched_getcpu()), .config1 = 0, __VA_ARGS__)

/* The two events that serve a bare mrs. */
#define RUN_ATTR(...) \
	ATTR(CYCLES, .config1 = EL0PMU_LONG | EL0PMU_RDPMC, .inherit = 1, .pinned = 1, __VA_ARGS__)
#define OWN_PMU_ATTR(...) \
	ATTR(EL0PMU_EVENT_OWN_PMU, .inherit = 1, .pinned = 1, .exclusive = 1, __VA_ARGS__)

/* Instructions in one piece of work: few enough to be quick, and far more than the glue. */
#define WORK	(10 * MILLION)

struct counter {
	int fd;
	unsigned int event;
	struct perf_event_mmap_page *page;
};

struct reading {
	u64 count, enabled, running;
};

/* One event for each counter: instructions, and cycles last. */
struct counter_set {
	unsigned int size;
	struct counter at[EL0PMU_MAX_COUNTERS];
};

#define for_each_counter(each, set) \
	for (typeof(&(set)->at[0]) each = (set)->at; (each) < (set)->at + (set)->size; (each)++)

int event_try(struct perf_event_attr *attr, pid_t pid, int cpu, int leader);
int event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int leader);
int open_error(struct perf_event_attr *attr);

struct counter counter_open_unmapped(struct perf_event_attr *attr, pid_t pid, int cpu, int leader);
struct counter counter_open_on(struct perf_event_attr *attr, pid_t pid, int cpu, int leader);
void counter_map(struct counter *counter);
void counter_unmap(struct counter *counter);
void counter_close(struct counter *counter);
void counter_ioctl(struct counter *counter, unsigned long request, unsigned long argument);

static inline struct counter counter_open(struct perf_event_attr *attr)
{
	return counter_open_on(attr, 0, -1, -1);
}

static inline struct counter counter_open_cpu(struct perf_event_attr *attr, int cpu)
{
	return counter_open_on(attr, -1, cpu, -1);
}

#define counter_enable(counter)		counter_ioctl(counter, PERF_EVENT_IOC_ENABLE, 0)
#define counter_disable(counter)	counter_ioctl(counter, PERF_EVENT_IOC_DISABLE, 0)
#define counter_reset(counter)		counter_ioctl(counter, PERF_EVENT_IOC_RESET, 0)

enum scope { THIS_TASK, THIS_CPU };
enum grouping { SEPARATE, GROUPED };

struct counter counter_open_in(struct perf_event_attr *attr, enum scope scope, int leader);
void counter_set_open(struct counter_set *set, struct perf_event_attr *attr, enum scope scope,
		      enum grouping grouping);
void counter_set_close(struct counter_set *set);

unsigned int counter_index(struct counter *counter);
u64 el0_read(struct counter *counter);
struct reading sys_reading(struct counter *counter);
u64 sys_read(struct counter *counter);
bool counter_in_error(struct counter *counter);

u64 least_cycles(u64 instructions);
u64 most_cycles(void);

/* Each of these explains itself in the log when it returns false. */
bool count_matches(unsigned int event, u64 count, u64 instructions);
bool reads_agree(struct counter *counter);
bool has_counted(struct counter *counter, u64 instructions);
bool keeps_counting(struct counter *counter);
bool always_ran(struct counter *counter);
bool scales_to(struct counter *counter, u64 instructions);

#endif
