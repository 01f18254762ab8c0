// SPDX-License-Identifier: GPL-2.0-only
/* Sets and loans from the device, among all the perf events of the other operations. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/el0.h"
#include "lib/task.h"
#include "stress.h"

#define NR_SETS		3

static struct held_set sets[NR_SETS];

/* Returns a descriptor, which keeps the module loaded, or -1 if the module has gone. */
static int try_device(void)
{
	int fd = open(EL0PMU_DEVICE, O_RDONLY | O_CLOEXEC);

	REQUIRE(fd >= 0 || stress->unloading);
	return fd;
}

void held_set_open(struct held_set *held)
{
	unsigned int size = 1 + random_below(one_in(6) ? machine.capacity : 2);
	struct el0pmu_request *request = &held->set.request;
	int error, fd = try_device();

	if (fd < 0)
		return;
	*held = (struct held_set) { thread_set_prepare(size), .last_ns = now_ns() };
	request->flags = one_in(4) ? EL0PMU_WATCH_SWITCHES : 0;
	for (unsigned int i = 0; i < size; i++) {
		if (one_in(3))
			request->events[i].number = CYCLES;
		if (one_in(4))
			request->events[i].modes |= EL0PMU_COUNT_KERNEL;
	}
	error = ioctl(fd, EL0PMU_IOC_OPEN, request) ? errno : 0;
	close(fd);

	held->is_open = !error;
	/* global_cycles may have the cycle counter, and pinned events any. */
	if (error && error != EBUSY && !(error == E2BIG && size > machine.counters))
		fail("cannot open a set of %u: %s", size, strerror(error));
	if (error)
		REQUIRE(!munmap((void *)held->set.view, getpagesize()));
}

void held_set_close(struct held_set *held)
{
	if (held->is_open)
		thread_set_close(&held->set);
	held->is_open = false;
}

/* Returns false if the set has been lost. Otherwise each count has grown by at least @work. */
static bool take_counts(struct held_set *held, u64 work)
{
	u64 counts[EL0PMU_MAX_COUNTERS], start = now_ns(), most;

	if (!thread_set_read(&held->set, counts))
		return false;
	most = most_in(now_ns() - held->last_ns);
	for (unsigned int i = 0; i < held->set.request.size; i++) {
		bool is_cycles = held->set.request.events[i].number == CYCLES;
		u64 growth = counts[i] - held->last[i];

		if (stress->check_counts &&
		    (growth < (is_cycles ? least_cycles(work) : work) || growth > most))
			fail("event %u of a set of %u went from %llu to %llu, with %llu of work in %llu ns",
			     i, held->set.request.size, held->last[i], counts[i], work, most);
		held->last[i] = counts[i];
	}
	held->last_ns = start;
	return true;
}

/* Whatever the thread does meanwhile, a set that has not been lost has missed nothing. */
void held_set_check(struct held_set *held, void (*meanwhile)(void))
{
	int error;

	if (take_counts(held, 0)) {
		spin(SMALL_WORK / 2);
		meanwhile();
		spin(SMALL_WORK / 2);
		stress->set_checks += take_counts(held, SMALL_WORK);
		return;
	}
	stress->set_losses++;
	error = thread_set_resume(&held->set);
	REQUIRE(held->set.view->losses && (!error || error == EBUSY));
}

bool worker_has_set(void)
{
	for (unsigned int i = 0; i < NR_SETS; i++)
		if (sets[i].is_open)
			return true;
	return false;
}

static void *close_for_another(void *held)
{
	held_set_close(held);
	return NULL;
}

void open_or_close_set(void)
{
	struct held_set *held = &random_of(sets);

	/* Only a worker with no set can show that access ends, so that must be common. */
	if (!held->is_open && one_in(2))
		held_set_open(held);
	else if (held->is_open && one_in(8))
		thread_join(thread_start(close_for_another, held));
	else
		held_set_close(held);
}

/* A CPU's pinned events come before any set, whoever's it is. */
static void crowd_out_sets(void)
{
	int fds[EL0PMU_MAX_COUNTERS], cpu = sched_getcpu();
	unsigned int count = 1 + random_below(machine.capacity);

	for (unsigned int i = 0; i < count; i++)
		fds[i] = event_try(ATTR(CYCLES, .config1 = 0, .pinned = 1), -1, cpu, -1);
	pause_briefly();
	while (count--)
		if (fds[count] >= 0)
			close(fds[count]);
}

void check_set(void)
{
	static void (*const common[])(void) = { check_access, pause_briefly, migrate };
	static void (*const rare[])(void) = { fork_child, change_cgroup, crowd_out_sets };

	for (struct held_set *held = sets; held < sets + NR_SETS; held++)
		if (held->is_open)
			held_set_check(held, one_in(8) ? random_of(rare) : random_of(common));
}

void sets_close(void)
{
	for (unsigned int i = 0; i < NR_SETS; i++)
		held_set_close(&sets[i]);
}

static int loan;

/* Pinned events can take the registers back at any switch, but the loan must then say so. */
static void accept_trap_after_loss(int number)
{
	usleep(1);
	if (!loan_lost_time(loan) && !stress->may_wedge)
		fail("a borrower trapped on CPU %d, though it has lost no time", sched_getcpu());
	_exit(0);
}

static void *use_loan(void *is_whole)
{
	u64 before = el0_cycles(), start = now_ns(), growth;

	spin(SMALL_WORK);
	pause_briefly();
	migrate();
	if (one_in(4))
		change_cgroup();
	growth = el0_cycles() - before;
	usleep(1);
	if (stress->check_counts && !loan_lost_time(loan) &&
	    (growth < least_cycles(SMALL_WORK) || growth > most_in(now_ns() - start + MILLION)))
		fail("a borrower's cycles grew by %lld from %llu", growth, before);
	if (is_whole)
		el0_scribble(random_below(12));
	return NULL;
}

/* For a child, since a loan lasts for life. */
void borrow(bool whole_pmu)
{
	loan = try_device();
	if (loan < 0)
		return;
	if (ioctl(loan, whole_pmu ? EL0PMU_IOC_OWN_PMU : EL0PMU_IOC_BARE_CYCLES,
		  EL0PMU_COUNT_USER)) {
		REQUIRE(errno == EBUSY);
		return;
	}
	if (whole_pmu)
		signal(SIGILL, accept_trap_after_loss);
	if (one_in(2))
		thread_join(thread_start(use_loan, whole_pmu ? &loan : NULL));
	use_loan(whole_pmu ? &loan : NULL);
}
