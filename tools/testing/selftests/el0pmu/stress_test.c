// SPDX-License-Identifier: GPL-2.0-only
/*
 * Torture. Workers do random things with events and check what they read, while
 * this process unloads the module, unplugs CPUs and changes settings under them.
 *
 * EL0PMU_SEED fixes each process's choices, though not how the processes interleave.
 * EL0PMU_OPERATIONS is the length. EL0PMU_WEDGE=1 also provokes faults of the perf
 * core that last until reboot, so it is for throwaway machines.
 */
#include "lib/search.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "lib/cgroup.h"
#include "stress.h"

#define NEEDS		(NEED_EL0PMU | NEED_CGROUPS)
#define NR_WORKERS	4
#define NR_BRIEF	8
#define NR_ONLOOKERS	2
/* Operations of one set of workers, and so for each load of the module. */
#define ROUND		1000
#define LONG_OPERATIONS	((ROUND - NR_BRIEF * BRIEF_OPERATIONS) / NR_WORKERS)
/* The onlookers' events, and one pinned cgroup event. */
#define COUNTERS_TO_PIN_CGROUPS	5

static u64 seed;
static unsigned int living_workers, early_unloads, hotplugs;

/* Returns 0 in a child, whose random numbers follow from the seed and from how many came before. */
static pid_t fork_seeded(void)
{
	static u64 children;
	pid_t pid = child_fork();

	children++;
	if (!pid) {
		random_seed(seed * 1000003 + children);
		try_move_to(machine.cpus[children % machine.nr_cpus]);
	}
	return pid;
}

static void set_global_cycles(bool on)
{
	if (on == stress->global_changes % 2)
		return;
	if (on)
		stress->global_changes++;
	setting_change(PARAMETERS "/global_cycles", on);
	if (!on)
		stress->global_changes++;
}

static void toggle_a_cpu(void)
{
	int cpu = machine.cpus[1 + random_below(machine.nr_cpus - 1)];
	bool online = next_offline_cpu(cpu - 1) == cpu;

	/* Pairs with try_open(): either the worker sees this change, or we see its hold. */
	stress->hotplug_changes++;
	if (!online || !stress->holding_off_cpus) {
		cpu_set_online(cpu, online);
		hotplugs++;
	}
	stress->hotplug_changes++;
}

static void disturb(void)
{
	unsigned int choice = random_below(8);

	if (choice == 0 && machine_has(NEED_HOTPLUG))
		toggle_a_cpu();
	else if (choice == 1 && machine_has(NEED_SYSCTL))
		setting_change(USER_ACCESS, 0);
	else if (choice == 2)
		set_global_cycles(!random_below(3));
}

/* Whether some worker is still busy with the present phase. */
static bool workers_are_busy(void)
{
	int status;

	for (; waitpid(-1, &status, WNOHANG) > 0; living_workers--)
		if (status)
			fail("a task ended with wait status %#x after %llu operations, seed %llu",
			     status, stress->operations, seed);
	return stress->waiting < living_workers;
}

static void run_phase(enum phase phase)
{
	stress->waiting = 0;
	stress->phase = phase;
	syscall(SYS_futex, &stress->phase, FUTEX_WAKE, INT_MAX);
	while (workers_are_busy())
		usleep(500);
}

/* Returns whether the module is still loaded. An unload races with the last quarter. */
static bool disturb_workers(bool reload)
{
	u64 next_disturbance = stress->operations, unload_from = stress->operations + ROUND * 3 / 4;
	bool loaded = true;

	while (workers_are_busy()) {
		if (reload && loaded && stress->operations >= unload_from) {
			stress->unloading = true;
			loaded = module_try_unload();
		} else if (loaded && stress->operations >= next_disturbance) {
			disturb();
			next_disturbance = stress->operations + 100;
		}
		usleep(500);
	}
	return loaded;
}

/* An event that has been in a group with one of el0pmu's may keep the module loaded. */
static bool unload_if_allowed(void)
{
	stress->unloading = true;
	for (int tries = 0; tries < 5; tries++) {
		if (!module_try_unload())
			return true;
		sleep_ms(10);
	}
	return false;
}

