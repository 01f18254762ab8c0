// SPDX-License-Identifier: GPL-2.0-only
/* Programs that open perf's generic types, and have never heard of el0pmu. */
#include "lib/suite.h"

#define HARDWARE(name, ...)	ATTR(PERF_COUNT_HW_##name, .type = PERF_TYPE_HARDWARE, __VA_ARGS__)
#define RAW(event, ...)		ATTR(event, .type = PERF_TYPE_RAW, __VA_ARGS__)
#define CACHE(name, result, ...)							\
	ATTR(PERF_COUNT_HW_CACHE_##name | PERF_COUNT_HW_CACHE_OP_READ << 8 |		\
	     PERF_COUNT_HW_CACHE_RESULT_##result << 16, .type = PERF_TYPE_HW_CACHE, __VA_ARGS__)

/* The sysctl is 0, so an event with an index is el0pmu's. */
static bool is_ours(struct counter *counter)
{
	if (!counter->page)
		counter_map(counter);
	return counter_index(counter) != EL0PMU_INDEX_NONE;
}

/* An event that may move between clusters has other rules, which cluster_test.c checks. */
static int cpus_of_one_pmu(void)
{
	return machine_has(NEED_CLUSTERS) ? machine.cpus[0] : -1;
}

static void expect_served(METADATA, struct perf_event_attr *attr)
{
	struct counter counter = counter_open(attr);

	ASSERT_TRUE(is_ours(&counter));
	sleep_ms(1);
	EXPECT_TRUE(keeps_counting(&counter));
	counter_close(&counter);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(hardware_cycles, NEED_NOTHING)
{
	expect_served(_metadata, HARDWARE(CPU_CYCLES));
}

CASE(hardware_instructions, NEED_COUNTERS)
{
	expect_served(_metadata, HARDWARE(INSTRUCTIONS));
}

CASE(raw_event, NEED_NOTHING)
{
	expect_served(_metadata, RAW(machine.work));
}

#define CACHE_EVENT(name, accesses, misses) \
	{ *CACHE(name, ACCESS), accesses }, { *CACHE(name, MISS), misses },

/* QEMU has none of these, and there the case shows only that they are refused. */
CASE(cache_events_that_the_cpu_has, NEED_COUNTERS | NEED_EL0PMU)
{
	struct {
		struct perf_event_attr attr;
		unsigned int number;
	} events[] = { EL0PMU_CACHE_EVENTS(CACHE_EVENT) };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		struct counter counter = { event_try(&events[i].attr, 0, -1, -1) };

		if (counter.fd < 0) {
			EXPECT_EQ(-ENOENT, counter.fd);
			EXPECT_FALSE(file_exists(alias_path(events[i].number)));
			continue;
		}
		/* One cluster's PMU may have an event of its own for the name. */
		if (!machine_has(NEED_CLUSTERS) || file_exists(alias_path(events[i].number))) {
			EXPECT_TRUE(is_ours(&counter));
			EXPECT_TRUE(reads_agree(&counter));
		}
		counter_close(&counter);
	}
}

CASE(unknown_event_is_refused, NEED_NOTHING)
{
	EXPECT_NE(0, open_error(HARDWARE(MAX)));
	EXPECT_NE(0, open_error(CACHE(MAX, ACCESS)));
	EXPECT_NE(0, open_error(CACHE(L1D, MAX)));
	/* An older kernel's own driver accepts this one. */
	event_try(RAW(EL0PMU_EVENT_CHAIN), 0, -1, -1);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

/* What DPDK's lib/pmu opens. */
CASE(pinned_group_of_long_raw_events, NEED_COUNTERS)
{
	struct counter_set set;

	counter_set_open(&set, RAW(0, .config1 = EL0PMU_LONG | EL0PMU_RDPMC, .pinned = 1,
				   .disabled = 1), THIS_TASK, GROUPED);
	counter_enable(&set.at[0]);
	spin(WORK);
	for_each_counter(counter, &set)
		EXPECT_TRUE(has_counted(counter, WORK));
}

/* What libcpucycles does. */
CASE(bare_mrs_without_a_mapping, NEED_NOTHING)
{
	u64 before;

	event_open(HARDWARE(CPU_CYCLES, .config1 = EL0PMU_LONG | EL0PMU_RDPMC), 0, -1, -1);
	before = el0_cycles();
	spin(WORK);
	sleep_ms(1);
	EXPECT_TRUE(count_matches(CYCLES, el0_cycles() - before, WORK));
}

CASE(inherited_by_children, NEED_EL0PMU)
{
	counter_open(HARDWARE(CPU_CYCLES, .inherit = 1));
	EXPECT_EQ(ACCESS_READ, access_in_child());
	EXPECT_EQ(ACCESS_READ, access_in_thread());
}

CASE(plain_member_follows_our_leader, NEED_EL0PMU | NEED_COUNTERS)
{
	struct counter leader = counter_open(HARDWARE(CPU_CYCLES));
	struct counter member = counter_open_on(HARDWARE(INSTRUCTIONS, .config1 = 0), 0, -1,
						leader.fd);

	EXPECT_TRUE(keeps_counting(&member));
	EXPECT_TRUE(keeps_counting(&leader));
	EXPECT_FALSE(is_ours(&member));
}

CASE(generic_member_joins_an_el0pmu_leader, NEED_EL0PMU | NEED_COUNTERS)
{
	struct counter leader = counter_open(ATTR(CYCLES));
	struct counter member = counter_open_on(HARDWARE(INSTRUCTIONS), 0, -1, leader.fd);

	EXPECT_TRUE(is_ours(&member));
	EXPECT_TRUE(keeps_counting(&member));
}

CASE(rdpmc_member_follows_the_kernels_leader, NEED_HOST | NEED_COUNTERS)
{
	int cpu = cpus_of_one_pmu();
	struct counter leader = counter_open_on(HARDWARE(CPU_CYCLES, .config1 = 0), 0, cpu, -1);
	struct counter member = counter_open_unmapped(HARDWARE(INSTRUCTIONS), 0, cpu, leader.fd);

	EXPECT_TRUE(keeps_counting(&member));
	EXPECT_FALSE(is_ours(&member));
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

/* Only an event on the kernel's PMU can lead a group with a member of that type. */
CASE(plain_event_goes_to_the_kernels_driver, NEED_HOST | NEED_COUNTERS)
{
	struct perf_event_attr *attrs[] = {
		HARDWARE(CPU_CYCLES, .config1 = 0), RAW(CYCLES, .config1 = EL0PMU_LONG),
	};

	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++) {
		int leader = event_open(attrs[i], -1, machine.cpus[0], -1);

		EXPECT_LE(0, event_try(HOST_ATTR(INSTRUCTIONS), -1, machine.cpus[0], leader));
	}
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(kernels_own_type_goes_to_its_driver, NEED_HOST | NEED_COUNTERS)
{
	struct counter counter = counter_open_unmapped(HOST_ATTR(CYCLES, .config1 = EL0PMU_RDPMC),
						       0, -1, -1);

	EXPECT_TRUE(keeps_counting(&counter));
	EXPECT_FALSE(is_ours(&counter));
}

/* To the kernel's driver this number is SW_INCR, and the bits mean nothing special. */
CASE(raw_event_0_does_not_own_the_pmu, NEED_EL0PMU)
{
	event_try(RAW(EL0PMU_EVENT_OWN_PMU), 0, -1, -1);
	EXPECT_EQ(0, el0_access() & ACCESS_WRITE);
}

/* With no other driver, el0pmu is all that plain `perf stat` has. */
CASE(alone_serves_plain_events, NEED_ALONE)
{
	struct perf_event_attr *attr = HARDWARE(CPU_CYCLES, .config1 = 0, .inherit = 1);
	struct counter whole_cpu = counter_open_in(RAW(machine.work, .config1 = 0), THIS_CPU, -1);
	struct counter counter;

	spin(WORK);
	EXPECT_GT(sys_read(&whole_cpu), 0);
	counter_close(&whole_cpu);

	setting_change(SYSCTL("perf_event_paranoid"), 2);
	become_nobody();
	counter = counter_open(attr);
	EXPECT_TRUE(keeps_counting(&counter));
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

/* perf record falls back on a timer for the error that it got without the module. */
CASE(alone_refuses_plain_sampling, NEED_ALONE)
{
	EXPECT_EQ(ENOENT, open_error(HARDWARE(CPU_CYCLES, .config1 = 0, .sample_period = PERIOD)));
}

CASE(alone_answers_to_the_kernel_drivers_name, NEED_ALONE)
{
	unsigned int type = file_number(PMU_DEVICES "/armv8_pmuv3/type");

	EXPECT_STREQ("event=0x0011", file_text(PMU_DEVICES "/armv8_pmuv3/events/cpu_cycles"));
	expect_served(_metadata, ATTR(machine.work, .type = type));
}

/* These are PAPI's attributes, but any reader may have them. */
CASE(protocol_holds_after_a_reset_and_a_rewind, NEED_COUNTERS)
{
	struct counter counter = counter_open(RAW(INSTRUCTIONS, .pinned = 1,
						  .read_format = PERF_FORMAT_GROUP));
	u64 before;

	spin(WORK);
	counter_reset(&counter);
	spin(2400 * MILLION);
	before = el0_read(&counter);
	EXPECT_TRUE(count_matches(INSTRUCTIONS, before, 2400 * MILLION));
	spin(WORK);
	EXPECT_TRUE(count_matches(INSTRUCTIONS, el0_read(&counter) - before, WORK));
}

/* A reader on another CPU would get a wrong count, and the kernel's driver refuses too. */
CASE(per_cpu_reader_has_to_name_el0pmu, NEED_EL0PMU)
{
	struct counter counter = { event_try(RAW(CYCLES), -1, machine.cpus[0], -1) };
	bool bit_is_ignored = machine_has(NEED_HOST) && !machine_has(NEED_HOST_RDPMC);

	EXPECT_TRUE(bit_is_ignored ? !is_ours(&counter) : counter.fd == -EINVAL);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(member_may_name_the_kernels_driver, NEED_HOST | NEED_HOST_RDPMC | NEED_COUNTERS)
{
	int cpu = cpus_of_one_pmu();
	struct counter leader = counter_open_on(HARDWARE(CPU_CYCLES), 0, cpu, -1);
	struct counter member = counter_open_on(HOST_ATTR(INSTRUCTIONS, .config2 = 1), 0, cpu,
						leader.fd);

	EXPECT_TRUE(is_ours(&leader));
	EXPECT_TRUE(keeps_counting(&member));
}
