// SPDX-License-Identifier: GPL-2.0-only
/*
 * Sampling. The cases sample cycles where they count samples, because QEMU's
 * interrupts for event counters come late.
 */
#include <fcntl.h>

#include "lib/suite.h"

#define NEEDS	(NEED_SAMPLING | NEED_COUNTERS)

static void spin_until(struct counter *counter, u64 count)
{
	while (sys_read(counter) < count) {
		REQUIRE(!case_is_overdue());
		spin(WORK);
	}
}

static void expect_samples(METADATA, struct perf_event_attr *attr, enum scope scope)
{
	struct sampler sampler = sampler_open(attr, scope);

	spin_until(&sampler.counter, 50 * PERIOD);
	EXPECT_TRUE(sampled_every_period(&sampler));
	EXPECT_GT(sampler.in_spin, sampler.samples * if_lean(90, 50) / 100);
	EXPECT_EQ(0, sampler.in_kernel);
}

CASE(ring_buffer_gets_a_sample_each_period, NEEDS | NEED_CYCLE_COUNTER)
{
	expect_samples(_metadata, ATTR(CYCLES, .config1 = 0, .sample_period = PERIOD), THIS_TASK);
}

CASE(per_cpu_event_samples, NEEDS | NEED_CYCLE_COUNTER)
{
	expect_samples(_metadata, ATTR(CYCLES, .config1 = 0, .sample_period = PERIOD), THIS_CPU);
}

CASE(event_counter_samples, NEEDS)
{
	struct sampler sampler = sampler_open(ATTR(INSTRUCTIONS, .sample_period = 2 * WORK),
					      THIS_TASK);

	spin(100 * WORK);
	sampler_drain(&sampler);
	EXPECT_GE(sampler.samples, if_lean(49, machine.icount ? 10 : 45));
	EXPECT_LE(sampler.samples, machine_has(NEED_EXACT) ? 50 : 55);
	EXPECT_TRUE(has_counted(&sampler.counter, 100 * WORK));
}

CASE(period_carries_over_switches, NEEDS)
{
	struct sampler sampler = sampler_open(ATTR(CYCLES, .sample_period = PERIOD), THIS_TASK);

	while (el0_read(&sampler.counter) < 10 * PERIOD) {
		spin(PERIOD / 3);
		usleep(100);
	}
	EXPECT_TRUE(sampled_every_period(&sampler));
}

CASE(period_longer_than_the_counter, NEEDS)
{
	struct counter cycles = counter_open(ATTR(CYCLES, .pinned = 1));
	struct sampler sampler = sampler_open(ATTR(INSTRUCTIONS, .sample_period = PAST_2_32),
					      THIS_TASK);

	spin(PAST_2_32 - 10 * WORK);
	sampler_drain(&sampler);
	EXPECT_EQ(0, sampler.samples);
	spin(PAST_2_32);
	sampler_drain(&sampler);
	EXPECT_EQ(1, sampler.samples);
	EXPECT_TRUE(reads_agree(&cycles));
}

CASE(period_can_be_changed, NEEDS)
{
	struct sampler sampler = sampler_open(ATTR(CYCLES, .sample_period = 1000 * PERIOD),
					      THIS_TASK);

	sampler.period = PERIOD;
	counter_ioctl(&sampler.counter, PERF_EVENT_IOC_PERIOD, (unsigned long)&sampler.period);
	spin_until(&sampler.counter, 30 * PERIOD);
	EXPECT_TRUE(sampled_every_period(&sampler));
}

CASE(frequency_mode_settles, NEEDS | NEED_CYCLE_COUNTER)
{
	struct sampler sampler = sampler_open(ATTR(CYCLES, .freq = 1, .sample_freq = 500),
					      THIS_TASK);
	u64 samples, ns;

	spin_for(300);
	sampler_drain(&sampler);
	samples = sampler.samples;
	ns = sys_reading(&sampler.counter).running;
	spin_for(200);
	sampler_drain(&sampler);
	samples = sampler.samples - samples;
	ns = sys_reading(&sampler.counter).running - ns;
	EXPECT_GT(samples, ns / (2 * NS_PER_MS) * if_lean(90, 50) / 100);
	EXPECT_LT(samples, ns / (2 * NS_PER_MS) * if_lean(110, 200) / 100);
	EXPECT_TRUE(reads_agree(&sampler.counter));
}

