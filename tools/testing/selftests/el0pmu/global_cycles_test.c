// SPDX-License-Identifier: GPL-2.0-only
/* The module parameter that gives every task a free-running cycle counter. */
#include "lib/suite.h"

static void set_global(bool on)
{
	setting_change(PARAMETERS "/global_cycles", on);
}

/* The counter is the CPU's, so only time limits it from above. */
static bool has_advanced(u64 before, u64 instructions)
{
	u64 now = el0_cycles();
	bool right = now - before >= least_cycles(instructions) && now - before <= most_cycles();

	if (!right)
		note("PMCCNTR_EL0 went from %llu to %llu over %llu instructions", before, now,
		     instructions);
	return right;
}

static bool runs_freely(void)
{
	u64 before = el0_cycles();

	spin(WORK);
	sleep_ms(1);
	return has_advanced(before, WORK);
}

CASE(anyone_reads_cycles_and_nothing_else, NEED_EL0PMU)
{
	set_global(true);
	become_nobody();
	for_each_cpu(cpu) {
		move_to(cpu);
		EXPECT_EQ(ACCESS_CYCLES, el0_access());
		EXPECT_TRUE(runs_freely());
	}
}

CASE(can_be_turned_off_and_on, NEED_EL0PMU)
{
	struct counter_set set;

	for (int round = 0; round < 4; round++) {
		set_global(round < 2);
		for_each_cpu(cpu) {
			move_to(cpu);
			EXPECT_EQ(round < 2 ? ACCESS_CYCLES : ACCESS_NONE, el0_access());
		}
	}
	counter_set_open(&set, ATTR(0), THIS_TASK, GROUPED);
	EXPECT_TRUE(keeps_counting(&set.at[0]));
	counter_set_close(&set);
	set_global(true);
	EXPECT_TRUE(runs_freely());
}

CASE(counts_other_tasks_too, NEED_EL0PMU)
{
	u64 before;
	pid_t pid;

	set_global(true);
	before = el0_cycles();
	pid = child_fork();
	if (!pid)
		exec_self();
	EXPECT_EQ(ACCESS_CYCLES, child_status(pid));
	EXPECT_TRUE(has_advanced(before, WORK));
}

CASE(passes_2_32_without_an_interrupt, NEED_EL0PMU)
{
	u64 before, interrupts;

	set_global(true);
	interrupts = pmu_interrupts();
	before = el0_cycles();
	while (el0_cycles() - before < 2 * PAST_2_32)
		spin(10 * WORK);
	EXPECT_TRUE(has_advanced(before, 2 * PAST_2_32));
	EXPECT_EQ(interrupts, pmu_interrupts());
	EXPECT_FALSE(file_mentions("/proc/timer_list", EL0PMU_NAME));
	EXPECT_FALSE(file_mentions("/proc/timer_list", "perf_mux_hrtimer_handler"));
}

static void expect_undisturbed_by(METADATA, struct perf_event_attr *attr)
{
	for (enum scope scope = THIS_TASK; scope <= THIS_CPU; scope++) {
		u64 before = el0_cycles();
		struct counter cycles = counter_open_in(attr, scope, -1);

		EXPECT_TRUE(runs_freely());
		if (scope == THIS_TASK)
			EXPECT_TRUE(keeps_counting(&cycles));
		EXPECT_TRUE(always_ran(&cycles));
		counter_close(&cycles);
		EXPECT_EQ(ACCESS_CYCLES, el0_access());
		EXPECT_TRUE(runs_freely());
		EXPECT_TRUE(has_advanced(before, 2 * WORK));
	}
}

CASE(survives_readers, NEED_EL0PMU | NEED_COUNTERS)
{
	set_global(true);
	expect_undisturbed_by(_metadata, ATTR(CYCLES));
	expect_undisturbed_by(_metadata, ATTR(CYCLES, .config1 = 0));
}

CASE(survives_perf_stat, NEED_HOST | NEED_COUNTERS)
{
	set_global(true);
	expect_undisturbed_by(_metadata, HOST_ATTR(CYCLES));
}

CASE(survives_perf_record, NEED_HOST | NEED_COUNTERS | NEED_SAMPLING)
{
	set_global(true);
	expect_undisturbed_by(_metadata, HOST_ATTR(CYCLES, .sample_period = MILLION));
}

