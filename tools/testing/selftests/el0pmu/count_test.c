// SPDX-License-Identifier: GPL-2.0-only
/* One thread's counts, at EL0 and through read(2). */
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/suite.h"

static void nothing(void)
{
}

static void nap(void)
{
	sleep_ms(1);
}

/* Never inlined or cloned, so that the instructions around the work are always the same. */
static __attribute__((noipa)) u64 measure(struct counter *counter, u64 (*read)(struct counter *),
					  void (*between)(void), u64 instructions)
{
	u64 before = read(counter);

	spin(instructions);
	between();
	return read(counter) - before;
}

static void expect_exact(METADATA, struct counter *counter, void (*between)(void), u64 instructions)
{
	u64 (*const reads[])(struct counter *) = { el0_read, sys_read };

	for (size_t i = 0; i < ARRAY_SIZE(reads); i++) {
		u64 overhead;

		/* QEMU counts an instruction twice if it has a page fault. */
		measure(counter, reads[i], between, SPIN_STEP);
		overhead = measure(counter, reads[i], between, SPIN_STEP);
		EXPECT_EQ(instructions,
			  measure(counter, reads[i], between, SPIN_STEP + instructions) - overhead);
	}
}

CASE(exact_on_every_counter, NEED_EXACT)
{
	struct counter_set set;

	counter_set_open(&set, ATTR(0), THIS_TASK, GROUPED);
	for_each_counter(counter, &set)
		expect_exact(_metadata, counter, nothing, WORK);
}

CASE(exact_beside_a_busy_task, NEED_EXACT)
{
	struct counter counter = counter_open(ATTR(machine.work));

	if (!child_fork()) {
		counter_open(ATTR(machine.work));
		for (;;)
			spin(WORK);
	}
	expect_exact(_metadata, &counter, nap, 20 * WORK);
}

CASE(exact_past_2_32, NEED_EXACT)
{
	struct counter counter = counter_open(ATTR(machine.work));

	expect_exact(_metadata, &counter, nothing, PAST_2_32);
}

CASE(counts_work, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(machine.work));

	spin(WORK);
	EXPECT_TRUE(has_counted(&counter, WORK));
	EXPECT_TRUE(always_ran(&counter));
}

static void count_in_turns(struct peer *peer, u64 work)
{
	struct counter_set set;

	counter_set_open(&set, ATTR(0), THIS_TASK, GROUPED);
	for (int turn = 1; turn <= 3; turn++) {
		spin(work);
		peer_turn(peer);
		for_each_counter(counter, &set)
			REQUIRE(has_counted(counter, turn * work));
	}
}

CASE(two_tasks_keep_their_own_counts, NEED_NOTHING)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		peer_turn(&peer);
		count_in_turns(&peer, 3 * WORK);
		_exit(0);
	}
	count_in_turns(&peer, WORK);
	EXPECT_TRUE(peer_finish(&peer));
}

CASE(follows_its_thread_to_every_cpu, NEED_SMP)
{
	struct counter_set set;
	u64 work = 0;

	counter_set_open(&set, ATTR(0), THIS_TASK, GROUPED);
	for_each_cpu(cpu) {
		move_to(cpu);
		spin(WORK);
		work += WORK;
	}
	move_to(machine.cpus[0]);
	for_each_counter(counter, &set) {
		EXPECT_TRUE(has_counted(counter, work));
		EXPECT_TRUE(always_ran(counter));
	}
}

CASE(bound_to_a_cpu_counts_only_there, NEED_SMP)
{
	struct counter counter = counter_open_on(ATTR(machine.work), 0, machine.cpus[1], -1);

	spin(WORK);
	EXPECT_EQ(0, el0_read(&counter));
	move_to(machine.cpus[1]);
	EXPECT_TRUE(keeps_counting(&counter));
}

CASE(counts_another_task, NEED_NOTHING)
{
	struct counter counter;
	struct peer peer;

	if (peer_fork(&peer)) {
		peer_turn(&peer);
		spin(WORK);
		_exit(0);
	}
	counter = counter_open_on(ATTR(machine.work), peer.pid, -1, -1);
	spin(3 * WORK);
	EXPECT_TRUE(peer_finish(&peer));
	EXPECT_TRUE(has_counted(&counter, WORK));
}

CASE(enable_on_exec, NEED_NOTHING)
{
	struct counter counter;
	pid_t pid;

	counter = counter_open(ATTR(machine.work, .config1 = 0, .inherit = 1, .disabled = 1,
				    .enable_on_exec = 1));
	pid = child_fork();
	spin(3 * WORK);
	if (!pid)
		exec_self();
	EXPECT_EQ(ACCESS_NONE, child_status(pid));
	/* The dynamic loader's share is unknown. */
	EXPECT_TRUE(sys_read(&counter) > 0);
	if (machine.work == INSTRUCTIONS) {
		EXPECT_GE(sys_read(&counter), WORK);
		EXPECT_LT(sys_read(&counter), 3 * WORK);
	}
}

static void *work_in_thread(void *unused)
{
	spin(WORK);
	return NULL;
}

