// SPDX-License-Identifier: MIT
/* doctor's count, on counters that go wrong in ways that QEMU's do not. */
#include <stdarg.h>

#include "../harness.h"
#include "../mock.h"
#include "../../../../el0pmu/doctor.h"

static enum verdict found;

void finding(const char *check, enum verdict verdict, const char *fix, const char *format, ...)
{
	va_list arguments;

	found = verdict;
	va_start(arguments, format);
	vfprintf(capture(), format, arguments);
	va_end(arguments);
}

static enum verdict verdict_on(int64_t work_per_read)
{
	mock.counters[0] = 1000 * MILLION;
	mock.work_per_read = work_per_read;
	check_counting(false);
	return found;
}

TEST(a_counter_that_runs_is_sound)
{
	ASSERT_EQ(VERDICT_OK, verdict_on(MILLION));
	ASSERT_HAS(captured(), "counted, slept and migrated");
}

TEST(a_counter_that_stands_still_or_goes_back_fails)
{
	ASSERT_EQ(VERDICT_FAIL, verdict_on(-READ_COST(0)));
	ASSERT_HAS(captured(), "after a loop: the cycle count stood still");
	ASSERT_EQ(VERDICT_FAIL, verdict_on(-MILLION));
	ASSERT_HAS(captured(), "went backwards");
}
