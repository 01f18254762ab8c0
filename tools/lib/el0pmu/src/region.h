/* SPDX-License-Identifier: MIT */
/* Which recorder the calling thread's spans go to. */
#ifndef EL0PMU_REGION_H
#define EL0PMU_REGION_H

#include "profile.h"

/* Sends this thread's spans of @profile straight to @recorder, which has a set. */
void el0pmu_regions_use(const struct el0pmu_profile *profile, struct el0pmu_recorder *recorder);

/* As el0pmu_thread_recorder(), and quicker for the profile of the latest span. */
struct el0pmu_recorder *el0pmu_regions_recorder(const struct el0pmu_profile *profile);

/* Ends the use, so that the next span asks its profile for a recorder. */
void el0pmu_regions_unuse(void);

#endif
