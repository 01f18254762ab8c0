// SPDX-License-Identifier: GPL-2.0-only
/* Failure injection, which shows that each step of loading is unwound. */

#include <linux/module.h>

#include "fault.h"

static unsigned int fail_step;
module_param(fail_step, uint, 0);
MODULE_PARM_DESC(fail_step, "Make the Nth fallible step of loading fail");

/**
 * el0pmu_injected_error() - call this before each fallible step
 *
 * The steps of loading never overlap, so the count needs no lock.
 *
 * Return: -ENOMEM for the step that is to fail, and otherwise 0.
 */
int el0pmu_injected_error(void)
{
	if (!fail_step || THIS_MODULE->state != MODULE_STATE_COMING)
		return 0;

	return --fail_step ? 0 : -ENOMEM;
}
