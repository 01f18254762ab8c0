// SPDX-License-Identifier: GPL-2.0-only
/* The event behind `el0pmu run`: a bare mrs gives each thread its own cycles. */
#include "lib/suite.h"

#define ROUNDS	6

/* Tasks do different amounts of work, so one that got another's counter would see it. */
static void watch_cycles(unsigned int weight)
{
	u64 work = weight * MILLION, before = el0_cycles();

	for (unsigned int round = 0; round < ROUNDS; round++) {
		u64 after;

		spin(work);
		if (round % 3 == 2)
			move_to(machine.cpus[(round / 3 + weight) % machine.nr_cpus]);
		else if (round % 3)
			sleep_ms(1);
		else
			sched_yield();
		after = el0_cycles();
		if (after < before)
			fail("PMCCNTR_EL0 went back from %llu to %llu", before, after);
		REQUIRE(count_matches(CYCLES, after - before, work));
		before = after;
	}
}

static void *watch_in_thread(void *weight)
{
	watch_cycles((long)weight);
	return NULL;
}

static void watch_in_threads(unsigned int weight)
{
	pthread_t first = thread_start(watch_in_thread, (void *)(weight + 1L));
	pthread_t second = thread_start(watch_in_thread, (void *)(weight + 3L));

	watch_cycles(weight);
	thread_join(first);
	thread_join(second);
}

CASE(one_thread, NEED_NOTHING)
{
	counter_open(RUN_ATTR());
	watch_cycles(1);
}

/* The core may swap the contexts of two such threads without telling the driver. */
CASE(threads_on_one_cpu, NEED_NOTHING)
{
	machine.nr_cpus = 1;
	counter_open(RUN_ATTR());
	watch_in_threads(1);
}

static void *watch_family(void *depth_left)
{
	long depth = (long)depth_left;
	pthread_t thread;
	pid_t pid;

	if (!depth)
		return watch_in_thread((void *)1);

	pid = child_fork();
	if (!pid) {
		spin(depth * MILLION);
		watch_family((void *)(depth - 1));
		_exit(0);
	}
	thread = thread_start(watch_family, (void *)(depth - 1));
	watch_cycles(depth + 1);
	thread_join(thread);
	REQUIRE(!child_status(pid));
	return NULL;
}

CASE(any_depth_of_fork_and_clone, NEED_NOTHING)
{
	counter_open(RUN_ATTR());
	watch_family((void *)3);
}

/* As `el0pmu run` does it: the opener is not among the counted tasks. */
CASE(opened_on_a_child, NEED_NOTHING)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		peer_turn(&peer);
		watch_family((void *)2);
		exec_self();
	}
	counter_open_on(RUN_ATTR(), peer.pid, -1, -1);
	peer_wake(&peer);
	EXPECT_EQ(ACCESS_READ, child_status(peer.pid));
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

/* A task that ends adds its count to the first event, which is a running thread's too. */
CASE(exits_of_children_do_not_show, NEED_NOTHING)
{
	struct counter total = counter_open(RUN_ATTR());
	u64 before = el0_cycles();

	for (int i = 0; i < 3; i++) {
		thread_join(thread_start(watch_in_thread, (void *)5));
		sleep_ms(1);
	}
	EXPECT_TRUE(count_matches(CYCLES, el0_cycles() - before, 0));
	EXPECT_TRUE(has_counted(&total, 3 * ROUNDS * 5 * MILLION));
}

CASE(grandchildren_outlive_the_first_task, NEED_NOTHING)
{
	int *verdict = shared_alloc(sizeof(*verdict)), ends[2];
	pid_t pid;

	ASSERT_EQ(0, pipe(ends));
	pid = child_fork();
	if (!pid) {
		counter_open(RUN_ATTR());
		if (fork())
			_exit(0);
		sleep_ms(5);
		watch_in_threads(1);
		*verdict = 1;
		_exit(0);
	}
	close(ends[1]);
	EXPECT_EQ(0, child_status(pid));
	EXPECT_EQ(0, read(ends[0], &pid, 1));
	EXPECT_EQ(1, *verdict);
}

CASE(passes_2_32, NEED_NOTHING)
{
	counter_open(RUN_ATTR());
	for (u64 work = PAST_2_32 / 4; work <= 2 * PAST_2_32; work += PAST_2_32 / 4) {
		spin(PAST_2_32 / 4);
		sleep_ms(1);
		ASSERT_TRUE(count_matches(CYCLES, el0_cycles(), work));
	}
}

/* The rival takes the cycle counter first, and again whenever our threads sleep. */
static void expect_rival_moves_aside(METADATA, struct perf_event_attr *attr, enum scope scope)
{
	struct counter rival = counter_open_in(attr, scope, -1);
	struct counter run = counter_open(RUN_ATTR());

	machine.nr_cpus = 1;
	watch_in_threads(1);
	EXPECT_TRUE(always_ran(&rival));
	if (scope == THIS_TASK || machine_has(NEED_EXACT))
		EXPECT_TRUE(has_counted(&rival, ROUNDS * MILLION * (scope == THIS_CPU ? 7 : 1)));
	counter_close(&rival);

	rival = counter_open_in(attr, scope, -1);
	watch_cycles(1);
	EXPECT_TRUE(always_ran(&rival));
	counter_close(&rival);
	counter_close(&run);
}

CASE(keeps_the_cycle_counter_from_el0pmu_events, NEED_EL0PMU | NEED_COUNTERS)
{
	expect_rival_moves_aside(_metadata, ATTR(CYCLES), THIS_TASK);
	expect_rival_moves_aside(_metadata, ATTR(CYCLES, .pinned = 1), THIS_TASK);
	expect_rival_moves_aside(_metadata, ATTR(CYCLES, .pinned = 1), THIS_CPU);
}

CASE(keeps_the_cycle_counter_from_perf_stat, NEED_HOST | NEED_COUNTERS)
{
	expect_rival_moves_aside(_metadata, HOST_ATTR(CYCLES), THIS_TASK);
	expect_rival_moves_aside(_metadata, HOST_ATTR(CYCLES), THIS_CPU);
}

/* The hard-lockup watchdog's event is of this kind. */
CASE(keeps_the_cycle_counter_from_a_pinned_sampler, NEED_HOST | NEED_COUNTERS | NEED_SAMPLING)
{
	struct sampler sampler = sampler_open(HOST_ATTR(CYCLES, .pinned = 1,
							.sample_period = PERIOD), THIS_CPU);

	machine.nr_cpus = 1;
	counter_open(RUN_ATTR());
	watch_in_threads(10);
	sampler_drain(&sampler);
	EXPECT_TRUE(always_ran(&sampler.counter));
	EXPECT_GT(sampler.samples, 0);
}

CASE(survives_multiplexing_around_it, NEED_EL0PMU | NEED_COUNTERS)
{
	struct counter_set ours, theirs;

	counter_open(RUN_ATTR());
	counter_set_open(&ours, ATTR(0, .inherit = 1), THIS_TASK, SEPARATE);
	if (machine_has(NEED_HOST))
		counter_set_open(&theirs, HOST_ATTR(0, .inherit = 1), THIS_TASK, SEPARATE);
	watch_in_threads(5);
}

/* `el0pmu run` inside `el0pmu run`. */
CASE(nested, NEED_EL0PMU | NEED_COUNTERS)
{
	struct counter outer = counter_open(RUN_ATTR()), inner;

	spin(WORK);
	inner = counter_open(RUN_ATTR());
	watch_in_threads(1);
	EXPECT_TRUE(always_ran(&outer));
	EXPECT_TRUE(always_ran(&inner));
}
