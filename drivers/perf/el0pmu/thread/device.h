/* SPDX-License-Identifier: GPL-2.0-only */
/* /dev/el0pmu. */
#ifndef EL0PMU_THREAD_DEVICE_H
#define EL0PMU_THREAD_DEVICE_H

int el0pmu_device_register(void);
void el0pmu_device_unregister(void);

#endif /* EL0PMU_THREAD_DEVICE_H */
