// SPDX-License-Identifier: GPL-2.0-only
/* Who may ask for EL0 access. */
#include <grp.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "lib/suite.h"

#define READERS_GID	4242
#define ACCESS_GID	PARAMETERS "/access_gid"

/* As lax as the core can be, so that every refusal is the driver's. */
static void drop_privileges(gid_t supplementary, unsigned int kept_capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[_LINUX_CAPABILITY_U32S_3] = {};

	setting_change(SYSCTL("perf_event_paranoid"), -1);
	REQUIRE(!setgroups(1, &supplementary));
	REQUIRE(!prctl(PR_SET_KEEPCAPS, 1));
	become_nobody();
	data[CAP_TO_INDEX(kept_capability)].permitted = CAP_TO_MASK(kept_capability);
	data[CAP_TO_INDEX(kept_capability)].effective = CAP_TO_MASK(kept_capability);
	REQUIRE(!syscall(SYS_capset, &header, data));
}

/* A capability that has nothing to do with perf. */
#define UNRELATED	CAP_LEASE

static void expect_permitted(METADATA)
{
	struct counter counter = counter_open(ATTR(machine.work));
	struct thread_set set;

	EXPECT_TRUE(keeps_counting(&counter));
	counter_close(&counter);

	set = thread_set_open(1);
	EXPECT_TRUE(thread_set_keeps_counting(&set));
	thread_set_close(&set);
}

