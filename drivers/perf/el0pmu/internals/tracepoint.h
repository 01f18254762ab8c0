/* SPDX-License-Identifier: GPL-2.0-only */
/* Probes on tracepoints that the kernel does not export. */
#ifndef EL0PMU_INTERNALS_TRACEPOINT_H
#define EL0PMU_INTERNALS_TRACEPOINT_H

#include <linux/tracepoint.h>

/**
 * struct el0pmu_probe - a function on a tracepoint
 * @name: the tracepoint's
 * @function: ours, or NULL if this kernel has no need of the probe
 * @tracepoint: set at the first attach
 */
struct el0pmu_probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint;
};

int el0pmu_probes_find(struct el0pmu_probe *probes, unsigned int count);
int el0pmu_probes_attach(struct el0pmu_probe *probes, unsigned int count);
void el0pmu_probes_detach(struct el0pmu_probe *probes, unsigned int count);

#endif /* EL0PMU_INTERNALS_TRACEPOINT_H */
