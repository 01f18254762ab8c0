// SPDX-License-Identifier: GPL-2.0-only
/*
 * Probes on tracepoints that the kernel does not export, found by their names.
 *
 * A detached probe may still be running. Before the module goes, someone has to
 * call tracepoint_synchronize_unregister().
 */

#include "../compat/compat.h"
#include "../fault.h"
#include "tracepoint.h"

static void match(struct tracepoint *tracepoint, void *data)
{
	struct el0pmu_probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name))
		probe->tracepoint = tracepoint;
}

/**
 * el0pmu_probes_find() - look up the tracepoints, which takes a search of them all
 * @probes: an array
 * @count: its size
 *
 * Return: 0 or -EOPNOTSUPP.
 */
int el0pmu_probes_find(struct el0pmu_probe *probes, unsigned int count)
{
	struct el0pmu_probe *probe;

	for (probe = probes; probe < probes + count; probe++) {
		if (!probe->function || probe->tracepoint)
			continue;

		for_each_kernel_tracepoint(match, probe);
		if (!probe->tracepoint) {
			pr_err("this kernel has no %s tracepoint\n", probe->name);
			return -EOPNOTSUPP;
		}
	}
	return 0;
}

/**
 * el0pmu_probes_attach() - attach probes, in order
 * @probes: an array
 * @count: its size
 *
 * Context: takes the CPU hotplug lock.
 * Return: 0, or a negative error with none attached.
 */
int el0pmu_probes_attach(struct el0pmu_probe *probes, unsigned int count)
{
	int err = el0pmu_probes_find(probes, count);
	unsigned int i;

	for (i = 0; !err && i < count; i++) {
		if (!probes[i].function)
			continue;

		err = el0pmu_injected_error() ?:
		      tracepoint_probe_register(probes[i].tracepoint, probes[i].function, NULL);
		if (err)
			el0pmu_probes_detach(probes, i);
	}
	return err;
}

/**
 * el0pmu_probes_detach() - undo el0pmu_probes_attach()
 * @probes: an array
 * @count: its size
 */
void el0pmu_probes_detach(struct el0pmu_probe *probes, unsigned int count)
{
	while (count--) {
		if (probes[count].function)
			tracepoint_probe_unregister(probes[count].tracepoint,
						    probes[count].function, NULL);
	}
}
