// SPDX-License-Identifier: GPL-2.0-only
/*
 * DPDK and PAPI ask for EL0 reads only if kernel.perf_user_access is 1. Where
 * the kernel has no such file we provide one. Nothing here reads its value.
 */

#include <linux/sysctl.h>

#include "fault.h"
#include "internals/armpmu.h"
#include "sysctl.h"

static int user_access;
static struct ctl_table_header *header;

static struct ctl_table table[] = {
	{
		.procname	= "perf_user_access",
		.data		= &user_access,
		.maxlen		= sizeof(user_access),
		.mode		= 0644,
		.proc_handler	= proc_dointvec_minmax,
		.extra1		= SYSCTL_ZERO,
		.extra2		= SYSCTL_ONE,
	},
	EL0PMU_SYSCTL_TABLE_END
};

/**
 * el0pmu_sysctl_init() - provide the sysctl, unless armpmu has registered its own
 *
 * Return: 0 or -ENOMEM.
 */
int el0pmu_sysctl_init(void)
{
	if (!IS_ENABLED(CONFIG_SYSCTL) || (EL0PMU_KERNEL_HAS_RDPMC && el0pmu_armpmu_default()))
		return 0;

	/*
	 * After a reset, PAPI misreads a 32-bit counter at EL0. If it has been
	 * counting through armpmu and read(2), loading us must not change that.
	 */
	user_access = !el0pmu_armpmu_default() || (el0pmu_machine.every.wide & ~EL0PMU_CYCLE_BIT);

	if (!el0pmu_injected_error())
		header = register_sysctl("kernel", table);
	return header ? 0 : -ENOMEM;
}

void el0pmu_sysctl_exit(void)
{
	unregister_sysctl_table(header);
}
