// SPDX-License-Identifier: GPL-2.0-only
/* A task with an rdpmc event never traps, and every other task always does. */
#include "lib/suite.h"

CASE(no_event_no_access, NEED_NOTHING)
{
	for_each_cpu(cpu) {
		move_to(cpu);
		EXPECT_EQ(ACCESS_NONE, el0_access());
	}
}

CASE(reader_cannot_write, NEED_NOTHING)
{
	counter_open(ATTR(CYCLES));
	EXPECT_EQ(ACCESS_READ, el0_access());
}

CASE(next_task_has_no_access, NEED_NOTHING)
{
	struct bystander *bystander = bystander_start(ACCESS_NONE);
	struct counter counter = counter_open(ATTR(machine.work));

	for (int i = 0; i < 5; i++)
		EXPECT_TRUE(keeps_counting(&counter));
	EXPECT_TRUE(bystander_finish(bystander));
}

CASE(next_task_with_a_plain_event_has_no_access, NEED_NOTHING)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		counter_open(ATTR(CYCLES, .config1 = 0));
		peer_turn(&peer);
		_exit(el0_access());
	}
	counter_open(ATTR(CYCLES));
	EXPECT_TRUE(peer_finish(&peer));
}

CASE(last_close_ends_access, NEED_NOTHING)
{
	struct counter first = counter_open(ATTR(CYCLES)), second = counter_open(ATTR(CYCLES));

	counter_close(&first);
	EXPECT_EQ(ACCESS_READ, el0_access());
	counter_close(&second);
	EXPECT_EQ(ACCESS_NONE, el0_access());
	EXPECT_EQ(ACCESS_NONE, access_in_child());
}

