// SPDX-License-Identifier: GPL-2.0-only
/* A thread's sets: what they count, who may read, and how they share the PMU with perf. */
#include <sys/prctl.h>

#include "lib/spin.h"
#include "lib/suite.h"

#define NEEDS		(NEED_EL0PMU | NEED_COUNTERS)
#define TURNS		20

static bool is_direct(struct thread_set *set)
{
	return set->view->direct == set->view->sequence;
}

CASE(sets_of_every_size_count, NEED_EL0PMU)
{
	for (unsigned int size = 1; size <= machine.capacity; size++) {
		struct thread_set set = thread_set_open(size);

		spin(WORK);
		sleep_ms(1);
		spin(WORK);
		EXPECT_TRUE(thread_set_has_counted(&set, 2 * WORK));
		EXPECT_EQ(size <= machine.counters, is_direct(&set));
		thread_set_close(&set);
		EXPECT_EQ(ACCESS_NONE, el0_access());
	}
}

CASE(counts_pass_2_32_with_no_switch, NEED_EL0PMU)
{
	struct thread_set set = thread_set_open(machine.capacity);

	/* Where a timer stands in for the interrupt, it stops while the thread sleeps. */
	sleep_ms(50);
	spin(PAST_2_32);
	EXPECT_TRUE(thread_set_has_counted(&set, PAST_2_32));
}

/* Each switch saves the counters, and some of them catch an overflow on its way. */
CASE(counts_pass_2_32_between_two_threads, NEEDS)
{
	struct thread_set set;
	struct peer peer;
	bool is_child = peer_fork(&peer);

	set = thread_set_open(2);
	for (u64 done = 0; done < PAST_2_32; done += 2 * WORK) {
		if (is_child || done)
			peer_turn(&peer);
		spin(2 * WORK);
	}
	if (is_child)
		_exit(!thread_set_has_counted(&set, PAST_2_32));
	EXPECT_TRUE(thread_set_has_counted(&set, PAST_2_32));
	EXPECT_TRUE(peer_finish(&peer));
}

/*
 * The interrupt for an overflow in the middle of a switch comes after the thread
 * has gone. Each round has the counter overflow at a later point of one sleep.
 */
static void expect_late_overflows_noticed(METADATA, struct thread_set set, unsigned int event)
{
	const int rounds = 8;
	unsigned int counter;
	struct peer peer;
	int turn, left;

	if (peer_fork(&peer)) {
		for (int i = 0; i < rounds + 3; i++)
			peer_turn(&peer);
		_exit(0);
	}
	set.request.events[event].modes |= EL0PMU_COUNT_KERNEL;
	ASSERT_EQ(0, thread_set_try(&set));
	counter = set.view->counter[event];
	peer_turn(&peer);
	left = -(int)el0_counter(counter);
	peer_turn(&peer);
	turn = left + (int)el0_counter(counter);

	for (int round = 1; round <= rounds; round++) {
		int margin = turn * round / (rounds + 1);

		/* Ticks are counted too, so the goal is approached in steps. */
		while ((left = -(int)el0_counter(counter) - margin) > 4 * SPIN_STEP)
			spin(left / 2);
		if (left > 1)
			spin_turns(left / 2);
		peer_turn(&peer);
		spin(WORK);
		/* Unless it has been rewound, its sign will go wrong 2^31 events from now. */
		ASSERT_LT((int)el0_counter(counter), 0);
	}
	EXPECT_TRUE(peer_finish(&peer));
}

CASE(overflow_during_a_switch_is_not_missed, NEEDS | NEED_EXACT | NEED_SAMPLING)
{
	expect_late_overflows_noticed(_metadata, thread_set_prepare(1), 0);
}

CASE(nor_is_that_of_the_cycle_counter, NEEDS | NEED_EXACT | NEED_SAMPLING | NEED_CYCLE_COUNTER)
{
	struct thread_set set = thread_set_prepare(machine.capacity);

	/* SW_INCR never overflows, so the cycle counter is the only one to give a sign. */
	for (unsigned int i = 0; i < machine.counters; i++)
		set.request.events[i].number = 0;
	expect_late_overflows_noticed(_metadata, set, machine.counters);
}

