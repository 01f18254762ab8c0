// SPDX-License-Identifier: GPL-2.0-only
/*
 * Cgroup switches. From Linux 6.2, if one leaves a PMU with no cgroup events, the
 * core never enables that PMU again, unless the driver prevents that.
 */
#include <sys/ioctl.h>

#include "lib/cgroup.h"
#include "lib/suite.h"

#define NEEDS	(NEED_EL0PMU | NEED_COUNTERS | NEED_CGROUPS)

/* A child with this event, or none, joins the cgroup, and the cgroup's event is refused. */
static void expect_cpu_unharmed(METADATA, struct perf_event_attr *cgroup_attr,
				struct perf_event_attr *childs_attr, struct counter_set *rivals)
{
	struct counter refused = { cgroup_event_try(cgroup_attr, 0, machine.cpus[0], -1) };
	struct counter later;
	pid_t pid = child_fork();

	if (!pid) {
		counter_open(childs_attr);
		cgroup_join(0);
		sleep_ms(1);
		_exit(0);
	}
	ASSERT_EQ(0, child_status(pid));
	EXPECT_TRUE(counter_in_error(&refused));
	EXPECT_EQ(ACCESS_NONE, el0_access());
	counter_close(&refused);
	counter_set_close(rivals);

	later = counter_open(ATTR(INSTRUCTIONS));
	EXPECT_TRUE(keeps_counting(&later));
	counter_close(&later);
	if (machine_has(NEED_HOST)) {
		later = counter_open(HOST_ATTR(INSTRUCTIONS));
		EXPECT_TRUE(keeps_counting(&later));
		counter_close(&later);

		/* We must still hear when that driver gives a counter another type: SW_INCR. */
		EXPECT_EQ(0, open_error(HOST_ATTR(0)));
		later = counter_open(ATTR(INSTRUCTIONS));
		EXPECT_TRUE(keeps_counting(&later));
		counter_close(&later);
	}
	EXPECT_EQ(ACCESS_NONE, access_in_child());
}

static void with_each_driver(METADATA, struct perf_event_attr *childs_attr, bool fill_the_pmu)
{
	struct perf_event_attr *attrs[] = {
		ATTR(INSTRUCTIONS, .config1 = 0, .pinned = 1), HOST_ATTR(INSTRUCTIONS, .pinned = 1),
	};

	cgroups_create();
	for (int i = 0; i < 1 + machine_has(NEED_HOST); i++) {
		struct counter_set rivals = {};

		if (fill_the_pmu)
			counter_set_open(&rivals, attrs[i], THIS_CPU, SEPARATE);
		expect_cpu_unharmed(_metadata, attrs[i], childs_attr, &rivals);
	}
	cgroups_remove();
}

CASE(refused_because_of_an_owner, NEEDS)
{
	with_each_driver(_metadata, OWN_PMU_ATTR(), false);
}

CASE(refused_because_of_pinned_events, NEEDS)
{
	with_each_driver(_metadata, ATTR(CYCLES), true);
}

/* The core meets them all at one switch, and from 6.2 adds them one PMU at a time. */
CASE(older_events_win_whichever_driver_comes_first, NEEDS | NEED_HOST)
{
	struct perf_event_attr *attrs[] = {
		ATTR(INSTRUCTIONS, .config1 = 0, .pinned = 1), HOST_ATTR(INSTRUCTIONS, .pinned = 1),
	};

	cgroups_create();
	for (unsigned int first = 0; first < 2; first++) {
		struct counter events[EL0PMU_MAX_COUNTERS + 1] = {};
		pid_t pid;

		/* The other driver has the last that fits, and one too many. */
		for (unsigned int i = 0; i <= machine.counters; i++) {
			events[i].fd = cgroup_event_try(attrs[first ^ (i + 1 >= machine.counters)],
							0, machine.cpus[0], -1);
			ASSERT_GE(events[i].fd, 0);
		}
		pid = child_fork();
		if (!pid) {
			cgroup_join(0);
			sleep_ms(1);
			_exit(0);
		}
		ASSERT_EQ(0, child_status(pid));
		for (unsigned int i = 0; i <= machine.counters; i++) {
			EXPECT_EQ(counter_in_error(&events[i]), i == machine.counters);
			counter_close(&events[i]);
		}
	}
	cgroups_remove();
}