CASE(closing_a_disabled_event_ends_access, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(CYCLES));

	counter_disable(&counter);
	counter_close(&counter);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(plain_event_does_not_prolong_access, NEED_NOTHING)
{
	struct counter reader = counter_open(ATTR(CYCLES));

	counter_open(ATTR(CYCLES, .config1 = 0));
	counter_close(&reader);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(refused_event_gives_no_access, NEED_NOTHING)
{
	struct counter_set full;

	counter_set_open(&full, ATTR(0, .config1 = 0), THIS_TASK, GROUPED);
	EXPECT_EQ(-EINVAL, event_try(ATTR(CYCLES), 0, -1, full.at[0].fd));
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(access_is_not_inherited_unless_the_event_is, NEED_NOTHING)
{
	counter_open(ATTR(CYCLES));
	EXPECT_EQ(ACCESS_NONE, access_in_child());
	EXPECT_EQ(ACCESS_NONE, access_in_thread());

	counter_open(ATTR(machine.work, .inherit = 1));
	EXPECT_EQ(ACCESS_READ, access_in_child());
	EXPECT_EQ(ACCESS_READ, access_in_thread());
}

/* An event that has yet to run lets the core swap the two contexts, just before the set leaves. */
CASE(inherited_access_outlasts_the_parents_set, NEED_EL0PMU)
{
	thread_set_open(1);
	counter_open(ATTR(machine.work, .inherit = 1, .disabled = 1));
	for (int turn = 0; turn < 3; turn++) {
		EXPECT_EQ(ACCESS_READ, access_in_child());
		EXPECT_EQ(ACCESS_READ, access_in_thread());
	}
}

CASE(exec_that_closes_the_event_ends_access, NEED_NOTHING)
{
	pid_t pid = child_fork();

	if (!pid) {
		counter_open(ATTR(CYCLES));
		exec_self();
	}
	EXPECT_EQ(ACCESS_NONE, child_status(pid));
}

CASE(exit_leaves_no_access_behind, NEED_NOTHING)
{
	pid_t pid = child_fork();

	if (!pid) {
		counter_open(ATTR(CYCLES));
		_exit(el0_access());
	}
	EXPECT_EQ(ACCESS_READ, child_status(pid));
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(access_goes_to_the_counted_task, NEED_NOTHING)
{
	struct peer peer;
	int fd;

	if (peer_fork(&peer)) {
		peer_turn(&peer);
		REQUIRE(el0_access() == ACCESS_READ);
		peer_turn(&peer);
		_exit(el0_access());
	}
	fd = event_open(ATTR(CYCLES), peer.pid, -1, -1);
	peer_turn(&peer);
	EXPECT_EQ(ACCESS_NONE, el0_access());
	close(fd);
	EXPECT_TRUE(peer_finish(&peer));
}

/* The child never enters the kernel between the close and its next look. */
CASE(close_from_another_cpu_ends_access, NEED_SMP)
{
	enum { STARTING, RUNNING, OPENED, CHECKED, CLOSED };
	int *stage = shared_alloc(sizeof(*stage)), fd;
	pid_t pid = child_fork();

	if (!pid) {
		int while_open;

		move_to(machine.cpus[1]);
		stage_reach(stage, RUNNING);
		stage_await(stage, OPENED);
		while_open = el0_access();
		stage_reach(stage, CHECKED);
		stage_await(stage, CLOSED);
		REQUIRE(while_open == ACCESS_READ);
		_exit(el0_access());
	}
	stage_await(stage, RUNNING);
	fd = event_open(ATTR(CYCLES), pid, -1, -1);
	stage_reach(stage, OPENED);
	stage_await(stage, CHECKED);
	close(fd);
	stage_reach(stage, CLOSED);
	EXPECT_EQ(ACCESS_NONE, child_status(pid));
}

CASE(migration_leaves_no_access_behind, NEED_SMP)
{
	struct bystander *bystander = bystander_start(ACCESS_NONE);

	counter_open(ATTR(CYCLES));
	move_to(machine.cpus[1]);
	sleep_ms(5);
	EXPECT_TRUE(bystander_finish(bystander));
}

static void expect_free_counters_empty(METADATA, struct counter *reader)
{
	for (unsigned int number = 0; number < EL0PMU_MAX_COUNTERS; number++) {
		bool exists = number < machine.counters || number == EL0PMU_CYCLE_COUNTER;

		if (exists && number + 1 != counter_index(reader))
			EXPECT_EQ(0, el0_counter(number)) TH_LOG("in counter %u", number);
	}
}

static void expect_nothing_left_by(METADATA, struct perf_event_attr *owner)
{
	struct counter_set set;
	struct counter reader;
	struct peer peer;

	if (peer_fork(&peer)) {
		counter_set_open(&set, owner, THIS_TASK, GROUPED);
		for (int turn = 0; turn < 2; turn++) {
			spin(WORK);
			peer_turn(&peer);
		}
		_exit(0);
	}
	reader = counter_open(ATTR(machine.work));
	expect_free_counters_empty(_metadata, &reader);
	peer_turn(&peer);
	expect_free_counters_empty(_metadata, &reader);
	EXPECT_TRUE(peer_finish(&peer));
	counter_disable(&reader);
	sleep_ms(1);
	if (machine_has(NEED_EL0PMU))
		expect_free_counters_empty(_metadata, &reader);
}

CASE(free_counters_show_nothing_of_a_reader, NEED_NOTHING)
{
	expect_nothing_left_by(_metadata, ATTR(0));
}

CASE(free_counters_show_nothing_of_a_plain_event, NEED_NOTHING)
{
	expect_nothing_left_by(_metadata, ATTR(0, .config1 = 0));
}

CASE(free_counters_show_nothing_of_the_kernels_driver, NEED_HOST)
{
	expect_nothing_left_by(_metadata, HOST_ATTR(0));
}

/* Here the counters become free while the reader has access already. */
CASE(counter_freed_under_a_reader_shows_nothing, NEED_HOST | NEED_COUNTERS)
{
	struct counter reader = counter_open(ATTR(INSTRUCTIONS, .pinned = 1));
	struct counter ours = counter_open_in(ATTR(CYCLES, .config1 = 0), THIS_CPU, -1);
	struct counter theirs = counter_open_in(HOST_ATTR(INSTRUCTIONS), THIS_CPU, -1);

	spin(WORK);
	counter_disable(&ours);
	counter_disable(&theirs);
	expect_free_counters_empty(_metadata, &reader);
}

/*
 * A reader that has loaded the index can be preempted before its mrs. Whatever
 * happens meanwhile, the mrs must not trap, and the lock must tell it to retry.
 */
static void expect_late_mrs_retries(METADATA, struct counter *counter,
				    void (*meanwhile)(struct counter *counter))
{
	unsigned int sequence = counter->page->lock, index = counter_index(counter);

	ASSERT_NE(EL0PMU_INDEX_NONE, index);
	meanwhile(counter);
	el0_counter(index - 1);
	EXPECT_NE(sequence, counter->page->lock);

	sleep_ms(1);
	el0_counter(index - 1);
	EXPECT_TRUE(reads_agree(counter));
}

static void *disable(void *counter)
{
	counter_disable(counter);
	return NULL;
}

static void disable_from_another_thread(struct counter *counter)
{
	/* Something else must use the PMU, or stale access would hide the fault. */
	pid_t pid = child_fork();

	if (!pid) {
		counter_open(ATTR(CYCLES, .config1 = 0));
		disable(counter);
		_exit(0);
	}
	REQUIRE(!child_status(pid));
	thread_join(thread_start(disable, counter));
}

CASE(late_mrs_after_a_disable, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(machine.work));

	expect_late_mrs_retries(_metadata, &counter, disable_from_another_thread);
}

static void migrate(struct counter *counter)
{
	move_to(machine.cpus[1]);
}

CASE(late_mrs_after_leaving_the_events_cpu, NEED_SMP)
{
	struct counter counter = counter_open_on(ATTR(machine.work), 0, machine.cpus[0], -1);

	expect_late_mrs_retries(_metadata, &counter, migrate);
}

static void crowd_out(struct counter *counter)
{
	struct counter_set pinned;

	counter_set_open(&pinned, ATTR(0, .config1 = 0, .pinned = 1), THIS_CPU, GROUPED);
	REQUIRE(counter_index(counter) == EL0PMU_INDEX_NONE);
}

CASE(late_mrs_after_losing_the_counter, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(machine.work));

	expect_late_mrs_retries(_metadata, &counter, crowd_out);
}

CASE(late_mrs_after_the_error_state, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(machine.work, .pinned = 1));
	unsigned int index = counter_index(&counter);

	crowd_out(&counter);
	sleep_ms(1);
	ASSERT_TRUE(counter_in_error(&counter));
	el0_counter(index - 1);
}

