// SPDX-License-Identifier: MIT
/*
 * usage: sample TURNS STEM
 *
 * Writes a profile to STEM.csv and STEM.json. TURNS is the length of its region "parse".
 * It uses nothing that the first release lacks.
 */
#include <el0pmu.h>
#include <err.h>
#include <stdlib.h>

static struct el0pmu_profile *profile;

static void check(int status)
{
	if (status)
		errx(1, "%s", el0pmu_error());
}

static void measure(const char *name, int spans, unsigned long turns)
{
	struct el0pmu_region *region;
	struct el0pmu_span span;

	check(el0pmu_region_get(profile, name, &region));
	while (spans--) {
		unsigned long left = turns;

		el0pmu_region_begin(region, &span);
		asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(left) : : "cc");
		el0pmu_region_end(region, &span);
	}
}

static void write_report(const char *stem, const char *extension, enum el0pmu_format format)
{
	char path[256];
	FILE *out;

	snprintf(path, sizeof(path), "%s.%s", stem, extension);
	out = fopen(path, "w");
	if (!out)
		err(1, "%s", path);
	check(el0pmu_profile_report(profile, out, format));
	fclose(out);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: sample TURNS STEM");
	check(el0pmu_profile_open(&profile, "cycles,instructions", 0));
	measure("parse", 9, atol(argv[1]));
	measure("größe", 9, 2000);
	measure("=sum(\"a\",b;c)", 9, 3000);
	measure("\033[2J\xff\342\200\256\302\205", 9, 4000);
	measure("never", 0, 0);
	write_report(argv[2], "csv", EL0PMU_CSV);
	write_report(argv[2], "json", EL0PMU_JSON);
}
