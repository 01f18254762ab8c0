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

#ifdef __AARCH64EL__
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

/* Makes the compiler have a value in a register here, and forget where it came from. */
#define EL0PMU_KEEP(value)	__asm__("" : "+r"(value))
/* Two neighbours that are wanted at the same point take one load between them. */
#define EL0PMU_KEEP_TWO(a, b)	__asm__("" : "+r"(a), "+r"(b))

/* Four events of a node. */
struct el0pmu_lanes {
	/* The usual values are the @width from @low on. */
	uint32_t low[EL0PMU_LANES], width[EL0PMU_LANES];
	uint64_t total[EL0PMU_LANES];
	/* Where each histogram's bucket EL0PMU_LANE_BIAS would be, were its window that wide. */
	uintptr_t bucket[EL0PMU_LANES];
};

/* A thread's constants for four events. */
struct el0pmu_lane_costs {
	/* What to take out for the span itself, and for each one inside it. */
	uint32_t own[EL0PMU_LANES], nested[EL0PMU_LANES];
	/* The buckets to each power of two. Here it comes with the same load. */
	uint32_t octave[EL0PMU_LANES];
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

#ifdef __AARCH64EL__
#define EL0PMU_HAS_LANES true

/* Turns the @counts at a span's start into their growth until @now, in whole groups. */
EL0PMU_INLINE void el0pmu_lanes_subtract(uint64_t *counts, const uint64_t *now, unsigned int events)
{
	if (__builtin_constant_p(events) && events <= EL0PMU_LANES &&
	    now == counts + EL0PMU_LANES) {
		uint64x2x4_t both = vld1q_u64_x4(counts);

		vst1q_u64(counts, both.val[2] - both.val[0]);
		vst1q_u64(counts + 2, both.val[3] - both.val[1]);
		return;
	}
#pragma GCC unroll 4
	for (unsigned int i = 0; i < roundup(events, EL0PMU_LANES); i += 2)
		vst1q_u64(counts + i, vld1q_u64(now + i) - vld1q_u64(counts + i));
}

/* One group of a span, between its check and its recording. */
struct el0pmu_group_of_lanes {
	uint32x4_t values, octave;
	uint64x2_t total[2];
};

/* Fills in @group, with @counts less their overhead. Returns all ones in each unusual lane. */
EL0PMU_INLINE uint32x4_t el0pmu_lanes_check(struct el0pmu_group_of_lanes *group,
					    const struct el0pmu_lanes *lanes,
					    const uint64_t *counts,
					    const struct el0pmu_lane_costs *costs, uint32_t inner)
{
	uint32x4x3_t constants = vld1q_u32_x3((const uint32_t *)costs);
	uint32x4x4_t node = vld1q_u32_x4((const uint32_t *)lanes);
	uint32x4_t own = constants.val[0], nested = constants.val[1];
	uint32x4_t low = node.val[0], width = node.val[1];
	uint64x2_t first = vmlsl_n_u32(vld1q_u64(counts), vget_low_u32(nested), inner);
	uint64x2_t second = vmlsl_high_n_u32(vld1q_u64(counts + 2), nested, inner);
	uint32x2_t half = vqmovun_s64((int64x2_t)first);

	/* Each step saturates, so a value is from 0 to UINT32_MAX. */
	group->values = vqsubq_u32(vqmovun_high_s64(half, (int64x2_t)second), own);
	group->octave = constants.val[2];
	group->total[0] = (uint64x2_t)node.val[2];
	group->total[1] = (uint64x2_t)node.val[3];
	return vcgeq_u32(group->values - low, width);
}

/* el0pmu_bucket_of(), less EL0PMU_LANE_BIAS. */
EL0PMU_INLINE int32x4_t el0pmu_lanes_index(uint32x4_t values, uint32x4_t octave)
{
	uint32x4_t zeros = vclzq_u32(values | octave);
	uint32x4_t top = vshlq_u32(values, (int32x4_t)zeros) >> (31 - EL0PMU_SUB_BITS);

	return (int32x4_t)vmlsq_u32(top, zeros, octave);
}

/* For vgetq_lane_s32(), GCC takes a second instruction. */
#define EL0PMU_COUNT_LANE(bucket, indices, lane) do {				\
	intptr_t index_;							\
										\
	__asm__("smov %0, %1.s[" #lane "]" : "=r"(index_) : "w"(indices));	\
	((volatile uint64_t *)(bucket))[index_]++;				\
} while (0)

EL0PMU_INLINE void el0pmu_lanes_commit(struct el0pmu_lanes *lanes,
				       const struct el0pmu_group_of_lanes *group, unsigned int used)
{
	uintptr_t a = lanes->bucket[0], b = lanes->bucket[1];
	uintptr_t c = lanes->bucket[2], d = lanes->bucket[3];
	int32x4_t index = el0pmu_lanes_index(group->values, group->octave);

	/* Wanted at one point, they take one load. */
	__asm__("" : : "r"(c), "r"(d));
	vst1q_u64(lanes->total, vaddw_u32(group->total[0], vget_low_u32(group->values)));
	vst1q_u64(lanes->total + 2, vaddw_high_u32(group->total[1], group->values));
	EL0PMU_COUNT_LANE(a, index, 0);
	if (used > 1)
		EL0PMU_COUNT_LANE(b, index, 1);
	if (used > 2)
		EL0PMU_COUNT_LANE(c, index, 2);
	if (used > 3)
		EL0PMU_COUNT_LANE(d, index, 3);
}

/* Records a span that had @inner others inside it. False, with nothing done, if it is unusual. */
EL0PMU_INLINE bool el0pmu_lanes_add(struct el0pmu_lanes *lanes, const uint64_t *counts,
				    unsigned int events, const struct el0pmu_lane_costs *costs,
				    uint32_t inner)
{
	struct el0pmu_group_of_lanes groups[el0pmu_groups(EL0PMU_MAX_EVENTS)];
	uint32x4_t unusual = vdupq_n_u32(0);

#pragma GCC unroll 2
	for (unsigned int i = 0; i < el0pmu_groups(events); i++)
		unusual |= el0pmu_lanes_check(&groups[i], &lanes[i], counts + EL0PMU_LANES * i,
					      &costs[i], inner);
	if (unlikely(vmaxvq_u32(unusual)))
		return false;
#pragma GCC unroll 2
	for (unsigned int i = 0; i < el0pmu_groups(events); i++)
		el0pmu_lanes_commit(&lanes[i], &groups[i], events - EL0PMU_LANES * i);
	return true;
}
#else
/* Here every span is unusual. No EL0 read works, so the cost does not matter. */
#define EL0PMU_HAS_LANES false

EL0PMU_INLINE void el0pmu_lanes_subtract(uint64_t *counts, const uint64_t *now, unsigned int events)
{
	for (unsigned int i = 0; i < events; i++)
		counts[i] = now[i] - counts[i];
}

#define el0pmu_lanes_add(...) false
#endif

#endif
