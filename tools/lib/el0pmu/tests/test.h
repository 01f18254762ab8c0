/* SPDX-License-Identifier: MIT */
/* Tests that each run in a process of their own, and are reported as TAP. */
#ifndef EL0PMU_TEST_H
#define EL0PMU_TEST_H

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "set.h"

#define AT_EL0 (EL0PMU_BACKEND_EL0PMU | EL0PMU_BACKEND_KERNEL)

struct test {
	const char *name;
	void (*run)(void);
	unsigned int backends;
	struct test *next;
};

void test_register(struct test *test);

/* A test for these back ends only. */
#define TEST_ON(backends, name)							\
	static void name(void);							\
	static __attribute__((constructor)) void register_##name(void)		\
	{									\
		static struct test test = { #name, name, backends, NULL };	\
										\
		test_register(&test);						\
	}									\
	static void name(void)
#define TEST(name) TEST_ON(EL0PMU_BACKENDS, name)

/* The back end that the command line named. */
extern unsigned int backend;

void check_range(const char *where, const char *what, __int128_t value, __int128_t low,
		 __int128_t high);
void check_equal(const char *where, const char *what, __int128_t value, __int128_t expected);
void check_text(const char *where, const char *text, const char *expected, bool whole);

#define QUOTE_(text)			#text
#define QUOTE(text)			QUOTE_(text)
#define HERE				__FILE__ ":" QUOTE(__LINE__)
#define CHECK_RANGE(value, low, high)	check_range(HERE, #value, value, low, high)
#define CHECK_EQ(value, expected)	check_equal(HERE, #value, value, expected)
#define CHECK(condition)		check_range(HERE, #condition, !!(condition), 1, 1)
#define CHECK_OK(status)		check_range(HERE, #status, status, 0, 0)
#define CHECK_TEXT(text, expected)	check_text(HERE, text, expected, true)
#define CHECK_HAS(text, part)		check_text(HERE, text, part, false)
#define CHECK_FAILS(status, err, part)	(CHECK_EQ(status, -(err)), CHECK_HAS(el0pmu_error(), part))

/* The same sequence in every run. The second has every magnitude equally often. */
uint64_t random_bits(void);
uint64_t random_size(void);

/* What is written to capture() comes back from captured(), until the next capture(). */
FILE *capture(void);
const char *captured(void);

/* The wait status of a child that calls @function. */
int in_child(void (*function)(void));

#endif
