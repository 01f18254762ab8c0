// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading. */
#include <sys/klog.h>

#include "lib/suite.h"

#define TASK_CLOCK	ATTR(PERF_COUNT_SW_TASK_CLOCK, .type = PERF_TYPE_SOFTWARE)

static void count_in_a_child(void)
{
	pid_t pid = child_fork();

	if (!pid) {
		struct counter counter = counter_open(ATTR(machine.work));

		_exit(!keeps_counting(&counter));
	}
	REQUIRE(!child_status(pid));
}

CASE(unload_removes_the_pmu, NEED_RELOAD)
{
	count_in_a_child();
	module_unload();
	EXPECT_FALSE(file_exists(EL0PMU_SYSFS));
	EXPECT_EQ(ENOENT, open_error(ATTR(CYCLES)));
	for_each_cpu(cpu) {
		move_to(cpu);
		EXPECT_EQ(ACCESS_NONE, el0_access());
	}
	module_load("");
	count_in_a_child();
}

/* Such a kernel has put the state of all hardware PMUs into ours. */
CASE(only_hardware_pmu_of_an_old_kernel_stays, NEED_KEPT)
{
	EXPECT_GT(file_number("/sys/module/" EL0PMU_NAME "/refcnt"), 0);
}

CASE(parameters_have_safe_defaults, NEED_RELOAD)
{
	module_unload();
	module_load("");
	EXPECT_EQ(-1, file_number(PARAMETERS "/access_gid"));
	EXPECT_EQ(ACCESS_NONE, el0_access());

	module_unload();
	module_load("access_gid=4242");
	EXPECT_EQ(4242, file_number(PARAMETERS "/access_gid"));
}

CASE(event_holds_the_module, NEED_RELOAD)
{
	struct counter counter = counter_open(ATTR(machine.work));

	ASSERT_EQ(EAGAIN, module_try_unload());
	close(counter.fd);
	/* The mapping keeps the event. */
	ASSERT_EQ(EAGAIN, module_try_unload());
	spin(WORK);
	EXPECT_TRUE(count_matches(counter.event, el0_read(&counter), WORK));
}

CASE(generic_event_holds_the_module, NEED_RELOAD)
{
	counter_open(ATTR(PERF_COUNT_HW_CPU_CYCLES, .type = PERF_TYPE_HARDWARE));
	ASSERT_EQ(EAGAIN, module_try_unload());
}

/*
 * A task's context can outlive its events and still point to their PMU. The
 * module may stay until the task has gone, but must not go while it is needed.
 */
static void expect_sleeper_survives(METADATA, struct peer *sleeper)
{
	bool unloaded;

	sleep_ms(50);
	unloaded = !module_try_unload();
	sleep_ms(50);
	EXPECT_TRUE(peer_finish(sleeper));
	if (!unloaded)
		module_unload();
}

static _Noreturn void sleep_then_use_perf(struct peer *peer)
{
	peer_turn(peer);
	sleep_ms(1);
	if (machine_has(NEED_HOST)) {
		struct counter theirs = counter_open(HOST_ATTR(machine.work));

		REQUIRE(keeps_counting(&theirs));
	}
	_exit(el0_access() || access_in_child());
}

CASE(unload_after_a_close_on_a_sleeping_task, NEED_RELOAD)
{
	struct peer peer;

	if (peer_fork(&peer))
		sleep_then_use_perf(&peer);
	close(event_open(ATTR(CYCLES), peer.pid, -1, -1));
	expect_sleeper_survives(_metadata, &peer);
}

CASE(unload_after_a_failed_open_on_a_sleeping_task, NEED_RELOAD)
{
	struct peer peer;
	int leader;

	if (peer_fork(&peer))
		sleep_then_use_perf(&peer);
	/* The core finds the context first, and then that the leader is another task's. */
	leader = event_open(ATTR(PERF_COUNT_SW_DUMMY, .type = PERF_TYPE_SOFTWARE), 0, -1, -1);
	EXPECT_EQ(-EINVAL, event_try(ATTR(CYCLES), peer.pid, -1, leader));
	expect_sleeper_survives(_metadata, &peer);
}

