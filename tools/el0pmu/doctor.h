/* SPDX-License-Identifier: MIT */
#ifndef EL0PMU_DOCTOR_H
#define EL0PMU_DOCTOR_H

#include "diagnose.h"

enum verdict { VERDICT_OK, VERDICT_WARN, VERDICT_FAIL };

/* Reports the outcome of a check. @fix may be NULL. */
__printf(4, 5) void finding(const char *check, enum verdict verdict, const char *fix,
			    const char *format, ...);

/* Why the module is not loaded, as far as the system shows. */
void diagnose_missing_module(void);

/* On each CPU that the caller may use: how many counters are free, and a real count. */
void check_free_counters(const struct el0pmu_pmu *pmu);
void check_counting(bool may_use_perf);

#endif
