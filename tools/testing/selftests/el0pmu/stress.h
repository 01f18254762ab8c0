/* SPDX-License-Identifier: GPL-2.0-only */
/* What the parts of the torture share. Each worker is a process, with slots of its own. */
#ifndef SELFTESTS_EL0PMU_STRESS_H
#define SELFTESTS_EL0PMU_STRESS_H

#include <stdatomic.h>

#include "lib/counter.h"
#include "lib/device.h"
#include "lib/random.h"

#define NR_SLOTS	8
#define SMALL_WORK	20000
/* Some faults need a task's very first events, so many workers live for only this long. */
#define BRIEF_OPERATIONS	15

/*
 * A round ends in steps, so that the module is unloaded while workers still have
 * things that it has touched. A worker goes on to a phase when the supervisor
 * allows, and reports when it has done what the phase asks.
 */
enum phase {
	/* Operate, and then close the events that el0pmu serves. */
	PHASE_WORK,
	/* The module may be gone. Use the other events and the threads, then close all events. */
	PHASE_LINGER,
	/* The module is gone. Wake the threads, and exit. */
	PHASE_EXIT,
};

/**
 * struct stress - what the supervisor and its workers share
 * @phase: the latest that workers may enter
 * @waiting: workers that have finished that phase
 * @unloading: from now on el0pmu may be gone at any open
 * @global_changes: odd whenever global_cycles may be on
 * @hotplug_changes: odd whenever a CPU may be coming or going
 * @holding_off_cpus: workers in an open during which no CPU may come up
 * @check_counts: false on a machine whose counters jump of their own accord
 * @pins_cgroups: in this round the kernel's driver has pinned cgroup events, and
 *	few others. One that finds no counter can leave that driver disabled until
 *	reboot. That is the perf core's fault, but el0pmu must not provoke it.
 * @may_wedge: provoke that fault at will, and check only that no access leaks
 * @inherits_mixed: the kernel's driver can follow a software event in an inherited group
 * @host_types: host_type() of each CPU, which is slow to look up
 * @operations: done so far
 * @count_checks: counts that were checked from below as well as from above
 * @access_checks: times that a task found that it had no access, rightly
 * @set_checks: as @count_checks, for sets from the device
 * @set_losses: times that such a set was found to have lost its counters
 */
struct stress {
	atomic_uint phase, waiting;
	atomic_bool unloading;
	atomic_uint global_changes, hotplug_changes, holding_off_cpus;
	bool check_counts, pins_cgroups, may_wedge, inherits_mixed;
	int host_types[CPU_SETSIZE];
	atomic_ullong operations, count_checks, access_checks, set_checks, set_losses;
};

enum answer { NO, MAYBE, YES };
enum relative { SELF, THREAD, CHILD };

/**
 * struct slot - an event, and what is known about it
 * @counter: the event, if @is_open
 * @attr: as it was opened
 * @cpu: as it was opened
 * @cgroup: the one that it counts, or -1
 * @is_open: whether the slot is in use
 * @is_leader: whether it was opened without a group
 * @per_cpu: whether it counts a CPU, or a cgroup there, and not this task
 * @has_software: for a leader, whether its group has had a software event
 * @ours: whether el0pmu serves it. A generic event may have raced with an unload.
 * @member_type: for a leader, the attr.type of its group's hardware events, or
 *	%PERF_TYPE_SOFTWARE while it has had none
 * @hotplug_changes: as it stood before the open
 * @last: the latest reading
 * @last_ns: a time before that reading, or before the open
 */
struct slot {
	struct counter counter;
	struct perf_event_attr attr;
	int cpu, cgroup;
	bool is_open, is_leader, per_cpu, has_software;
	enum answer ours;
	unsigned int member_type;
	unsigned int hotplug_changes;
	struct reading last;
	u64 last_ns;
};

/**
 * struct held_set - a set from the device, of the worker or of one of its threads
 * @set: if @is_open
 * @last: the latest counts
 * @last_ns: a time before those, or before the open
 * @is_open: whether there is a set
 */
struct held_set {
	struct thread_set set;
	u64 last[EL0PMU_MAX_COUNTERS], last_ns;
	bool is_open;
};

#define for_each_slot(each) \
	for (struct slot *(each) = slots; (each) < slots + NR_SLOTS; (each)++)

static inline bool is_reader(const struct slot *slot)
{
	return slot->attr.config1 & EL0PMU_RDPMC;
}

/* The most that any event can count in a time. */
static inline u64 most_in(u64 ns)
{
	return ns * (machine.icount ? 1 : 64);
}

/* stress_check.c: what is due to a worker, given its slots, and whether it gets that. */
extern struct stress *stress;
extern struct slot slots[NR_SLOTS];

enum answer access_due(enum relative who);
void require_access(int (*probe)(void), enum answer due);
_Noreturn void fail_count(struct slot *slot, const char *what, u64 count, u64 bound);
bool try_reading(struct slot *slot, struct reading *reading);
void check_el0_read(struct slot *slot);
void check_count(struct slot *slot);

/* stress_events.c: operations on events. */
void events_choose_style(int own_cpu, bool is_onlooker);
void open_slot(struct slot *slot);
void close_slot(struct slot *slot);
void map_or_unmap(struct slot *slot);
void map_nonsense(struct slot *slot);
void enable(struct slot *slot);
void disable(struct slot *slot);
void reset(struct slot *slot);
void change_period(struct slot *slot);
void open_nonsense_on(pid_t task, pid_t second_task);

/* stress_sets.c: operations on the device. Any thread may close a set, but only its own uses it. */
void held_set_open(struct held_set *held);
void held_set_close(struct held_set *held);
void held_set_check(struct held_set *held, void (*meanwhile)(void));
bool worker_has_set(void);
void open_or_close_set(void);
void check_set(void);
void sets_close(void);
void borrow(bool whole_pmu);

/* stress_tasks.c: operations on the worker itself, its threads and its children. */
void check_access(void);
void migrate(void);
void change_cgroup(void);
void pause_briefly(void);
void fork_child(void);
void start_thread(void);
void exec_child(void);
void run_bare_child(void);
void start_or_end_sleeper(void);
void wake_sleeper(void);
void toggle_sleeping_owner(void);
void toggle_sleeping_set(void);
void open_nonsense(void);
void sleepers_disown(void);
void sleepers_end(void);

/* stress_worker.c: the processes. */
_Noreturn void worker_run(unsigned int number, u64 count);
_Noreturn void onlooker_run(void);
_Noreturn void bystander_run(void);

#endif
