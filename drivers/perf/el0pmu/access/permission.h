/* SPDX-License-Identifier: GPL-2.0-only */
/* Who may ask for EL0 access. */
#ifndef EL0PMU_ACCESS_PERMISSION_H
#define EL0PMU_ACCESS_PERMISSION_H

#include <linux/types.h>

bool el0pmu_access_permitted(u32 roles);

#endif /* EL0PMU_ACCESS_PERMISSION_H */
