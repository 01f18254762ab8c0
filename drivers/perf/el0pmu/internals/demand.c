// SPDX-License-Identifier: GPL-2.0-only
/* The steps of a hook's reference count to and from 0. */

#include "demand.h"

/**
 * el0pmu_demand_get() - take a reference on a hook, and put it in if need be
 * @demand: the hook
 *
 * Return: 0, or the hook's error.
 */
int el0pmu_demand_get(struct el0pmu_demand *demand)
{
	int err = 0;

	if (el0pmu_demand_try_get(demand))
		return 0;

	mutex_lock(&demand->lock);
	if (!atomic_read(&demand->users))
		err = demand->hook();
	/* Whoever gets a reference without the lock must find the hook in. */
	if (!err)
		atomic_inc_return_release(&demand->users);
	mutex_unlock(&demand->lock);
	return err;
}

void el0pmu_demand_expire(struct work_struct *work)
{
	struct el0pmu_demand *demand = container_of(work, struct el0pmu_demand, linger.work);

	mutex_lock(&demand->lock);
	if (atomic_dec_and_test(&demand->users))
		demand->unhook();
	mutex_unlock(&demand->lock);
}