CASE(inherited_event_sums_threads_and_children, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(machine.work, .inherit = 1));
	pid_t pid = child_fork();

	spin(WORK);
	thread_join(thread_start(work_in_thread, NULL));
	if (!pid)
		_exit(0);
	EXPECT_EQ(0, child_status(pid));
	EXPECT_TRUE(has_counted(&counter, 4 * WORK));
}

CASE(disable_and_enable, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(machine.work));
	u64 stopped;

	spin(WORK);
	counter_disable(&counter);
	stopped = sys_read(&counter);
	spin(WORK);
	EXPECT_EQ(EL0PMU_INDEX_NONE, counter_index(&counter));
	EXPECT_EQ(stopped, el0_read(&counter));
	counter_enable(&counter);
	spin(WORK);
	EXPECT_TRUE(has_counted(&counter, 2 * WORK));
}

CASE(prctl_disables_and_enables, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(machine.work));

	ASSERT_EQ(0, prctl(PR_TASK_PERF_EVENTS_DISABLE));
	spin(WORK);
	ASSERT_EQ(0, prctl(PR_TASK_PERF_EVENTS_ENABLE));
	spin(WORK);
	EXPECT_TRUE(has_counted(&counter, WORK));
}

CASE(reset_while_disabled, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(machine.work));

	spin(WORK);
	counter_disable(&counter);
	counter_reset(&counter);
	EXPECT_EQ(0, el0_read(&counter));
	counter_enable(&counter);
	spin(WORK);
	EXPECT_TRUE(has_counted(&counter, WORK));
}

CASE(reset_after_a_read, NEED_NOTHING)
{
	struct counter_set set;

	counter_set_open(&set, ATTR(0), THIS_TASK, SEPARATE);
	for_each_counter(counter, &set) {
		spin(WORK);
		sys_read(counter);
		counter_reset(counter);
		EXPECT_TRUE(has_counted(counter, 0));
		EXPECT_TRUE(keeps_counting(counter));
	}
}

CASE(mmap_after_a_read, NEED_NOTHING)
{
	struct counter counter = counter_open_unmapped(ATTR(machine.work), 0, -1, -1);

	spin(WORK);
	sys_read(&counter);
	counter_map(&counter);
	EXPECT_TRUE(has_counted(&counter, WORK));
}

CASE(long_instructions_count, NEED_COUNTERS)
{
	struct counter counter = counter_open(ATTR(INSTRUCTIONS,
						   .config1 = EL0PMU_LONG | EL0PMU_RDPMC));

	EXPECT_TRUE(keeps_counting(&counter));
}

CASE(second_cycles_event_takes_an_event_counter, NEED_COUNTERS)
{
	struct perf_event_attr *attr = ATTR(CYCLES, .config1 = EL0PMU_LONG | EL0PMU_RDPMC);
	struct counter first = counter_open(attr), second = counter_open(attr);
	u64 work = spin_for(40);

	EXPECT_NE(counter_index(&first), counter_index(&second));
	EXPECT_TRUE(has_counted(&first, work));
	EXPECT_TRUE(has_counted(&second, work));
	EXPECT_TRUE(always_ran(&first));
	EXPECT_TRUE(always_ran(&second));

	/* It may now move to the cycle counter, which has another width. */
	counter_close(&first);
	sleep_ms(1);
	EXPECT_TRUE(has_counted(&second, work));
	EXPECT_TRUE(keeps_counting(&second));
}

/* Each event must get its own filter, though it reuses the counter of the one before. */
static void expect_mode_filters(METADATA, unsigned int event)
{
	u64 counts[4];

	for (int modes = 0; modes < 4; modes++) {
		struct counter counter = counter_open(ATTR(event, .exclude_user = !(modes & 1),
							   .exclude_kernel = !(modes & 2)));

		spin(50 * WORK);
		syscall(SYS_getppid);
		EXPECT_TRUE(reads_agree(&counter));
		counts[modes] = el0_read(&counter);
		counter_close(&counter);
	}
	EXPECT_EQ(0, counts[0]);
	EXPECT_TRUE(count_matches(event, counts[1], 50 * WORK));
	EXPECT_GT(counts[2], 0);
	EXPECT_LT(counts[2], counts[1] / if_lean(100, 2));
	EXPECT_GT(counts[3], machine.icount ? counts[1] : counts[1] / 2);
}

CASE(mode_filters_on_the_cycle_counter, NEED_NOTHING)
{
	expect_mode_filters(_metadata, CYCLES);
}

CASE(mode_filters_on_an_event_counter, NEED_COUNTERS)
{
	expect_mode_filters(_metadata, INSTRUCTIONS);
}

/* DPDK reads this way, so the selector is the reader's and not the driver's. */
CASE(reader_may_use_the_selector, NEED_COUNTERS)
{
	struct counter_set set;

	counter_set_open(&set, ATTR(0), THIS_TASK, GROUPED);
	for (unsigned int i = 0; i < machine.counters; i++) {
		write_sysreg(pmselr_el0, counter_index(&set.at[i]) - 1);
		spin(WORK);
		sleep_ms(1);
	}
	for_each_counter(counter, &set)
		EXPECT_TRUE(has_counted(counter, machine.counters * WORK));
}
