// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "histogram.h"

#define STEP_BITS	5
#define STEPS		(1 << STEP_BITS)
#define OCTAVES		(16 - STEP_BITS + 1)

struct buckets {
	u32 count;
	u16 max;
	u32 *octaves[OCTAVES];
};

void histogram_flush(struct histogram *histogram)
{
	struct buckets *buckets = histogram->buckets ?: pool_alloc(sizeof(*buckets));
	/* Four billion samples of one instruction settle its percentiles. */
	const unsigned int count = MIN(histogram->waiting, UINT32_MAX - buckets->count);

	for (unsigned int i = 0; i < count; i++) {
		const u16 value = histogram->values[i];
		/* Octave 0 has the values below 32, and octave 1 those below 64. */
		unsigned int octave = 32 - __builtin_clz(value | (STEPS - 1)) - STEP_BITS;

		if (!buckets->octaves[octave])
			buckets->octaves[octave] = pool_alloc(STEPS * sizeof(u32));
		buckets->octaves[octave][(value >> (octave - !!octave)) % STEPS]++;
		buckets->max = MAX(buckets->max, value);
	}
	buckets->count += count;
	histogram->buckets = buckets;
	histogram->waiting = 0;
}

static int compare_values(const void *a, const void *b)
{
	return *(const u16 *)a - *(const u16 *)b;
}

u16 histogram_percentile(struct histogram *histogram, unsigned int percent)
{
	const struct buckets *buckets = histogram->buckets;
	u64 rank, seen = 0;

	if (!buckets) {
		qsort(histogram->values, histogram->waiting, sizeof(u16), compare_values);
		return histogram->values[howmany(histogram->waiting * percent, 100) - 1];
	}

	histogram_flush(histogram);
	rank = howmany((u64)buckets->count * percent, 100);
	for (unsigned int octave = 0; percent < 100 && octave < OCTAVES; octave++) {
		for (unsigned int step = 0; buckets->octaves[octave] && step < STEPS; step++) {
			seen += buckets->octaves[octave][step];
			if (seen >= rank)
				return octave ? (STEPS + step) << (octave - 1) : step;
		}
	}
	return buckets->max;
}
