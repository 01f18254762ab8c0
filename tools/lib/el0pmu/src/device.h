/* SPDX-License-Identifier: MIT */
/* /dev/el0pmu, through the one descriptor that a process's sets share. */
#ifndef EL0PMU_DEVICE_H
#define EL0PMU_DEVICE_H

#include "pmu.h"

/* Describes the PMU, and keeps the descriptor open. -ENODEV: the device is not to be had. */
int el0pmu_device_get(struct el0pmu_pmu *pmu);
void el0pmu_device_put(void);

/* ioctl(2), which gives a negative errno and leaves no message. It is async-signal-safe. */
int el0pmu_device_call(unsigned long request, uintptr_t argument);

/* The message for a request that was refused for want of permission. */
int el0pmu_device_refusal(bool counts_kernel);

/* Starts a set in the calling thread. EL0PMU_IOC_CLOSE ends it. */
int el0pmu_device_open_set(const struct el0pmu_pmu *pmu, struct el0pmu_set_view *view,
			   const struct el0pmu_event *events, unsigned int size,
			   unsigned int flags);

#endif
