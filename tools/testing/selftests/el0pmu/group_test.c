// SPDX-License-Identifier: GPL-2.0-only
/* Groups, pinning and multiplexing on the one PMU. */
#include "lib/suite.h"

#define SOFTWARE_ATTR(...) \
	ATTR(PERF_COUNT_SW_TASK_CLOCK, .type = PERF_TYPE_SOFTWARE, .config1 = 0, __VA_ARGS__)

/* A cluster may have more counters than the least of the machine's, but no PMU has 32. */
static unsigned int members_accepted(struct perf_event_attr *member, int leader, int *error)
{
	unsigned int members = 0;
	int fd;

	while ((fd = event_try(member, 0, -1, leader)) >= 0 && members < EL0PMU_MAX_COUNTERS)
		members++;
	*error = fd < 0 ? -fd : 0;
	return members;
}

static void expect_limit(METADATA, struct perf_event_attr *leader, struct perf_event_attr *member,
			 unsigned int limit)
{
	int error;

	EXPECT_EQ(limit, members_accepted(member, event_open(leader, 0, -1, -1), &error));
	EXPECT_EQ(EINVAL, error);
}

CASE(group_one_too_large_is_refused, NEED_NOTHING)
{
	expect_limit(_metadata, ATTR(CYCLES), ATTR(EVENT_l1d_cache), machine.capacity - 1);
}

CASE(disabled_group_too_large_is_refused, NEED_NOTHING)
{
	expect_limit(_metadata, ATTR(CYCLES, .disabled = 1), ATTR(EVENT_l1d_cache, .disabled = 1),
		     machine.capacity - 1);
}

CASE(group_of_cycles_may_use_every_counter, NEED_NOTHING)
{
	expect_limit(_metadata, ATTR(CYCLES), ATTR(CYCLES), machine.capacity - 1);
}

CASE(software_leader_takes_no_counter, NEED_NOTHING)
{
	expect_limit(_metadata, SOFTWARE_ATTR(), ATTR(CYCLES), machine.capacity);
}

CASE(event_without_a_counter_is_refused, NEED_NOTHING)
{
	EXPECT_EQ(machine.counters ? 0 : EINVAL, open_error(ATTR(EVENT_l1d_cache)));
}

CASE(refused_member_leaves_the_group_counting, NEED_NOTHING)
{
	struct counter_set set;

	counter_set_open(&set, ATTR(0), THIS_TASK, GROUPED);
	EXPECT_EQ(-EINVAL, event_try(ATTR(machine.work), 0, -1, set.at[0].fd));
	for_each_counter(counter, &set)
		EXPECT_TRUE(keeps_counting(counter));
}

CASE(member_of_a_software_group_counts, NEED_NOTHING)
{
	struct counter leader = counter_open(SOFTWARE_ATTR(.disabled = 1));
	struct counter member = counter_open_on(ATTR(machine.work), 0, -1, leader.fd);

	counter_enable(&leader);
	EXPECT_TRUE(keeps_counting(&member));
	EXPECT_GT(sys_read(&leader), 0);
}

CASE(group_cannot_span_both_drivers, NEED_HOST)
{
	int ours = event_open(ATTR(CYCLES), 0, -1, -1);
	int theirs = event_open(HOST_ATTR(CYCLES), 0, -1, -1);

	EXPECT_EQ(-EINVAL, event_try(HOST_ATTR(CYCLES), 0, -1, ours));
	EXPECT_EQ(-EINVAL, event_try(ATTR(CYCLES), 0, -1, theirs));
}

