// SPDX-License-Identifier: GPL-2.0-only
/* The device's loans of the cycle counter and of the whole PMU, which `el0pmu run` takes. */
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "lib/suite.h"

#define NEEDS	(NEED_EL0PMU | NEED_COUNTERS)
#define MARK	0x12345

static void *count_own_cycles(void *unused)
{
	for (int turn = 1; turn <= 10; turn++) {
		spin(WORK);
		sched_yield();
		REQUIRE(count_matches(CYCLES, el0_cycles(), turn * WORK));
	}
	return NULL;
}

CASE(each_thread_and_child_has_its_own_cycles, NEED_EL0PMU)
{
	int fd = loan_take(EL0PMU_IOC_BARE_CYCLES);
	pthread_t threads[2];
	pid_t pid;

	spin(PAST_2_32);
	/* This has the driver save the parent's count, which no heir may start from. */
	if (machine.counters) {
		struct thread_set set = thread_set_open(1);

		thread_set_close(&set);
	}
	pid = child_fork();
	for (int i = 0; i < 2; i++)
		threads[i] = thread_start(count_own_cycles, NULL);
	for (int i = 0; i < 2; i++)
		thread_join(threads[i]);
	if (!pid)
		_exit(!count_matches(CYCLES, el0_cycles(), 0));

	EXPECT_EQ(0, child_status(pid));
	EXPECT_TRUE(count_matches(CYCLES, el0_cycles(), PAST_2_32));
	EXPECT_EQ(0, loan_lost_time(fd));
}

CASE(others_have_no_access, NEED_EL0PMU)
{
	struct bystander *bystander = bystander_start(ACCESS_NONE);

	loan_take(EL0PMU_IOC_BARE_CYCLES);
	spin_for(10);
	EXPECT_EQ(ACCESS_READ, el0_access());
	loan_take(EL0PMU_IOC_OWN_PMU);
	spin_for(10);
	EXPECT_EQ(ACCESS_ALL, el0_access());
	EXPECT_TRUE(bystander_finish(bystander));
}

/* Copies this program, with these permissions, and has an ordinary user run the copy. */
static int access_after_exec(mode_t mode)
{
	char path[] = "/tmp/el0pmu-exec-XXXXXX";
	int from = open("/proc/self/exe", O_RDONLY), to = mkstemp(path), status;
	pid_t pid;

	REQUIRE(sendfile(to, from, NULL, 1 << 30) > 0 && !fchmod(to, mode) && !close(to));
	pid = child_fork();
	if (!pid) {
		become_nobody();
		execl(path, "exec_self", NULL);
		fail("cannot exec: %m");
	}
	status = child_status(pid);
	unlink(path);
	return status;
}

CASE(loan_ends_only_at_an_exec_that_gains_privilege, NEED_EL0PMU)
{
	close(loan_take(EL0PMU_IOC_BARE_CYCLES));
	EXPECT_EQ(ACCESS_READ, access_after_exec(0755));
	EXPECT_EQ(ACCESS_NONE, access_after_exec(S_ISUID | 0755));
	EXPECT_EQ(ACCESS_NONE, access_after_exec(0711));

	close(loan_take(EL0PMU_IOC_OWN_PMU));
	EXPECT_EQ(ACCESS_ALL, access_after_exec(0755));
	EXPECT_EQ(ACCESS_NONE, access_after_exec(S_ISUID | 0755));
}

CASE(exec_keeps_the_loan_and_frees_a_sets_counters, NEEDS | NEED_CYCLE_COUNTER)
{
	struct counter event = counter_open(ATTR(INSTRUCTIONS, .config1 = 0, .inherit = 1,
						 .disabled = 1, .enable_on_exec = 1));
	pid_t pid = child_fork();

	if (!pid) {
		loan_take(EL0PMU_IOC_BARE_CYCLES);
		thread_set_open(machine.counters);
		exec_self();
	}
	EXPECT_EQ(ACCESS_READ, child_status(pid));
	/* The event may have to wait for a tick, which only under -icount is sure to come. */
	if (machine.icount)
		EXPECT_GT(sys_read(&event), 0);
}

CASE(sets_and_events_count_beside_the_loan, NEEDS)
{
	struct counter event = counter_open(ATTR(CYCLES, .pinned = 1));
	struct thread_set set;

	loan_take(EL0PMU_IOC_BARE_CYCLES);
	set = thread_set_open(1);
	for (int nap = 0; nap < 3; nap++) {
		spin(WORK);
		sleep_ms(1);
	}
	EXPECT_TRUE(count_matches(CYCLES, el0_cycles(), 3 * WORK));
	EXPECT_TRUE(thread_set_has_counted(&set, 3 * WORK));
	EXPECT_TRUE(has_counted(&event, 3 * WORK));
	thread_set_close(&set);
	EXPECT_EQ(ACCESS_READ, el0_access());
}

/* With 32-bit event counters, the kernel's driver has no other place for this event. */
CASE(cycles_are_the_threads_own_or_refused, NEEDS | NEED_HOST_RDPMC | NEED_HOST)
{
	struct counter bare;
	int error;

	counter_open_unmapped(HOST_ATTR(CYCLES, .config1 = EL0PMU_LONG | EL0PMU_RDPMC, .pinned = 1),
			      0, -1, -1);
	spin(10 * WORK);
	bare = counter_open(RUN_ATTR());
	spin(WORK);
	EXPECT_TRUE(counter_in_error(&bare) || count_matches(CYCLES, el0_cycles(), WORK));
	counter_close(&bare);

	error = device_try(EL0PMU_IOC_BARE_CYCLES, EL0PMU_COUNT_USER);
	spin(WORK);
	EXPECT_TRUE(error ? error == EBUSY && el0_access() == ACCESS_NONE :
			    count_matches(CYCLES, el0_cycles(), WORK));
}

