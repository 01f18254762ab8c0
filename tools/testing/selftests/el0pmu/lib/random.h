/* SPDX-License-Identifier: GPL-2.0-only */
/* For the tests that search at random: their choices, and how long they search. */
#ifndef SELFTESTS_EL0PMU_RANDOM_H
#define SELFTESTS_EL0PMU_RANDOM_H

#include "util.h"

#define random_of(array) ((array)[random_below(sizeof(array) / sizeof((array)[0]))])

/* The number in an environment variable, or @fallback if that is not set. */
u64 search_parameter(const char *name, u64 fallback);

void random_seed(u64 seed);
unsigned int random_below(unsigned int limit);
int random_cpu(void);

/* An index into @weights, each as likely as its weight says. */
unsigned int random_weighted(const unsigned int *weights, unsigned int count);

/* How common to make some trait for a while: often never, and sometimes nearly always. */
unsigned int random_percent(void);

static inline bool one_in(unsigned int n)
{
	return !random_below(n);
}

#endif
