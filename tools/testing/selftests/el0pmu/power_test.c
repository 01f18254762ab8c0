// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counts and access survive a core that powers down. QEMU's cores forget
 * nothing, so there these cases mean most with el0pmu_scramble.ko loaded.
 */
#include "lib/suite.h"

#define WAKE_ALARM	"/sys/class/rtc/rtc0/wakealarm"

static s64 times_idle(void)
{
	if (file_exists(SCRAMBLER))
		return file_number(SCRAMBLER "/scrambles");
	return file_number(path_of("/sys/devices/system/cpu/cpu%d/cpuidle/state1/usage",
				   sched_getcpu()));
}

static void nap_deeply(void)
{
	s64 before = times_idle();

	for (int naps = 0; times_idle() == before; naps++) {
		if (naps == 20)
			fail("the CPU did not enter deep idle");
		sleep_ms(100);
	}
}

/* Unlike idle, this comes while the task's events are on the hardware. */
static void lose_power(void)
{
	REQUIRE(!file_write(SCRAMBLER "/power_cycle", "1"));
}

static void suspend(void)
{
	REQUIRE(!file_write(WAKE_ALARM, "0"));
	REQUIRE(!file_write(WAKE_ALARM, "+3"));
	errno = file_write("/sys/power/state", "mem");
	REQUIRE(!errno);
}

static void expect_events_survive(METADATA, void (*power_down)(void), struct perf_event_attr *attr,
				  enum scope scope)
{
	struct counter_set set;

	counter_set_open(&set, attr, scope, GROUPED);
	spin(WORK);
	power_down();
	/* Far enough that a lost interrupt enable would lose a wrap. */
	spin(2 * PAST_2_32);
	for_each_counter(counter, &set) {
		if (scope == THIS_TASK || machine_has(NEED_EXACT))
			EXPECT_TRUE(has_counted(counter, WORK + 2 * PAST_2_32));
		if (counter->page)
			EXPECT_TRUE(reads_agree(counter));
	}
	counter_set_close(&set);
}

static void expect_readers_survive(METADATA, void (*power_down)(void))
{
	struct counter counter;

	expect_events_survive(_metadata, power_down, ATTR(0), THIS_TASK);
	if (machine_has(NEED_EL0PMU))
		expect_events_survive(_metadata, power_down, ATTR(0), THIS_CPU);
	if (machine_has(NEED_HOST))
		expect_events_survive(_metadata, power_down, HOST_ATTR(0), THIS_CPU);

	/* A reader has access with no counter, too. */
	counter = counter_open(ATTR(CYCLES));
	counter_disable(&counter);
	power_down();
	EXPECT_EQ(ACCESS_READ, el0_access());
	counter_close(&counter);

	/* With no event, the kernel's driver ignores the power cycle. Nobody may gain by it. */
	power_down();
	EXPECT_EQ(ACCESS_NONE, el0_access());
	counter = counter_open(ATTR(CYCLES));
	for (unsigned int number = 0; number < machine.counters; number++)
		EXPECT_EQ(0, el0_counter(number));
	EXPECT_TRUE(keeps_counting(&counter));
	counter_close(&counter);
}

static void expect_bare_cycles_survive(METADATA, void (*power_down)(void))
{
	struct perf_event_attr *attrs[] = { RUN_ATTR(), OWN_PMU_ATTR() };
	u64 before;

	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++) {
		struct counter counter = counter_open(attrs[i]);

		spin(WORK);
		power_down();
		spin(WORK);
		EXPECT_TRUE(count_matches(CYCLES, el0_cycles(), 2 * WORK));
		counter_close(&counter);
	}

	setting_change(PARAMETERS "/global_cycles", 1);
	spin(WORK);
	before = el0_cycles();
	power_down();
	EXPECT_EQ(ACCESS_CYCLES, el0_access());
	/* The case's clock stands still in suspend. */
	EXPECT_LT(el0_cycles() - before, most_cycles() + 10 * PAST_2_32);
	before = el0_cycles();
	spin(WORK);
	EXPECT_LT(before, el0_cycles());
}

static void expect_thread_counters_survive(METADATA, void (*power_down)(void))
{
	struct thread_set set = thread_set_open(machine.capacity);

	spin(WORK);
	power_down();
	spin(2 * PAST_2_32);
	EXPECT_TRUE(thread_set_has_counted(&set, WORK + 2 * PAST_2_32));
	thread_set_close(&set);

	for (int whole = 0; whole <= 1; whole++) {
		loan_take(whole ? EL0PMU_IOC_OWN_PMU : EL0PMU_IOC_BARE_CYCLES);
		spin(WORK);
		power_down();
		spin(WORK);
		EXPECT_TRUE(count_matches(CYCLES, el0_cycles(), 2 * WORK));
	}
}

CASE(thread_counters_survive_idle, NEED_DEEP_IDLE | NEED_EL0PMU)
{
	expect_thread_counters_survive(_metadata, nap_deeply);
}

CASE(thread_counters_survive_a_power_cycle, NEED_SCRAMBLER | NEED_EL0PMU)
{
	expect_thread_counters_survive(_metadata, lose_power);
}

CASE(thread_counters_survive_suspend, NEED_SUSPEND | NEED_EL0PMU)
{
	expect_thread_counters_survive(_metadata, suspend);
}

CASE(readers_survive_idle, NEED_DEEP_IDLE)
{
	expect_readers_survive(_metadata, nap_deeply);
}

CASE(bare_cycles_survive_idle, NEED_DEEP_IDLE | NEED_EL0PMU)
{
	expect_bare_cycles_survive(_metadata, nap_deeply);
}

CASE(readers_survive_a_power_cycle, NEED_SCRAMBLER)
{
	expect_readers_survive(_metadata, lose_power);
}

CASE(bare_cycles_survive_a_power_cycle, NEED_SCRAMBLER | NEED_EL0PMU)
{
	expect_bare_cycles_survive(_metadata, lose_power);
}

CASE(sampling_survives_a_power_cycle, NEED_SCRAMBLER | NEED_SAMPLING | NEED_COUNTERS)
{
	struct sampler sampler = sampler_open(ATTR(CYCLES, .sample_period = PERIOD), THIS_TASK);

	for (int round = 0; round < 5; round++) {
		lose_power();
		spin_for(20);
	}
	EXPECT_TRUE(sampled_every_period(&sampler));
}

CASE(readers_survive_suspend, NEED_SUSPEND)
{
	expect_readers_survive(_metadata, suspend);
}

CASE(bare_cycles_survive_suspend, NEED_SUSPEND | NEED_EL0PMU)
{
	expect_bare_cycles_survive(_metadata, suspend);
}
