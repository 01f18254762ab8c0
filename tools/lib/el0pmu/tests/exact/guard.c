// SPDX-License-Identifier: MIT
/* The traps of the kernel's driver, and what the guard against them leaves alone. */
#include <signal.h>
#include <sys/wait.h>

#include "../backends.h"

#define USER_ACCESS EL0PMU_SYSCTL "/perf_user_access"

static void read_without_access(void)
{
	struct el0pmu_set *set = open_set("cycles,instructions", 0);
	uint64_t counts[2];

	/* At first the page still shows an index, and after a switch it does not. */
	write_file(USER_ACCESS, "0");
	REQUIRE(succeeds(read_between_syscalls(set, counts)));
	usleep(1000);
	spin_turns(1000);
	REQUIRE(succeeds(read_between_syscalls(set, counts)));
}

TEST_F(on_kernel, clearing_the_sysctl_harms_no_read)
{
	int status = in_child(read_without_access);

	write_file(USER_ACCESS, "1");
	ASSERT_OK(status);
}

static void trap(void)
{
	open_set("cycles", 0);
	asm volatile("udf #0");
}

static void send_sigill(void)
{
	open_set("cycles", 0);
	raise(SIGILL);
}

static void exit_7(int signal)
{
	_exit(7);
}

static void trap_with_handler(void)
{
	signal(SIGILL, exit_7);
	trap();
}

TEST_F(on_kernel, other_sigills_go_where_they_did)
{
	ASSERT_EQ(WTERMSIG(in_child(trap)), SIGILL);
	ASSERT_EQ(WTERMSIG(in_child(send_sigill)), SIGILL);
	ASSERT_EQ(WEXITSTATUS(in_child(trap_with_handler)), 7);
}

static unsigned int chosen_backend(void)
{
	struct el0pmu_set *set;

	REQUIRE(succeeds(el0pmu_open(&set, "cycles",
				     EL0PMU_BACKEND_KERNEL | EL0PMU_BACKEND_SYSCALL)));
	return el0pmu_backend(set);
}

TEST_F(on_kernel, without_the_guard_reads_use_a_system_call)
{
	sigset_t all, none;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &none);
	ASSERT_EQ(chosen_backend(), EL0PMU_BACKEND_SYSCALL);
	sigprocmask(SIG_SETMASK, &none, NULL);
	ASSERT_EQ(chosen_backend(), EL0PMU_BACKEND_KERNEL);
	signal(SIGILL, exit_7);
	ASSERT_EQ(chosen_backend(), EL0PMU_BACKEND_SYSCALL);
}

TEST_F(not_kernel, no_handler_is_installed)
{
	open_set("cycles", 0);
	ASSERT_TRUE(signal(SIGILL, SIG_DFL) == SIG_DFL);
}
