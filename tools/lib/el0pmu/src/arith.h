/* SPDX-License-Identifier: MIT */
/* Products that need more than 64 bits on the way. */
#ifndef EL0PMU_ARITH_H
#define EL0PMU_ARITH_H

#include <stdint.h>

static inline uint64_t el0pmu_mul_shift(uint64_t value, uint32_t mult, unsigned int shift)
{
	return (__uint128_t)value * mult >> shift;
}

/* @value * @mult / @divisor, to the nearest, saturating. */
static inline uint64_t el0pmu_mul_div(uint64_t value, uint64_t mult, uint64_t divisor)
{
	__uint128_t result = ((__uint128_t)value * mult + divisor / 2) / divisor;

	return result > UINT64_MAX ? UINT64_MAX : result;
}

#endif
