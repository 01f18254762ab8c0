// SPDX-License-Identifier: MIT
#include "tasks.h"

/* A thread is born or renamed. */
struct naming {
	struct stamp stamp;
	s32 pid;
	s32 parent_tid;		/* UNKNOWN_ID unless this is its birth */
	const char *name;
};

struct thread {
	s32 pid;		/* for a thread with no namings */
	struct array namings;
};

struct switch_in {
	struct stamp stamp;
	s32 tid;
};

struct cpu {
	s32 only_tid;		/* if no other thread ever ran here */
	struct array switches;
};

static struct thread *get_thread(struct tasks *tasks, s32 pid, s32 tid)
{
	struct thread *thread = table_get(&tasks->threads, 0, tid, sizeof(*thread));

	thread->pid = pid;
	return thread;
}

void tasks_add_thread(struct tasks *tasks, s32 pid, s32 tid)
{
	get_thread(tasks, pid, tid);
}

void tasks_add_name(struct tasks *tasks, struct stamp stamp, s32 pid, s32 tid, const char *name)
{
	struct naming naming = { stamp, pid, UNKNOWN_ID, text_escape(name, tasks->format) };

	ARRAY_APPEND(&get_thread(tasks, pid, tid)->namings, naming);
}

void tasks_add_fork(struct tasks *tasks, struct stamp stamp, s32 pid, s32 tid, s32 parent_tid)
{
	struct naming naming = { stamp, pid, parent_tid };

	ARRAY_APPEND(&get_thread(tasks, pid, tid)->namings, naming);
}

void tasks_add_switch(struct tasks *tasks, struct stamp stamp, s32 cpu_id, s32 pid, s32 tid)
{
	struct switch_in switch_in = { stamp, tid };
	struct cpu *cpu;

	get_thread(tasks, pid, tid);
	if (cpu_id == UNKNOWN_ID)
		return;

	cpu = table_get(&tasks->cpus, 0, cpu_id, sizeof(*cpu));
	cpu->only_tid = !cpu->switches.count || cpu->only_tid == tid ? tid : UNKNOWN_ID;
	ARRAY_APPEND(&cpu->switches, switch_in);
}

void tasks_finish(struct tasks *tasks)
{
	struct array births = {};
	struct thread *thread;
	struct cpu *cpu;

	for (size_t cursor = 0; (cpu = table_next(&tasks->cpus, &cursor));)
		array_sort(&cpu->switches, sizeof(struct switch_in), compare_stamps);

	for (size_t cursor = 0; (thread = table_next(&tasks->threads, &cursor));) {
		struct naming *namings = thread->namings.items;

		array_sort(&thread->namings, sizeof(*namings), compare_stamps);
		for (size_t i = 0; i < thread->namings.count; i++) {
			if (!namings[i].name)
				ARRAY_APPEND(&births, &namings[i]);
		}
	}

	/* A thread starts with its parent's name, so the eldest must get theirs first. */
	array_sort(&births, sizeof(struct naming *), compare_stamp_pointers);
	for (size_t i = 0; i < births.count; i++) {
		struct naming *birth = ((struct naming **)births.items)[i];

		birth->name = tasks_identify(tasks, birth->parent_tid, birth->stamp.time,
					     &UNBOUNDED).name;
	}
}

struct task tasks_identify(const struct tasks *tasks, s32 tid, u64 time, struct bounds *times)
{
	const struct thread *thread = table_find(&tasks->threads, 0, tid);
	const struct naming *naming;

	if (!thread || tid == UNKNOWN_ID)
		return (struct task){ UNKNOWN_ID, tid };
	naming = timeline_at(&thread->namings, sizeof(*naming), time, times) ?:
		 thread->namings.items;
	return naming ? (struct task){ naming->pid, tid, naming->name } :
			(struct task){ thread->pid, tid };
}

s32 tasks_running(const struct tasks *tasks, s32 cpu_id, u64 time, struct bounds *times)
{
	const struct cpu *cpu = table_find(&tasks->cpus, 0, cpu_id);
	const struct switch_in *latest;

	if (!cpu)
		return UNKNOWN_ID;
	if (time == UNKNOWN_TIME) {
		narrow(times, UNKNOWN_TIME, UNKNOWN_TIME);
		return cpu->only_tid;
	}
	narrow(times, 0, UNKNOWN_TIME - 1);
	latest = timeline_at(&cpu->switches, sizeof(*latest), time, times);
	return latest ? latest->tid : UNKNOWN_ID;
}
