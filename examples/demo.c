// SPDX-License-Identifier: MIT
/* Counts a loop of known length, then reports on two named regions. */
#include <el0pmu.h>
#include <err.h>
#include <stdlib.h>

#define TURNS 100000UL

static void check(int status)
{
	if (status)
		errx(1, "%s", el0pmu_error());
}

static void count_loop(void)
{
	uint64_t before[2], after[2], overhead[2], turns = TURNS;
	struct el0pmu_set *set;

	check(el0pmu_open(&set, "cycles,instructions", EL0PMU_BACKEND_EL0PMU));
	check(el0pmu_read_overhead(set, overhead, 2, 1));

	check(el0pmu_read(set, before, 2));
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
	check(el0pmu_read(set, after, 2));

	printf("%lu turns of a two-instruction loop, read at EL0 through %s:\n", TURNS,
	       el0pmu_backend_name(el0pmu_backend(set)));
	for (unsigned int i = 0; i < 2; i++)
		printf("%10lu %s, after subtracting the read's own %lu\n",
		       after[i] - before[i] - overhead[i], el0pmu_event_name(set, i), overhead[i]);
	putchar('\n');
	el0pmu_close(set);
}

static int compare(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

static void profile_sorting(void)
{
	struct el0pmu_region *fill, *sort;
	struct el0pmu_profile *profile;
	struct el0pmu_span span;
	int numbers[200];

	check(el0pmu_profile_open(&profile, "cycles,instructions", 0));
	check(el0pmu_region_get(profile, "fill", &fill));
	check(el0pmu_region_get(profile, "sort", &sort));

	for (int round = 0; round < 1000; round++) {
		int length = 20 + random() % 90 + random() % 90;

		el0pmu_region_begin(fill, &span);
		for (int i = 0; i < length; i++)
			numbers[i] = random();
		el0pmu_region_end(fill, &span);

		el0pmu_region_begin(sort, &span);
		qsort(numbers, length, sizeof(*numbers), compare);
		el0pmu_region_end(sort, &span);
	}
	check(el0pmu_profile_report(profile, stdout, EL0PMU_TABLE));
	el0pmu_profile_close(profile);
}

int main(void)
{
	count_loop();
	profile_sorting();
}