CASE(unload_after_inheritance_by_a_sleeping_task, NEED_RELOAD)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		int fd = event_open(ATTR(CYCLES, .inherit = 1), 0, -1, -1);
		struct peer heir;

		if (peer_fork(&heir)) {
			close(fd);
			sleep_then_use_perf(&heir);
		}
		close(fd);
		peer_turn(&peer);
		_exit(!peer_finish(&heir));
	}
	expect_sleeper_survives(_metadata, &peer);
}

/* The core makes the task's context for the leader's PMU before it refuses the member. */
CASE(unload_after_a_software_member_on_the_wrong_task, NEED_RELOAD)
{
	struct peer peer;
	int leader;

	if (peer_fork(&peer))
		sleep_then_use_perf(&peer);
	leader = event_open(ATTR(CYCLES), 0, -1, -1);
	EXPECT_EQ(-EINVAL, event_try(TASK_CLOCK, peer.pid, -1, leader));
	close(leader);
	expect_sleeper_survives(_metadata, &peer);
}

/* Here it is a member, and not a leader, for which the core makes the task's context. */
CASE(unload_after_a_member_of_a_software_leader, NEED_RELOAD)
{
	int leader = event_open(TASK_CLOCK, 0, -1, -1);

	close(event_open(ATTR(CYCLES), 0, -1, leader));
	close(leader);
	module_unload();
}

/* Between children with the same inherited events, the core swaps whole contexts. */
CASE(unload_after_contexts_were_swapped, NEED_RELOAD)
{
	int fd = event_open(ATTR(CYCLES, .config1 = 0, .inherit = 1), 0, -1, -1);
	struct peer peers[3];

	for (size_t i = 0; i < ARRAY_SIZE(peers); i++) {
		if (!peer_fork(&peers[i]))
			continue;
		close(fd);
		peer_turn(&peers[i]);
		for (int turn = 0; turn < 5 + (int)i; turn++)
			sched_yield();
		sleep_then_use_perf(&peers[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(peers); i++)
		peer_wake(&peers[i]);
	sleep_ms(20);
	close(fd);
	module_unload();
	for (size_t i = 0; i < ARRAY_SIZE(peers); i++)
		EXPECT_TRUE(peer_finish(&peers[i]));
}

/* From 6.2, a software event stays on the list of the PMU whose group it was in. */
CASE(software_event_outlives_its_group, NEED_RELOAD)
{
	for (int software_leads = 0; software_leads <= 1; software_leads++) {
		int leader = event_open(software_leads ? TASK_CLOCK : ATTR(CYCLES), 0, -1, -1);
		int member = event_open(software_leads ? ATTR(CYCLES) : TASK_CLOCK, 0, -1, leader);
		struct counter clock = { software_leads ? leader : member };
		bool unloaded;
		u64 before;

		close(software_leads ? member : leader);
		sleep_ms(20);
		unloaded = !module_try_unload();
		before = sys_read(&clock);
		sleep_ms(20);
		spin(WORK);
		EXPECT_GT(sys_read(&clock), before);

		counter_close(&clock);
		if (!unloaded)
			module_unload();
		module_load("");
	}
}

/* Here the context was made for el0pmu, and lives on for the kernel's event. */
CASE(unload_while_the_task_has_a_kernel_event, NEED_RELOAD | NEED_HOST | NEED_COUNTERS)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		struct counter ours = counter_open(ATTR(INSTRUCTIONS));
		struct counter theirs = counter_open(HOST_ATTR(INSTRUCTIONS));

		counter_close(&ours);
		peer_turn(&peer);
		_exit(!keeps_counting(&theirs) || access_in_child());
	}
	expect_sleeper_survives(_metadata, &peer);
}

