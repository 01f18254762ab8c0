// SPDX-License-Identifier: GPL-2.0-only
/* Per-CPU events, which the process that maps them can read at EL0. */
#include "lib/suite.h"

static struct counter open_here(void)
{
	return counter_open_in(ATTR(machine.work), THIS_CPU, -1);
}

static void work_in_a_child(void)
{
	pid_t pid = child_fork();

	if (!pid)
		exec_self();
	REQUIRE(child_status(pid) == ACCESS_NONE);
}

static void expect_counts_everyone(METADATA, struct counter *counter)
{
	u64 count;

	spin(WORK);
	work_in_a_child();
	count = counter->page ? el0_read(counter) : sys_read(counter);
	EXPECT_GE(count, machine.icount || machine.work == INSTRUCTIONS ? 2 * WORK : 1);
	if (machine_has(NEED_EXACT))
		EXPECT_LT(count, 2 * WORK + WORK / 10);
}

CASE(plain_event_counts_every_task, NEED_NOTHING)
{
	struct counter counter = counter_open_in(ATTR(machine.work, .config1 = 0), THIS_CPU, -1);

	expect_counts_everyone(_metadata, &counter);
	counter_map(&counter);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(el0_read_counts_every_task, NEED_NOTHING)
{
	struct counter counter = open_here();

	expect_counts_everyone(_metadata, &counter);
	EXPECT_TRUE(reads_agree(&counter));
}

CASE(access_lasts_from_mmap_to_munmap, NEED_EL0PMU)
{
	struct counter counter = counter_open_unmapped(ATTR(CYCLES), -1, machine.cpus[0], -1);
	struct counter again = counter;

	EXPECT_EQ(ACCESS_NONE, el0_access());
	counter_map(&counter);
	EXPECT_EQ(ACCESS_READ, el0_access());
	counter_map(&again);
	counter_unmap(&counter);
	EXPECT_EQ(ACCESS_READ, el0_access());
	counter_unmap(&again);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(threads_share_access_and_children_do_not, NEED_EL0PMU)
{
	open_here();
	EXPECT_EQ(ACCESS_READ, access_in_thread());
	EXPECT_EQ(ACCESS_NONE, access_in_child());
	EXPECT_EQ(ACCESS_READ, el0_access());
}

/* Neither task has events of its own, so perf sees no reason to call the driver. */
CASE(no_other_process_has_access, NEED_EL0PMU)
{
	struct bystander *bystander = bystander_start(ACCESS_NONE);
	struct counter counter = open_here();

	for (int i = 0; i < 10; i++) {
		spin_for(2);
		sleep_ms(1);
		EXPECT_TRUE(reads_agree(&counter));
	}
	EXPECT_TRUE(bystander_finish(bystander));
}

CASE(exec_ends_access, NEED_EL0PMU)
{
	struct counter counter = counter_open_unmapped(ATTR(CYCLES), -1, machine.cpus[0], -1);
	pid_t pid = child_fork();

	if (!pid) {
		counter_map(&counter);
		REQUIRE(el0_access() == ACCESS_READ);
		exec_self();
	}
	EXPECT_EQ(ACCESS_NONE, child_status(pid));
}

/* The next process is likely to get the memory that described the last one. */
CASE(exit_leaves_nothing_to_the_next_process, NEED_EL0PMU)
{
	struct counter counter = counter_open_unmapped(ATTR(CYCLES), -1, machine.cpus[0], -1);

	for (int i = 0; i < 3; i++) {
		pid_t pid = child_fork();

		if (!pid) {
			counter_map(&counter);
			_exit(el0_access());
		}
		EXPECT_EQ(ACCESS_READ, child_status(pid));
		EXPECT_EQ(ACCESS_NONE, access_in_child());
	}
}

CASE(two_processes_map_one_event, NEED_EL0PMU)
{
	struct counter counter = open_here();
	struct peer peer;

	if (peer_fork(&peer)) {
		counter_map(&counter);
		peer_turn(&peer);
		_exit(!reads_agree(&counter));
	}
	EXPECT_TRUE(reads_agree(&counter));
	counter_unmap(&counter);
	EXPECT_EQ(ACCESS_NONE, el0_access());
	EXPECT_TRUE(peer_finish(&peer));
}

CASE(disable_or_migration_does_not_trap, NEED_EL0PMU)
{
	struct counter counter = open_here();
	unsigned int index = counter_index(&counter);

	ASSERT_NE(EL0PMU_INDEX_NONE, index);
	for_each_cpu(cpu) {
		move_to(cpu);
		el0_counter(index - 1);
	}
	counter_disable(&counter);
	move_to(machine.cpus[0]);
	sleep_ms(1);
	el0_counter(index - 1);
}

enum { STARTING, RUNNING, MAPPED, CHECKED, UNMAPPED };

static void *watch_from_another_cpu(void *stage)
{
	move_to(machine.cpus[1]);
	stage_reach(stage, RUNNING);
	stage_await(stage, MAPPED);
	REQUIRE(el0_access() == ACCESS_READ);
	stage_reach(stage, CHECKED);
	stage_await(stage, UNMAPPED);
	REQUIRE(el0_access() == ACCESS_NONE);
	return NULL;
}

CASE(running_thread_follows_mmap_and_munmap, NEED_EL0PMU | NEED_SMP)
{
	int stage = STARTING;
	pthread_t thread = thread_start(watch_from_another_cpu, &stage);
	struct counter counter;

	stage_await(&stage, RUNNING);
	counter = counter_open_cpu(ATTR(CYCLES), machine.cpus[1]);
	stage_reach(&stage, MAPPED);
	stage_await(&stage, CHECKED);
	counter_unmap(&counter);
	stage_reach(&stage, UNMAPPED);
	thread_join(thread);
}

/* Older kernels tell the driver of this mapping, and never of its end. */
CASE(failed_mmap_gives_no_access, NEED_EL0PMU)
{
	struct counter counter = open_here();
	size_t wrong_size = 2 * getpagesize();
	pid_t pid = child_fork();

	EXPECT_EQ(MAP_FAILED, mmap(NULL, wrong_size, PROT_READ, MAP_SHARED, counter.fd, 0));
	if (!pid)
		_exit(el0_access());
	EXPECT_EQ(ACCESS_NONE, child_status(pid));
	EXPECT_EQ(ACCESS_READ, el0_access());
	counter_unmap(&counter);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

/* DPDK reads like this, and a switch can come between its choice of a counter and the read. */
CASE(read_through_the_selector_is_retried, NEED_EL0PMU | NEED_COUNTERS)
{
	struct counter counter;
	unsigned int sequence;
	struct peer peer;

	if (peer_fork(&peer)) {
		counter = open_here();
		peer_turn(&peer);
		write_sysreg(pmselr_el0, counter_index(&counter) - 1);
		peer_turn(&peer);
		_exit(0);
	}
	counter = open_here();
	sequence = __atomic_load_n(&counter.page->lock, __ATOMIC_ACQUIRE);
	write_sysreg(pmselr_el0, counter_index(&counter) - 1);
	peer_turn(&peer);
	EXPECT_NE(counter_index(&counter) - 1, read_sysreg(pmselr_el0));
	EXPECT_NE(sequence, __atomic_load_n(&counter.page->lock, __ATOMIC_ACQUIRE));
	EXPECT_TRUE(peer_finish(&peer));
}

/* The read that is to be retried goes through whatever it finds selected, and must not trap. */
CASE(selector_names_a_counter_after_a_switch, NEED_EL0PMU | NEED_COUNTERS)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		open_here();
		peer_turn(&peer);
		write_sysreg(pmselr_el0, EL0PMU_CYCLE_COUNTER);
		peer_turn(&peer);
		_exit(0);
	}
	open_here();
	peer_turn(&peer);
	EXPECT_LT(read_sysreg(pmselr_el0), machine.counters);
	EXPECT_TRUE(peer_finish(&peer));
}
