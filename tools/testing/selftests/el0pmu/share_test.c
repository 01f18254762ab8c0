// SPDX-License-Identifier: GPL-2.0-only
/* el0pmu and the kernel's driver on one set of counters. */
#include "lib/suite.h"

enum driver { OURS, KERNELS };

#define DRIVER_ATTR(driver, event, ...) \
	((driver) == OURS ? ATTR(event, __VA_ARGS__) : HOST_ATTR(event, __VA_ARGS__))

CASE(both_count_at_once, NEED_HOST | NEED_COUNTERS)
{
	struct counter theirs = counter_open(HOST_ATTR(INSTRUCTIONS));
	struct counter ours = counter_open(ATTR(INSTRUCTIONS));

	for (u64 work = WORK; work <= 3 * WORK; work += WORK) {
		spin(WORK);
		sleep_ms(1);
		EXPECT_TRUE(has_counted(&ours, work));
		EXPECT_TRUE(has_counted(&theirs, work));
	}
	EXPECT_TRUE(always_ran(&ours));
	EXPECT_TRUE(always_ran(&theirs));
}

CASE(either_may_hold_the_cycle_counter, NEED_HOST | NEED_COUNTERS)
{
	for (enum driver first = OURS; first <= KERNELS; first++) {
		struct counter holder = counter_open_in(DRIVER_ATTR(first, CYCLES), THIS_CPU, -1);
		struct counter other = counter_open(DRIVER_ATTR(!first, CYCLES));

		EXPECT_TRUE(keeps_counting(&other));
		EXPECT_TRUE(always_ran(&other));
		EXPECT_TRUE(always_ran(&holder));
		counter_close(&holder);
		EXPECT_TRUE(keeps_counting(&other));
		counter_close(&other);
	}
}

/* The kernel's driver stops the PMU, and rewrites PMUSERENR_EL0, as it pleases. */
CASE(reader_survives_perf_stat, NEED_HOST | NEED_COUNTERS)
{
	struct counter ours = counter_open(ATTR(INSTRUCTIONS));

	for (enum scope scope = THIS_TASK; scope <= THIS_CPU; scope++) {
		struct counter theirs = counter_open_in(HOST_ATTR(CYCLES), scope, -1);

		EXPECT_TRUE(keeps_counting(&ours));
		counter_disable(&theirs);
		EXPECT_TRUE(keeps_counting(&ours));
		counter_enable(&theirs);
		EXPECT_TRUE(keeps_counting(&ours));
		counter_close(&theirs);
		EXPECT_TRUE(keeps_counting(&ours));
	}
}

CASE(perf_stat_survives_a_reader, NEED_HOST | NEED_COUNTERS)
{
	struct counter theirs = counter_open(HOST_ATTR(INSTRUCTIONS));

	for (enum scope scope = THIS_TASK; scope <= THIS_CPU; scope++) {
		struct counter ours = counter_open_in(ATTR(CYCLES), scope, -1);

		EXPECT_TRUE(keeps_counting(&theirs));
		counter_close(&ours);
		EXPECT_TRUE(keeps_counting(&theirs));
	}
}

/* Both remember what they last wrote to a counter's type register, or should not. */
CASE(counter_is_reprogrammed_after_the_other_driver, NEED_HOST)
{
	struct counter_set set;
	struct peer peer;

	if (peer_fork(&peer)) {
		counter_set_open(&set, HOST_ATTR(0, .exclude_user = 1, .exclude_kernel = 0),
				 THIS_TASK, GROUPED);
		for (int turn = 0; turn < 4; turn++)
			peer_turn(&peer);
		_exit(0);
	}
	counter_set_open(&set, ATTR(0), THIS_TASK, GROUPED);
	for (u64 work = WORK; work <= 3 * WORK; work += WORK) {
		peer_turn(&peer);
		spin(WORK);
		for_each_counter(counter, &set)
			EXPECT_TRUE(has_counted(counter, work));
	}
	EXPECT_TRUE(peer_finish(&peer));
}