CASE(unload_after_multiplexing_on_a_cpu, NEED_RELOAD)
{
	struct counter_set sets[2];

	counter_set_open(&sets[0], ATTR(0, .config1 = 0), THIS_CPU, SEPARATE);
	counter_set_open(&sets[1], ATTR(0, .config1 = 0), THIS_CPU, SEPARATE);
	spin_for(20);
	counter_set_close(&sets[0]);
	counter_set_close(&sets[1]);
	/* The rotation timer may still be armed. */
	module_unload();
	spin_for(30);
	EXPECT_FALSE(module_is_loaded());
}

/* Unloads and loads, each with work before and after. Returns the work. */
static u64 work_across_reloads(void)
{
	u64 work = 0;

	for (int round = 0; round < 2; round++) {
		work += spin_for(20);
		module_unload();
		work += spin_for(20);
		module_load("");
	}
	return work + spin_for(20);
}

CASE(perf_stat_across_reloads, NEED_RELOAD | NEED_HOST)
{
	struct counter_set set;
	u64 work;

	counter_set_open(&set, HOST_ATTR(0), THIS_TASK, GROUPED);
	work = work_across_reloads();
	for_each_counter(counter, &set) {
		EXPECT_TRUE(has_counted(counter, work));
		EXPECT_TRUE(always_ran(counter));
	}
}

CASE(perf_record_across_reloads, NEED_RELOAD | NEED_HOST | NEED_SAMPLING | NEED_COUNTERS)
{
	struct sampler sampler = sampler_open(HOST_ATTR(CYCLES, .sample_period = PERIOD), THIS_CPU);
	u64 work = work_across_reloads();

	EXPECT_TRUE(sampled_every_period(&sampler));
	if (machine_has(NEED_EXACT))
		EXPECT_TRUE(has_counted(&sampler.counter, work));
}

CASE(kernels_reader_across_reloads, NEED_RELOAD | NEED_HOST | NEED_HOST_RDPMC)
{
	struct counter theirs;

	setting_change(USER_ACCESS, 1);
	theirs = counter_open(HOST_ATTR(machine.work, .config1 = EL0PMU_RDPMC));
	module_unload();
	EXPECT_TRUE(keeps_counting(&theirs));
	module_load("");
	EXPECT_TRUE(keeps_counting(&theirs));
}

CASE(kernels_driver_gets_everything_back, NEED_RELOAD | NEED_HOST)
{
	struct counter_set set;

	count_in_a_child();
	module_unload();
	counter_set_open(&set, HOST_ATTR(0, .pinned = 1), THIS_TASK, GROUPED);
	spin(PAST_2_32);
	for_each_counter(counter, &set)
		EXPECT_TRUE(has_counted(counter, PAST_2_32));

	event_try(ATTR(PERF_COUNT_HW_CPU_CYCLES, .type = PERF_TYPE_HARDWARE), 0, -1, -1);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

static unsigned int log_lines_about(const char *topic)
{
	enum { READ_ALL = 3, SIZE_BUFFER = 10 };
	int size = klogctl(SIZE_BUFFER, NULL, 0);
	char *log = calloc(size + 1, 1);
	unsigned int lines = 0;

	REQUIRE(log && klogctl(READ_ALL, log, size) > 0);
	for (char *line = strtok(log, "\n"); line; line = strtok(NULL, "\n"))
		lines += strstr(line, EL0PMU_NAME) && strstr(line, topic);
	free(log);
	return lines;
}

CASE(machine_without_a_pmu_is_refused, NEED_NO_PMU)
{
	unsigned int lines = log_lines_about("PMUv3");

	EXPECT_EQ(ENODEV, module_try_load(""));
	EXPECT_EQ(lines + 1, log_lines_about("PMUv3"));
	EXPECT_FALSE(module_is_loaded());
}
