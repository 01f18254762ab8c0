// SPDX-License-Identifier: GPL-2.0-only
/* el0pmu: exact EL0 reads of the Arm PMUv3 counters. Loading and unloading. */

#include <linux/module.h>

#include "host.h"

#ifdef CONFIG_EL0PMU_FAULT_INJECTION
static unsigned int fail_step;
module_param(fail_step, uint, 0);
MODULE_PARM_DESC(fail_step, "Make the Nth fallible step of loading fail");

/* Called before each fallible step. The steps of loading never overlap. */
int el0pmu_injected_error(void)
{
	if (!fail_step || THIS_MODULE->state != MODULE_STATE_COMING)
		return 0;

	return --fail_step ? 0 : -ENOMEM;
}
#endif

static void announce(void)
{
	const struct el0pmu_caps *caps = &el0pmu_machine.every;
	struct pmu *host = el0pmu_host_any();

	pr_info("%u event counters and the cycle counter, %s%s%s\n",
		hweight32(caps->counters & ~EL0PMU_CYCLE_BIT),
		host ? "shared with " : "with no kernel driver", host ? host->name : "",
		caps->interrupt ? "" : "; no interrupt, so no sampling");
}

static int __init el0pmu_init(void)
{
	int err;

	err = el0pmu_cpus_probe();
	if (err)
		return err;

	/* Before any host is wrapped: unregistering is how we wait for the wrappers. */
	err = el0pmu_pmu_register();
	if (err)
		return err;

	err = el0pmu_cpus_attach();
	if (err)
		goto leave_hosts;

	err = el0pmu_probes_attach();
	if (err)
		goto detach_cpus;

	err = el0pmu_sysctl_init();
	if (err)
		goto detach_probes;

	err = el0pmu_global_init();
	if (err)
		goto remove_sysctl;

	announce();
	if (el0pmu_core_keeps_pmu(&el0pmu_pmu)) {
		pr_info("this kernel cannot let go of its only hardware PMU: rmmod is disabled\n");
		__module_get(THIS_MODULE);
	}

	el0pmu_events_allow(true);
	return 0;

remove_sysctl:
	el0pmu_sysctl_exit();
detach_probes:
	el0pmu_probes_detach();
detach_cpus:
	el0pmu_cpus_detach();
leave_hosts:
	el0pmu_host_leave_all();
	el0pmu_pmu_unregister();
	return err;
}

static void __exit el0pmu_exit(void)
{
	el0pmu_events_allow(false);
	el0pmu_global_exit();
	el0pmu_sysctl_exit();
	el0pmu_probes_detach();
	el0pmu_cpus_detach();
	el0pmu_host_leave_all();
	el0pmu_pmu_unregister();
}

module_init(el0pmu_init);
module_exit(el0pmu_exit);

MODULE_DESCRIPTION("Exact EL0 reads of the Arm PMUv3 counters");
MODULE_LICENSE("GPL");
#ifdef EL0PMU_VERSION
MODULE_VERSION(EL0PMU_VERSION);
#endif
