/* SPDX-License-Identifier: GPL-2.0-only */
/* A random program of perf operations, and what came of one run of it. */
#ifndef SELFTESTS_EL0PMU_DIFFERENTIAL_H
#define SELFTESTS_EL0PMU_DIFFERENTIAL_H

#include "lib/counter.h"

#define NR_SLOTS	10
#define NR_STEPS	80
#define NO_LEADER	(-1)

/* X(NAME, weight, whether it acts on an open event) */
#define ACTIONS(X)			\
	X(NOTHING,	0,	false)	\
	X(OPEN,		16,	false)	\
	X(CLOSE,	4,	true)	\
	X(READ,		14,	true)	\
	X(MAP,		8,	true)	\
	X(UNMAP,	1,	true)	\
	X(ENABLE,	6,	true)	\
	X(DISABLE,	3,	true)	\
	X(RESET,	5,	true)	\
	X(SET_PERIOD,	1,	true)	\
	X(SPIN,		14,	false)	\
	X(WRAP,		1,	false)	\
	X(SLEEP,	2,	false)	\
	X(FORK,		2,	false)	\
	X(THREADS,	2,	false)	\
	X(EXEC,		1,	false)	\
	X(MIGRATE,	3,	false)	\
	X(JOIN_CGROUP,	1,	false)	\
	X(SWITCH_ALL,	1,	false)	\
	X(SET_SYSCTL,	1,	false)	\
	X(TOGGLE_SET,	4,	false)

#define ACTION_NUMBER(NAME, weight, on_event) DO_##NAME,
enum action { ACTIONS(ACTION_NUMBER) NR_ACTIONS };

enum target { TASK, CPU, CGROUP };

/**
 * struct event - the arguments of one perf_event_open()
 * @attr: never of el0pmu's type
 * @target: what it counts
 * @cpu: or -1 for a task on any CPU
 * @cgroup: if that is the target
 * @leader: a slot, or %NO_LEADER
 * @steady: it counts one for each instruction of spin()
 * @odd: it has an attribute that a driver may well refuse
 */
struct event {
	struct perf_event_attr attr;
	enum target target;
	int cpu;
	unsigned int cgroup;
	int leader;
	bool steady, odd;
};

/**
 * struct step - one operation
 * @action: what to do
 * @slot: the event to act on, or to open
 * @amount: instructions, a period, an ioctl's flags, a CPU, a cgroup, a size, or on and off
 * @event: for %DO_OPEN
 */
struct step {
	enum action action;
	unsigned int slot;
	u64 amount;
	struct event event;
};

struct program {
	u64 seed;
	struct step steps[NR_STEPS];
};

/* How a read through the page compared with the read(2) that followed it. */
#define VIEWS(X) X(NONE) X(RIGHT) X(OFF_BY_2_32) X(WRONG) X(TRAPPED)
#define VIEW_NUMBER(NAME) VIEW_##NAME,
enum view { VIEWS(VIEW_NUMBER) };

/* What the thread's set from the device said after a step. */
enum set_verdict { SET_ABSENT, SET_RIGHT, SET_LOST, SET_WRONG };

/**
 * struct outcome - what one step saw
 * @error: its errno. EBADF if an event that it needs is not open, and ENODATA
 *	for a read of an event in the error state.
 * @group: a mask of the slots in the event's group
 * @reading: by read(2)
 * @timed: @reading has this event's times
 * @view: of the page
 * @set: of the thread's set
 * @samples: in the ring buffer
 * @overhead: nanoseconds that the program has spent outside spin(), up to now
 * @overfull: the group, with the event that this step opens, cannot fit the PMU
 * @crowded: since the event was opened, counters may have been multiplexed
 * @contested: since then, even a pinned event may have found no counter
 * @sysctl_was_off: since then, kernel.perf_user_access has been 0 or absent
 */
struct outcome {
	int error;
	unsigned int group;
	struct reading reading;
	bool timed;
	enum view view;
	enum set_verdict set;
	u64 samples, overhead;
	bool overfull, crowded, contested, sysctl_was_off;
};

struct run {
	int status;
	struct outcome of[NR_STEPS];
};

static inline bool is_hardware(const struct event *event)
{
	return event->attr.type != PERF_TYPE_SOFTWARE;
}

static inline bool is_generic(const struct event *event)
{
	return event->attr.type == PERF_TYPE_HARDWARE || event->attr.type == PERF_TYPE_HW_CACHE ||
	       event->attr.type == PERF_TYPE_RAW;
}

static inline bool is_cycles(const struct event *event)
{
	if (event->attr.type == PERF_TYPE_HARDWARE)
		return event->attr.config == PERF_COUNT_HW_CPU_CYCLES;
	return is_hardware(event) && event->attr.config == CYCLES;
}

static inline bool wants_rdpmc(const struct event *event)
{
	return event->attr.config1 & EL0PMU_RDPMC;
}

/* differential_program.c */
bool acts_on_event(enum action action);
void program_generate(struct program *program, u64 seed);
void program_print_step(const struct program *program, unsigned int number,
			const struct run *before, const struct run *after);

/* differential_run.c. @run is in shared memory. */
void program_run(const struct program *program, struct run *run);

/* differential_set.c. Without the module, there never is a set. */
void set_open(unsigned int size);
void set_close(void);
unsigned int set_size(void);
/* The thread has spun for @work since the last call. @contested: pinned events may take all. */
enum set_verdict set_check(u64 work, bool contested);

/**
 * struct difference - the first harm that a comparison found
 * @what: NULL if there was none
 * @step: where
 */
struct difference {
	const char *what;
	unsigned int step;
};

/* differential_compare.c. @before is without the module, and @after with it. */
struct difference runs_compare(const struct program *program, const struct run *before,
			       const struct run *after);
u64 comparisons_report(void);

#endif