CASE(perf_record_beside_a_reader, NEED_HOST | NEED_SAMPLING | NEED_COUNTERS)
{
	struct bystander *bystander = bystander_start(ACCESS_NONE);

	for (enum scope scope = THIS_TASK; scope <= THIS_CPU; scope++) {
		struct sampler theirs = sampler_open(HOST_ATTR(CYCLES, .sample_period = PERIOD),
						     scope);
		struct counter ours = counter_open(ATTR(INSTRUCTIONS));

		while (sys_read(&theirs.counter) < 20 * PERIOD)
			ASSERT_TRUE(keeps_counting(&ours));
		EXPECT_TRUE(sampled_every_period(&theirs));
		counter_close(&ours);
		sampler_close(&theirs);
	}
	EXPECT_TRUE(bystander_finish(bystander));
}

CASE(reader_wraps_after_the_kernels_driver_had_its_counter, NEED_HOST | NEED_COUNTERS)
{
	struct counter ours = counter_open(ATTR(INSTRUCTIONS, .disabled = 1));
	struct counter_set theirs;

	counter_enable(&ours);
	counter_disable(&ours);
	counter_set_open(&theirs, HOST_ATTR(0), THIS_TASK, GROUPED);
	counter_set_close(&theirs);
	counter_enable(&ours);
	spin(2 * PAST_2_32);
	EXPECT_TRUE(has_counted(&ours, 2 * PAST_2_32));
}

CASE(kernels_own_el0_access_still_works, NEED_HOST | NEED_HOST_RDPMC | NEED_COUNTERS)
{
	struct counter theirs;
	int granted;

	setting_change(USER_ACCESS, 1);
	theirs = counter_open(HOST_ATTR(INSTRUCTIONS, .config1 = EL0PMU_RDPMC));
	/* Where the kernel's driver avoids the cycle counter, it may grant no access to it. */
	granted = machine_has(NEED_CYCLE_COUNTER) ? ACCESS_READ : el0_access() | ACCESS_EVENTS;
	for (u64 rdpmc = 0; rdpmc <= EL0PMU_RDPMC; rdpmc += EL0PMU_RDPMC) {
		struct counter ours = counter_open(ATTR(INSTRUCTIONS, .config1 = rdpmc));

		ASSERT_EQ(rdpmc ? ACCESS_READ : granted, el0_access());
		sleep_ms(1);
		ASSERT_EQ(rdpmc ? ACCESS_READ : granted, el0_access());
		counter_close(&ours);
		ASSERT_EQ(granted, el0_access());
		EXPECT_TRUE(keeps_counting(&theirs));
	}
}

struct contest {
	enum driver driver;
	enum scope pinned_scope, flexible_scope;
	enum grouping grouping;
};

/* The core orders the two PMUs by which was used first, so both orders are tried. */
static void expect_pinned_wins(METADATA, struct contest contest, bool pinned_first)
{
	struct perf_event_attr *attr = DRIVER_ATTR(contest.driver, machine.work, .pinned = 1);
	struct counter_set flexible;
	struct counter pinned;
	u64 ran;

	if (pinned_first)
		pinned = counter_open_in(attr, contest.pinned_scope, -1);
	counter_set_open(&flexible, DRIVER_ATTR(!contest.driver, 0), contest.flexible_scope,
			 contest.grouping);
	if (!pinned_first)
		pinned = counter_open_in(attr, contest.pinned_scope, -1);

	spin_for(15);
	sleep_ms(1);
	ran = sys_reading(&flexible.at[0]).running;
	spin_for(5);
	/* A group that cannot have every counter has none, and says so. */
	if (contest.grouping == GROUPED)
		EXPECT_EQ(ran, sys_reading(&flexible.at[0]).running);
	EXPECT_TRUE(!counter_in_error(&pinned) && always_ran(&pinned))
		TH_LOG("pinned scope %d, flexible scope %d, grouping %d, pinned first %d",
		       contest.pinned_scope, contest.flexible_scope, contest.grouping,
		       pinned_first);

	counter_close(&pinned);
	spin_for(25);
	EXPECT_LT(ran, sys_reading(&flexible.at[0]).running)
		TH_LOG("did not resume: pinned scope %d, flexible scope %d, pinned first %d",
		       contest.pinned_scope, contest.flexible_scope, pinned_first);
	counter_set_close(&flexible);
}

