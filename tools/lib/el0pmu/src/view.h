/* SPDX-License-Identifier: MIT */
/* Reading a set of the device's by its view. The caller has checked that it owns the set. */
#ifndef EL0PMU_VIEW_H
#define EL0PMU_VIEW_H

#include <string.h>

#include "set.h"

#define LOW_COUNTERS(X)		({ X(0); X(1); X(2); X(3); X(4); X(5); })
#define HIGH_COUNTERS(X)	({								\
	X(6); X(7); X(8); X(9); X(10); X(11); X(12); X(13); X(14); X(15); X(16); X(17); X(18);	\
	X(19); X(20); X(21); X(22); X(23); X(24); X(25); X(26); X(27); X(28); X(29); X(30);	\
})
#define LOW_MASK		0x3f
#define HIGH_MASK		0x7fffffc0

#define READ_IF_USED(n, name) ({					\
	if (counters & 1U << (n))					\
		asm volatile("mrs %0, " name : "=r"(values[n]));	\
})
#define READ_EVENT_COUNTER(n)	READ_IF_USED(n, "pmevcntr" #n "_el0")

/* An mrs names its counter in the opcode. Testing a mask needs no indirect branch. */
EL0PMU_INLINE void read_counters(uint64_t *values, uint32_t counters, int ordered)
{
#ifdef __aarch64__
	if (ordered)
		asm volatile("isb" : : : "memory");
	READ_IF_USED(EL0PMU_CYCLE_COUNTER, "pmccntr_el0");
	LOW_COUNTERS(READ_EVENT_COUNTER);
	if (unlikely(counters & HIGH_MASK))
		HIGH_COUNTERS(READ_EVENT_COUNTER);
#endif
}

/* The commonest set that the inline read declines: cycles, and six events on their counters. */
#define EL0PMU_FULL_SIZE 7

EL0PMU_INLINE bool el0pmu_view_try_full(const struct set *set, uint64_t *counts, int ordered)
{
	static const uint8_t usual[sizeof(uint64_t)] = { EL0PMU_CYCLE_COUNTER, 0, 1, 2, 3, 4, 5 };
	uint64_t values[EL0PMU_MAX_COUNTERS], sums[EL0PMU_FULL_SIZE];
	uint64_t sequence = el0pmu_view_field(set, sequence);

	asm volatile("" : : : "memory");
	if (memcmp(set->view.counter, usual, sizeof(usual)) || !set->view.counters)
		return false;

	read_counters(values, 1U << EL0PMU_CYCLE_COUNTER | LOW_MASK, ordered);
#pragma GCC unroll 7
	for (unsigned int i = 0; i < EL0PMU_FULL_SIZE; i++)
		sums[i] = set->view.offset[i] + (int32_t)values[usual[i]];
#pragma GCC unroll 7
	for (unsigned int i = 0; i < EL0PMU_FULL_SIZE; i++)
		counts[i] = sums[i];
	asm volatile("" : : : "memory");
	return sequence == el0pmu_view_field(set, sequence);
}

/* Reads the set wherever its counters are, and reports a loss. */
int el0pmu_view_read(const struct set *set, uint64_t *counts, unsigned int n, int ordered);

#endif