/* Equal sizes take the parked counters over, and others are laid out again. */
CASE(threads_count_only_their_own_work, NEEDS)
{
	for (unsigned int other_size = 1; other_size <= 2; other_size++) {
		struct thread_set set = thread_set_open(2);
		struct peer peer;

		if (peer_fork(&peer)) {
			set = thread_set_prepare(other_size);
			/* SW_INCR counts nothing, unless the counter keeps the other's type. */
			set.request.events[0].number = 0;
			REQUIRE(!thread_set_try(&set));
			for (int turn = 0; turn < TURNS; turn++) {
				u64 counts[2];

				spin(3 * WORK / TURNS);
				REQUIRE(thread_set_read(&set, counts) && !counts[0]);
				peer_turn(&peer);
			}
			_exit(0);
		}
		for (int turn = 1; turn < TURNS; turn++) {
			spin(WORK);
			peer_turn(&peer);
		}
		EXPECT_TRUE(peer_finish(&peer));
		EXPECT_TRUE(thread_set_has_counted(&set, (TURNS - 1) * WORK));
		thread_set_close(&set);
	}
}

CASE(modes_are_filtered, NEEDS | NEED_EXACT)
{
	struct thread_set set = thread_set_prepare(2);
	u64 counts[2];

	set.request.events[1].modes = EL0PMU_COUNT_KERNEL;
	ASSERT_EQ(0, thread_set_try(&set));
	spin(10 * WORK);
	getppid();
	ASSERT_TRUE(thread_set_read(&set, counts));
	EXPECT_TRUE(count_matches(INSTRUCTIONS, counts[0], 10 * WORK));
	EXPECT_GT(counts[1], 100);
	EXPECT_LT(counts[1], if_lean(WORK / 10, 5 * WORK));
}

CASE(further_sets_count_beside_the_first, NEEDS)
{
	struct thread_set first = thread_set_open(1), second = thread_set_open(1);

	spin(WORK);
	EXPECT_TRUE(is_direct(&first) && !is_direct(&second));
	EXPECT_TRUE(thread_set_has_counted(&first, WORK));
	thread_set_close(&first);
	spin(WORK);
	EXPECT_TRUE(thread_set_has_counted(&second, 2 * WORK));
}

/* The new set gets the closed one's place in the thread's table, ahead of the oldest. */
CASE(a_new_set_takes_no_counter_from_an_old_one, NEEDS)
{
	for (unsigned int closed = 0; closed < 2 && closed + 2 <= machine.counters; closed++) {
		struct thread_set early[2], old, new;
		unsigned int left = machine.counters - closed;

		for (unsigned int i = 0; i <= closed; i++)
			early[i] = thread_set_open(1);
		old = thread_set_open(1);
		thread_set_close(&early[closed]);

		new = thread_set_prepare(left);
		EXPECT_EQ(EBUSY, thread_set_try(&new));
		EXPECT_TRUE(thread_set_keeps_counting(&old));
		thread_set_close(&old);
		if (closed)
			thread_set_close(&early[0]);
	}
}

CASE(first_set_gives_up_the_lowest_counters_to_let_a_second_fit, NEEDS | NEED_CYCLE_COUNTER)
{
	struct thread_set first = thread_set_prepare(1), second, third = thread_set_prepare(1);

	first.request.events[0].number = CYCLES;
	ASSERT_EQ(0, thread_set_try(&first));
	EXPECT_TRUE(is_direct(&first));
	spin(WORK);
	second = thread_set_open(machine.counters);
	EXPECT_EQ(EBUSY, thread_set_try(&third));
	spin(WORK);
	EXPECT_TRUE(thread_set_has_counted(&first, 2 * WORK));
	EXPECT_TRUE(thread_set_has_counted(&second, WORK));

	thread_set_close(&second);
	EXPECT_TRUE(is_direct(&first));
}

CASE(nobody_else_has_access, NEED_EL0PMU)
{
	struct thread_set set = thread_set_open(1);
	struct bystander *bystander = bystander_start(ACCESS_NONE);

	spin_for(20);
	EXPECT_EQ(ACCESS_READ, el0_access());
	EXPECT_TRUE(bystander_finish(bystander));
	EXPECT_EQ(ACCESS_NONE, access_in_thread());
	EXPECT_EQ(ACCESS_NONE, access_in_child());
	EXPECT_TRUE(thread_set_keeps_counting(&set));
}

CASE(next_reader_sees_nothing_of_a_set, NEEDS)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		counter_open(ATTR(CYCLES, .disabled = 1, .enable_on_exec = 1));
		thread_set_open(machine.counters);
		spin(WORK);
		peer_turn(&peer);
		_exit(0);
	}
	thread_set_open(1);
	for (unsigned int number = 1; number < machine.counters; number++)
		EXPECT_EQ(0, el0_counter(number));
	EXPECT_TRUE(peer_finish(&peer));
}

CASE(next_reader_keeps_the_access_of_its_per_cpu_event, NEEDS)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		thread_set_open(1);
		for (int turn = 0; turn <= TURNS; turn++)
			peer_turn(&peer);
		_exit(0);
	}
	counter_open_in(ATTR(CYCLES), THIS_CPU, -1);
	for (int turn = 0; turn < TURNS; turn++) {
		peer_turn(&peer);
		ASSERT_EQ(ACCESS_READ, el0_access());
	}
	EXPECT_TRUE(peer_finish(&peer));
}