/* A CPU's flexible events are scheduled after a task's pinned ones, so all four must work. */
static void expect_pinned_always_wins(METADATA, enum driver driver)
{
	for (int choice = 0; choice < 16; choice++)
		expect_pinned_wins(_metadata, (struct contest) {
			.driver = driver,
			.pinned_scope = !!(choice & 1),
			.flexible_scope = !!(choice & 2),
			.grouping = !!(choice & 4),
		}, choice & 8);
}

CASE(kernels_pinned_event_beats_our_flexible_ones, NEED_HOST)
{
	expect_pinned_always_wins(_metadata, KERNELS);
}

CASE(our_pinned_event_beats_the_kernels_flexible_ones, NEED_HOST)
{
	expect_pinned_always_wins(_metadata, OURS);
}

CASE(group_that_gave_way_has_honest_counts, NEED_HOST)
{
	struct counter_set group;
	struct counter pinned;
	u64 work;

	counter_set_open(&group, ATTR(0), THIS_TASK, GROUPED);
	work = spin_for(100);
	pinned = counter_open(HOST_ATTR(machine.work, .pinned = 1));
	for_each_counter(counter, &group)
		EXPECT_EQ(EL0PMU_INDEX_NONE, counter_index(counter));
	spin_for(100);
	for_each_counter(counter, &group) {
		struct reading reading = sys_reading(counter);

		EXPECT_TRUE(has_counted(counter, work));
		EXPECT_LT(reading.running, reading.enabled * if_lean(55, 75) / 100);
	}
	EXPECT_TRUE(always_ran(&pinned));
}

CASE(pinned_events_of_both_do_not_share_a_counter, NEED_HOST)
{
	for (enum driver first = OURS; first <= KERNELS; first++) {
		for (enum scope scope = THIS_TASK; scope <= THIS_CPU; scope++) {
			struct counter_set older;
			struct counter extra;

			counter_set_open(&older, DRIVER_ATTR(first, 0, .pinned = 1), scope,
					 GROUPED);
			extra = counter_open_in(DRIVER_ATTR(!first, machine.work, .pinned = 1),
						scope, -1);
			EXPECT_TRUE(counter_in_error(&extra));
			for_each_counter(counter, &older)
				EXPECT_TRUE(keeps_counting(counter));
			counter_close(&extra);
			counter_set_close(&older);
		}
	}
}

/* The child sleeps while they are opened, so the core meets them all at its next switch. */
CASE(older_pinned_events_win_whichever_driver_comes_first, NEED_HOST | NEED_COUNTERS)
{
	for (enum driver first = OURS; first <= KERNELS; first++) {
		struct counter events[EL0PMU_MAX_COUNTERS + 1];
		struct peer child;

		if (peer_fork(&child)) {
			peer_turn(&child);
			spin(WORK);
			peer_turn(&child);
			_exit(0);
		}

		/* The other driver has the last that fits, and one too many. */
		for (unsigned int i = 0; i <= machine.counters; i++) {
			enum driver driver = first ^ (i + 1 >= machine.counters);

			events[i] = counter_open_on(DRIVER_ATTR(driver, INSTRUCTIONS, .pinned = 1),
						    child.pid, -1, -1);
		}
		peer_turn(&child);
		for (unsigned int i = 0; i <= machine.counters; i++) {
			EXPECT_EQ(counter_in_error(&events[i]), i == machine.counters);
			counter_close(&events[i]);
		}
		EXPECT_TRUE(peer_finish(&child));
	}
}

/* Each driver wants every counter, so a fair share is a half. */
static void expect_fair_shares(METADATA, enum scope ours, enum scope kernels,
			       enum grouping grouping)
{
	for (enum driver first = OURS; first <= KERNELS; first++) {
		struct counter_set sets[2];
		u64 work;

		for (int i = 0; i < 2; i++) {
			enum driver driver = first ^ i;

			counter_set_open(&sets[driver], DRIVER_ATTR(driver, 0),
					 driver == OURS ? ours : kernels, grouping);
		}
		work = spin_for(800);
		for (enum driver driver = OURS; driver <= KERNELS; driver++) {
			u64 percent = 0;

			for_each_counter(counter, &sets[driver]) {
				struct reading reading = sys_reading(counter);

				percent += 100 * reading.running / reading.enabled;
				EXPECT_TRUE(scales_to(counter, work));
			}
			percent /= sets[driver].size;
			EXPECT_GE(percent, if_lean(40, 25))
				TH_LOG("driver %d, opened %s", driver,
				       driver == first ? "first" : "second");
		}
		counter_set_close(&sets[OURS]);
		counter_set_close(&sets[KERNELS]);
	}
}

