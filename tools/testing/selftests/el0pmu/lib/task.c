// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counter.h"
#include "el0.h"
#include "spin.h"
#include "task.h"

static u64 case_start_ns;

/* Runs @instructions, rounded up to SPIN_STEP, plus a constant few. */
void spin(u64 instructions)
{
	SPIN_LOOP(instructions, SPIN_STEP);
}

/* A steady load, for cases that wait for timers. Returns its instructions. */
u64 spin_for(unsigned int ms)
{
	u64 end = now_ns() + ms * NS_PER_MS, instructions = 0;

	for (; now_ns() < end; instructions += MILLION)
		spin(MILLION);
	return instructions;
}

void case_start_clock(void)
{
	case_start_ns = now_ns();
}

u64 case_age_ns(void)
{
	return now_ns() - case_start_ns;
}

bool try_move_to(int cpu)
{
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	return !sched_setaffinity(0, sizeof(only), &only);
}

void move_to(int cpu)
{
	REQUIRE(try_move_to(cpu));
}

/* Keeps the supplementary groups, which a case may have chosen. */
void become_nobody(void)
{
	REQUIRE(!setresgid(NOBODY, NOBODY, NOBODY));
	REQUIRE(!setresuid(NOBODY, NOBODY, NOBODY));
}

pthread_t thread_start(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, function, argument);
	REQUIRE(!errno);
	return thread;
}

void *thread_join(pthread_t thread)
{
	void *result;

	errno = pthread_join(thread, &result);
	REQUIRE(!errno);
	return result;
}

pid_t child_fork(void)
{
	pid_t pid = fork();

	REQUIRE(pid >= 0);
	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

/* Waits for a child. Returns its exit status, or minus the signal that killed it. */
int child_status(pid_t pid)
{
	int status;

	REQUIRE(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) == pid);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

/* Becomes a program that spins for WORK and exits with its el0_access(). */
void exec_self(void)
{
	execl("/proc/self/exe", "exec_self", NULL);
	fail("cannot exec: %m");
}

void exec_self_main(void)
{
	int access;

	el0_catch_traps();
	access = el0_access();
	spin(WORK);
	_exit(access);
}

void stage_reach(int *stage, int reached)
{
	__atomic_store_n(stage, reached, __ATOMIC_SEQ_CST);
}

void stage_await(int *stage, int awaited)
{
	while (__atomic_load_n(stage, __ATOMIC_SEQ_CST) != awaited) {
		REQUIRE(!case_is_overdue());
		spin(MILLION / 10);
	}
}

int access_in_child(void)
{
	pid_t pid = child_fork();

	if (!pid)
		_exit(el0_access());
	return child_status(pid);
}

static void *report_access(void *unused)
{
	return (void *)(long)el0_access();
}

int access_in_thread(void)
{
	return (long)thread_join(thread_start(report_access, NULL));
}

static void await_turn(struct peer *peer)
{
	char token;

	if (TEMP_FAILURE_RETRY(read(peer->in, &token, 1)) != 1)
		fail("the %s ended out of turn", peer->pid ? "child" : "parent");
}

void peer_wake(struct peer *peer)
{
	REQUIRE(write(peer->out, "", 1) == 1);
}

static void peer_hang_up(struct peer *peer)
{
	close(peer->in);
	close(peer->out);
}

bool peer_fork(struct peer *peer)
{
	int down[2], up[2];
	struct peer parent, child;

	REQUIRE(!pipe2(down, O_CLOEXEC) && !pipe2(up, O_CLOEXEC));
	parent = (struct peer) { .pid = child_fork(), .in = up[0], .out = down[1] };
	child = (struct peer) { .in = down[0], .out = up[1] };
	*peer = parent.pid ? parent : child;
	peer_hang_up(parent.pid ? &child : &parent);
	if (peer->pid)
		await_turn(peer);
	return !peer->pid;
}

void peer_turn(struct peer *peer)
{
	peer_wake(peer);
	await_turn(peer);
}

bool peer_finish(struct peer *peer)
{
	int status;

	peer_wake(peer);
	status = child_status(peer->pid);
	peer_hang_up(peer);
	if (status)
		note("the child ended with status %d", status);
	return !status;
}

struct bystander *bystander_start(int access)
{
	struct bystander *bystander = shared_alloc(sizeof(*bystander));
	struct peer peer;

	if (!peer_fork(&peer)) {
		bystander->pid = peer.pid;
		peer_hang_up(&peer);
		return bystander;
	}

	peer_wake(&peer);
	do {
		int found;

		sleep_ms(1);
		found = el0_access();
		if (found != access)
			fail("a bystander has access %d, not %d", found, access);
		bystander->checks++;
	} while (!__atomic_load_n(&bystander->stop, __ATOMIC_RELAXED));
	_exit(0);
}

/* True if every check passed, and at least one came before this call. */
bool bystander_finish(struct bystander *bystander)
{
	while (!__atomic_load_n(&bystander->checks, __ATOMIC_RELAXED) &&
	       !waitpid(bystander->pid, NULL, WNOHANG))
		sleep_ms(1);
	__atomic_store_n(&bystander->stop, true, __ATOMIC_RELAXED);
	return bystander->checks && !child_status(bystander->pid);
}
