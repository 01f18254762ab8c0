// SPDX-License-Identifier: GPL-2.0-only
/* Who may ask for EL0 access: those with CAP_PERFMON, and the group access_gid. */

#include <linux/cred.h>
#include <linux/module.h>

#include "decide.h"
#include "permission.h"

static long access_gid = -1;

static int set_access_gid(const char *text, const struct kernel_param *param)
{
	long gid;

	if (kstrtol(text, 10, &gid) || gid < -1 || gid >= U32_MAX) {
		pr_err("access_gid takes a group's number, or -1 for none\n");
		return -EINVAL;
	}

	WRITE_ONCE(access_gid, gid);
	return 0;
}

/* Android's kernels do not export param_get_long(). */
static int get_access_gid(char *page, const struct kernel_param *param)
{
	return scnprintf(page, PAGE_SIZE, "%ld\n", READ_ONCE(access_gid));
}

static const struct kernel_param_ops access_gid_ops = {
	.set = set_access_gid,
	.get = get_access_gid,
};
module_param_cb(access_gid, &access_gid_ops, NULL, 0644);
MODULE_PARM_DESC(access_gid, "Group that may read counters without CAP_PERFMON (default -1: none)");

/**
 * el0pmu_access_permitted() - may the caller have what these roles grant?
 * @roles: a mask of &enum el0pmu_role
 *
 * Return: true if it may.
 */
bool el0pmu_access_permitted(u32 roles)
{
	kgid_t gid = KGIDT_INIT(READ_ONCE(access_gid));
	bool member = gid_valid(gid) && in_egroup_p(gid);

	/* Asking for a capability is audited, so do not ask without need. */
	return el0pmu_access_allowed(roles, false, member) ||
	       el0pmu_access_allowed(roles, perfmon_capable(), member);
}
