// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <stdlib.h>

#include "machine.h"
#include "random.h"

u64 search_parameter(const char *name, u64 fallback)
{
	const char *text = getenv(name);
	char *end;
	u64 value;

	if (!text)
		return fallback;
	value = strtoull(text, &end, 10);
	if (!isdigit(*text) || *end)
		fail("%s is \"%s\", which is not a whole number", name, text);
	return value;
}

/* Unlike lrand48(), random() gives unrelated numbers for seeds that are neighbours. */
void random_seed(u64 seed)
{
	srandom(seed);
}

unsigned int random_below(unsigned int limit)
{
	return random() % limit;
}

int random_cpu(void)
{
	return machine.cpus[random_below(machine.nr_cpus)];
}

unsigned int random_weighted(const unsigned int *weights, unsigned int count)
{
	unsigned int total = 0, pick, index;

	for (index = 0; index < count; index++)
		total += weights[index];
	pick = random_below(total);
	for (index = 0; pick >= weights[index]; index++)
		pick -= weights[index];
	return index;
}

unsigned int random_percent(void)
{
	static const unsigned int percents[] = { 0, 0, 25, 50, 90 };

	return random_of(percents);
}
