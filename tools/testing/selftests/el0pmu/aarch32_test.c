// SPDX-License-Identifier: GPL-2.0-only
/* 32-bit tasks, whose mrc and mcr obey the same register as mrs. */
#include "lib/aarch32.h"
#include "lib/suite.h"

CASE(no_access_beside_a_reader, NEED_AARCH32)
{
	struct counter counter = counter_open(ATTR(machine.work));

	EXPECT_EQ(-SIGILL, aarch32_run(A32_READ_CYCLES));
	EXPECT_EQ(-SIGILL, aarch32_run(A32_READ_SELECTOR));
	EXPECT_TRUE(keeps_counting(&counter));
}

CASE(no_access_beside_a_per_cpu_reader, NEED_AARCH32 | NEED_EL0PMU)
{
	counter_open_in(ATTR(machine.work), THIS_CPU, -1);
	EXPECT_EQ(-SIGILL, aarch32_run(A32_READ_CYCLES));
}

CASE(is_counted_without_gaining_access, NEED_AARCH32)
{
	struct counter counter = counter_open(ATTR(machine.work, .config1 = 0, .inherit = 1));

	EXPECT_EQ(-SIGILL, aarch32_run(A32_READ_CYCLES));
	EXPECT_TRUE(has_counted(&counter, WORK));
}

CASE(inherits_a_readers_event_but_cannot_write, NEED_AARCH32)
{
	struct counter counter = counter_open(RUN_ATTR());

	EXPECT_EQ(0, aarch32_run(A32_NOTHING));
	EXPECT_EQ(-SIGILL, aarch32_run(A32_STOP_PMU));
	EXPECT_TRUE(has_counted(&counter, 2 * WORK));
}

CASE(global_cycles_gives_cycles_only, NEED_AARCH32 | NEED_EL0PMU)
{
	setting_change(PARAMETERS "/global_cycles", 1);
	EXPECT_EQ(0, aarch32_run(A32_READ_CYCLES));
	EXPECT_EQ(-SIGILL, aarch32_run(A32_READ_SELECTOR));
	EXPECT_EQ(-SIGILL, aarch32_run(A32_STOP_PMU));
}
