// SPDX-License-Identifier: MIT
/* Which kinds of core this machine has. */
#include <string.h>
#include <sys/sysinfo.h>

#include "machine.h"

#define MIDR_PATH "/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1"

uint32_t el0pmu_midr(int cpu)
{
	return el0pmu_read_number(0, MIDR_PATH, cpu);
}

const char *el0pmu_machine(char text[static EL0PMU_MACHINE_SIZE])
{
	int cpus = get_nprocs_conf();
	char *end = text;

	*end = '\0';
	for (int cpu = 0; cpu < cpus; cpu++) {
		char core[sizeof("+0x414fd0c1")];
		uint32_t midr = el0pmu_midr(cpu);

		snprintf(core, sizeof(core), "+0x%08x", midr);
		if (midr && !strstr(text, core + 1) &&
		    end + sizeof(core) <= text + EL0PMU_MACHINE_SIZE)
			end = stpcpy(end, core + (end == text));
	}
	return *text ? text : NULL;
}
