/* SPDX-License-Identifier: MIT */
/* The kselftest harness, for a program of tests. This supplies main(). */
#ifndef EL0PMU_HARNESS_H
#define EL0PMU_HARNESS_H

#include "test.h"

#include <kselftest_harness.h>

/* Generous, for emulators and sanitizers on a busy machine. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

#define ASSERT_OK(status)		ASSERT_TRUE(succeeds(status))
#define ASSERT_FAILS(status, err, part)	ASSERT_TRUE(fails_with(status, err, part))
#define ASSERT_RANGE(value, low, high)	ASSERT_TRUE(in_range(value, low, high))
#define ASSERT_HAS(text, part)		ASSERT_TRUE(contains(text, part))

TEST_HARNESS_MAIN

#endif
