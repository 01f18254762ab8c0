// SPDX-License-Identifier: MIT
#include <el0pmu.h>
#include <err.h>

struct work {
	uint64_t input, bits;
};

static void bit_by_bit(void *argument)
{
	struct work *work = argument;

	work->bits = 0;
	for (uint64_t rest = work->input; rest; rest >>= 1)
		work->bits += rest & 1;
}

static void by_set_bits(void *argument)
{
	struct work *work = argument;

	work->bits = 0;
	for (uint64_t rest = work->input; rest; rest &= rest - 1)
		work->bits++;
}

int main(void)
{
	struct work work = { .input = 0x9e3779b97f4a7c15 };
	const struct el0pmu_candidate candidates[] = {
		{ .name = "bit by bit", .function = bit_by_bit, .argument = &work },
		{ .name = "by set bits", .function = by_set_bits, .argument = &work },
	};

	if (el0pmu_compare(NULL, candidates, 2, NULL))
		errx(1, "%s", el0pmu_error());
}
