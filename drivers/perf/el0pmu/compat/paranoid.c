// SPDX-License-Identifier: GPL-2.0-only
/*
 * Asking whether perf would let the caller count the kernel.
 *
 * Older kernels export neither the check nor the sysctl behind it, so we read
 * the sysctl's file. A worker does that, because the caller may have mounted
 * something of its own on that path.
 */

#include <linux/fs.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#include "compat.h"

#ifndef EL0PMU_HAVE_ALLOW_KERNEL
/*
 * Kernels that descend from Android's, such as Rockchip's, export filp_open() and
 * kernel_read() in this namespace. Others ignore the import. MODULE_IMPORT_NS()
 * would need quotes on some kernels and none on others.
 */
MODULE_INFO(import_ns, "VFS_internal_I_am_really_a_filesystem_and_am_NOT_a_driver");

/* From this level on, counting the kernel takes CAP_PERFMON. */
#define PARANOID_ABOUT_KERNEL	2

struct inquiry {
	struct work_struct work;
	int level;
};

static void read_level(struct work_struct *work)
{
	struct inquiry *inquiry = container_of(work, struct inquiry, work);
	struct file *file = filp_open("/proc/sys/kernel/perf_event_paranoid", O_RDONLY, 0);
	char text[16] = "";
	loff_t position = 0;

	if (IS_ERR(file))
		return;

	kernel_read(file, text, sizeof(text) - 1, &position);
	if (kstrtoint(text, 10, &inquiry->level))
		inquiry->level = PARANOID_ABOUT_KERNEL;
	filp_close(file, NULL);
}

int el0pmu_perf_allow_kernel(void)
{
	struct inquiry inquiry = { .level = PARANOID_ABOUT_KERNEL };

	/* A refusal here is not yet one, so it is kept out of the audit log. */
	if (ns_capable_noaudit(&init_user_ns, CAP_PERFMON))
		return 0;

	INIT_WORK_ONSTACK(&inquiry.work, read_level);
	schedule_work(&inquiry.work);
	flush_work(&inquiry.work);
	destroy_work_on_stack(&inquiry.work);

	return inquiry.level < PARANOID_ABOUT_KERNEL || perfmon_capable() ? 0 : -EACCES;
}
#endif
