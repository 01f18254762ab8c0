// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loading the module does no harm. Random programs of perf operations, which
 * never name el0pmu, run without it and with it, and must see the same.
 * With it, their thread may have a set from the device as well.
 *
 * EL0PMU_PROGRAMS is their number. EL0PMU_SEED is the first one's seed, and each
 * program has the next, so that one can be run again by itself.
 */
#include "lib/search.h"

#include "differential.h"
#include "lib/cgroup.h"

#define NEEDS		(NEED_RELOAD | NEED_CGROUPS)
/* Programs for each load of the module. */
#define BATCH		20
/* Failures that are cut down and printed, which takes a load for each step. */
#define MAX_SHOWN	3

static struct run *before, *after;

static void run_both_ways(const struct program *programs, unsigned int count)
{
	module_unload();
	for (unsigned int i = 0; i < count; i++)
		program_run(&programs[i], &before[i]);
	module_load("");
	for (unsigned int i = 0; i < count; i++)
		program_run(&programs[i], &after[i]);
}

/* Leaves @count steps from @first out of @program, if it then still does the same harm. */
static void try_without(struct program *program, unsigned int first, unsigned int count,
			const char *harm)
{
	struct program trial = *program;
	bool changed = false;

	for (unsigned int i = first; i < first + count && i < NR_STEPS; i++) {
		changed |= trial.steps[i].action != DO_NOTHING;
		trial.steps[i].action = DO_NOTHING;
	}
	if (!changed)
		return;
	run_both_ways(&trial, 1);
	if (runs_compare(&trial, before, after).what == harm)
		*program = trial;
}

static void show_shortest(struct program *program, struct difference difference)
{
	try_without(program, difference.step + 1, NR_STEPS, difference.what);
	for (unsigned int count = 16; count; count /= 4)
		for (unsigned int first = 0; first <= difference.step; first += count)
			try_without(program, first, count, difference.what);

	run_both_ways(program, 1);
	note("seed %llu, cut down: %s", program->seed,
	     runs_compare(program, before, after).what ?: "no difference this time");
	for (unsigned int i = 0; i < NR_STEPS; i++)
		program_print_step(program, i, before, after);
}

/* Nothing else may take the CPU from a program, or change how often it samples. */
static void quieten_machine(void)
{
	setting_change(SYSCTL("sched_rt_runtime_us"), -1);
	setting_change(SYSCTL("perf_cpu_time_max_percent"), 0);
	REQUIRE(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param) { 1 }));
}

/* Returns how many of the programs the module harms, and shows up to @to_show of them. */
static unsigned int try_batch(u64 seed, unsigned int count, s64 to_show)
{
	static struct program programs[BATCH];
	struct difference differences[BATCH];
	unsigned int harmed = 0;

	for (unsigned int i = 0; i < count; i++)
		program_generate(&programs[i], seed + i);
	run_both_ways(programs, count);
	for (unsigned int i = 0; i < count; i++) {
		differences[i] = runs_compare(&programs[i], &before[i], &after[i]);
		if (!differences[i].what)
			continue;
		note("seed %llu: %s", seed + i, differences[i].what);
		program_print_step(&programs[i], differences[i].step, &before[i], &after[i]);
	}

	for (unsigned int i = 0; i < count; i++)
		if (differences[i].what && harmed++ < to_show)
			show_shortest(&programs[i], differences[i]);
	return harmed;
}

SEARCH(programs_see_no_harm, NEEDS, NEED_ALONE | NEED_CLUSTERS | NEED_HOST_RDPMC)
{
	u64 seed = search_parameter("EL0PMU_SEED", 1);
	u64 count = search_parameter("EL0PMU_PROGRAMS", 5);
	s64 to_show = search_parameter("EL0PMU_SHOW", MAX_SHOWN), harmed = 0;

	if (!machine.icount)
		SKIP(return, "needs QEMU with -icount shift=0");
	before = shared_alloc(BATCH * sizeof(*before));
	after = shared_alloc(BATCH * sizeof(*after));
	quieten_machine();
	cgroups_create();

	for (u64 done = 0; done < count; done += BATCH)
		harmed += try_batch(seed + done, count - done < BATCH ? count - done : BATCH,
				    to_show - harmed);

	cgroups_remove();
	note("%llu programs of %u steps from seed %llu", count, NR_STEPS, seed);
	EXPECT_GT(comparisons_report(), 0);
	EXPECT_EQ(0, harmed);
}
