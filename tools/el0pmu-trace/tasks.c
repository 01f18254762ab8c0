// SPDX-License-Identifier: MIT
#include "tasks.h"

/* A damaged file can make a thread its own ancestor. */
#define MAX_ANCESTORS 64

/* An entry of a timeline, which is an array sorted by time. */
struct moment {
	u64 time;
	s32 pid;
	s32 tid;		/* of a CPU: who runs; of a nameless thread: its parent */
	const char *name;
};

struct thread {
	s32 pid;		/* for a thread with no history */
	struct array history;
};

struct cpu {
	s32 only_tid;		/* if no other thread ever ran here */
	struct array switches;
};

/* The last moment at or before @time, or NULL. */
static struct moment *moment_at(const struct array *timeline, u64 time)
{
	return array_floor(timeline, sizeof(struct moment), time);
}

static void add_moment(struct array *timeline, struct moment moment)
{
	struct moment *slot = array_push(timeline, sizeof(*slot));

	for (; slot != timeline->items && slot[-1].time > moment.time; slot--)
		slot[0] = slot[-1];
	*slot = moment;
}

static struct thread *get_thread(struct tasks *tasks, s32 pid, s32 tid)
{
	struct thread *thread = table_get(&tasks->threads, 0, tid, sizeof(*thread));

	thread->pid = pid;
	return thread;
}

void tasks_add_name(struct tasks *tasks, u64 time, s32 pid, s32 tid, const char *name)
{
	add_moment(&get_thread(tasks, pid, tid)->history,
		   (struct moment){ time, pid, UNKNOWN_ID, text_escape(name, tasks->format) });
}

void tasks_add_fork(struct tasks *tasks, u64 time, s32 pid, s32 tid, s32 parent_tid)
{
	add_moment(&get_thread(tasks, pid, tid)->history,
		   (struct moment){ time, pid, parent_tid, NULL });
}

void tasks_add_switch(struct tasks *tasks, u64 time, s32 cpu_id, s32 pid, s32 tid)
{
	const struct moment *previous;
	struct cpu *cpu;

	get_thread(tasks, pid, tid);
	if (cpu_id == UNKNOWN_ID)
		return;

	cpu = table_get(&tasks->cpus, 0, cpu_id, sizeof(*cpu));
	cpu->only_tid = !cpu->switches.count || cpu->only_tid == tid ? tid : UNKNOWN_ID;
	previous = moment_at(&cpu->switches, time);
	if (!previous || previous->tid != tid)
		add_moment(&cpu->switches, (struct moment){ time, pid, tid, NULL });
}

struct task tasks_identify(const struct tasks *tasks, s32 tid, u64 time)
{
	struct task task = { UNKNOWN_ID, tid, NULL };

	for (int depth = 0; depth < MAX_ANCESTORS && tid != UNKNOWN_ID; depth++) {
		const struct thread *thread = table_find(&tasks->threads, 0, tid);
		const struct moment *moment;

		if (!thread)
			break;
		moment = moment_at(&thread->history, time) ?: thread->history.items;
		if (!depth)
			task.pid = moment ? moment->pid : thread->pid;
		if (!moment)
			break;

		/* Until it is renamed, a thread keeps the name that it was forked with. */
		task.name = moment->name;
		tid = moment->tid;
		time = moment->time;
	}
	return task;
}

s32 tasks_running(const struct tasks *tasks, s32 cpu_id, u64 time)
{
	const struct cpu *cpu = table_find(&tasks->cpus, 0, cpu_id);
	const struct moment *moment;

	if (!cpu)
		return UNKNOWN_ID;
	if (time == UNKNOWN_TIME)
		return cpu->only_tid;
	moment = moment_at(&cpu->switches, time);
	return moment ? moment->tid : UNKNOWN_ID;
}

void tasks_advance(struct tasks *tasks, s32 cpu_id, u64 time)
{
	struct cpu *cpu = table_find(&tasks->cpus, 0, cpu_id);
	const struct moment *current = cpu ? moment_at(&cpu->switches, time) : NULL;
	size_t past;

	if (!current)
		return;

	/* Waiting until half can go keeps the cost of moving the rest linear. */
	past = current - (struct moment *)cpu->switches.items;
	if (2 * past >= cpu->switches.count) {
		cpu->switches.count -= past;
		memmove(cpu->switches.items, current, cpu->switches.count * sizeof(*current));
	}
}
