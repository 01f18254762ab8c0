/* SPDX-License-Identifier: GPL-2.0-only */
/* Which driver counts a perf event, and what the event means if we do. */
#ifndef EL0PMU_ROUTE_H
#define EL0PMU_ROUTE_H

#include "counters/event.h"

void el0pmu_route_open(bool open);
bool el0pmu_route_is_open(void);
bool el0pmu_route_generic_to_us(struct perf_event *perf);
bool el0pmu_route_away_from(struct pmu *armpmu, struct perf_event *perf);
bool el0pmu_route_is_blocked_by_owner(const struct perf_event *perf);
int el0pmu_route_decode(struct perf_event *perf, struct el0pmu_config *config,
			const struct pmu **cluster);
struct perf_event *el0pmu_first_hardware_event(struct perf_event *perf);

static inline bool el0pmu_names_us(const struct perf_event *perf)
{
	return perf->attr.type == el0pmu_pmu.type;
}

const struct el0pmu_caps *el0pmu_caps_for(const struct perf_event *perf);

#endif /* EL0PMU_ROUTE_H */
