// SPDX-License-Identifier: MIT
/* A plugin that is linked with the static library, and never closes what it opens. */
#include <el0pmu.h>

void measure(void)
{
	EL0PMU_SCOPE("in a plugin");
}
