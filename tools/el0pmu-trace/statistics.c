// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "statistics.h"

/* From this many samples on, a histogram is the smaller. */
#define HISTOGRAM_FROM	512

#define STEP_BITS	5
#define STEPS		(1 << STEP_BITS)
#define BUCKETS		((16 - STEP_BITS + 1) * STEPS)

struct chunk {
	struct chunk *older;
	u32 outcomes[RECENT_OUTCOMES];
};

struct histogram {
	struct totals totals;
	u64 buckets[BUCKETS];
};

static unsigned int bucket_of(u16 latency)
{
	const unsigned int shift = 31 - __builtin_clz(latency | STEPS) - STEP_BITS;

	return shift * STEPS + (latency >> shift);
}

static u16 start_of_bucket(unsigned int bucket)
{
	return bucket < STEPS ? bucket : (STEPS + bucket % STEPS) << (bucket / STEPS - 1);
}

/* @count is below 256. @buckets may be NULL. */
static inline void add_outcomes(struct totals *totals, u64 *buckets, const u32 *outcomes,
				unsigned int count)
{
	struct totals sum = { .max_latency = totals->max_latency };
	u64 rates = 0;

	for (unsigned int i = 0; i < count; i++) {
		const bool has_latency = outcomes[i] & OUTCOME_HAS_LATENCY;
		const u16 latency = outcomes[i];

		/* This gives each bit a byte to count in, in the opposite order. */
		rates += (outcomes[i] >> OUTCOME_RATES_SHIFT) * UINT64_C(0x8040201008040201) >> 7 &
			 UINT64_C(0x0101010101010101);
		sum.operations |= outcomes[i];
		sum.latency_sum += latency;
		sum.with_latency += has_latency;
		sum.max_latency = MAX(sum.max_latency, latency);
		if (buckets)
			buckets[bucket_of(latency)] += has_latency;
	}

	totals->operations |= sum.operations >> OUTCOME_OPERATION_SHIFT & (BIT(SPE_OPERATIONS) - 1);
	totals->latency_sum += sum.latency_sum;
	totals->with_latency += sum.with_latency;
	totals->max_latency = sum.max_latency;
	for (int rate = 0; rate < RATES; rate++) {
		totals->tries[rate] += (u8)(rates >> (56 - 16 * rate));
		totals->misses[rate] += (u8)(rates >> (48 - 16 * rate));
	}
}

static bool has_histogram(const struct statistics *statistics)
{
	return statistics->samples >= HISTOGRAM_FROM;
}

static struct histogram *histogram_of(const struct chunk *chunks)
{
	struct histogram *histogram = pool_alloc(sizeof(*histogram));

	for (; chunks; chunks = chunks->older)
		add_outcomes(&histogram->totals, histogram->buckets, chunks->outcomes,
			     RECENT_OUTCOMES);
	return histogram;
}

void statistics_spill(struct statistics *statistics)
{
	struct chunk *chunk;

	if (statistics->samples == HISTOGRAM_FROM)
		statistics->histogram = histogram_of(statistics->chunks);
	if (has_histogram(statistics)) {
		add_outcomes(&statistics->histogram->totals, statistics->histogram->buckets,
			     statistics->recent, RECENT_OUTCOMES);
		return;
	}

	chunk = pool_alloc(sizeof(*chunk));
	chunk->older = statistics->chunks;
	memcpy(chunk->outcomes, statistics->recent, sizeof(chunk->outcomes));
	statistics->chunks = chunk;
}

/* Copies the outcomes that are in no histogram to @outcomes, and returns how many. */
static size_t loose_outcomes(const struct statistics *statistics, u32 outcomes[HISTOGRAM_FROM])
{
	size_t count = statistics->samples % RECENT_OUTCOMES;

	memcpy(outcomes, statistics->recent, sizeof(statistics->recent));
	for (const struct chunk *chunk = has_histogram(statistics) ? NULL : statistics->chunks;
	     chunk; chunk = chunk->older, count += RECENT_OUTCOMES)
		memcpy(outcomes + count, chunk->outcomes, sizeof(chunk->outcomes));
	return count;
}

static void merge_histograms(struct histogram *into, const struct histogram *from)
{
	into->totals.latency_sum += from->totals.latency_sum;
	into->totals.with_latency += from->totals.with_latency;
	into->totals.operations |= from->totals.operations;
	into->totals.max_latency = MAX(into->totals.max_latency, from->totals.max_latency);
	for (int rate = 0; rate < RATES; rate++) {
		into->totals.tries[rate] += from->totals.tries[rate];
		into->totals.misses[rate] += from->totals.misses[rate];
	}
	for (int bucket = 0; bucket < BUCKETS; bucket++)
		into->buckets[bucket] += from->buckets[bucket];
}

void statistics_merge(struct statistics *into, const struct statistics *from)
{
	u32 outcomes[HISTOGRAM_FROM];
	const size_t count = loose_outcomes(from, outcomes);

	if (has_histogram(from)) {
		if (!has_histogram(into))
			into->histogram = histogram_of(into->chunks);
		merge_histograms(into->histogram, from->histogram);
		into->samples += from->samples - count;
	}
	for (size_t i = 0; i < count; i++)
		statistics_add(into, outcomes[i]);
}

u64 statistics_weight(const struct statistics *statistics, enum measure measure)
{
	u32 outcomes[HISTOGRAM_FROM];
	u64 weight = 0;

	if (measure == MEASURE_SAMPLES)
		return statistics->samples;

	for (size_t i = loose_outcomes(statistics, outcomes); i--;)
		weight += outcome_weight(outcomes[i], measure);
	if (!has_histogram(statistics))
		return weight;
	return weight + (measure == MEASURE_LATENCY ? statistics->histogram->totals.latency_sum :
			 statistics->histogram->totals.misses[measure - MEASURE_MISSES]);
}

/* Those without a latency come first. */
static int compare_latencies(const void *a, const void *b)
{
	const u32 mask = OUTCOME_HAS_LATENCY | UINT16_MAX;

	return COMPARE(*(const u32 *)a & mask, *(const u32 *)b & mask);
}

static u16 latency_of_rank(const struct histogram *histogram, u64 rank)
{
	unsigned int bucket = 0;

	for (u64 seen = histogram->buckets[0]; seen < rank;)
		seen += histogram->buckets[++bucket];
	return start_of_bucket(bucket);
}

struct digest statistics_digest(const struct statistics *statistics)
{
	static const unsigned int percents[PERCENTILES] = { 50, 90, 99 };
	const bool exact = !has_histogram(statistics);
	u32 outcomes[HISTOGRAM_FROM];
	const size_t count = loose_outcomes(statistics, outcomes);
	struct histogram all;
	struct digest digest;

	if (exact) {
		all.totals = (struct totals){};
		qsort(outcomes, count, sizeof(*outcomes), compare_latencies);
	} else {
		all = *statistics->histogram;
	}
	for (size_t i = 0; i < count; i += RECENT_OUTCOMES)
		add_outcomes(&all.totals, exact ? NULL : all.buckets, outcomes + i,
			     MIN(count - i, RECENT_OUTCOMES));

	digest = (struct digest){ all.totals };
	for (int i = 0; all.totals.with_latency && i < PERCENTILES; i++) {
		const u64 rank = howmany(all.totals.with_latency * percents[i], 100);

		digest.percentiles[i] = !exact ? latency_of_rank(&all, rank) :
					outcomes[count - all.totals.with_latency + rank - 1];
	}
	return digest;
}
