/* SPDX-License-Identifier: MIT */
/* Which threads existed, what they were called, and where they ran. */
#ifndef TRACE_TASKS_H
#define TRACE_TASKS_H

#include "table.h"
#include "text.h"
#include "timeline.h"

/* The kernel allows 15 bytes, but simpleperf records whole command names. */
#define MAX_THREAD_NAME	4095

struct tasks {
	enum format format;	/* for which names are escaped */
	struct table threads;
	struct table cpus;
};

struct task {
	s32 pid;		/* UNKNOWN_ID if no record mentions the thread */
	s32 tid;
	const char *name;	/* escaped, or NULL */
};

/* A thread that the trace names, but no record does. The idle thread needs none. */
static inline bool task_is_stranger(struct task task)
{
	return task.pid == UNKNOWN_ID && task.tid != UNKNOWN_ID && task.tid;
}

/* Records may be added in any order. */
void tasks_add_thread(struct tasks *tasks, s32 pid, s32 tid);
void tasks_add_name(struct tasks *tasks, struct stamp stamp, s32 pid, s32 tid, const char *name);
void tasks_add_fork(struct tasks *tasks, struct stamp stamp, s32 pid, s32 tid, s32 parent_tid);
void tasks_add_switch(struct tasks *tasks, struct stamp stamp, s32 cpu, s32 pid, s32 tid);
/* Comes after the last of those, and before the first lookup. */
void tasks_finish(struct tasks *tasks);

/* Both narrow @times to those that have the same answer. */
struct task tasks_identify(const struct tasks *tasks, s32 tid, u64 time, struct bounds *times);
s32 tasks_running(const struct tasks *tasks, s32 cpu, u64 time, struct bounds *times);

#endif
