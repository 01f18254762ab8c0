// SPDX-License-Identifier: GPL-2.0-only
/*
 * el0pmu: exact EL0 reads of the Arm PMUv3 counters. Loading and unloading.
 *
 * After unloading, nothing in the kernel may point into the module. Whatever
 * can outlive a system call holds the module, so that rmmod is refused: an
 * event, a context that events have left behind, a thread with counters of its
 * own, and a descriptor of the device. internals/perf_core.c goes through the
 * core's pointers. el0pmu_exit() removes the rest, each after its last cause:
 *
 * - the device, and the workers that free threads and take lingering hooks out;
 * - global_cycles and the sysctl;
 * - the probes and the fsnotify mark, after which only armpmu and the CPU
 *   callbacks can queue a timer or an irq_work;
 * - the hotplug and power callbacks, with each CPU's timer, irq_works and work.
 *   Each CPU is left with no EL0 access;
 * - the wrappers, and last the PMU, whose removal waits for any that is running.
 */

#include <linux/module.h>

#include "access/everyone.h"
#include "access/watch.h"
#include "alias.h"
#include "cpu.h"
#include "pmu.h"
#include "route.h"
#include "share.h"
#include "sysctl.h"
#include "thread/device.h"

static void announce(void)
{
	const struct el0pmu_caps *caps = &el0pmu_machine.every;
	struct pmu *armpmu = el0pmu_armpmu_default();

	pr_info("%u event counters and the cycle counter, %s%s%s\n",
		el0pmu_caps_event_counters(caps),
		armpmu ? "shared with " : "with no kernel driver", armpmu ? armpmu->name : "",
		caps->dead_interrupt ? "; the interrupt does not arrive, so no sampling" :
		caps->interrupt ? "" : "; no interrupt, so no sampling");
}

static int __init el0pmu_init(void)
{
	int err;

	err = el0pmu_cpus_init();
	if (err)
		return err;

	/* This comes before any wrapper, since unregistering is how we wait for those. */
	el0pmu_share_init();
	err = el0pmu_pmu_register();
	if (err)
		goto exit_cpus;

	err = el0pmu_cpus_attach();
	if (err)
		goto leave_armpmu;

	err = el0pmu_watches_init();
	if (err)
		goto detach_cpus;

	err = el0pmu_sysctl_init();
	if (err)
		goto exit_watches;

	err = el0pmu_everyone_init();
	if (err)
		goto exit_sysctl;

	err = el0pmu_alias_register();
	if (err)
		goto exit_everyone;

	/* Nothing may fail after this, since a thread could have counters by then. */
	err = el0pmu_device_register();
	if (err)
		goto unregister_alias;

	announce();
	if (el0pmu_core_keeps_pmu(&el0pmu_pmu)) {
		pr_info("this kernel cannot let go of its only hardware PMU: rmmod is disabled\n");
		__module_get(THIS_MODULE);
	}

	el0pmu_route_open(true);
	return 0;

unregister_alias:
	el0pmu_alias_unregister();
exit_everyone:
	el0pmu_everyone_exit();
exit_sysctl:
	el0pmu_sysctl_exit();
exit_watches:
	el0pmu_watches_exit();
detach_cpus:
	el0pmu_cpus_detach();
leave_armpmu:
	el0pmu_armpmu_leave_all();
	el0pmu_pmu_unregister();
exit_cpus:
	el0pmu_cpus_exit();
	return err;
}

static void __exit el0pmu_exit(void)
{
	el0pmu_route_open(false);
	el0pmu_device_unregister();
	el0pmu_alias_unregister();
	el0pmu_everyone_exit();
	el0pmu_sysctl_exit();
	el0pmu_watches_exit();
	el0pmu_cpus_detach();
	el0pmu_armpmu_leave_all();
	el0pmu_pmu_unregister();
	el0pmu_cpus_exit();
}

module_init(el0pmu_init);
module_exit(el0pmu_exit);

MODULE_DESCRIPTION("Exact EL0 reads of the Arm PMUv3 counters");
MODULE_LICENSE("GPL");
#ifdef EL0PMU_VERSION
MODULE_VERSION(EL0PMU_VERSION);
#endif
