// SPDX-License-Identifier: GPL-2.0-only
/*
 * Torture. Workers do random things with events and check what they read, while
 * this process unloads the module, unplugs CPUs and changes settings under them.
 * A seed fixes each process's choices, though not how the processes interleave.
 */
#include <getopt.h>
#include <stdlib.h>
#include <sys/wait.h>

#include "kselftest.h"

#include "lib/cases.h"
#include "lib/machine.h"
#include "lib/settings.h"
#include "lib/task.h"
#include "stress_worker.h"

#define NR_WORKERS	4
#define NR_ONLOOKERS	2

struct stress *stress;

static u64 seed = 1, operations = 4000, loads = 4;

static _Noreturn void refuse_arguments(void)
{
	fprintf(stderr, "usage: stress_test [--seed N] [--operations N] [--loads N]\n"
		"Loads need the path of el0pmu.ko in EL0PMU_MODULE.\n");
	exit(2);
}

static void parse_arguments(int argc, char **argv)
{
	static const struct option options[] = {
		{ "seed", required_argument, NULL, 0 },
		{ "operations", required_argument, NULL, 1 },
		{ "loads", required_argument, NULL, 2 },
		{}
	};
	u64 *values[] = { &seed, &operations, &loads };
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		char *end;

		if (option == '?' || *optarg == '-')
			refuse_arguments();
		*values[option] = strtoull(optarg, &end, 0);
		if (end == optarg || *end)
			refuse_arguments();
	}
	if (optind < argc)
		refuse_arguments();
}

/* Returns 0 in a child, whose random numbers follow from the seed and from how many came before. */
static pid_t fork_seeded(void)
{
	static u64 children;
	pid_t pid = child_fork();

	children++;
	if (!pid) {
		srand48(seed * 1000003 + children);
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
	int cpu = machine.cpus[1 + stress_below(machine.nr_cpus - 1)];

	stress->hotplugs++;
	cpu_set_online(cpu, next_offline_cpu(cpu - 1) == cpu);
}

static void disturb(void)
{
	unsigned int choice = stress_below(8);

	if (choice == 0 && machine_has(NEED_HOTPLUG))
		toggle_a_cpu();
	else if (choice == 1 && machine_has(NEED_SYSCTL))
		setting_change(USER_ACCESS, 0);
	else if (choice == 2)
		set_global_cycles(!stress_below(3));
}

/* Returns how many children have ended, all of them well. */
static unsigned int reap(void)
{
	unsigned int ended = 0;
	int status;

	for (; waitpid(-1, &status, WNOHANG) > 0; ended++)
		if (status)
			fail("a task ended with wait status %#x after %llu operations, seed %llu",
			     status, stress->operations, seed);
	return ended;
}

/* With @reload, an unload races with the last quarter of the operations. */
static void run_round(u64 count, bool reload)
{
	u64 each = (count + NR_WORKERS - 1) / NR_WORKERS, next_disturbance = stress->operations;
	u64 unload_from = stress->operations + 3 * each;
	bool loaded = true;

	for (int i = 0; i < NR_WORKERS; i++)
		if (!fork_seeded())
			worker_run(each);

	for (unsigned int running = NR_WORKERS; running; running -= reap()) {
		if (reload && loaded && stress->operations >= unload_from) {
			stress->unloading = true;
			loaded = module_try_unload();
		} else if (loaded && stress->operations >= next_disturbance) {
			disturb();
			next_disturbance = stress->operations + 100;
		}
		usleep(500);
	}

	if (!reload)
		return;
	if (loaded)
		module_unload();
	module_load(stress->global_changes % 2 ? "global_cycles=1" : "");
	stress->unloading = false;
}

static _Noreturn void supervise(void)
{
	u64 rounds = loads ?: 1;

	case_begin();
	srand48(seed);
	for (int i = 0; i < NR_ONLOOKERS; i++)
		if (!fork_seeded())
			onlooker_run();

	for (u64 round = 0; round < rounds; round++)
		run_round((operations + rounds - 1) / rounds, loads);

	note("seed %llu: %llu operations, %llu loads, %u hotplugs", seed, stress->operations,
	     loads, stress->hotplugs);
	note("%llu counts checked in full, %llu checks for leaked access", stress->count_checks,
	     stress->access_checks);
	_exit(0);
}

int main(int argc, char **argv)
{
	pid_t supervisor;

	cases_prepare(argv[0], NEED_HOTPLUG | NEED_RELOAD | NEED_SYSCTL);
	parse_arguments(argc, argv);
	ksft_print_header();
	if (!machine_has(NEED_EL0PMU))
		ksft_exit_skip("needs %s\n", machine_lacks(NEED_EL0PMU));
	ksft_set_plan(1);

	if (loads && !machine_has(NEED_RELOAD)) {
		note("no loads: they need %s", machine_lacks(NEED_RELOAD));
		loads = 0;
	}
	stress = shared_alloc(sizeof(*stress));
	for_each_cpu(cpu)
		stress->host_types[cpu] = host_type(cpu);
	/* All silicon counts instructions. QEMU without -icount does not, and its counts jump. */
	stress->check_counts = machine.icount || machine.work == INSTRUCTIONS || !machine.counters;
	if (!stress->check_counts)
		note("counts are not checked: QEMU's are reliable only with -icount");

	/* Its children die with it, and this process remains to restore the settings. */
	fflush(stdout);
	supervisor = child_fork();
	if (!supervisor)
		supervise();
	ksft_test_result(!child_status(supervisor), "stress\n");
	ksft_finished();
}
