// SPDX-License-Identifier: GPL-2.0-only
/* Counts have 64 bits, also where the counters have 32. */
#include "lib/suite.h"

/* No system call comes between the reads, so only the driver can refresh the page. */
CASE(el0_reads_rise_steadily, NEED_NOTHING)
{
	const u64 step = 10 * WORK;
	struct counter_set set;

	counter_set_open(&set, ATTR(0), THIS_TASK, GROUPED);
	for (u64 work = step; work < 2 * PAST_2_32; work += step) {
		spin(step);
		for_each_counter(counter, &set)
			ASSERT_TRUE(count_matches(counter->event, el0_read(counter), work));
	}
	for_each_counter(counter, &set)
		EXPECT_TRUE(reads_agree(counter));
}

CASE(unwatched_events_lose_nothing, NEED_NOTHING)
{
	struct counter_set set;

	counter_set_open(&set, ATTR(0, .config1 = 0), THIS_TASK, GROUPED);
	spin(2 * PAST_2_32);
	for_each_counter(counter, &set)
		EXPECT_TRUE(has_counted(counter, 2 * PAST_2_32));
}

CASE(cycles_on_an_event_counter, NEED_COUNTERS)
{
	struct counter first = counter_open(ATTR(CYCLES)), second = counter_open(ATTR(CYCLES));

	while (el0_read(&first) < PAST_2_32)
		spin(10 * WORK);
	EXPECT_TRUE(reads_agree(&second));
	EXPECT_LT(llabs(el0_read(&first) - el0_read(&second)), WORK);
}

/* The offset is published anew at each step, on both sides of bits 31 and 32. */
CASE(switches_and_ioctls_around_the_wrap, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(machine.work));
	const u64 step = PAST_2_32 / 16;

	for (u64 work = step; work <= PAST_2_32 + step; work += step) {
		spin(step);
		sleep_ms(1);
		ASSERT_TRUE(has_counted(&counter, work));
		counter_disable(&counter);
		ASSERT_TRUE(has_counted(&counter, work));
		counter_enable(&counter);
		ASSERT_TRUE(has_counted(&counter, work));
	}
}

CASE(reset_and_mmap_around_the_wrap, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(machine.work));
	const u64 step = PAST_2_32 / 8;

	for (int i = 0; i < 10; i++) {
		spin(step);
		sys_read(&counter);
		counter_unmap(&counter);
		counter_map(&counter);
		ASSERT_TRUE(has_counted(&counter, step));
		counter_reset(&counter);
		ASSERT_TRUE(has_counted(&counter, 0));
	}
}

/* Nothing switches a per-CPU event out, and the CPU is in and out of idle. */
CASE(per_cpu_event, NEED_EL0PMU)
{
	struct counter counter = counter_open_in(ATTR(machine.work), THIS_CPU, -1);
	u64 count;

	for (int i = 0; i < 4; i++) {
		spin(PAST_2_32 / 2);
		sleep_ms(10);
	}
	count = el0_read(&counter);
	EXPECT_TRUE(reads_agree(&counter));
	/* Other tasks add to it, but not by a wrap. */
	if (machine.icount || machine.work == INSTRUCTIONS) {
		EXPECT_GE(count, 2 * PAST_2_32);
		EXPECT_LT(count, 2 * PAST_2_32 + if_lean(WORK, BIT(31)));
	}
}
