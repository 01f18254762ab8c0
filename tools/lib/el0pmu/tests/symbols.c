// SPDX-License-Identifier: MIT
/* Reads as another language does: with no header, through the symbols of the inline functions. */
#include <dlfcn.h>
#include <err.h>
#include <stdint.h>
#include <stdio.h>

static void *find(const char *name)
{
	void *library = dlopen("libel0pmu.so.0", RTLD_NOW);
	void *symbol = library ? dlsym(library, name) : NULL;

	if (!symbol)
		errx(1, "%s", dlerror());
	return symbol;
}

int main(void)
{
	int (*open)(void **set, const char *events, unsigned int flags) = find("el0pmu_open");
	int (*overhead)(void *set, uint64_t *least, unsigned int n, int ordered) =
		find("el0pmu_read_overhead");
	void *set;

	if (open(&set, "cycles,instructions", 0))
		errx(1, "cannot open a set");
	for (int ordered = 0; ordered < 2; ordered++) {
		int (*read)(void *set, uint64_t *counts, unsigned int n) =
			find(ordered ? "el0pmu_read" : "el0pmu_read_unordered");
		uint64_t least[2], before[2], after[2], three[3];

		if (overhead(set, least, 2, ordered) || read(set, before, 2))
			errx(1, "cannot read");
		asm volatile(".rept 1005; nop; .endr");
		if (read(set, after, 2) || read(set, three, 3) >= 0)
			errx(1, "cannot read, or can read too much");
		printf("%lu\n", after[1] - before[1] - least[1]);
	}
}