static void run_round(u64 round, bool reload)
{
	bool loaded;

	stress->phase = PHASE_WORK;
	stress->waiting = 0;
	stress->pins_cgroups = machine_has(NEED_HOST) && round % 3 == 2 &&
			       machine.counters >= COUNTERS_TO_PIN_CGROUPS;
	for (living_workers = 0; living_workers < NR_WORKERS + NR_BRIEF; living_workers++)
		if (!fork_seeded())
			worker_run(living_workers, living_workers < NR_WORKERS ?
						   LONG_OPERATIONS : BRIEF_OPERATIONS);

	loaded = disturb_workers(reload);
	if (reload && loaded)
		loaded = !unload_if_allowed();
	early_unloads += !loaded;

	run_phase(PHASE_LINGER);
	if (reload && loaded)
		module_unload();
	run_phase(PHASE_EXIT);

	if (reload)
		module_load(stress->global_changes % 2 ? "global_cycles=1" : "");
	stress->unloading = false;
}

/* Old kernels open such a group, and then fail every fork. */
static bool kernel_inherits_mixed_groups(void)
{
	pid_t pid = child_fork();

	if (!pid) {
		int leader = event_open(ATTR(PERF_COUNT_SW_DUMMY, .type = PERF_TYPE_SOFTWARE,
					     .inherit = 1), 0, -1, -1);

		event_open(HOST_ATTR(CYCLES, .inherit = 1), 0, -1, leader);
		pid = fork();
		_exit(pid < 0 || (pid && child_status(pid)));
	}
	return !child_status(pid);
}

static void prepare(void)
{
	stress = shared_alloc(sizeof(*stress));
	for_each_cpu(cpu)
		stress->host_types[cpu] = host_type(cpu);
	stress->inherits_mixed = machine_has(NEED_HOST) && kernel_inherits_mixed_groups();
	stress->may_wedge = search_parameter("EL0PMU_WEDGE", 0);
	/* All silicon counts instructions. QEMU without -icount does not, and its counts jump. */
	stress->check_counts = machine.icount || machine.work == INSTRUCTIONS || !machine.counters;
	if (!stress->check_counts)
		note("counts are not checked: QEMU's are reliable only with -icount");
	stress->check_counts &= !stress->may_wedge;
	if (!machine_has(NEED_RELOAD))
		note("no loads: they need %s", machine_lacks(NEED_RELOAD));
	cgroups_create();
}

SEARCH(random_operations_harm_nobody, NEEDS, NEED_HOTPLUG | NEED_RELOAD | NEED_SYSCTL)
{
	u64 rounds = (search_parameter("EL0PMU_OPERATIONS", 4000) + ROUND - 1) / ROUND;
	pid_t watchers[NR_ONLOOKERS + 1];

	seed = search_parameter("EL0PMU_SEED", 1);
	random_seed(seed);
	prepare();
	for (int i = 0; i <= NR_ONLOOKERS; i++) {
		watchers[i] = fork_seeded();
		if (!watchers[i] && i < NR_ONLOOKERS)
			onlooker_run();
		if (!watchers[i])
			bystander_run();
	}

	for (u64 round = 0; round < rounds; round++)
		run_round(round, machine_has(NEED_RELOAD));

	for (int i = 0; i <= NR_ONLOOKERS; i++) {
		kill(watchers[i], SIGKILL);
		EXPECT_EQ(-SIGKILL, child_status(watchers[i]));
	}
	cgroups_remove();
	note("seed %llu: %llu operations, %u hotplugs, %llu loads, %u unloads beside open events",
	     seed, stress->operations, hotplugs, machine_has(NEED_RELOAD) ? rounds : 0,
	     early_unloads);
	note("%llu counts checked in full, %llu checks for leaked access", stress->count_checks,
	     stress->access_checks);
	note("%llu sets checked in full, %llu found lost", stress->set_checks, stress->set_losses);
	EXPECT_GT(stress->access_checks, 0);
}
