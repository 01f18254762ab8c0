// SPDX-License-Identifier: GPL-2.0-only
/*
 * Pinned cgroup events that compete at a cgroup switch. If one finds no counter,
 * from Linux 6.2 the core never enables the PMU again, unless the driver prevents that.
 */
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
