/* SPDX-License-Identifier: GPL-2.0-only */
/* What the benchmark programs share. Each is main.c and a table of paths. */
#ifndef BENCH_H
#define BENCH_H

#include <linux/el0pmu.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "marks.h"

#define USUAL_GROUP	4
#define MAX_GROUP	7
#define GROUP_SIZES	{ 1, USUAL_GROUP, MAX_GROUP }

/* Programs know how many events they read, and their compilers gain by it. */
#define WITH_CONSTANT_SIZE(function, trial, ...) do {				\
	if ((trial)->size == 1)							\
		function(trial, 1, ##__VA_ARGS__);				\
	else if ((trial)->size == USUAL_GROUP)					\
		function(trial, USUAL_GROUP, ##__VA_ARGS__);			\
	else									\
		function(trial, MAX_GROUP, ##__VA_ARGS__);			\
} while (0)

/**
 * struct trial - One measurement. It has a process to itself, and so frees nothing.
 * @type:          the PMU's attr.type.
 * @el0pmu:        whether that is el0pmu, rather than the kernel's driver.
 * @exclude_guest: for every event.
 * @size:          one of the path's sizes.
 * @control:       do the same with no events.
 */
struct trial {
	unsigned int type;
	bool el0pmu;
	bool exclude_guest;
	unsigned int size;
	bool control;
};

enum {
	/* The cost is what the events add to a control. */
	PATH_ADDED		= 1 << 0,
	/* Also measured with attr.exclude_guest. */
	PATH_EXCLUDE_GUEST	= 1 << 1,
	/* Has no events. */
	PATH_IDLE		= 1 << 2,
};

struct path {
	const char *name;
	void (*run)(const struct trial *trial);
	unsigned int flags;
	/* Numbers of events or threads, up to a 0. */
	unsigned int sizes[5];
};

/* Ends with an empty entry. */
extern const struct path paths[];

/* Ends a trial that this machine cannot run. That is no failure. */
__attribute__((__noreturn__)) void skip(const char *reason);

/* Returns true in a new process, which is killed when the trial ends. */
bool fork_partner(void);

/* measure.c */

/* What a trial leaves for main(): a round has @operations, which took @nanoseconds. */
struct result {
	unsigned int operations;
	double nanoseconds;
	char skipped[200];
};

extern struct result *result;
/* The meter counts, rather than the clock. */
extern bool metered;

void measure_start(unsigned int operations);
bool measure_again(void);
unsigned int clock_start(void);
void clock_stop(void);

/* Measures a statement that does a path's operation this many times. */
#define MEASURE(operations, statement) do {					\
	for (measure_start(operations); measure_again();) {			\
		if (metered) {							\
			MARK(MARK_OPEN);					\
			statement;						\
			MARK(MARK_CLOSE);					\
			continue;						\
		}								\
		for (unsigned int left_ = clock_start(); left_; left_--)	\
			statement;						\
		clock_stop();							\
	}									\
} while (0)

void measure_interrupt(const volatile uint32_t *word, bool control);
double cycles_per_nanosecond(const struct trial *trial);

/* group.c */

/* What a group may have in config1. Events with rdpmc are mapped, too. */
#define READER		(EL0PMU_RDPMC | EL0PMU_LONG)
#define PERF_STAT	0

struct group {
	unsigned int size;
	int fds[MAX_GROUP];
	struct perf_event_mmap_page *pages[MAX_GROUP];
};

struct perf_event_attr event_attr(const struct trial *trial, unsigned int member);
int event_open(struct perf_event_attr *attr, int leader);
bool pmu_covers(const struct trial *trial, int cpu);
struct perf_event_mmap_page *event_map(int fd, unsigned int data_pages);
uint64_t event_count(int fd);
void group_open(struct group *group, const struct trial *trial, unsigned int size, uint64_t bits);
void group_close(struct group *group);
bool group_is_counting(const struct group *group);
void group_require_counting(const struct group *group);

/* library.c */

const char *event_list(const struct trial *trial);
unsigned int backend(const struct trial *trial);
/* Both skip the trial if its driver cannot serve. */
struct el0pmu_set *open_set(const struct trial *trial);
void choose_markers(const struct trial *trial);

#endif /* BENCH_H */
