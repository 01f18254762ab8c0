// SPDX-License-Identifier: MIT
/* The traps of the kernel's driver, and what the guard against them leaves alone. */
#include <signal.h>
#include <sys/wait.h>

#include "../guest.h"

#define USER_ACCESS EL0PMU_SYSCTL "/perf_user_access"

static void read_without_access(void)
{
	struct el0pmu_set *set = open_set("cycles,instructions", 0);
	uint64_t counts[2];

	/* At first the page still shows an index, and after a switch it does not. */
	write_file(USER_ACCESS, "0");
	CHECK_OK(read_between_syscalls(set, counts));
	usleep(1000);
	spin(1000);
	CHECK_OK(read_between_syscalls(set, counts));
}

TEST_ON(EL0PMU_BACKEND_KERNEL, clearing_the_sysctl_harms_no_read)
{
	int status = in_child(read_without_access);

	write_file(USER_ACCESS, "1");
	CHECK_OK(status);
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

TEST_ON(EL0PMU_BACKEND_KERNEL, other_sigills_go_where_they_did)
{
	CHECK_EQ(WTERMSIG(in_child(trap)), SIGILL);
	CHECK_EQ(WTERMSIG(in_child(send_sigill)), SIGILL);
	CHECK_EQ(WEXITSTATUS(in_child(trap_with_handler)), 7);
}

static unsigned int chosen_backend(void)
{
	struct el0pmu_set *set;

	CHECK_OK(el0pmu_open(&set, "cycles", EL0PMU_BACKEND_KERNEL | EL0PMU_BACKEND_SYSCALL));
	return el0pmu_backend(set);
}

TEST_ON(EL0PMU_BACKEND_KERNEL, without_the_guard_reads_use_a_system_call)
{
	sigset_t all, none;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &none);
	CHECK_EQ(chosen_backend(), EL0PMU_BACKEND_SYSCALL);
	sigprocmask(SIG_SETMASK, &none, NULL);
	CHECK_EQ(chosen_backend(), EL0PMU_BACKEND_KERNEL);
	signal(SIGILL, exit_7);
	CHECK_EQ(chosen_backend(), EL0PMU_BACKEND_SYSCALL);
}

TEST_ON(EL0PMU_BACKEND_EL0PMU | EL0PMU_BACKEND_SYSCALL, no_handler_is_installed)
{
	open_set("cycles", 0);
	CHECK(signal(SIGILL, SIG_DFL) == SIG_DFL);
}
