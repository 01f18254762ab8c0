// SPDX-License-Identifier: MIT
/*
 * In a KVM guest, under -icount. These tests let the library choose its back end,
 * and the variant names the right choice: "syscall" if the host makes EL0 reads trap.
 */
#include <signal.h>
#include <sys/wait.h>

#include "../backends.h"

#define TURNS 100000

static struct el0pmu_set *open_any(void)
{
	struct el0pmu_set *set;

	REQUIRE(succeeds(el0pmu_open(&set, "cycles,instructions", 0)));
	REQUIRE(el0pmu_backend(set) == backend);
	return set;
}

/* After each sleep the guest starts its counters again, and that is what upsets a host. */
static bool counts_rightly(struct el0pmu_set *set)
{
	for (int i = 0; i < 20; i++) {
		uint64_t before[2], after[2];

		usleep(1000);
		REQUIRE(succeeds(el0pmu_read(set, before, 2)));
		spin_turns(TURNS);
		REQUIRE(succeeds(el0pmu_read(set, after, 2)));
		for (int event = 0; event < 2; event++)
			if (!in_range(after[event] - before[event], 2 * TURNS, 2 * TURNS + 1000))
				return false;
	}
	return true;
}

static void block_signals(void)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
}

static void unexpected(int signal)
{
	fail("the program's own handler got signal %d", signal);
}

TEST_F(not_kernel, a_plain_program_counts)
{
	ASSERT_TRUE(counts_rightly(open_any()));
}

TEST_F(not_kernel, sigill_may_be_blocked_before_the_open)
{
	block_signals();
	ASSERT_TRUE(counts_rightly(open_any()));
}

TEST_F(not_kernel, sigill_may_be_blocked_after_the_open)
{
	struct el0pmu_set *set = open_any();

	block_signals();
	ASSERT_TRUE(counts_rightly(set));
}

TEST_F(not_kernel, sigill_may_be_handled_before_the_open)
{
	signal(SIGILL, unexpected);
	ASSERT_TRUE(counts_rightly(open_any()));
}

TEST_F(not_kernel, sigill_may_be_handled_after_the_open)
{
	struct el0pmu_set *set = open_any();

	signal(SIGILL, unexpected);
	ASSERT_TRUE(counts_rightly(set));
}

static void choose(void)
{
	open_any();
}

/* The fault comes and goes, and each process has to find it afresh. */
TEST_F(not_kernel, every_process_chooses_alike)
{
	for (int i = 0; i < 50; i++)
		ASSERT_OK(in_child(choose));
}

TEST_F(not_kernel, the_trial_leaves_no_trace)
{
	int descriptors = open_descriptors();
	sigset_t blocked;

	signal(SIGCHLD, unexpected);
	el0pmu_close(open_any());
	ASSERT_EQ(open_descriptors(), descriptors);
	ASSERT_TRUE(waitpid(-1, NULL, __WALL | WNOHANG) < 0 && errno == ECHILD);
	sigprocmask(SIG_BLOCK, NULL, &blocked);
	ASSERT_TRUE(sigisemptyset(&blocked));
	ASSERT_TRUE(backend != EL0PMU_BACKEND_EL0PMU || signal(SIGILL, SIG_DFL) == SIG_DFL);
}

TEST_F(not_kernel, insisting_on_el0_reads_names_the_cause)
{
	struct el0pmu_set *set;
	int status = el0pmu_open(&set, "cycles", AT_EL0);

	ASSERT_TRUE(backend & AT_EL0 ? succeeds(status) :
		    fails_with(status, EOPNOTSUPP, "KVM host"));
}
