/* SPDX-License-Identifier: MIT */
/*
 * Latencies and miss rates of a group of samples, in bounded memory. Most groups
 * are small, so their samples are kept as they are. A large group has a histogram
 * with 32 buckets for each power of two: a latency in it is exact below 64, and
 * rounded down by less than 1/32 above.
 */
#ifndef TRACE_STATISTICS_H
#define TRACE_STATISTICS_H

#include "spe-names.h"
#include "spe-record.h"

/* In the order of the event bits. */
enum rate {
	RATE_L1D,
	RATE_TLB,
	RATE_BRANCH,
	RATE_LLC,
	RATES
};

/* What a group is ranked by. */
enum measure {
	MEASURE_SAMPLES,
	MEASURE_LATENCY,
	MEASURE_MISSES,		/* plus an enum rate */
};

/*
 * All that is counted of one sample, in 32 bits: the latency, whether there is
 * one, a bit for its enum spe_operation, and a try and a miss bit for each rate.
 */
#define OUTCOME_HAS_LATENCY	BIT(16)
#define OUTCOME_OPERATION_SHIFT	17
#define OUTCOME_RATES_SHIFT	24

static inline u32 outcome_of(const struct spe_record *record)
{
	const u32 branch_bits = 3 << 2 * RATE_BRANCH, try_bits = 0x55;
	const enum spe_operation operation = spe_operation_of(record);
	const bool branch = spe_has(record, SPE_EVENTS) & (operation == SPE_OPERATION_BRANCH);
	/* The hardware has an access and a miss bit for each, but "not taken" for branches. */
	u32 rates = spe_field(record, SPE_EVENTS) >> SPE_L1D_ACCESS & 0xff;

	rates = (rates | BIT(2 * RATE_BRANCH)) & (~branch_bits | branch_bits * branch);
	rates |= rates >> 1 & try_bits;
	return spe_field(record, SPE_TOTAL_LATENCY) |
	       spe_has(record, SPE_TOTAL_LATENCY) * OUTCOME_HAS_LATENCY |
	       1U << operation << OUTCOME_OPERATION_SHIFT | rates << OUTCOME_RATES_SHIFT;
}

static inline u64 outcome_weight(u32 outcome, enum measure measure)
{
	if (measure < MEASURE_MISSES)
		return measure == MEASURE_LATENCY ? (u16)outcome : 1;
	return outcome >> (OUTCOME_RATES_SHIFT + 2 * (measure - MEASURE_MISSES) + 1) & 1;
}

#define RECENT_OUTCOMES 8

/* All zeros is an empty group. */
struct statistics {
	u64 samples;
	union {				/* the earlier samples, by how many there are */
		struct chunk *chunks;
		struct histogram *histogram;
	};
	u32 recent[RECENT_OUTCOMES];
};

void statistics_spill(struct statistics *statistics);

static inline void statistics_add(struct statistics *statistics, u32 outcome)
{
	statistics->recent[statistics->samples++ % RECENT_OUTCOMES] = outcome;
	if (statistics->samples % RECENT_OUTCOMES == 0)
		statistics_spill(statistics);
}

void statistics_merge(struct statistics *into, const struct statistics *from);
u64 statistics_weight(const struct statistics *statistics, enum measure measure);

struct totals {
	u64 latency_sum;
	u64 with_latency;
	u64 tries[RATES];
	u64 misses[RATES];
	u32 operations;		/* a bit for each that occurred */
	u16 max_latency;
};

#define PERCENTILES 3

struct digest {
	struct totals totals;
	u16 percentiles[PERCENTILES];	/* 50, 90 and 99, if any sample had a latency */
};

struct digest statistics_digest(const struct statistics *statistics);

#endif
