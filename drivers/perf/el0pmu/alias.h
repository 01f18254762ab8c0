/* SPDX-License-Identifier: GPL-2.0-only */
/* armpmu's usual name, on a machine where armpmu has no PMU. */
#ifndef EL0PMU_ALIAS_H
#define EL0PMU_ALIAS_H

int el0pmu_alias_register(void);
void el0pmu_alias_unregister(void);

#endif /* EL0PMU_ALIAS_H */
