/* SPDX-License-Identifier: GPL-2.0-only */
/* In place of suite.h, for a program that searches at random for as long as it is asked to. */
#ifndef SELFTESTS_EL0PMU_SEARCH_H
#define SELFTESTS_EL0PMU_SEARCH_H

#include "random.h"
#include "suite.h"

/* Whoever chooses the length limits the time. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 1000000

/* A CASE() that also adapts to the features in @uses, which must be probed for it. */
#define SEARCH(name, needs, uses)						\
	static __attribute__((constructor)) void name##_probe(void)		\
	{									\
		case_register(#name "_options", uses);				\
	}									\
	CASE(name, needs)

#endif
