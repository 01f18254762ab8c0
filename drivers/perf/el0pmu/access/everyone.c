// SPDX-License-Identifier: GPL-2.0-only
/* The parameter global_cycles, which lets every task read a free-running cycle counter. */

#include <linux/module.h>

#include "../counters/global.h"
#include "../internals/armpmu.h"
#include "everyone.h"
#include "watch.h"

/* The module's parameter lock covers these. */
static bool global_cycles;
static bool loaded;

static int enable(bool on)
{
	int err;

	if (on == el0pmu_global_enabled())
		return 0;

	if (on) {
		err = el0pmu_watch_get(EL0PMU_WATCH_ALL_SWITCHES, true);
		if (err)
			return err;
		el0pmu_armpmu_get();
	}

	el0pmu_global_enable(on);

	if (!on) {
		el0pmu_armpmu_put();
		el0pmu_watch_put(EL0PMU_WATCH_ALL_SWITCHES);
	}
	return 0;
}

static int set_global_cycles(const char *text, const struct kernel_param *param)
{
	int err = param_set_bool(text, param);

	if (err || !loaded)
		return err;

	err = enable(global_cycles);
	global_cycles = el0pmu_global_enabled();
	return err;
}

static const struct kernel_param_ops global_cycles_ops = {
	.flags = KERNEL_PARAM_OPS_FL_NOARG,
	.set = set_global_cycles,
	.get = param_get_bool,
};
module_param_cb(global_cycles, &global_cycles_ops, &global_cycles, 0644);
MODULE_PARM_DESC(global_cycles, "Let every task read a free-running PMCCNTR_EL0 (default off)");

/**
 * el0pmu_everyone_init() - obey the parameter from now on
 *
 * Return: 0 or a negative error.
 */
int el0pmu_everyone_init(void)
{
	int err = el0pmu_global_create();

	if (err)
		return err;

	kernel_param_lock(THIS_MODULE);
	err = enable(global_cycles);
	loaded = !err;
	kernel_param_unlock(THIS_MODULE);

	if (err)
		el0pmu_global_destroy();
	return err;
}

/**
 * el0pmu_everyone_exit() - undo el0pmu_everyone_init()
 */
void el0pmu_everyone_exit(void)
{
	/* The parameter stays writable until the module is gone. */
	kernel_param_lock(THIS_MODULE);
	loaded = false;
	enable(false);
	kernel_param_unlock(THIS_MODULE);

	el0pmu_global_destroy();
}
