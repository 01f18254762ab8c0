/* SPDX-License-Identifier: GPL-2.0-only */
/* What an event asks of a PMU. Nothing here touches a register. */
#ifndef EL0PMU_HW_CONFIG_H
#define EL0PMU_HW_CONFIG_H

#include "caps.h"

/**
 * enum el0pmu_role - how the driver treats an event
 * @EL0PMU_READER: grants EL0 reads
 * @EL0PMU_CYCLES: the cycle counter can count it
 * @EL0PMU_BARE: read by a bare mrs, so it must have the cycle counter
 * @EL0PMU_BARE_IF_UNMAPPED: wants the cycle counter for as long as it has no page
 * @EL0PMU_OWNER: stands for the whole PMU
 * @EL0PMU_GLOBAL: the free-running counter of global_cycles
 * @EL0PMU_PLACEHOLDER: occupies the counters that are reserved for threads' sets
 */
enum el0pmu_role {
	EL0PMU_READER		= BIT(0),
	EL0PMU_CYCLES		= BIT(1),
	EL0PMU_BARE		= BIT(2),
	EL0PMU_BARE_IF_UNMAPPED	= BIT(3),
	EL0PMU_OWNER		= BIT(4),
	EL0PMU_GLOBAL		= BIT(5),
	EL0PMU_PLACEHOLDER	= BIT(6),
};

/**
 * struct el0pmu_config - a decoded event
 * @type: its type register
 * @guest_type: its type register while a KVM guest runs
 * @roles: a mask of &enum el0pmu_role
 */
struct el0pmu_config {
	u64 type;
	u64 guest_type;
	u32 roles;
};

bool el0pmu_config_is_architectural(u32 number);
void el0pmu_config_drop_reserved(struct perf_event_attr *attr);
int el0pmu_config_number(const struct perf_event_attr *attr, const struct el0pmu_caps *caps);
int el0pmu_config_decode(const struct perf_event_attr *attr, u32 number,
			 const struct el0pmu_caps *caps, bool vhe, struct el0pmu_config *config);

#endif /* EL0PMU_HW_CONFIG_H */