static void expect_refused(METADATA)
{
	struct thread_set set = thread_set_prepare(1);

	EXPECT_EQ(EACCES, thread_set_try(&set));
	EXPECT_EQ(EACCES, device_try(EL0PMU_IOC_BARE_CYCLES, EL0PMU_COUNT_USER));
	EXPECT_EQ(EACCES, device_try(EL0PMU_IOC_OWN_PMU, EL0PMU_COUNT_USER));
	EXPECT_EQ(EACCES, open_error(ATTR(CYCLES)));
	EXPECT_EQ(EACCES, open_error(RUN_ATTR()));
	EXPECT_EQ(EACCES, open_error(OWN_PMU_ATTR()));
	EXPECT_EQ(-EACCES, event_try(ATTR(CYCLES), -1, machine.cpus[0], -1));
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(ordinary_user_is_refused, NEED_EL0PMU)
{
	drop_privileges(READERS_GID, UNRELATED);
	expect_refused(_metadata);
}

CASE(ordinary_user_counts_without_rdpmc, NEED_NOTHING)
{
	struct counter counter;

	drop_privileges(NOBODY, UNRELATED);
	counter = counter_open(ATTR(machine.work, .config1 = 0));
	EXPECT_TRUE(keeps_counting(&counter));
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(cap_perfmon_is_enough, NEED_EL0PMU)
{
	drop_privileges(NOBODY, CAP_PERFMON);
	expect_permitted(_metadata);
	EXPECT_EQ(0, open_error(OWN_PMU_ATTR()));
}

CASE(primary_group_is_enough, NEED_EL0PMU)
{
	setting_change(ACCESS_GID, NOBODY);
	drop_privileges(READERS_GID, UNRELATED);
	expect_permitted(_metadata);
}

CASE(supplementary_group_is_enough, NEED_EL0PMU)
{
	setting_change(ACCESS_GID, READERS_GID);
	drop_privileges(READERS_GID, UNRELATED);
	expect_permitted(_metadata);
}

CASE(another_group_is_refused, NEED_EL0PMU)
{
	setting_change(ACCESS_GID, READERS_GID);
	drop_privileges(READERS_GID + 1, UNRELATED);
	expect_refused(_metadata);
}

CASE(no_group_does_not_mean_roots, NEED_EL0PMU)
{
	drop_privileges(0, UNRELATED);
	expect_refused(_metadata);
}

CASE(group_cannot_own_the_pmu, NEED_EL0PMU)
{
	setting_change(ACCESS_GID, READERS_GID);
	drop_privileges(READERS_GID, UNRELATED);
	EXPECT_EQ(EACCES, open_error(OWN_PMU_ATTR()));
	EXPECT_EQ(EACCES, device_try(EL0PMU_IOC_OWN_PMU, EL0PMU_COUNT_USER));
}

CASE(device_asks_what_perf_does_for_the_kernel, NEED_EL0PMU)
{
	setting_change(ACCESS_GID, READERS_GID);
	for (int level = 1; level <= 3; level++) {
		struct thread_set user = thread_set_prepare(1), kernel = thread_set_prepare(1);
		int verdict = level < 2 ? 0 : EACCES;
		struct peer peer;

		if (peer_fork(&peer)) {
			drop_privileges(READERS_GID, UNRELATED);
			peer_turn(&peer);
			kernel.request.events[0].modes = EL0PMU_COUNT_KERNEL;
			REQUIRE(!thread_set_try(&user) && thread_set_keeps_counting(&user));
			thread_set_close(&user);
			/* One event that counts the kernel is enough, wherever it stands. */
			kernel.request.size = machine.capacity > 1 ? 2 : 1;
			REQUIRE(thread_set_try(&kernel) == verdict);
			_exit(device_try(EL0PMU_IOC_BARE_CYCLES, EL0PMU_COUNT_KERNEL) != verdict);
		}
		setting_change(SYSCTL("perf_event_paranoid"), level);
		EXPECT_TRUE(peer_finish(&peer));
	}
}

CASE(a_passed_descriptor_gives_no_permission, NEED_EL0PMU)
{
	struct thread_set set = thread_set_prepare(1);
	int fd = device_open();

	drop_privileges(NOBODY, UNRELATED);
	EXPECT_EQ(-1, ioctl(fd, EL0PMU_IOC_OPEN, &set.request));
	EXPECT_EQ(EACCES, errno);
}

CASE(group_can_be_withdrawn, NEED_EL0PMU)
{
	struct peer peer;

	setting_change(ACCESS_GID, READERS_GID);
	if (peer_fork(&peer)) {
		drop_privileges(READERS_GID, UNRELATED);
		REQUIRE(!open_error(ATTR(CYCLES)));
		peer_turn(&peer);
		_exit(open_error(ATTR(CYCLES)) != EACCES);
	}
	setting_change(ACCESS_GID, -1);
	EXPECT_TRUE(peer_finish(&peer));
}

CASE(bad_group_changes_nothing, NEED_EL0PMU)
{
	setting_change(ACCESS_GID, READERS_GID);
	EXPECT_NE(0, file_write(ACCESS_GID, "wheel"));
	EXPECT_NE(0, file_write(ACCESS_GID, "4294967296"));
	EXPECT_EQ(READERS_GID, file_number(ACCESS_GID));
}

CASE(user_namespace_gives_no_permission, NEED_EL0PMU | NEED_USERNS)
{
	setting_change(SYSCTL("perf_event_paranoid"), -1);
	ASSERT_EQ(0, unshare(CLONE_NEWUSER));
	expect_refused(_metadata);
}

/* The driver initialises each inherited event with the credentials of the task that forks. */
CASE(fork_works_after_privileges_are_dropped, NEED_EL0PMU)
{
	counter_open(RUN_ATTR());
	drop_privileges(NOBODY, UNRELATED);
	EXPECT_EQ(ACCESS_READ, access_in_child());
	EXPECT_EQ(ACCESS_READ, access_in_thread());
}

CASE(generic_types_give_an_ordinary_user_no_access, NEED_EL0PMU)
{
	drop_privileges(NOBODY, UNRELATED);
	event_try(ATTR(PERF_COUNT_HW_CPU_CYCLES, .type = PERF_TYPE_HARDWARE), 0, -1, -1);
	event_try(ATTR(CYCLES, .type = PERF_TYPE_RAW), 0, -1, -1);
	sleep_ms(1);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

/* With the sysctl at 0, anyone may open one of these, and it must stay useless. */
CASE(kernels_rdpmc_event_gives_no_access, NEED_HOST)
{
	drop_privileges(NOBODY, UNRELATED);
	event_open(HOST_ATTR(CYCLES, .config1 = EL0PMU_RDPMC), 0, -1, -1);
	EXPECT_EQ(ACCESS_NONE, el0_access());

	event_open(ATTR(CYCLES, .config1 = 0), 0, -1, -1);
	EXPECT_EQ(ACCESS_NONE, el0_access());
	sleep_ms(1);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(kernels_rdpmc_event_gives_no_access_after_a_reader, NEED_HOST)
{
	struct peer peer;

	if (peer_fork(&peer)) {
		drop_privileges(NOBODY, UNRELATED);
		event_open(HOST_ATTR(CYCLES, .config1 = EL0PMU_RDPMC), 0, -1, -1);
		peer_turn(&peer);
		_exit(el0_access());
	}
	counter_open(ATTR(CYCLES));
	EXPECT_TRUE(peer_finish(&peer));
}

/* Other PMUs give bit 1 of config1 other meanings, or none. */
CASE(software_event_with_the_bit_gives_no_access, NEED_NOTHING)
{
	event_open(ATTR(PERF_COUNT_SW_DUMMY, .type = PERF_TYPE_SOFTWARE), 0, -1, -1);
	event_open(ATTR(CYCLES, .config1 = 0), 0, -1, -1);
	sleep_ms(1);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}