static void toggle_sysctl(void)
{
	setting_change(USER_ACCESS, 1);
	setting_change(USER_ACCESS, 0);
}

CASE(sysctl_write_by_the_reader, NEED_SYSCTL)
{
	struct counter counter = counter_open(ATTR(machine.work));

	toggle_sysctl();
	EXPECT_EQ(ACCESS_READ, el0_access());
	EXPECT_TRUE(keeps_counting(&counter));
}

CASE(sysctl_write_during_a_read_loop, NEED_SYSCTL | NEED_SMP)
{
	struct counter counter = counter_open(ATTR(machine.work));
	bool *done = shared_alloc(sizeof(*done));
	pid_t pid = child_fork();

	if (!pid) {
		move_to(machine.cpus[1]);
		for (int i = 0; i < 5; i++)
			toggle_sysctl();
		__atomic_store_n(done, true, __ATOMIC_RELAXED);
		_exit(0);
	}
	while (!__atomic_load_n(done, __ATOMIC_RELAXED)) {
		unsigned int index = counter_index(&counter);

		spin(MILLION / 10);
		if (index != EL0PMU_INDEX_NONE)
			el0_counter(index - 1);
	}
	EXPECT_EQ(0, child_status(pid));
	EXPECT_TRUE(keeps_counting(&counter));
}

/* With perf's watchdog the PMU's interrupt is an NMI, and lands in critical sections too. */
static void sample_the_kernel(void)
{
	/* QEMU interrupts on time only from the cycle counter. */
	setting_change(SYSCTL("nmi_watchdog"), 0);
	event_open(ATTR(CYCLES, .config1 = 0, .exclude_kernel = 0, .sample_period = 100003),
		   0, -1, -1);
}

CASE(sysctl_writes_under_a_sampler, NEED_SYSCTL | NEED_SAMPLING | NEED_COUNTERS | NEED_WATCHDOG)
{
	counter_open(ATTR(machine.work));
	sample_the_kernel();
	for (int i = 0; i < 2000; i++) {
		setting_change(USER_ACCESS, 0);
		ASSERT_EQ(ACCESS_READ, el0_access());
	}
}

/* The core makes the reader's context inactive for a moment, and tells no hardware PMU. */
CASE(pinned_software_event_under_a_sampler, NEED_SAMPLING | NEED_COUNTERS | NEED_WATCHDOG)
{
	struct counter dummy = counter_open_cpu(ATTR(PERF_COUNT_SW_DUMMY, .config1 = 0, .pinned = 1,
						     .type = PERF_TYPE_SOFTWARE), sched_getcpu());

	counter_open(ATTR(machine.work));
	sample_the_kernel();
	for (int i = 0; i < 2000; i++) {
		counter_disable(&dummy);
		counter_enable(&dummy);
		ASSERT_EQ(ACCESS_READ, el0_access());
	}
}
