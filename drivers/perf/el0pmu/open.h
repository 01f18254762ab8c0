/* SPDX-License-Identifier: GPL-2.0-only */
/* Opening and closing our perf events. */
#ifndef EL0PMU_OPEN_H
#define EL0PMU_OPEN_H

#include <linux/perf_event.h>

int el0pmu_event_init(struct perf_event *perf);

#endif /* EL0PMU_OPEN_H */
