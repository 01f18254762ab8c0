/* SPDX-License-Identifier: MIT */
/*
 * Recording a usual span, four events at a time in SIMD registers.
 *
 * A span is usual if each of its counts lies between the least and the most that its node
 * has seen. Then the extremes stand and the buckets exist, and all that is left to do takes
 * the same instructions every time. That is what lets a span round it be corrected by a
 * constant.
 */
#ifndef EL0PMU_LANES_H
#define EL0PMU_LANES_H

#ifdef __aarch64__
#include <arm_neon.h>
#endif

#include "el0pmu.h"
#include "histogram.h"

#define EL0PMU_LANES		4
#define el0pmu_groups(events)	howmany(events, EL0PMU_LANES)

/* A count of 32 bits or more saturates in its lane. This keeps it from passing for usual. */
#define EL0PMU_LANE_MAX		INT32_MAX

/* The bucket of a lane's value, less the index that el0pmu_lanes_add() computes for it. */
#define EL0PMU_LANE_BIAS	((31 - EL0PMU_SUB_BITS) << EL0PMU_SUB_BITS)

/* Four events of a node. */
struct el0pmu_lanes {
	/* The usual values are the @width from @low on. */
	uint32_t low[EL0PMU_LANES], width[EL0PMU_LANES];
	uint64_t total[EL0PMU_LANES];
	/* Where each histogram's bucket EL0PMU_LANE_BIAS would be, were its window that wide. */
	uintptr_t bucket[EL0PMU_LANES];
};

/* What to take out of four events: for the span itself, and for each one inside it. */
struct el0pmu_lane_costs {
	uint32_t own[EL0PMU_LANES], nested[EL0PMU_LANES];
};

/* Makes usual the values that @histogram spans. */
static inline void el0pmu_lane_follow(struct el0pmu_lanes *lanes, unsigned int lane,
				      const struct el0pmu_histogram *histogram)
{
	const struct el0pmu_window *window = histogram->window;
	uint64_t max = MIN(histogram->max, EL0PMU_LANE_MAX);

	lanes->low[lane] = histogram->min;
	lanes->width[lane] = histogram->min <= max ? max - histogram->min + 1 : 0;
	lanes->bucket[lane] = (uintptr_t)window->bucket +
			      sizeof(uint64_t) * (EL0PMU_LANE_BIAS - (intptr_t)window->first);
}

/* A lane with no event holds rubbish. This cost makes it 0, and this width makes 0 usual. */
#define EL0PMU_SPARE_COST	UINT32_MAX
#define EL0PMU_SPARE_WIDTH	1

#ifdef __aarch64__
#define EL0PMU_HAS_LANES true

/* Turns the @counts at a span's start into their growth until @now, in whole groups. */
EL0PMU_INLINE void el0pmu_lanes_subtract(uint64_t *counts, const uint64_t *now, unsigned int events)
{
#pragma GCC unroll 4
	for (unsigned int i = 0; i < roundup(events, EL0PMU_LANES); i += 2)
		vst1q_u64(counts + i, vsubq_u64(vld1q_u64(now + i), vld1q_u64(counts + i)));
}

/* @counts less their overhead, from 0 to UINT32_MAX. */
EL0PMU_INLINE uint32x4_t el0pmu_lanes_correct(const uint64_t *counts,
					      const struct el0pmu_lane_costs *costs, uint32_t inner)
{
	uint32x4_t nested = vld1q_u32(costs->nested);
	uint64x2_t low = vmlsl_n_u32(vld1q_u64(counts), vget_low_u32(nested), inner);
	uint64x2_t high = vmlsl_high_n_u32(vld1q_u64(counts + 2), nested, inner);
	uint32x2_t half = vqmovun_s64(vreinterpretq_s64_u64(low));

	return vqsubq_u32(vqmovun_high_s64(half, vreinterpretq_s64_u64(high)),
			  vld1q_u32(costs->own));
}

/* el0pmu_bucket_of(), less EL0PMU_LANE_BIAS. */
EL0PMU_INLINE int32x4_t el0pmu_lanes_index(uint32x4_t values)
{
	uint32x4_t octave = vdupq_n_u32(1 << EL0PMU_SUB_BITS);
	uint32x4_t zeros = vclzq_u32(vorrq_u32(values, octave));
	uint32x4_t top = vshrq_n_u32(vshlq_u32(values, vreinterpretq_s32_u32(zeros)),
				     31 - EL0PMU_SUB_BITS);

	return vreinterpretq_s32_u32(vmlsq_u32(top, zeros, octave));
}

EL0PMU_INLINE void el0pmu_lane_count(uintptr_t bucket, intptr_t index)
{
	((volatile uint64_t *)bucket)[index]++;
}

EL0PMU_INLINE void el0pmu_lanes_commit(struct el0pmu_lanes *lanes, uint32x4_t values,
				       unsigned int used)
{
	uintptr_t a = lanes->bucket[0], b = lanes->bucket[1];
	uintptr_t c = lanes->bucket[2], d = lanes->bucket[3];
	uint64x2_t low = vaddw_u32(vld1q_u64(lanes->total), vget_low_u32(values));
	uint64x2_t high = vaddw_high_u32(vld1q_u64(lanes->total + 2), values);
	int32x4_t index = el0pmu_lanes_index(values);

	vst1q_u64(lanes->total, low);
	vst1q_u64(lanes->total + 2, high);
	el0pmu_lane_count(a, vgetq_lane_s32(index, 0));
	if (used > 1)
		el0pmu_lane_count(b, vgetq_lane_s32(index, 1));
	if (used > 2)
		el0pmu_lane_count(c, vgetq_lane_s32(index, 2));
	if (used > 3)
		el0pmu_lane_count(d, vgetq_lane_s32(index, 3));
}

/* Records a span that had @inner others inside it. False, with nothing done, if it is unusual. */
EL0PMU_INLINE bool el0pmu_lanes_add(struct el0pmu_lanes *lanes, const uint64_t *counts,
				    unsigned int events, const struct el0pmu_lane_costs *costs,
				    uint32_t inner)
{
	uint32x4_t values[el0pmu_groups(EL0PMU_MAX_EVENTS)], unusual = vdupq_n_u32(0);

#pragma GCC unroll 2
	for (unsigned int i = 0; i < el0pmu_groups(events); i++) {
		values[i] = el0pmu_lanes_correct(counts + EL0PMU_LANES * i, &costs[i], inner);
		unusual |= vcgeq_u32(values[i] - vld1q_u32(lanes[i].low),
				     vld1q_u32(lanes[i].width));
	}
	if (unlikely(vmaxvq_u32(unusual)))
		return false;
#pragma GCC unroll 2
	for (unsigned int i = 0; i < el0pmu_groups(events); i++)
		el0pmu_lanes_commit(&lanes[i], values[i], events - EL0PMU_LANES * i);
	return true;
}
#else
/* Other machines have no PMUv3, and build this only for the tests and for "el0pmu diff". */
#define EL0PMU_HAS_LANES false

EL0PMU_INLINE void el0pmu_lanes_subtract(uint64_t *counts, const uint64_t *now, unsigned int events)
{
	for (unsigned int i = 0; i < events; i++)
		counts[i] = now[i] - counts[i];
}

#define el0pmu_lanes_add(...) false
#endif

#endif
