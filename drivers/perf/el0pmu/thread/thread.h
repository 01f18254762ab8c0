/* SPDX-License-Identifier: GPL-2.0-only */
/* The life of a thread that has counters of its own. */
#ifndef EL0PMU_THREAD_THREAD_H
#define EL0PMU_THREAD_THREAD_H

#include "view.h"

/**
 * struct el0pmu_account - what the threads that share a loan have lost
 * @users: the descriptor through which it was made, and each such thread
 * @lost_time: in nanoseconds
 * @rcu: defers the freeing
 */
struct el0pmu_account {
	refcount_t users;
	atomic64_t lost_time;
	struct rcu_head rcu;
};

void el0pmu_account_put(struct el0pmu_account *account);

struct el0pmu_thread *el0pmu_thread_current(void);
struct el0pmu_thread *el0pmu_thread_get_current(void);
void el0pmu_thread_put_if_empty(struct el0pmu_thread *thread);
int el0pmu_loan_get(const struct el0pmu_loan *loan);
void el0pmu_loan_put(const struct el0pmu_loan *loan);
void el0pmu_threads_exit(void);

#endif /* EL0PMU_THREAD_THREAD_H */