CASE(clearing_the_sysctl_harms_no_read, NEED_EL0PMU | NEED_SYSCTL)
{
	struct thread_set set = thread_set_open(1);

	setting_change(USER_ACCESS, 1);
	setting_change(USER_ACCESS, 0);
	EXPECT_TRUE(thread_set_keeps_counting(&set));
}

CASE(disabling_perf_events_stops_no_set, NEED_EL0PMU)
{
	struct thread_set set = thread_set_open(1);

	ASSERT_EQ(0, prctl(PR_TASK_PERF_EVENTS_DISABLE));
	EXPECT_TRUE(thread_set_keeps_counting(&set));
}

CASE(switches_are_reported_on_request, NEED_EL0PMU)
{
	struct thread_set set = thread_set_prepare(1);

	set.request.flags = EL0PMU_WATCH_SWITCHES;
	ASSERT_EQ(0, thread_set_try(&set));
	for_each_cpu(cpu) {
		unsigned int before = set.view->switches;

		move_to(cpu);
		sleep_ms(1);
		EXPECT_GT(set.view->switches, before);
		EXPECT_EQ(cpu, set.view->cpu);
	}
}

CASE(set_follows_its_thread, NEED_EL0PMU | NEED_SMP)
{
	struct thread_set set = thread_set_open(machine.capacity);
	u64 work = 0;

	/* The second lap finds its own old values parked on each CPU. */
	for (int lap = 0; lap < 3; lap++) {
		for_each_cpu(cpu) {
			move_to(cpu);
			EXPECT_TRUE(thread_set_keeps_counting(&set));
			work += WORK;
		}
	}
	EXPECT_TRUE(thread_set_has_counted(&set, work));
}

/* Calls @test with a plain event of each driver, in each scope. */
static void with_each_kind_of_event(METADATA, void (*test)(METADATA, struct perf_event_attr *attr,
							   enum scope scope))
{
	for (enum scope scope = THIS_TASK; scope <= THIS_CPU; scope++) {
		test(_metadata, ATTR(machine.work, .config1 = 0), scope);
		if (machine_has(NEED_HOST))
			test(_metadata, HOST_ATTR(machine.work), scope);
	}
}

static void expect_moved_aside(METADATA, struct perf_event_attr *attr, enum scope scope)
{
	struct counter event = counter_open_in(attr, scope, -1);
	struct thread_set set;

	spin(WORK);
	set = thread_set_open(machine.counters - 1);
	for (int nap = 0; nap < 3; nap++) {
		EXPECT_TRUE(is_direct(&set));
		spin(WORK);
		sleep_ms(1);
	}
	EXPECT_TRUE(thread_set_has_counted(&set, 3 * WORK));
	if (scope == THIS_TASK || machine_has(NEED_EXACT))
		EXPECT_TRUE(has_counted(&event, 4 * WORK));
	EXPECT_TRUE(always_ran(&event));
	thread_set_close(&set);
	counter_close(&event);
}

CASE(events_move_out_of_the_lowest_counters, NEEDS)
{
	with_each_kind_of_event(_metadata, expect_moved_aside);
}

static void expect_flexible_yield(METADATA, struct perf_event_attr *attr, enum scope scope)
{
	struct counter_set events;
	struct thread_set set;
	u64 work = 0;

	counter_set_open(&events, attr, scope, SEPARATE);
	set = thread_set_open(machine.counters - 1);
	for (int nap = 0; nap < 10; nap++) {
		work += spin_for(30);
		sleep_ms(1);
	}
	EXPECT_TRUE(thread_set_has_counted(&set, work));
	EXPECT_EQ(0, set.view->losses);
	/* They take turns on what is left, and their times say how much they ran. */
	if (scope == THIS_TASK && machine_has(NEED_EXACT))
		EXPECT_TRUE(scales_to(&events.at[0], work));

	thread_set_close(&set);
	spin_for(30);
	if (scope == THIS_TASK || machine_has(NEED_EXACT))
		for_each_counter(event, &events)
			EXPECT_TRUE(keeps_counting(event));
	counter_set_close(&events);
}

CASE(flexible_events_yield_to_a_set, NEEDS)
{
	with_each_kind_of_event(_metadata, expect_flexible_yield);
}

