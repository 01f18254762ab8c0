// SPDX-License-Identifier: MIT
/* Histograms, scaling and spreads, against slow and obvious versions. */
#include "../../../../el0pmu/spread.h"
#include "../harness.h"
#include "arith.h"
#include "histogram.h"

TEST(buckets_tile_all_values)
{
	static struct el0pmu_sum all = { .max = UINT64_MAX };
	uint64_t next = 0;

	for (unsigned int i = 0; i < EL0PMU_BUCKETS; i++) {
		uint64_t low = el0pmu_sum_low(&all, i), high = el0pmu_sum_high(&all, i);

		ASSERT_EQ(low, next);
		ASSERT_EQ(el0pmu_bucket_of(low), i);
		ASSERT_EQ(el0pmu_bucket_of(high), i);
		ASSERT_RANGE(high - low, 0, low / 1000);
		next = high + 1;
	}
	ASSERT_EQ(next, 0);
}

static void add(struct el0pmu_histogram *histogram, uint64_t value, struct el0pmu_arena *arena)
{
	REQUIRE(succeeds(el0pmu_histogram_reserve(histogram, value, arena)));
	el0pmu_histogram_add(histogram, value);
}

static void check_percentiles(uint64_t *values, unsigned int count)
{
	struct el0pmu_histogram threads[3] = { 0 };
	struct el0pmu_arena arena = { 0 };
	static struct el0pmu_sum sum;
	uint64_t merged = 0;

	el0pmu_sum_clear(&sum);
	for (unsigned int i = 0; i < count; i++)
		add(&threads[random_bits() % 3], values[i], &arena);
	for (int i = 0; i < 3; i++)
		merged += el0pmu_histogram_sum(&threads[i], &sum);
	el0pmu_arena_free(&arena);
	sort_numbers(values, count);

	REQUIRE(merged == count && sum.count == count);
	REQUIRE(sum.min == values[0]);
	REQUIRE(sum.max == values[count - 1]);
	for (unsigned int percent = 1; percent <= 100; percent += 7) {
		__int128_t exact = values[(count * percent + 99) / 100 - 1];

		REQUIRE(in_range(el0pmu_sum_percentile(&sum, percent),
				 MAX(exact - exact / 2000, values[0]),
				 MIN(exact + exact / 2000, values[count - 1])));
	}
}

/* The worst order: each value lies just outside the window, on the one side or the other. */
TEST(a_histogram_takes_bounded_memory)
{
	static struct el0pmu_sum all = { .max = UINT64_MAX };
	struct el0pmu_histogram histogram = { 0 };
	const struct el0pmu_window *last = NULL;
	struct el0pmu_arena arena = { 0 };
	uint64_t buckets = 0;

	for (int i = 0; i < EL0PMU_BUCKETS; i++) {
		int bucket = EL0PMU_BUCKETS / 2 + (i % 2 ? -(i + 1) / 2 : i / 2);

		add(&histogram, el0pmu_sum_low(&all, bucket), &arena);
		buckets += histogram.window == last ? 0 : histogram.window->count;
		last = histogram.window;
	}
	ASSERT_EQ(el0pmu_histogram_sum(&histogram, NULL), EL0PMU_BUCKETS);
	ASSERT_RANGE(buckets, EL0PMU_BUCKETS, 5 * EL0PMU_BUCKETS);
}

TEST(percentiles_are_within_a_twentieth_of_a_percent)
{
	for (int round = 0; round < 200; round++) {
		unsigned int count = 1 + random_bits() % (round % 4 ? 300 : 3);
		uint64_t values[300], base = random_size(), range = random_size() | 1;

		for (unsigned int i = 0; i < count; i++)
			values[i] = round % 2 ? random_size() : base + random_bits() % range;
		check_percentiles(values, count);
	}
	check_percentiles((uint64_t[]){ 0, UINT64_MAX, UINT64_MAX }, 3);
	check_percentiles((uint64_t[]){ 123457, 123457, 123457 }, 3);
}

TEST(scaling_rounds_and_saturates)
{
	for (int round = 0; round < 10000; round++) {
		uint64_t value = random_size(), mult = random_size(), divisor = random_size() ?: 1;
		__uint128_t product = (__uint128_t)value * mult;
		__uint128_t nearest = product / divisor + (product % divisor * 2 >= divisor);

		ASSERT_EQ(el0pmu_mul_div(value, mult, divisor), (uint64_t)MIN(nearest, UINT64_MAX));
	}
	ASSERT_EQ(el0pmu_mul_shift(1ULL << 56, 3U << 30, 31), 3ULL << 55);
}

TEST(only_a_multiplexed_span_is_scaled)
{
	struct el0pmu_span span = { .count = { 7, 100 }, .time_enabled = 30, .time_running = 10 };
	uint64_t estimate;

	ASSERT_OK(el0pmu_scale(&span, 1, &estimate));
	ASSERT_EQ(estimate, 100);
	span.flags = EL0PMU_MULTIPLEXED;
	ASSERT_OK(el0pmu_scale(&span, 1, &estimate));
	ASSERT_EQ(estimate, 300);
	ASSERT_FAILS(el0pmu_scale(&span, EL0PMU_MAX_EVENTS, &estimate), EINVAL, "no such event");
	span.time_running = 0;
	ASSERT_FAILS(el0pmu_scale(&span, 1, &estimate), ENODATA, "whole span");
}

TEST(a_spread_does_not_depend_on_its_base)
{
	for (int round = 0; round < 500; round++) {
		uint64_t base = random_size() >> 1, n = 2 + random_bits() % 50;
		uint64_t sum = 0, squares = 0, least = UINT64_MAX, most = 0;
		struct spread spread = { 0 };
		double variance;

		for (unsigned int i = 0; i < n; i++) {
			uint64_t offset = random_bits() % 1000;

			spread_add(&spread, base + offset);
			sum += offset;
			squares += offset * offset;
			least = MIN(least, offset);
			most = MAX(most, offset);
		}
		ASSERT_EQ(spread_mean(&spread), base + llround((double)sum / n));
		ASSERT_TRUE(spread.min == base + least && spread.max == base + most);
		variance = (double)(n * squares - sum * sum) / (n * (n - 1));
		ASSERT_TRUE(fabs(spread_stddev(&spread) - sqrt(variance)) < 0.000001);
	}
}