/* While it has no events the module wraps nothing, and so has to mend the harm afterwards. */
CASE(refused_while_the_module_is_idle, NEEDS | NEED_HOST | NEED_RELOAD)
{
	struct perf_event_attr *attr = HOST_ATTR(INSTRUCTIONS, .pinned = 1);
	struct counter_set rivals;

	module_unload();
	module_load("");
	cgroups_create();
	counter_set_open(&rivals, attr, THIS_CPU, SEPARATE);
	expect_cpu_unharmed(_metadata, attr,
			    ATTR(PERF_COUNT_SW_TASK_CLOCK, .type = PERF_TYPE_SOFTWARE), &rivals);
	cgroups_remove();
}

/* This takes three CPUs: one comes up, one brings it up, and one opens the event. */
static struct counter open_as_cpu_comes_up(struct perf_event_attr *attr, int cpu)
{
	struct counter event = {};
	pid_t pid;

	move_to(machine.cpus[0]);
	cpu_set_online(cpu, false);
	pid = child_fork();
	if (!pid) {
		move_to(machine.cpus[2]);
		cpu_set_online(cpu, true);
		_exit(0);
	}
	/* With -icount, QEMU turns to another CPU only for a timer. */
	while ((event.fd = cgroup_event_try(attr, 0, cpu, -1)) == -ENODEV)
		usleep(1);
	REQUIRE(event.fd >= 0 && !child_status(pid));
	return event;
}

/* Returns an event that the core has not installed, since its CPU was not yet up. */
static struct counter open_stray(struct perf_event_attr *attr, int cpu)
{
	for (int tries = 0; tries < 20; tries++) {
		struct counter event = open_as_cpu_comes_up(attr, cpu);

		move_to(cpu);
		spin(WORK);
		if (!sys_read(&event))
			return event;
		counter_close(&event);
	}
	fail("no open came early enough");
}

static void switch_cgroups_after_a_miscount(int cpu)
{
	struct perf_event_attr *dummy = ATTR(PERF_COUNT_SW_DUMMY, .type = PERF_TYPE_SOFTWARE);
	struct counter ours = counter_open(ATTR(INSTRUCTIONS));

	/* The machine's first cgroup event would wait for the CPU to be up. */
	REQUIRE(cgroup_event_try(dummy, 0, machine.cpus[0], -1) >= 0);
	cgroup_join(0);
	REQUIRE(!ioctl(open_stray(HOST_ATTR(INSTRUCTIONS), cpu).fd, PERF_EVENT_IOC_DISABLE));

	/* The CPU's total is -1 too, so it takes two events for the core to follow cgroups. */
	for (int i = 0; i < 2; i++)
		REQUIRE(cgroup_event_try(dummy, 0, cpu, -1) >= 0);
	cgroup_join(1);
	sleep_ms(1);
	REQUIRE(keeps_counting(&ours));
	REQUIRE(access_in_child() == ACCESS_NONE);
}

/* Disabling an event that it never installed leaves the core with -1 cgroup events. */
CASE(miscount_by_the_core_stops_nothing, NEEDS | NEED_HOST | NEED_HOTPLUG | NEED_THROWAWAY)
{
	pid_t pid;

	if (machine.nr_cpus < 3)
		SKIP(return, "needs three CPUs");
	cgroups_create();
	pid = child_fork();
	if (!pid) {
		switch_cgroups_after_a_miscount(machine.cpus[1]);
		_exit(0);
	}
	EXPECT_EQ(0, child_status(pid));
	cgroups_remove();
}
