/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Count arithmetic. Nothing here touches a register.
 *
 * A reader sign-extends the counter from pmc_width and adds the page's offset,
 * which the core computes as count - prev_count. So a raw value is signed here
 * too. A 32-bit counter starts below zero and interrupts when it gets there,
 * which leaves 2^31 events in which to rewind it before its sign goes wrong.
 */
#ifndef EL0PMU_HW_COUNT_H
#define EL0PMU_HW_COUNT_H

#include <linux/kernel.h>

/* Start 2^24 above -2^31, so that a delta stays under 2^31 even if the interrupt is that late. */
#define EL0PMU_NARROW_START	(-0x7f000000LL)

/* A counter's contents as a reader sees them. */
static inline s64 el0pmu_count_extend(u64 value, bool wide)
{
	return wide ? (s64)value : (s32)value;
}

/* What a counter holds once @raw has been written to it. */
static inline u64 el0pmu_count_truncate(s64 raw, bool wide)
{
	return wide ? raw : raw & U32_MAX;
}

/* The events between two raw values, across at most one wrap. */
static inline u64 el0pmu_count_delta(s64 before, s64 after, bool wide)
{
	return el0pmu_count_truncate((u64)after - (u64)before, wide);
}

/**
 * el0pmu_count_resume() - where a counting event's counter starts
 * @raw: its last value, on a counter of either width; 0 for a new event
 * @wide: the counter has 64 bits
 *
 * Carrying on from @raw saves the write when the counter still holds it. A
 * wide counter rises from 0 and never wraps, which is what a bare mrs expects.
 *
 * Return: the raw value to load.
 */
static inline s64 el0pmu_count_resume(s64 raw, bool wide)
{
	if (wide)
		return max_t(s64, raw, 0);

	return raw < 0 && raw >= EL0PMU_NARROW_START ? raw : EL0PMU_NARROW_START;
}

/* The events until the next sample, given that the last period may be over. */
static inline s64 el0pmu_count_renew(s64 left, s64 period)
{
	if (left > 0)
		return left;

	return left + period > 0 ? left + period : period;
}

/* Where a sampling event's counter starts. A longer period takes several rounds. */
static inline s64 el0pmu_count_sample_start(s64 left, bool wide)
{
	return wide ? -left : max(-left, EL0PMU_NARROW_START);
}

#endif /* EL0PMU_HW_COUNT_H */
