// SPDX-License-Identifier: GPL-2.0-only
/* The event behind `el0pmu run --own-pmu`: the whole PMU, and no harm to anyone else. */
#include "lib/suite.h"

#define MARK	0x1234000ULL

/* Gives every register a value that depends on @mark, and that stays as it is. */
static void leave_marks(u64 mark)
{
	write_sysreg(pmcntenclr_el0, ALL_COUNTERS);
	write_sysreg(pmccntr_el0, mark << 20);
	write_sysreg(pmccfiltr_el0, PMEVTYPER_NOT_EL1);
	for (unsigned int number = 0; number < machine.counters; number++)
		el0_program(number, EVENT_sw_incr | PMEVTYPER_NOT_EL1, mark + number);
	write_sysreg(pmcntenset_el0, BIT(machine.counters) - 1);
	write_sysreg(pmovsclr_el0, ALL_COUNTERS);
	write_sysreg(pmovsset_el0, BIT(EL0PMU_CYCLE_COUNTER));
	write_sysreg(pmselr_el0, mark % 2 ? EL0PMU_CYCLE_COUNTER : 0);
}

static void require_marks(u64 mark)
{
	u64 selected = mark % 2 ? EL0PMU_CYCLE_COUNTER : 0;

	REQUIRE(read_sysreg(pmselr_el0) == selected);
	REQUIRE(el0_cycles() == mark << 20);
	REQUIRE(read_sysreg(pmccfiltr_el0) == PMEVTYPER_NOT_EL1);
	REQUIRE(read_sysreg(pmcntenset_el0) == BIT(machine.counters) - 1);
	REQUIRE(read_sysreg(pmovsset_el0) == BIT(EL0PMU_CYCLE_COUNTER));
	for (unsigned int number = 0; number < machine.counters; number++) {
		write_sysreg(pmselr_el0, number);
		REQUIRE(read_sysreg(pmxevtyper_el0) == (EVENT_sw_incr | PMEVTYPER_NOT_EL1));
		REQUIRE(el0_counter(number) == mark + number);
	}
	write_sysreg(pmselr_el0, selected);
}

