// SPDX-License-Identifier: MIT
/* Where the pipeline's slots go while a loop waits for memory. */
#include <el0pmu.h>
#include <err.h>

#define CELLS (1 << 22)

static uint32_t next[CELLS];

int main(void)
{
	struct el0pmu_topdown_result result;
	struct el0pmu_topdown *topdown;
	uint32_t cell = 0;

	if (el0pmu_topdown_open(&topdown, 0))
		errx(1, "%s", el0pmu_error());
	for (uint32_t i = 0; i < CELLS; i++)
		next[i] = (i * 1664525 + 1013904223) % CELLS;

	if (el0pmu_topdown_begin(topdown))
		errx(1, "%s", el0pmu_error());
	for (uint32_t i = 0; i < CELLS; i++)
		cell = next[cell];
	if (el0pmu_topdown_end(topdown) || el0pmu_topdown_get(topdown, &result))
		errx(1, "%s", el0pmu_error());

	el0pmu_topdown_print(&result, stdout);
	el0pmu_topdown_close(topdown);
	/* The walk visits every cell once, and so ends where it began. */
	return cell != 0;
}
