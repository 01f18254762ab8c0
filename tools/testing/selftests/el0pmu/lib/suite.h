/* SPDX-License-Identifier: GPL-2.0-only */
/* The one header that a test program includes. It supplies main(). */
#ifndef SELFTESTS_EL0PMU_SUITE_H
#define SELFTESTS_EL0PMU_SUITE_H

#include <signal.h>

#include "kselftest_harness.h"

#include "cases.h"
#include "counter.h"
#include "device.h"
#include "el0.h"
#include "sampler.h"
#include "settings.h"
#include "task.h"

/* Generous, for emulated debug kernels. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 120

/* For a function of a test program that uses EXPECT_*() or ASSERT_*(). */
#define METADATA struct __test_metadata *_metadata

static inline void case_run(METADATA, unsigned int needs, void (*body)(METADATA))
{
	if (!machine_has(needs))
		SKIP(return, "needs %s", machine_lacks(needs));
	case_begin();
	body(_metadata);
}

/*
 * A TEST() that has @needs, a mask of NEED_*. The harness does not hear of an
 * EXPECT_*() in a child or a thread, so those use REQUIRE().
 */
#define CASE(name, needs)							\
	static void name##_body(METADATA);					\
	static __attribute__((constructor)) void name##_register(void)		\
	{									\
		case_register(#name, needs);					\
	}									\
	TEST(name)								\
	{									\
		case_run(_metadata, needs, name##_body);			\
	}									\
	static void name##_body(METADATA)

int main(int argc, char **argv)
{
	return cases_main(argc, argv, test_harness_run);
}

#endif
