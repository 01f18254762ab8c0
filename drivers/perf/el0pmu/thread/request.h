/* SPDX-License-Identifier: GPL-2.0-only */
/* What a thread can ask of the device. */
#ifndef EL0PMU_THREAD_REQUEST_H
#define EL0PMU_THREAD_REQUEST_H

#include "thread.h"

int el0pmu_request_open(u64 address, const struct el0pmu_config *configs, unsigned int size,
			bool watches_switches);
int el0pmu_request_close(unsigned long address);
int el0pmu_request_resume(unsigned long address);
int el0pmu_request_loan(const struct el0pmu_loan *loan);

#endif /* EL0PMU_THREAD_REQUEST_H */
