/* SPDX-License-Identifier: MIT */
/*
 * What the library's tests share. A case asserts with the kselftest harness. As in the
 * selftests, its helpers, threads and children, which the harness does not hear, use REQUIRE().
 */
#ifndef EL0PMU_TEST_H
#define EL0PMU_TEST_H

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arena.h"
#include "set.h"
#include "../../../testing/selftests/el0pmu/lib/util.h"

/* Conditions that say what they found when they are false. */
bool in_range(__int128_t value, __int128_t low, __int128_t high);
bool contains(const char *text, const char *part);
bool succeeds(int status);
bool fails_with(int status, int err, const char *part_of_message);

/* The same sequence in every run. The second has every magnitude equally often. */
uint64_t random_bits(void);
uint64_t random_size(void);

void sort_numbers(uint64_t *numbers, size_t count);

/* What is written to capture() comes back from captured(), until the next capture(). */
FILE *capture(void);
const char *captured(void);

/* The wait status of a child that calls @function. */
int in_child(void (*function)(void));

#endif