CASE(fair_in_one_task, NEED_HOST)
{
	expect_fair_shares(_metadata, THIS_TASK, THIS_TASK, SEPARATE);
}

CASE(fair_between_whole_groups, NEED_HOST)
{
	expect_fair_shares(_metadata, THIS_TASK, THIS_TASK, GROUPED);
}

CASE(fair_beside_the_kernels_per_cpu_events, NEED_HOST)
{
	expect_fair_shares(_metadata, THIS_TASK, THIS_CPU, SEPARATE);
}

CASE(fair_beside_our_per_cpu_events, NEED_HOST)
{
	expect_fair_shares(_metadata, THIS_CPU, THIS_TASK, SEPARATE);
}

CASE(fair_between_per_cpu_groups, NEED_HOST)
{
	expect_fair_shares(_metadata, THIS_CPU, THIS_CPU, GROUPED);
}

/* Its event is the kernel's own, so it shows only as the counter that we lose. */
CASE(watchdog_gets_a_counter, NEED_HOST | NEED_WATCHDOG | NEED_COUNTERS)
{
	struct counter_set set;
	unsigned int running = 0;

	counter_set_open(&set, ATTR(0), THIS_TASK, SEPARATE);
	setting_change(SYSCTL("nmi_watchdog"), 1);
	for_each_counter(counter, &set)
		running += counter_index(counter) != EL0PMU_INDEX_NONE;
	EXPECT_LT(running, set.size);
	counter_set_close(&set);

	set.at[0] = counter_open(ATTR(CYCLES));
	spin(PAST_2_32);
	EXPECT_TRUE(has_counted(&set.at[0], PAST_2_32));
}

/* Some kernels list a child's copy of such a group under the software PMU. */
static void expect_true_times_in_a_child(METADATA, struct perf_event_attr *member,
					 struct perf_event_attr *pinned)
{
	int leader = event_open(ATTR(PERF_COUNT_SW_TASK_CLOCK, .type = PERF_TYPE_SOFTWARE,
				     .inherit = 1), 0, -1, -1);
	struct counter_set group = {};
	struct reading reading;
	pid_t pid;

	while (group.size < machine.counters)
		group.at[group.size++] = counter_open_on(member, 0, -1, leader);
	pid = child_fork();
	if (!pid) {
		struct counter rival;

		spin(5 * WORK);
		rival = counter_open_in(pinned, THIS_CPU, -1);
		spin(20 * WORK);
		REQUIRE(has_counted(&rival, 20 * WORK));
		counter_close(&rival);
		spin(5 * WORK);
		_exit(0);
	}
	EXPECT_EQ(0, child_status(pid));

	/* An instruction is a nanosecond, and the kernel has a share of the running time. */
	reading = sys_reading(&group.at[0]);
	EXPECT_GE(reading.count, 5 * WORK);
	EXPECT_GT(reading.count, reading.running * if_lean(97, 50) / 100);
	EXPECT_GE(reading.enabled - reading.running, 20 * WORK);
	counter_set_close(&group);
	close(leader);
}

CASE(inherited_group_with_a_software_leader_yields, NEED_HOST | NEED_COUNTERS | NEED_EXACT)
{
	expect_true_times_in_a_child(_metadata, ATTR(INSTRUCTIONS, .config1 = 0, .inherit = 1),
				     HOST_ATTR(INSTRUCTIONS, .pinned = 1));
}

CASE(such_a_group_of_the_kernels_yields, NEED_HOST | NEED_COUNTERS | NEED_EXACT | NEED_MIXED_FORK)
{
	expect_true_times_in_a_child(_metadata, HOST_ATTR(INSTRUCTIONS, .inherit = 1),
				     ATTR(INSTRUCTIONS, .config1 = 0, .pinned = 1));
}
