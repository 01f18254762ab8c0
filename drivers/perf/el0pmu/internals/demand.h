/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hooks that cost other people time are in place only while we need them.
 * Putting one in is slow, so it lingers for a second after its last user.
 */
#ifndef EL0PMU_INTERNALS_DEMAND_H
#define EL0PMU_INTERNALS_DEMAND_H

#include <linux/atomic.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

/**
 * struct el0pmu_demand - the users of a hook
 * @users: above 0 only while the hook is in
 * @lock: covers the steps of @users to and from 0
 * @linger: drops the last reference
 * @hook: puts it in; called with @lock held
 * @unhook: takes it out; called with @lock held
 */
struct el0pmu_demand {
	atomic_t users;
	struct mutex lock; /* see above */
	struct delayed_work linger;
	int (*hook)(void);
	void (*unhook)(void);
};

void el0pmu_demand_expire(struct work_struct *work);

#define DEFINE_EL0PMU_DEMAND(name, hook_function, unhook_function)			\
	struct el0pmu_demand name = {							\
		.lock = __MUTEX_INITIALIZER((name).lock),				\
		.linger = __DELAYED_WORK_INITIALIZER((name).linger, el0pmu_demand_expire, 0), \
		.hook = hook_function,							\
		.unhook = unhook_function,						\
	}

int el0pmu_demand_get(struct el0pmu_demand *demand);

/* Takes a reference if the hook is in already. Takes no lock. */
static inline bool el0pmu_demand_try_get(struct el0pmu_demand *demand)
{
	return atomic_inc_not_zero(&demand->users);
}

/* Drops a reference. Takes no lock. */
static inline void el0pmu_demand_put(struct el0pmu_demand *demand)
{
	/* The last reference passes to the work, which drops it a second later. */
	if (!atomic_add_unless(&demand->users, -1, 1))
		schedule_delayed_work(&demand->linger, HZ);
}

/* Takes out at once a hook that has no users left. */
static inline void el0pmu_demand_flush(struct el0pmu_demand *demand)
{
	flush_delayed_work(&demand->linger);
}

#endif /* EL0PMU_INTERNALS_DEMAND_H */
