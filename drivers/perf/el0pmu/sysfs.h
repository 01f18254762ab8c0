/* SPDX-License-Identifier: GPL-2.0-only */
/* The attributes of the module's two PMUs. */
#ifndef EL0PMU_SYSFS_H
#define EL0PMU_SYSFS_H

#include <linux/sysfs.h>

extern const struct attribute_group *el0pmu_attr_groups[];
extern const struct attribute_group *el0pmu_alias_attr_groups[];

#endif /* EL0PMU_SYSFS_H */
