/* SPDX-License-Identifier: GPL-2.0-only */
/* Known work, and the other tasks that a case needs. */
#ifndef SELFTESTS_EL0PMU_TASK_H
#define SELFTESTS_EL0PMU_TASK_H

#include <pthread.h>
#include <sys/types.h>

#include "util.h"

#define NOBODY		65534
#define SPIN_STEP	250

/* More than a 32-bit counter holds. */
#define PAST_2_32	(4400 * MILLION)

void spin(u64 instructions);
u64 spin_for(unsigned int ms);

void case_start_clock(void);
u64 case_age_ns(void);

/* Ends a wait for something that will not come, well before the harness would. */
static inline bool case_is_overdue(void)
{
	return case_age_ns() > 20000 * NS_PER_MS;
}

bool try_move_to(int cpu);
void move_to(int cpu);
void become_nobody(void);

pthread_t thread_start(void *(*function)(void *), void *argument);
void *thread_join(pthread_t thread);

/* The child is killed when the thread that made it ends. */
pid_t child_fork(void);
int child_status(pid_t pid);
_Noreturn void exec_self(void);
_Noreturn void exec_self_main(void);

/* For tasks on two CPUs that must not enter the kernel while they wait for each other. */
void stage_reach(int *stage, int reached);
void stage_await(int *stage, int awaited);

int access_in_child(void);
int access_in_thread(void);

/**
 * struct peer - a child that takes turns with its parent
 * @pid: the child, or 0 in the child itself
 * @in: a pipe that brings the turn
 * @out: a pipe that passes it on
 *
 * peer_fork() returns true in the child, which has the first turn. Each
 * peer_turn() sleeps until the other side calls it too. The child ends with
 * _exit(), and peer_finish() gives it a last turn and says whether it passed.
 */
struct peer {
	pid_t pid;
	int in, out;
};

bool peer_fork(struct peer *peer);
void peer_turn(struct peer *peer);
void peer_wake(struct peer *peer);
bool peer_finish(struct peer *peer);

/* A child that keeps preempting its parent, and checks its own access each time. */
struct bystander {
	pid_t pid;
	bool stop;
	unsigned int checks;
};

struct bystander *bystander_start(int access);
bool bystander_finish(struct bystander *bystander);

#endif
