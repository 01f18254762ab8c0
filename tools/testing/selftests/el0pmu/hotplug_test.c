// SPDX-License-Identifier: GPL-2.0-only
/* CPUs that go, return, or first come up after the module was loaded. */
#include "lib/suite.h"

static void cycle_cpu(int cpu)
{
	cpu_set_online(cpu, false);
	cpu_set_online(cpu, true);
}

static void expect_cpu_works(METADATA, int cpu)
{
	struct counter_set set;
	struct counter whole_cpu;

	move_to(cpu);
	EXPECT_EQ(ACCESS_NONE, el0_access());

	counter_set_open(&set, ATTR(0), THIS_TASK, GROUPED);
	spin(2 * PAST_2_32);
	for_each_counter(counter, &set)
		EXPECT_TRUE(has_counted(counter, 2 * PAST_2_32));
	counter_set_close(&set);

	whole_cpu = counter_open_cpu(ATTR(CYCLES, .config1 = 0), cpu);
	spin(WORK);
	EXPECT_GT(sys_read(&whole_cpu), 0);
	counter_close(&whole_cpu);

	/* The kernel's driver never takes on a cluster that was offline at boot. */
	if (machine_has(NEED_HOST) && host_type(cpu) >= 0) {
		struct counter theirs = counter_open(HOST_ATTR(machine.work));

		EXPECT_TRUE(keeps_counting(&theirs));
		counter_close(&theirs);
	}
}

/* The driver must forget what it last wrote to registers that have since been reset. */
CASE(cpu_works_after_it_returns, NEED_HOTPLUG)
{
	expect_cpu_works(_metadata, machine.cpus[1]);
	move_to(machine.cpus[0]);
	cycle_cpu(machine.cpus[1]);
	expect_cpu_works(_metadata, machine.cpus[1]);
}

/* The thread leaves its counters parked on the CPU, which then forgets them. */
CASE(set_is_pushed_off_its_cpu_and_returns, NEED_HOTPLUG | NEED_EL0PMU)
{
	struct thread_set set = thread_set_open(machine.capacity);

	move_to(machine.cpus[1]);
	spin(WORK);
	cycle_cpu(machine.cpus[1]);
	move_to(machine.cpus[1]);
	spin(PAST_2_32);
	EXPECT_TRUE(thread_set_has_counted(&set, WORK + PAST_2_32));
}

CASE(reader_is_pushed_off_its_cpu, NEED_HOTPLUG)
{
	struct counter counter = counter_open(ATTR(machine.work));

	for (u64 work = 2 * WORK; work <= 4 * WORK; work += 2 * WORK) {
		move_to(machine.cpus[1]);
		spin(WORK);
		cycle_cpu(machine.cpus[1]);
		spin(WORK);
		EXPECT_TRUE(has_counted(&counter, work));
	}
}

/* Older kernels let the caller run on that CPU until the very end. */
static pid_t have_own_cpu_taken(bool returns)
{
	pid_t pid;

	move_to(machine.cpus[1]);
	pid = child_fork();
	if (!pid) {
		move_to(machine.cpus[0]);
		cpu_set_online(machine.cpus[1], false);
		if (returns)
			cpu_set_online(machine.cpus[1], true);
		_exit(0);
	}
	return pid;
}

CASE(busy_pinned_reader_outlasts_its_cpu, NEED_HOTPLUG)
{
	struct counter counter = counter_open(ATTR(machine.work, .pinned = 1));
	pid_t pid = have_own_cpu_taken(true);
	u64 work = 0;

	for (; sched_getcpu() == machine.cpus[1]; work += WORK)
		spin(WORK);
	EXPECT_EQ(0, child_status(pid));
	ASSERT_FALSE(counter_in_error(&counter));
	EXPECT_TRUE(has_counted(&counter, work));
	EXPECT_TRUE(always_ran(&counter));
}

CASE(busy_reader_of_global_cycles_outlasts_its_cpu, NEED_HOTPLUG | NEED_EL0PMU)
{
	u64 last = 0, now;
	pid_t pid;

	setting_change(PARAMETERS "/global_cycles", 1);
	pid = have_own_cpu_taken(true);
	while (now = el0_cycles(), sched_getcpu() == machine.cpus[1]) {
		ASSERT_LT(last, now);
		last = now;
		spin(MILLION / 10);
	}
	EXPECT_EQ(0, child_status(pid));
	move_to(machine.cpus[1]);
	EXPECT_LT(last, el0_cycles());
}

CASE(per_cpu_event_keeps_its_count_and_frees_its_counter, NEED_HOTPLUG)
{
	struct counter_set set;

	move_to(machine.cpus[1]);
	counter_set_open(&set, ATTR(0, .config1 = 0, .pinned = 1), THIS_CPU, GROUPED);
	spin(WORK);
	move_to(machine.cpus[0]);
	cycle_cpu(machine.cpus[1]);

	EXPECT_GT(sys_read(&set.at[0]), 0);
	EXPECT_LT(sys_read(&set.at[0]), BIT(31));
	expect_cpu_works(_metadata, machine.cpus[1]);
}

CASE(offline_cpu_is_refused, NEED_HOTPLUG)
{
	cpu_set_online(machine.cpus[1], false);
	EXPECT_EQ(-ENODEV, event_try(ATTR(CYCLES, .config1 = 0), -1, machine.cpus[1], -1));
}

CASE(cpu_offline_at_load, NEED_HOTPLUG | NEED_RELOAD)
{
	cpu_set_online(machine.cpus[1], false);
	module_unload();
	module_load("");
	cpu_set_online(machine.cpus[1], true);
	expect_cpu_works(_metadata, machine.cpus[1]);
}

CASE(cpu_offline_at_unload, NEED_HOTPLUG | NEED_RELOAD | NEED_HOST)
{
	struct counter theirs;

	cpu_set_online(machine.cpus[1], false);
	module_unload();
	cpu_set_online(machine.cpus[1], true);
	move_to(machine.cpus[1]);
	theirs = counter_open(HOST_ATTR(machine.work));
	EXPECT_TRUE(keeps_counting(&theirs));
}

/* Counters that were left parked there would belong to a module that has gone. */
CASE(busy_set_leaves_nothing_on_a_dying_cpu, NEED_HOTPLUG | NEED_RELOAD | NEED_HOST)
{
	struct thread_set set = thread_set_open(1);
	pid_t pid = have_own_cpu_taken(false);
	struct counter_set theirs;

	while (sched_getcpu() == machine.cpus[1])
		spin(WORK);
	EXPECT_EQ(0, child_status(pid));
	thread_set_close(&set);
	module_unload();

	cpu_set_online(machine.cpus[1], true);
	move_to(machine.cpus[1]);
	counter_set_open(&theirs, HOST_ATTR(0, .pinned = 1), THIS_TASK, GROUPED);
	EXPECT_FALSE(counter_in_error(&theirs.at[0]));
}

/* The event is older than the CPU, and perhaps than the driver's sight of its cluster. */
CASE(late_cpus_count, NEED_LATE_CPUS)
{
	struct counter early = counter_open(ATTR(machine.work));

	for (int cpu = next_offline_cpu(-1); cpu >= 0; cpu = next_offline_cpu(cpu)) {
		cpu_set_online(cpu, true);
		/* QEMU's counts are exact on one CPU only. */
		machine.features &= ~(NEED_EXACT | NEED_LEAN);
		move_to(cpu);
		EXPECT_TRUE(keeps_counting(&early));
		EXPECT_TRUE(always_ran(&early));
	}
	counter_close(&early);
	expect_cpu_works(_metadata, sched_getcpu());
}