static void expect_first_come(METADATA, struct perf_event_attr *attr, enum scope scope)
{
	struct thread_set set = thread_set_prepare(machine.capacity);
	struct counter event;
	u64 counts[EL0PMU_MAX_COUNTERS];

	attr->pinned = 1;
	event = counter_open_in(attr, scope, -1);
	EXPECT_EQ(EBUSY, thread_set_try(&set));
	EXPECT_EQ(ACCESS_NONE, el0_access());
	counter_close(&event);

	ASSERT_EQ(0, thread_set_try(&set));
	event = counter_open_in(attr, scope, -1);
	/* As in perf, only the CPU's pinned events outrank a task's that came earlier. */
	EXPECT_EQ(scope == THIS_TASK, counter_in_error(&event));
	EXPECT_EQ(scope == THIS_TASK, thread_set_read(&set, counts));
	counter_close(&event);
	thread_set_close(&set);
}

CASE(a_set_ranks_as_a_tasks_pinned_event, NEEDS)
{
	with_each_kind_of_event(_metadata, expect_first_come);
}

static void expect_loss_and_return(METADATA, struct perf_event_attr *attr, bool while_asleep)
{
	struct thread_set set = thread_set_open(machine.counters);
	u64 counts[EL0PMU_MAX_COUNTERS];
	struct counter event;
	struct peer peer;

	attr->pinned = 1;
	spin(WORK);
	if (!while_asleep) {
		event = counter_open_in(attr, THIS_CPU, -1);
	} else if (peer_fork(&peer)) {
		counter_open_in(attr, THIS_CPU, -1);
		peer_turn(&peer);
		_exit(0);
	}

	spin(WORK);
	EXPECT_FALSE(thread_set_read(&set, counts));
	EXPECT_EQ(ACCESS_READ, el0_access());
	EXPECT_EQ(EBUSY, thread_set_resume(&set));
	if (while_asleep)
		REQUIRE(peer_finish(&peer));
	else
		counter_close(&event);

	/* It counts again at once, but cannot be read until its thread has taken note. */
	spin(WORK);
	EXPECT_FALSE(thread_set_read(&set, counts));
	EXPECT_EQ(0, thread_set_resume(&set));
	EXPECT_TRUE(thread_set_has_counted(&set, 2 * WORK));
	EXPECT_TRUE(is_direct(&set));
	EXPECT_EQ(2, set.view->losses);
	thread_set_close(&set);
}

CASE(a_lost_set_says_so_and_comes_back, NEEDS)
{
	for (int while_asleep = 0; while_asleep <= 1; while_asleep++) {
		expect_loss_and_return(_metadata, ATTR(INSTRUCTIONS, .config1 = 0), while_asleep);
		if (machine_has(NEED_HOST))
			expect_loss_and_return(_metadata, HOST_ATTR(INSTRUCTIONS), while_asleep);
	}
}

CASE(parked_counters_are_free_to_others, NEEDS)
{
	struct counter_set events;
	struct peer peer;

	if (peer_fork(&peer)) {
		struct thread_set set = thread_set_open(machine.capacity);

		spin(WORK);
		peer_turn(&peer);
		spin(WORK);
		_exit(!thread_set_has_counted(&set, 2 * WORK));
	}
	counter_set_open(&events, machine_has(NEED_HOST) ? HOST_ATTR(0) : ATTR(0), THIS_TASK,
			 GROUPED);
	spin(WORK);
	for_each_counter(event, &events)
		EXPECT_TRUE(has_counted(event, WORK));
	EXPECT_TRUE(peer_finish(&peer));
}

CASE(perf_record_goes_on_beside_a_set, NEEDS | NEED_HOST | NEED_SAMPLING)
{
	struct sampler sampler = sampler_open(HOST_ATTR(CYCLES, .sample_period = PERIOD),
					      THIS_TASK);
	struct thread_set set = thread_set_open(2);
	u64 work = spin_for(50);

	sleep_ms(1);
	work += spin_for(50);
	EXPECT_TRUE(thread_set_has_counted(&set, work));
	EXPECT_TRUE(sampled_every_period(&sampler));
}

CASE(global_cycles_takes_the_cycle_counter_from_a_set, NEEDS | NEED_CYCLE_COUNTER)
{
	struct thread_set first = thread_set_open(1), second = thread_set_prepare(1);
	u64 before;

	second.request.events[0].number = CYCLES;
	ASSERT_EQ(0, thread_set_try(&second));
	ASSERT_EQ(EL0PMU_CYCLE_COUNTER, second.view->counter[0]);
	setting_change(PARAMETERS "/global_cycles", 1);
	before = el0_cycles();
	spin(WORK);
	EXPECT_GE(el0_cycles() - before, least_cycles(WORK));
	EXPECT_EQ(ACCESS_CYCLES, access_in_thread());
	EXPECT_TRUE(thread_set_keeps_counting(&first) && thread_set_keeps_counting(&second));
}
