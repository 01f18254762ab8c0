// SPDX-License-Identifier: GPL-2.0-only
/* big.LITTLE, where the kernel's driver has one PMU for each kind of core. */
#include "lib/suite.h"

#define NEEDS	(NEED_CLUSTERS | NEED_COUNTERS)

static void expect_one_count(METADATA, struct perf_event_attr *attr)
{
	struct counter counter = counter_open(attr);
	u64 work = 0;

	for (int lap = 0; lap < 2; lap++) {
		for_each_cpu(cpu) {
			move_to(cpu);
			EXPECT_TRUE(keeps_counting(&counter));
			work += WORK;
		}
	}
	EXPECT_TRUE(has_counted(&counter, work));
	EXPECT_TRUE(always_ran(&counter));
}

CASE(event_follows_its_thread, NEEDS)
{
	expect_one_count(_metadata, ATTR(INSTRUCTIONS));
}

CASE(generic_event_follows_its_thread, NEEDS)
{
	expect_one_count(_metadata, ATTR(PERF_COUNT_HW_INSTRUCTIONS, .type = PERF_TYPE_HARDWARE));
}

#define PLAIN(kind, event, ...)	ATTR(event, .type = PERF_TYPE_##kind, .config1 = 0, __VA_ARGS__)

CASE(plain_events_follow_their_thread, NEEDS | NEED_EL0PMU)
{
	setting_change(SYSCTL("perf_event_paranoid"), 2);
	become_nobody();
	expect_one_count(_metadata, PLAIN(HARDWARE, PERF_COUNT_HW_INSTRUCTIONS));
	expect_one_count(_metadata, PLAIN(HARDWARE, PERF_COUNT_HW_CPU_CYCLES, .pinned = 1));
	expect_one_count(_metadata, PLAIN(RAW, INSTRUCTIONS, .inherit = 1, .config2 = 1));
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

/* Returns the descriptor of a member that names the PMU of @home, or a negative errno. */
static int join_from(int home, struct counter *leader, int cpu)
{
	return event_try(ATTR(INSTRUCTIONS, .type = host_type(home), .config1 = 0), 0, cpu,
			 leader->fd);
}

/*
 * Such a group was on one cluster before, and its member must not count on the other.
 * There it must come to no harm, and leave a younger event alone.
 */
static void expect_to_sit_out(METADATA, bool pinned)
{
	struct counter leader = counter_open(PLAIN(RAW, CYCLES, .pinned = pinned));
	struct counter member = { -1 }, younger;
	int home_type = -1;

	for_each_cpu(home) {
		if (member.fd < 0) {
			member.fd = join_from(home, &leader, -1);
			home_type = host_type(home);
		}
	}
	ASSERT_GE(member.fd, 0);
	younger = counter_open(PLAIN(RAW, INSTRUCTIONS, .pinned = pinned));

	for_each_cpu(cpu) {
		struct reading before, after;

		move_to(cpu);
		ASSERT_FALSE(counter_in_error(&leader));
		before = sys_reading(&member);
		EXPECT_TRUE(keeps_counting(&younger));
		after = sys_reading(&member);
		EXPECT_EQ(host_type(cpu) == home_type, after.count > before.count);
		EXPECT_EQ(host_type(cpu) == home_type, after.count - before.count >= WORK);
		EXPECT_EQ(host_type(cpu) == home_type, after.running > before.running);
		EXPECT_GE(after.enabled - before.enabled, machine.icount ? WORK : 1);
	}
	EXPECT_TRUE(always_ran(&younger));
	counter_close(&younger);
	counter_close(&member);
	counter_close(&leader);
}

CASE(member_that_names_a_cluster_keeps_to_it, NEEDS | NEED_HOST | NEED_EL0PMU)
{
	expect_to_sit_out(_metadata, false);
}

CASE(pinned_group_with_such_a_member_survives_the_other, NEEDS | NEED_HOST | NEED_EL0PMU)
{
	expect_to_sit_out(_metadata, true);
}

static int error_of_member(struct perf_event_attr *leaders_attr, int cpu, int home)
{
	struct counter leader = counter_open_on(leaders_attr, 0, cpu, -1);
	int fd = join_from(home, &leader, cpu);

	if (fd >= 0)
		close(fd);
	counter_close(&leader);
	return fd < 0 ? -fd : 0;
}

/* In each pair the first leader stays with the kernel's driver, and the second comes to us. */
CASE(member_of_the_wrong_cluster_is_refused_as_before, NEEDS | NEED_HOST | NEED_EL0PMU)
{
	for_each_cpu(home) {
		EXPECT_EQ(error_of_member(PLAIN(RAW, CYCLES, .exclusive = 1), -1, home),
			  error_of_member(PLAIN(RAW, CYCLES), -1, home));
		EXPECT_EQ(error_of_member(PLAIN(RAW, CYCLES), machine.cpus[0], home),
			  error_of_member(ATTR(CYCLES, .type = PERF_TYPE_RAW), machine.cpus[0],
					  home));
	}
}

/* The kernel's driver leaves disabled members out when it checks that a group fits. */
CASE(plain_group_may_have_spare_disabled_members, NEEDS | NEED_EL0PMU)
{
	struct counter leader = counter_open(PLAIN(RAW, INSTRUCTIONS));

	for (unsigned int i = 0; i < machine.capacity; i++)
		event_open(PLAIN(RAW, INSTRUCTIONS, .disabled = 1), 0, -1, leader.fd);
	EXPECT_TRUE(keeps_counting(&leader));
}

CASE(each_cluster_handles_wraps_and_samples, NEEDS | NEED_SAMPLING)
{
	struct sampler sampler = sampler_open(ATTR(CYCLES, .sample_period = 25 * PERIOD),
					      THIS_TASK);
	struct counter counter = counter_open(ATTR(INSTRUCTIONS));
	u64 work = 0;

	for_each_cpu(cpu) {
		move_to(cpu);
		spin(PAST_2_32);
		work += PAST_2_32;
		EXPECT_TRUE(has_counted(&counter, work));
		EXPECT_TRUE(sampled_every_period(&sampler));
	}
}

CASE(kernels_events_keep_to_their_cluster, NEEDS | NEED_HOST)
{
	struct counter ours = counter_open(ATTR(INSTRUCTIONS));
	struct counter theirs = counter_open(HOST_ATTR(INSTRUCTIONS));

	for_each_cpu(cpu) {
		u64 before;

		move_to(cpu);
		before = sys_read(&theirs);
		EXPECT_TRUE(keeps_counting(&ours));
		EXPECT_EQ(host_type(cpu) == host_type(machine.cpus[0]),
			  sys_read(&theirs) - before >= WORK);
	}
}

CASE(pinned_event_wins_on_each_cluster, NEEDS | NEED_HOST)
{
	struct counter_set flexible;

	counter_set_open(&flexible, ATTR(0), THIS_TASK, SEPARATE);
	for_each_cpu(cpu) {
		struct counter pinned;

		move_to(cpu);
		pinned = counter_open(HOST_ATTR(INSTRUCTIONS, .pinned = 1));
		EXPECT_TRUE(keeps_counting(&pinned));
		counter_close(&pinned);
	}
}

CASE(cluster_offline_at_load, NEEDS | NEED_RELOAD | NEED_HOTPLUG)
{
	bool is_other[CPU_SETSIZE];
	struct counter generic;

	for_each_cpu(cpu)
		is_other[cpu] = host_type(cpu) != host_type(machine.cpus[0]);
	for_each_cpu(cpu)
		if (is_other[cpu])
			cpu_set_online(cpu, false);
	module_unload();
	module_load("");
	/* The absent cluster's driver must not take this one. */
	generic = counter_open(ATTR(INSTRUCTIONS, .type = PERF_TYPE_RAW));
	EXPECT_TRUE(keeps_counting(&generic));

	for_each_cpu(cpu)
		if (is_other[cpu])
			cpu_set_online(cpu, true);
	expect_one_count(_metadata, ATTR(INSTRUCTIONS));
	EXPECT_TRUE(always_ran(&generic));
}
