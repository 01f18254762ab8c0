// SPDX-License-Identifier: GPL-2.0-only
/* What a worker does with itself, its children, and threads that sleep between its operations. */
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "lib/cgroup.h"
#include "lib/el0.h"
#include "lib/task.h"
#include "stress.h"

#define NR_SLEEPERS	4

/**
 * struct sleeper - a thread that keeps whatever events and context it inherited
 * @thread: if @tid is not 0
 * @tid: for opening events on it
 * @wake: posted by the worker
 * @done: posted by the thread
 * @must_end: on waking
 * @must_open: a set, on waking
 * @held: that set
 * @access: what it had when it last woke
 * @owner: an event that gives it the whole PMU, or a negative number
 */
static struct sleeper {
	pthread_t thread;
	pid_t tid;
	sem_t wake, done;
	bool must_end, must_open;
	struct held_set held;
	int access, owner;
} sleepers[NR_SLEEPERS];

#define for_each_sleeper(each) \
	for (struct sleeper *(each) = sleepers; (each) < sleepers + NR_SLEEPERS; (each)++)

void check_access(void)
{
	require_access(el0_access, access_due(SELF));
}

void fork_child(void)
{
	require_access(access_in_child, access_due(CHILD));
}

void start_thread(void)
{
	require_access(access_in_thread, access_due(THREAD));
}

static int access_after_exec(void)
{
	pid_t pid = child_fork();

	if (!pid)
		exec_self();
	return child_status(pid);
}

void exec_child(void)
{
	require_access(access_after_exec, access_due(CHILD));
}

/* The CPU may be offline. */
void migrate(void)
{
	try_move_to(random_cpu());
}

void change_cgroup(void)
{
	cgroup_join(random_below(NR_CGROUPS));
}

void pause_briefly(void)
{
	if (one_in(2))
		sched_yield();
	else
		usleep(random_below(200));
}

static struct counter bare;

/* An owner can lose the PMU to a pinned cgroup event at any switch. */
static void accept_trap_after_error(int number)
{
	if (!counter_in_error(&bare) && !stress->may_wedge)
		fail("a bare access trapped on CPU %d, though its event is not in error",
		     sched_getcpu());
	_exit(0);
}

static void use_bare_registers(bool own_pmu)
{
	u64 before, after;

	bare.fd = event_try(own_pmu ? OWN_PMU_ATTR() : RUN_ATTR(), 0, -1, -1);
	if (own_pmu)
		signal(SIGILL, accept_trap_after_error);
	/* Pinned events, this task's or a CPU's, can leave no room for either. */
	if (bare.fd < 0 || counter_in_error(&bare))
		return;
	before = el0_cycles();
	spin(SMALL_WORK);
	pause_briefly();
	if (own_pmu)
		migrate();
	if (one_in(4))
		change_cgroup();
	after = el0_cycles();
	if (counter_in_error(&bare))
		return;
	if (after <= before && stress->check_counts)
		fail("PMCCNTR_EL0 went from %llu to %llu, own_pmu %d", before, after, own_pmu);
	if (own_pmu)
		el0_scribble(random_below(12));
	pause_briefly();
}

void run_bare_child(void)
{
	bool own_pmu = one_in(2);
	pid_t pid;

	/* The child would inherit rivals for the cycle counter, and could not tell who won. */
	for_each_slot(slot)
		if (slot->is_open && slot->attr.inherit)
			close_slot(slot);
	pid = child_fork();
	if (!pid) {
		if (one_in(2))
			use_bare_registers(own_pmu);
		else
			borrow(own_pmu);
		_exit(0);
	}
	REQUIRE(!child_status(pid));
}

static void *sleep_until_woken(void *argument)
{
	struct sleeper *self = argument;

	self->tid = gettid();
	while (!self->must_end) {
		if (self->must_open)
			held_set_open(&self->held);
		self->must_open = false;
		if (self->held.is_open)
			held_set_check(&self->held, pause_briefly);
		spin(SMALL_WORK);
		self->access = el0_access();
		sem_post(&self->done);
		sem_wait(&self->wake);
	}
	return NULL;
}

static void start_sleeper(struct sleeper *sleeper)
{
	*sleeper = (struct sleeper) { .owner = -1 };
	sem_init(&sleeper->wake, 0, 0);
	sem_init(&sleeper->done, 0, 0);
	sleeper->thread = thread_start(sleep_until_woken, sleeper);
	sem_wait(&sleeper->done);
	/* It has woken us, and may need the CPU once more before it is really asleep. */
	usleep(100);
}

static void disown(struct sleeper *sleeper)
{
	if (sleeper->tid && sleeper->owner >= 0)
		close(sleeper->owner);
	sleeper->owner = -1;
}

static void end_sleeper(struct sleeper *sleeper)
{
	sleeper->must_end = true;
	sem_post(&sleeper->wake);
	thread_join(sleeper->thread);
	disown(sleeper);
	/* Its exit has ended its set. */
	sleeper->held.is_open = false;
	sleeper->tid = 0;
}

void start_or_end_sleeper(void)
{
	struct sleeper *sleeper = &random_of(sleepers);

	if (sleeper->tid)
		end_sleeper(sleeper);
	else
		start_sleeper(sleeper);
}

static struct sleeper *woken;

static int access_on_waking(void)
{
	sem_post(&woken->wake);
	sem_wait(&woken->done);
	return woken->access;
}

/* It has inherited only those of the worker's events that are older than it. */
void wake_sleeper(void)
{
	woken = &random_of(sleepers);
	if (woken->tid && woken->owner >= 0)
		access_on_waking();
	else if (woken->tid && woken->held.is_open)
		require_access(access_on_waking, YES);
	else if (woken->tid)
		require_access(access_on_waking, access_due(THREAD) ? MAYBE : NO);
}

void toggle_sleeping_owner(void)
{
	struct sleeper *sleeper = &random_of(sleepers);

	if (sleeper->tid && sleeper->owner < 0 && !sleeper->held.is_open)
		sleeper->owner = event_try(OWN_PMU_ATTR(.inherit = 0), sleeper->tid, -1, -1);
	else
		disown(sleeper);
}

/* The thread opens the set itself, and the worker closes it while the thread sleeps. */
void toggle_sleeping_set(void)
{
	woken = &random_of(sleepers);
	if (woken->held.is_open) {
		held_set_close(&woken->held);
	} else if (woken->tid && woken->owner < 0) {
		woken->must_open = true;
		access_on_waking();
	}
}

/*
 * The tid of a sleeper that does not exist is 0, which means the worker. A new
 * thread may have no perf context yet, and even an open that fails can give it one.
 */
static pid_t choose_task(bool may_start)
{
	struct sleeper *sleeper = &random_of(sleepers);

	if (may_start && !sleeper->tid)
		start_sleeper(sleeper);
	return sleeper->tid;
}

void open_nonsense(void)
{
	bool may_start = one_in(2);
	pid_t first = choose_task(may_start);

	open_nonsense_on(first, choose_task(may_start));
}

void sleepers_disown(void)
{
	for_each_sleeper(sleeper) {
		disown(sleeper);
		held_set_close(&sleeper->held);
	}
}

void sleepers_end(void)
{
	for_each_sleeper(sleeper)
		if (sleeper->tid)
			end_sleeper(sleeper);
}