CASE(starts_with_cycles_running, NEED_EL0PMU)
{
	struct counter owner = counter_open(OWN_PMU_ATTR());
	u64 before = el0_cycles();

	EXPECT_EQ(ACCESS_ALL, el0_access());
	spin(WORK);
	sleep_ms(1);
	EXPECT_TRUE(count_matches(CYCLES, el0_cycles() - before, WORK));

	counter_close(&owner);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

/* What benchmarks of cryptography do around each measurement. */
CASE(program_drives_the_counters, NEED_EL0PMU | NEED_COUNTERS)
{
	counter_open(OWN_PMU_ATTR());
	el0_program(1, INSTRUCTIONS | PMEVTYPER_NOT_EL1, 0);
	write_sysreg(pmcr_el0, PMCR_ENABLE | PMCR_RESET_EVENTS | PMCR_RESET_CYCLES);
	write_sysreg(pmcntenset_el0, BIT(EL0PMU_CYCLE_COUNTER) | BIT(1));
	spin(WORK);
	sleep_ms(1);
	spin(WORK);
	write_sysreg(pmcntenclr_el0, BIT(EL0PMU_CYCLE_COUNTER) | BIT(1));
	spin(WORK);
	sleep_ms(1);
	spin(WORK);
	EXPECT_TRUE(count_matches(CYCLES, el0_cycles(), 2 * WORK));
	EXPECT_TRUE(count_matches(INSTRUCTIONS, el0_counter(1), 2 * WORK));
}

CASE(stopped_pmu_stays_stopped, NEED_EL0PMU)
{
	u64 stopped;

	counter_open(OWN_PMU_ATTR());
	write_sysreg(pmcr_el0, 0);
	stopped = el0_cycles();
	sleep_ms(1);
	spin_for(20);
	EXPECT_EQ(0, read_sysreg(pmcr_el0) & PMCR_ENABLE);
	EXPECT_EQ(stopped, el0_cycles());
}

static void *keep_marks(void *mark)
{
	leave_marks((u64)mark);
	for (unsigned int round = 0; round < 6; round++) {
		if (round % 2)
			move_to(machine.cpus[round / 2 % machine.nr_cpus]);
		sched_yield();
		require_marks((u64)mark);
		sleep_ms(1);
		require_marks((u64)mark);
	}
	return NULL;
}

CASE(each_thread_has_its_own_registers, NEED_EL0PMU)
{
	pthread_t threads[2];

	counter_open(OWN_PMU_ATTR());
	threads[0] = thread_start(keep_marks, (void *)MARK + 1);
	threads[1] = thread_start(keep_marks, (void *)(2 * MARK));
	keep_marks((void *)(3 * MARK));
	thread_join(threads[0]);
	thread_join(threads[1]);
}

static void *inherit_marks(void *mark)
{
	require_marks((u64)mark);
	leave_marks((u64)mark + 1);
	if ((u64)mark < MARK + 2)
		thread_join(thread_start(inherit_marks, mark + 1));
	require_marks((u64)mark + 1);
	return NULL;
}

CASE(new_tasks_copy_their_parents_registers, NEED_EL0PMU)
{
	pid_t pid;

	counter_open(OWN_PMU_ATTR());
	leave_marks(MARK);
	pid = child_fork();
	if (!pid) {
		inherit_marks((void *)MARK);
		exec_self();
	}
	EXPECT_EQ(ACCESS_ALL, child_status(pid));
	require_marks(MARK);
}

#define VANDAL_TURNS	12

static void vandal_start(struct peer *vandal)
{
	if (!peer_fork(vandal))
		return;

	counter_open(OWN_PMU_ATTR());
	for (unsigned int round = 0; round <= VANDAL_TURNS; round++) {
		el0_scribble(round);
		peer_turn(vandal);
	}
	el0_scribble(0);
	_exit(0);
}

static void expect_counts_unharmed(METADATA, struct perf_event_attr *attr, enum scope scope)
{
	const u64 step = PAST_2_32 / 8;
	struct counter_set set;
	struct peer vandal;

	counter_set_open(&set, attr, scope, GROUPED);
	vandal_start(&vandal);
	for (u64 work = step; work <= VANDAL_TURNS * step; work += step) {
		peer_turn(&vandal);
		spin(step);
		for_each_counter(counter, &set) {
			/* On a CPU, other tasks add a little that only QEMU keeps small. */
			if (scope == THIS_TASK || machine_has(NEED_EXACT))
				ASSERT_TRUE(has_counted(counter, work));
		}
		ASSERT_EQ(0, el0_access() & ACCESS_WRITE);
	}
	EXPECT_TRUE(peer_finish(&vandal));
	if (scope == THIS_CPU) {
		struct reading reading = sys_reading(&set.at[0]);

		EXPECT_GT(reading.count, 0);
		EXPECT_LT(reading.running, reading.enabled);
	}
	counter_set_close(&set);
}

CASE(vandal_does_not_harm_readers, NEED_EL0PMU)
{
	expect_counts_unharmed(_metadata, ATTR(0), THIS_TASK);
	expect_counts_unharmed(_metadata, ATTR(0), THIS_CPU);
}

CASE(vandal_does_not_harm_perf_stat, NEED_HOST)
{
	expect_counts_unharmed(_metadata, HOST_ATTR(0), THIS_TASK);
	expect_counts_unharmed(_metadata, HOST_ATTR(0), THIS_CPU);
}

CASE(vandal_does_not_harm_perf_record, NEED_HOST | NEED_SAMPLING | NEED_COUNTERS)
{
	struct sampler sampler = sampler_open(HOST_ATTR(CYCLES, .sample_period = PERIOD), THIS_CPU);
	struct peer vandal;

	vandal_start(&vandal);
	for (int turn = 0; turn < VANDAL_TURNS; turn++) {
		peer_turn(&vandal);
		spin_for(10);
	}
	EXPECT_TRUE(peer_finish(&vandal));
	EXPECT_TRUE(sampled_every_period(&sampler));
}

/* The events that ran before it had their interrupts enabled. */
CASE(vandal_raises_no_interrupt, NEED_EL0PMU | NEED_SAMPLING)
{
	struct counter_set set;
	struct peer vandal;
	u64 before;

	counter_set_open(&set, ATTR(0), THIS_TASK, GROUPED);
	before = pmu_interrupts();
	vandal_start(&vandal);
	for (int turn = 0; turn < VANDAL_TURNS; turn++)
		peer_turn(&vandal);
	EXPECT_TRUE(peer_finish(&vandal));
	EXPECT_EQ(before, pmu_interrupts());
}

/* These cannot run while the task owns the PMU, and must not pretend to. */
CASE(vandals_other_events_get_no_false_counts, NEED_HOST)
{
	struct counter before = counter_open(HOST_ATTR(machine.work));
	struct counter ours = counter_open(ATTR(machine.work, .config1 = 0, .disabled = 1));
	struct counter theirs = counter_open(HOST_ATTR(machine.work, .disabled = 1));

	counter_open(OWN_PMU_ATTR());
	/* A new event could only read as 0. */
	EXPECT_EQ(EBUSY, open_error(ATTR(machine.work, .config1 = 0)));
	EXPECT_EQ(EBUSY, open_error(HOST_ATTR(machine.work)));
	counter_reset(&before);
	counter_enable(&ours);
	counter_enable(&theirs);
	for (unsigned int round = 0; round < VANDAL_TURNS; round++) {
		el0_scribble(round);
		sleep_ms(1);
	}
	leave_marks(MARK);
	spin_for(30);
	require_marks(MARK);
	EXPECT_EQ(0, sys_read(&before));
	EXPECT_EQ(0, sys_read(&ours));
	EXPECT_EQ(0, sys_reading(&theirs).running);
}

CASE(owner_sees_nothing_of_others, NEED_EL0PMU)
{
	struct counter_set set;

	counter_set_open(&set, ATTR(0), THIS_CPU, GROUPED);
	spin(WORK);
	counter_open(OWN_PMU_ATTR());
	for (unsigned int number = 0; number < machine.counters; number++)
		EXPECT_EQ(0, el0_counter(number));
	EXPECT_TRUE(count_matches(CYCLES, el0_cycles(), 0));
}

CASE(others_see_nothing_of_the_owner, NEED_EL0PMU)
{
	struct counter own = counter_open(ATTR(CYCLES));
	struct peer owner;

	if (peer_fork(&owner)) {
		counter_open(OWN_PMU_ATTR());
		leave_marks(MARK);
		peer_turn(&owner);
		_exit(0);
	}
	EXPECT_EQ(ACCESS_READ, el0_access());
	for (unsigned int number = 0; number < machine.counters; number++)
		if (number + 1 != counter_index(&own))
			EXPECT_EQ(0, el0_counter(number));
	EXPECT_EQ(ACCESS_NONE, access_in_child());
	EXPECT_TRUE(peer_finish(&owner));
}

static void expect_pinned_event_excludes(METADATA, struct perf_event_attr *attr)
{
	int cpu = sched_getcpu();
	struct counter pinned = counter_open_cpu(attr, cpu), owner;

	move_to(machine.cpus[machine.nr_cpus - 1]);
	EXPECT_EQ(EBUSY, open_error(OWN_PMU_ATTR()));
	EXPECT_TRUE(always_ran(&pinned));
	counter_close(&pinned);

	owner = counter_open(OWN_PMU_ATTR());
	pinned = counter_open_cpu(attr, cpu);
	EXPECT_TRUE(counter_in_error(&pinned));
	move_to(cpu);
	EXPECT_EQ(ACCESS_ALL, el0_access());

	counter_close(&owner);
	counter_enable(&pinned);
	EXPECT_FALSE(counter_in_error(&pinned));
}

CASE(excludes_our_pinned_per_cpu_event, NEED_EL0PMU)
{
	expect_pinned_event_excludes(_metadata, ATTR(CYCLES, .config1 = 0, .pinned = 1));
}

CASE(excludes_the_kernels_pinned_per_cpu_event, NEED_HOST)
{
	expect_pinned_event_excludes(_metadata, HOST_ATTR(CYCLES, .pinned = 1));
}

CASE(only_the_documented_event_gives_write_access, NEED_EL0PMU)
{
	struct perf_event_attr *attrs[] = {
		OWN_PMU_ATTR(.pinned = 0), OWN_PMU_ATTR(.exclusive = 0), OWN_PMU_ATTR(.config1 = 0),
		OWN_PMU_ATTR(.config = CYCLES),
	};

	for (size_t i = 0; i < ARRAY_SIZE(attrs); i++) {
		int fd = event_try(attrs[i], 0, -1, -1);

		EXPECT_EQ(0, el0_access() & ACCESS_WRITE) TH_LOG("with attrs[%zu]", i);
		close(fd);
	}
	event_try(OWN_PMU_ATTR(.inherit = 0), -1, machine.cpus[0], -1);
	EXPECT_EQ(0, el0_access() & ACCESS_WRITE);
	EXPECT_EQ(ACCESS_NONE, access_in_child());
}

/* While it is disabled the counters are other events', so writes must trap. */
CASE(disabled_owner_cannot_write, NEED_EL0PMU)
{
	struct counter owner = counter_open(OWN_PMU_ATTR()), other;

	leave_marks(MARK);
	counter_disable(&owner);
	other = counter_open(ATTR(machine.work, .config1 = 0));
	EXPECT_EQ(0, el0_access() & ACCESS_WRITE);
	EXPECT_TRUE(keeps_counting(&other));
	counter_enable(&owner);
	require_marks(MARK);
}
