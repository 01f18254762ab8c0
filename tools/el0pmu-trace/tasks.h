/* SPDX-License-Identifier: MIT */
/* Which threads existed, what they were called, and where they ran. */
#ifndef TRACE_TASKS_H
#define TRACE_TASKS_H

#include "table.h"
#include "text.h"

/* A CPU, process or thread that the recording does not identify. */
#define UNKNOWN_ID	(-1)
/* A time that it does not give. Such a moment sees the latest state. */
#define UNKNOWN_TIME	UINT64_MAX

/* The kernel allows 15 bytes, but simpleperf records whole command names. */
#define MAX_THREAD_NAME	4095

struct tasks {
	enum format format;	/* for which names are escaped */
	struct table threads;
	struct table cpus;
};

struct task {
	s32 pid;
	s32 tid;
	const char *name;	/* escaped, or NULL */
};

/* Records may be added in any order. */
void tasks_add_name(struct tasks *tasks, u64 time, s32 pid, s32 tid, const char *name);
void tasks_add_fork(struct tasks *tasks, u64 time, s32 pid, s32 tid, s32 parent_tid);
void tasks_add_switch(struct tasks *tasks, u64 time, s32 cpu, s32 pid, s32 tid);

struct task tasks_identify(const struct tasks *tasks, s32 tid, u64 time);
/* The thread that was on @cpu. */
s32 tasks_running(const struct tasks *tasks, s32 cpu, u64 time);
/* Forgets the switches of @cpu that only matter before @time. */
void tasks_advance(struct tasks *tasks, s32 cpu, u64 time);

#endif
