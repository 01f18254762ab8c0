// SPDX-License-Identifier: MIT
/* Where a small program's cycles go. Markers need no set-up, and report at exit. */
#include <el0pmu.h>

#include <algorithm>
#include <random>
#include <vector>

static std::vector<unsigned> generate(std::mt19937 &random)
{
	EL0PMU_SCOPE("generate");
	std::vector<unsigned> numbers(200);

	std::generate(numbers.begin(), numbers.end(), std::ref(random));
	return numbers;
}

static unsigned median(std::vector<unsigned> numbers)
{
	EL0PMU_SCOPE(__func__);

	std::sort(numbers.begin(), numbers.end());
	return numbers[numbers.size() / 2];
}

int main()
{
	EL0PMU_SCOPE("main");
	std::mt19937 random;
	unsigned highest = 0;

	for (int round = 0; round < 100; round++)
		highest = std::max(highest, median(generate(random)));
	printf("the highest median is %u\n", highest);
}