/* The kernel's driver starts the PMU while the reader's access is in the register. */
CASE(perf_user_beside_a_reader_gets_cycles_only, NEED_HOST | NEED_COUNTERS)
{
	struct peer peer;

	set_global(true);
	if (peer_fork(&peer)) {
		counter_open(HOST_ATTR(INSTRUCTIONS));
		peer_turn(&peer);
		_exit(el0_access() != ACCESS_CYCLES);
	}
	counter_open(ATTR(INSTRUCTIONS));
	counter_open_in(HOST_ATTR(INSTRUCTIONS), THIS_CPU, -1);
	EXPECT_TRUE(peer_finish(&peer));
}

CASE(survives_the_sysctl, NEED_EL0PMU | NEED_SYSCTL)
{
	set_global(true);
	setting_change(USER_ACCESS, 1);
	setting_change(USER_ACCESS, 0);
	for_each_cpu(cpu) {
		move_to(cpu);
		EXPECT_TRUE(runs_freely());
	}
}

/* The event that has the cycle counter must move, with its count whole. */
static void expect_takes_over_from(METADATA, struct perf_event_attr *attr)
{
	struct counter cycles = counter_open(attr);

	spin(WORK);
	set_global(true);
	EXPECT_TRUE(runs_freely());
	set_global(false);
	spin(WORK);
	EXPECT_TRUE(has_counted(&cycles, 3 * WORK));
	EXPECT_TRUE(always_ran(&cycles));
	counter_close(&cycles);
}

CASE(turned_on_under_a_reader, NEED_EL0PMU | NEED_COUNTERS)
{
	expect_takes_over_from(_metadata, ATTR(CYCLES));
}

CASE(turned_on_under_perf_stat, NEED_HOST | NEED_COUNTERS)
{
	expect_takes_over_from(_metadata, HOST_ATTR(CYCLES));
	expect_takes_over_from(_metadata, HOST_ATTR(CYCLES, .pinned = 1));
}

CASE(survives_hotplug, NEED_EL0PMU | NEED_HOTPLUG)
{
	u64 before;

	cpu_set_online(machine.cpus[1], false);
	set_global(true);
	cpu_set_online(machine.cpus[1], true);
	move_to(machine.cpus[1]);
	before = el0_cycles();
	EXPECT_TRUE(runs_freely());

	cpu_set_online(machine.cpus[1], false);
	cpu_set_online(machine.cpus[1], true);
	move_to(machine.cpus[1]);
	EXPECT_EQ(ACCESS_CYCLES, el0_access());
	EXPECT_TRUE(runs_freely());
	EXPECT_TRUE(has_advanced(before, 2 * WORK));
}

static void expect_lent_to(METADATA, struct perf_event_attr *attr)
{
	struct peer peer;
	u64 before;

	set_global(true);
	spin(10 * WORK);
	before = el0_cycles();
	if (peer_fork(&peer)) {
		counter_open(attr);
		for (u64 work = WORK; work <= 2 * WORK; work += WORK) {
			spin(WORK);
			REQUIRE(count_matches(CYCLES, el0_cycles(), work));
			peer_turn(&peer);
		}
		if (el0_access() & ACCESS_WRITE)
			write_sysreg(pmcr_el0, PMCR_RESET_CYCLES);
		_exit(0);
	}
	EXPECT_TRUE(has_advanced(before, 0));
	EXPECT_EQ(ACCESS_CYCLES, el0_access());
	EXPECT_TRUE(runs_freely());
	before = el0_cycles();
	peer_turn(&peer);
	EXPECT_TRUE(peer_finish(&peer));
	EXPECT_TRUE(has_advanced(before, 0));
	EXPECT_TRUE(runs_freely());
}

CASE(run_threads_see_their_own_cycles, NEED_EL0PMU)
{
	expect_lent_to(_metadata, RUN_ATTR());
}

CASE(own_pmu_threads_see_their_own_cycles, NEED_EL0PMU)
{
	expect_lent_to(_metadata, OWN_PMU_ATTR());
}

CASE(lasts_from_load_to_unload, NEED_RELOAD)
{
	module_unload();
	module_load("global_cycles=1");
	for_each_cpu(cpu) {
		move_to(cpu);
		EXPECT_TRUE(runs_freely());
	}
	module_unload();
	for_each_cpu(cpu) {
		move_to(cpu);
		EXPECT_EQ(ACCESS_NONE, el0_access());
	}
	if (machine_has(NEED_HOST)) {
		struct counter_set set;

		counter_set_open(&set, HOST_ATTR(0), THIS_TASK, GROUPED);
		EXPECT_TRUE(keeps_counting(&set.at[0]));
	}
}
