// SPDX-License-Identifier: MIT
#include <el0pmu.h>
#include <err.h>

int main(void)
{
	struct el0pmu_set *set;
	uint64_t a[2], b[2];

	if (el0pmu_open(&set, "cycles,instructions", 0) || el0pmu_read(set, a, 2))
		errx(1, "%s", el0pmu_error());
	puts("the code to measure");
	if (el0pmu_read(set, b, 2))
		errx(1, "%s", el0pmu_error());
	printf("%lu cycles, %lu instructions\n", b[0] - a[0], b[1] - a[1]);
}