CASE(group_starts_stops_and_resets_as_one, NEED_COUNTERS)
{
	struct counter_set set;

	counter_set_open(&set, ATTR(0, .disabled = 1), THIS_TASK, GROUPED);
	for (int round = 0; round < 2; round++) {
		spin(WORK);
		counter_enable(&set.at[0]);
		spin(WORK);
		counter_disable(&set.at[0]);
		for_each_counter(counter, &set) {
			EXPECT_TRUE(has_counted(counter, WORK));
			if (machine_has(NEED_EXACT))
				EXPECT_EQ(el0_read(&set.at[0]), el0_read(counter));
		}
		counter_ioctl(&set.at[0], PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
	}
}

CASE(one_read_gives_the_whole_group, NEED_NOTHING)
{
	u64 values[1 + EL0PMU_MAX_COUNTERS];
	struct counter_set set;

	counter_set_open(&set, ATTR(0, .read_format = PERF_FORMAT_GROUP), THIS_TASK, GROUPED);
	spin(WORK);
	ASSERT_EQ((1 + set.size) * sizeof(u64), read(set.at[0].fd, values, sizeof(values)));
	for (unsigned int i = 0; i < set.size; i++)
		EXPECT_TRUE(count_matches(set.at[i].event, values[1 + i], WORK));
}

CASE(members_outlive_their_leader, NEED_COUNTERS)
{
	struct counter leader = counter_open(ATTR(CYCLES));
	struct counter member = counter_open_on(ATTR(INSTRUCTIONS), 0, -1, leader.fd);

	counter_close(&leader);
	sleep_ms(1);
	EXPECT_TRUE(keeps_counting(&member));
}

CASE(multiplexed_el0_reads_lie_between_two_reads, NEED_NOTHING)
{
	unsigned int on = 0, off = 0;
	struct counter_set sets[2];

	counter_set_open(&sets[0], ATTR(0), THIS_TASK, SEPARATE);
	counter_set_open(&sets[1], ATTR(0), THIS_TASK, SEPARATE);
	while (on < 100 || off < 100) {
		struct counter *counter = &sets[0].at[0];

		ASSERT_TRUE(reads_agree(counter));
		ASSERT_TRUE(reads_agree(&sets[1].at[sets[1].size - 1]));
		if (counter_index(counter) == EL0PMU_INDEX_NONE)
			off++;
		else
			on++;
		spin(MILLION / 4);
		ASSERT_FALSE(case_is_overdue());
	}
}

static void expect_fair_multiplexing(METADATA, enum grouping grouping)
{
	struct counter_set sets[2];
	u64 work;

	counter_set_open(&sets[0], ATTR(0), THIS_TASK, grouping);
	counter_set_open(&sets[1], ATTR(0), THIS_TASK, grouping);
	work = spin_for(600);
	for (int i = 0; i < 2; i++) {
		for_each_counter(counter, &sets[i]) {
			struct reading reading = sys_reading(counter);

			EXPECT_GT(reading.running, reading.enabled * if_lean(40, 10) / 100);
			EXPECT_LT(reading.running, reading.enabled);
			EXPECT_TRUE(scales_to(counter, work));
		}
	}
}

CASE(multiplexed_events_scale, NEED_NOTHING)
{
	expect_fair_multiplexing(_metadata, SEPARATE);
}

CASE(multiplexed_groups_scale, NEED_NOTHING)
{
	expect_fair_multiplexing(_metadata, GROUPED);
}

CASE(pinned_event_is_never_multiplexed, NEED_NOTHING)
{
	struct counter_set flexible;
	struct counter pinned;
	u64 work;

	counter_set_open(&flexible, ATTR(0), THIS_TASK, SEPARATE);
	pinned = counter_open(ATTR(machine.work, .pinned = 1));
	work = spin_for(50);
	EXPECT_TRUE(has_counted(&pinned, work));
	EXPECT_TRUE(always_ran(&pinned));
}

CASE(pinned_event_without_room_fails_and_recovers, NEED_NOTHING)
{
	struct counter_set pinned;
	struct counter extra;

	counter_set_open(&pinned, ATTR(0, .pinned = 1), THIS_TASK, GROUPED);
	extra = counter_open(ATTR(machine.work, .pinned = 1));
	EXPECT_TRUE(counter_in_error(&extra));
	EXPECT_EQ(EL0PMU_INDEX_NONE, counter_index(&extra));
	EXPECT_TRUE(keeps_counting(&pinned.at[0]));

	counter_set_close(&pinned);
	counter_enable(&extra);
	EXPECT_TRUE(keeps_counting(&extra));
}

/* The core adds members one at a time, and takes them back when one does not fit. */
CASE(group_without_room_counts_nothing, NEED_COUNTERS)
{
	struct counter pinned = counter_open(ATTR(INSTRUCTIONS, .pinned = 1));
	struct counter_set group;

	counter_set_open(&group, ATTR(0, .disabled = 1), THIS_TASK, GROUPED);
	counter_enable(&group.at[0]);
	spin_for(20);
	for_each_counter(counter, &group) {
		EXPECT_EQ(0, el0_read(counter));
		EXPECT_EQ(0, sys_read(counter));
	}
	EXPECT_TRUE(keeps_counting(&pinned));

	counter_close(&pinned);
	sleep_ms(1);
	for_each_counter(counter, &group)
		EXPECT_TRUE(keeps_counting(counter));
}
