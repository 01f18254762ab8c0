/* SPDX-License-Identifier: GPL-2.0-only */
/* A process that does random things with perf events, and checks each outcome. */
#ifndef SELFTESTS_EL0PMU_STRESS_WORKER_H
#define SELFTESTS_EL0PMU_STRESS_WORKER_H

#include <stdatomic.h>

#include "lib/machine.h"

/**
 * struct stress - what the supervisor and its workers share
 * @unloading: from now on el0pmu may be gone at any open
 * @global_changes: odd whenever global_cycles may be on
 * @hotplugs: begun so far
 * @check_counts: false on a machine whose counters jump of their own accord
 * @host_types: host_type() of each CPU, which is slow to look up
 * @operations: done so far
 * @count_checks: counts that were checked from below as well as from above
 * @access_checks: times that a task found that it had no access, rightly
 */
struct stress {
	atomic_bool unloading;
	atomic_uint global_changes, hotplugs;
	bool check_counts;
	int host_types[CPU_SETSIZE];
	atomic_ullong operations, count_checks, access_checks;
};

extern struct stress *stress;

unsigned int stress_below(unsigned int limit);

_Noreturn void worker_run(u64 operations);
_Noreturn void onlooker_run(void);

#endif