/* Each interrupt reloads the counter under the reader. */
CASE(sampled_event_reads_right_at_el0, NEEDS)
{
	struct sampler sampler = sampler_open(ATTR(CYCLES, .sample_period = PERIOD), THIS_TASK);
	struct counter beside = counter_open(ATTR(INSTRUCTIONS));
	u64 last = 0, work = 0;

	while (last < 20 * PERIOD) {
		u64 count = el0_read(&sampler.counter);

		ASSERT_LE(last, count);
		last = count;
		spin(MILLION / 2);
		work += MILLION / 2;
	}
	EXPECT_TRUE(has_counted(&sampler.counter, work));
	EXPECT_TRUE(has_counted(&beside, work));
	EXPECT_TRUE(sampled_every_period(&sampler));
}

static struct counter signalled;
static sig_atomic_t signals, hangups;

static void on_overflow(int number, siginfo_t *info, void *context)
{
	REQUIRE(info->si_fd == signalled.fd);
	REQUIRE(el0_read(&signalled) >= (signals + 1) * PERIOD);
	signals++;
	hangups += info->si_code == POLL_HUP;
}

static void open_signalled(void)
{
	struct sigaction action = { .sa_sigaction = on_overflow, .sa_flags = SA_SIGINFO };

	signalled = counter_open(ATTR(CYCLES, .sample_period = PERIOD, .disabled = 1));
	REQUIRE(!sigaction(SIGRTMIN, &action, NULL));
	REQUIRE(!fcntl(signalled.fd, F_SETSIG, SIGRTMIN));
	REQUIRE(!fcntl(signalled.fd, F_SETOWN, getpid()));
	REQUIRE(!fcntl(signalled.fd, F_SETFL, O_ASYNC));
}

CASE(signal_comes_each_period, NEEDS)
{
	open_signalled();
	counter_enable(&signalled);
	spin_until(&signalled, 30 * PERIOD);
	counter_disable(&signalled);
	EXPECT_TRUE(one_per_period(signals, sys_read(&signalled), PERIOD));
}

CASE(refresh_limits_the_overflows, NEEDS)
{
	open_signalled();
	for (int round = 1; round <= 2; round++) {
		counter_ioctl(&signalled, PERF_EVENT_IOC_REFRESH, 3);
		while (hangups < round && !case_is_overdue())
			spin(WORK);
		spin_for(30);
		EXPECT_EQ(3 * round, signals);
		EXPECT_EQ(EL0PMU_INDEX_NONE, counter_index(&signalled));
		EXPECT_TRUE(reads_agree(&signalled));
	}
}

/* A throttled event must come back, and leave its counter fit for the next one. */
CASE(throttled_event_resumes, NEEDS | NEED_CYCLE_COUNTER)
{
	struct counter beside = counter_open(ATTR(INSTRUCTIONS));
	struct sampler sampler;
	u64 work = 0;

	setting_change(SYSCTL("perf_event_max_sample_rate"), 2000);
	sampler = sampler_open(ATTR(CYCLES, .sample_period = MILLION / 10), THIS_TASK);
	while (sampler.unthrottles < 5) {
		work += spin_for(10);
		sampler_drain(&sampler);
		ASSERT_TRUE(reads_agree(&sampler.counter));
		ASSERT_FALSE(case_is_overdue());
	}
	EXPECT_GE(sampler.throttles, 5);
	EXPECT_GT(sampler.samples, sampler.throttles);
	EXPECT_TRUE(has_counted(&beside, work));

	sampler_close(&sampler);
	expect_samples(_metadata, ATTR(CYCLES, .sample_period = PERIOD), THIS_TASK);
}

CASE(closed_sampler_interrupts_no_more, NEEDS | NEED_EXACT)
{
	struct sampler sampler = sampler_open(ATTR(CYCLES, .sample_period = PERIOD), THIS_TASK);
	u64 before = pmu_interrupts();

	spin(3 * PERIOD);
	sampler_close(&sampler);
	ASSERT_LT(before, pmu_interrupts());

	counter_open(ATTR(INSTRUCTIONS));
	before = pmu_interrupts();
	spin(10 * PERIOD);
	EXPECT_EQ(before, pmu_interrupts());
}

CASE(refused_without_an_interrupt, NEED_NO_SAMPLING)
{
	EXPECT_EQ(EOPNOTSUPP, open_error(ATTR(CYCLES, .sample_period = PERIOD)));
	EXPECT_EQ(EOPNOTSUPP, open_error(ATTR(CYCLES, .freq = 1, .sample_freq = 100)));
}
