// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "histogram.h"

static inline void add_to_bucket(struct histogram *histogram, u16 value)
{
	/* Octave 0 has the values below 32, and octave 1 those below 64. */
	unsigned int octave = 32 - __builtin_clz(value | (HISTOGRAM_STEPS - 1)) -
			      HISTOGRAM_STEP_BITS;
	unsigned int shift = octave - !!octave;

	if (!histogram->octaves[octave])
		histogram->octaves[octave] = pool_alloc(HISTOGRAM_STEPS * sizeof(u32));
	histogram->octaves[octave][(value >> shift) % HISTOGRAM_STEPS]++;
}

void histogram_add(struct histogram *histogram, u16 value)
{
	histogram->max = MAX(histogram->max, value);
	if (histogram->count < HISTOGRAM_FEW) {
		histogram->few[histogram->count++] = value;
		return;
	}
	/* Four billion samples of one instruction settle its percentiles. */
	if (histogram->count == UINT32_MAX)
		return;

	if (!histogram->octaves) {
		histogram->octaves = pool_alloc(HISTOGRAM_OCTAVES * sizeof(*histogram->octaves));
		for (int i = 0; i < HISTOGRAM_FEW; i++)
			add_to_bucket(histogram, histogram->few[i]);
	}
	add_to_bucket(histogram, value);
	histogram->count++;
}

static int compare_values(const void *a, const void *b)
{
	return *(const u16 *)a - *(const u16 *)b;
}

u16 histogram_percentile(const struct histogram *histogram, unsigned int percent)
{
	u64 rank = howmany((u64)histogram->count * percent, 100), seen = 0;

	if (!histogram->octaves) {
		struct histogram sorted = *histogram;

		qsort(sorted.few, sorted.count, sizeof(*sorted.few), compare_values);
		return sorted.few[rank - 1];
	}

	for (unsigned int octave = 0; octave < HISTOGRAM_OCTAVES; octave++) {
		const u32 *buckets = histogram->octaves[octave];

		for (unsigned int step = 0; buckets && step < HISTOGRAM_STEPS; step++) {
			seen += buckets[step];
			if (seen >= rank)
				return octave ? (HISTOGRAM_STEPS + step) << (octave - 1) : step;
		}
	}
	return histogram->max;
}