CASE(lost_cycles_resume_and_are_reported, NEEDS | NEED_CYCLE_COUNTER)
{
	int fd = loan_take(EL0PMU_IOC_BARE_CYCLES);
	struct counter_set pinned;
	u64 start;

	spin(WORK);
	start = now_ns();
	counter_set_open(&pinned, ATTR(0, .config1 = 0, .pinned = 1), THIS_CPU, GROUPED);
	spin_for(25);
	sleep_ms(50);
	spin_for(25);
	for_each_counter(event, &pinned)
		EXPECT_FALSE(counter_in_error(event));
	counter_set_close(&pinned);
	EXPECT_GE(loan_lost_time(fd), 45 * NS_PER_MS);
	EXPECT_LE(loan_lost_time(fd), now_ns() - start - 50 * NS_PER_MS);

	spin(WORK);
	EXPECT_TRUE(count_matches(CYCLES, el0_cycles(), 2 * WORK));
}

CASE(global_cycles_goes_on_for_others, NEED_EL0PMU)
{
	struct peer peer;
	u64 before;

	setting_change(PARAMETERS "/global_cycles", 1);
	before = el0_cycles();
	if (peer_fork(&peer)) {
		loan_take(EL0PMU_IOC_BARE_CYCLES);
		spin(10 * WORK);
		peer_turn(&peer);
		_exit(!count_matches(CYCLES, el0_cycles(), 10 * WORK));
	}
	EXPECT_GE(el0_cycles() - before, least_cycles(10 * WORK));
	EXPECT_LE(el0_cycles() - before, most_cycles());
	EXPECT_TRUE(peer_finish(&peer));
}

static void *expect_parents_mark(void *unused)
{
	REQUIRE(el0_counter(0) == MARK);
	el0_program(0, 0, MARK + 1);
	sleep_ms(1);
	REQUIRE(el0_counter(0) == MARK + 1);
	return NULL;
}

CASE(each_owner_has_its_own_registers, NEEDS)
{
	struct counter_set flexible;

	counter_set_open(&flexible, ATTR(0, .config1 = 0), THIS_CPU, SEPARATE);
	loan_take(EL0PMU_IOC_OWN_PMU);
	el0_program(0, 0, MARK);
	thread_join(thread_start(expect_parents_mark, NULL));
	EXPECT_EQ(MARK, el0_counter(0));
	spin(WORK);
	EXPECT_TRUE(count_matches(CYCLES, el0_cycles(), WORK));
}

CASE(an_owner_can_open_nothing_else, NEED_EL0PMU)
{
	struct thread_set set = thread_set_open(1);

	EXPECT_EQ(EALREADY, device_try(EL0PMU_IOC_OWN_PMU, EL0PMU_COUNT_USER));
	EXPECT_EQ(0, device_try(EL0PMU_IOC_CLOSE, set.request.view));
	loan_take(EL0PMU_IOC_OWN_PMU);
	EXPECT_EQ(EALREADY, thread_set_try(&set));
	EXPECT_EQ(EALREADY, device_try(EL0PMU_IOC_BARE_CYCLES, EL0PMU_COUNT_USER));
	EXPECT_EQ(EBUSY, open_error(ATTR(CYCLES)));
	EXPECT_EQ(EBUSY, open_error(ATTR(CYCLES, .type = PERF_TYPE_RAW, .config1 = 0)));
	EXPECT_EQ(0, open_error(ATTR(PERF_COUNT_SW_TASK_CLOCK, .type = PERF_TYPE_SOFTWARE)));
}

CASE(an_owner_and_a_pinned_cpu_event_exclude_each_other, NEED_EL0PMU)
{
	struct perf_event_attr *attr = ATTR(CYCLES, .config1 = 0, .pinned = 1);
	struct counter event = counter_open_in(attr, THIS_CPU, -1);
	struct peer peer;

	EXPECT_EQ(EBUSY, device_try(EL0PMU_IOC_OWN_PMU, EL0PMU_COUNT_USER));
	EXPECT_EQ(ACCESS_NONE, el0_access());
	counter_close(&event);

	if (peer_fork(&peer)) {
		loan_take(EL0PMU_IOC_OWN_PMU);
		peer_turn(&peer);
		_exit(el0_access() != ACCESS_ALL);
	}
	event = counter_open_in(attr, THIS_CPU, -1);
	EXPECT_TRUE(counter_in_error(&event));
	EXPECT_TRUE(peer_finish(&peer));
	event = counter_open_in(attr, THIS_CPU, -1);
	EXPECT_FALSE(counter_in_error(&event));
}

CASE(a_sleeping_heir_holds_the_module, NEED_RELOAD)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		close(loan_take(EL0PMU_IOC_BARE_CYCLES));
		peer_turn(&peer);
		_exit(access_in_thread() != ACCESS_READ);
	}
	EXPECT_EQ(EAGAIN, module_try_unload());
	EXPECT_TRUE(peer_finish(&peer));
	module_unload();
}

/* On a kernel without KVM, the next thread's loan begins before this one's event is off. */
CASE(bare_event_never_goes_back_beside_a_loan, NEED_EL0PMU)
{
	struct peer borrower;
	u64 last = 0;

	if (peer_fork(&borrower)) {
		loan_take(EL0PMU_IOC_BARE_CYCLES);
		for (int turn = 0; turn <= 3; turn++)
			peer_turn(&borrower);
		_exit(0);
	}

	counter_open(RUN_ATTR());
	for (int turn = 0; turn < 3; turn++) {
		spin(WORK);
		last = el0_cycles();
		peer_turn(&borrower);
		EXPECT_GT(el0_cycles(), last);
	}
	EXPECT_TRUE(peer_finish(&borrower));
}
