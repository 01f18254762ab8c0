// SPDX-License-Identifier: MIT
/* Opening, reading and closing a set. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "../backends.h"

static struct el0pmu_set *set;

static __attribute__((noinline)) void count_spin(uint64_t turns, uint64_t *counts)
{
	uint64_t before[7];

	REQUIRE(succeeds(el0pmu_read(set, before, 7)));
	spin_turns(turns);
	REQUIRE(succeeds(el0pmu_read(set, counts, 7)));
	for (int i = 0; i < 7; i++)
		counts[i] -= before[i];
}

TEST_F(any, every_counter_counts_exactly)
{
	uint64_t shorter[7], longer[7];

	set = open_set("cycles,instructions,INST_RETIRED,r8,0x11,cpu-cycles:u,Instructions", 0);
	ASSERT_EQ(el0pmu_size(set), 7);
	ASSERT_STREQ(el0pmu_event_name(set, 2), "INST_RETIRED");
	ASSERT_TRUE(!el0pmu_event_name(set, 7));
	/* A fresh time slice, and pages that are in place. */
	count_spin(1, shorter);
	usleep(1000);
	count_spin(1000, shorter);
	count_spin(6000, longer);
	for (int i = 0; i < 7; i++)
		ASSERT_EQ(longer[i] - shorter[i], 10000);
}

TEST_F(any, reads_agree_with_read_2_across_sleeps)
{
	uint64_t counts[7];

	set = open_set(SEVEN, 0);
	for (int i = 0; i < 20; i++) {
		read_between_syscalls(set, counts);
		read_between_syscalls(set, counts);
		usleep(100);
	}
	ASSERT_RANGE(counts[6], 1000, 1000000);
}

TEST_F(any, modes_are_filtered)
{
	uint64_t before[3], after[3];

	set = open_set("instructions:u,instructions:k,instructions:uk", 0);
	ASSERT_OK(el0pmu_read(set, before, 3));
	spin_turns(500000);
	for (int i = 0; i < 100; i++)
		getppid();
	ASSERT_OK(el0pmu_read(set, after, 3));
	for (int i = 0; i < 3; i++)
		after[i] -= before[i];
	ASSERT_RANGE(after[0], 1000000, 1002000);
	ASSERT_RANGE(after[1], 5000, 500000);
	ASSERT_RANGE(after[2], after[0] + after[1] - 2000, after[0] + after[1] + 2000);
}

TEST_F(any, a_set_too_large_names_the_limit)
{
	int descriptors = open_descriptors();

	ASSERT_FAILS(el0pmu_open(&set, SEVEN ",cycles", backend), E2BIG,
		     "needs 7 event counters, but this machine has 6");
	ASSERT_FAILS(el0pmu_open(&set, "r8,r8,r8,r8,r8,r8,r8", backend | EL0PMU_SHARE), E2BIG,
		     "needs 7 event counters, but this machine has 6");
	ASSERT_TRUE(!set);
	ASSERT_EQ(open_descriptors(), descriptors);
}

TEST_F(any, bad_arguments_are_refused)
{
	uint64_t counts[EL0PMU_MAX_EVENTS + 1];

	ASSERT_FAILS(el0pmu_open(&set, "cycles,cache-misses", backend), ENOENT, "'cache-misses'");
	ASSERT_FAILS(el0pmu_open(&set, "cycles", backend | 1 << 20), EINVAL, "unknown flags");
	el0pmu_close(NULL);

	/* The next set reuses this one's memory, and must not take over its size. */
	el0pmu_close(open_set(FIVE, 0));
	set = open_set("cycles,r3", 0);
	ASSERT_FAILS(el0pmu_read(set, counts, 0), EINVAL, "el0pmu_size");
	ASSERT_FAILS(el0pmu_read(set, counts, 3), EINVAL, "el0pmu_size");
	ASSERT_FAILS(el0pmu_read(set, counts, EL0PMU_MAX_EVENTS + 1), EINVAL, "el0pmu_size");
	counts[1] = 42;
	ASSERT_OK(el0pmu_read_unordered(set, counts, 1));
	ASSERT_EQ(counts[1], 42);
}

/* Of the cores that these tests run on, only the Cortex-A53 is older than PMUv3p1. */
TEST_F(any, an_event_too_high_for_the_core_is_refused_by_name)
{
	long midr = file_number("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1");

	el0pmu_close(open_set("cycles,r3ff", 0));
	if ((midr & 0xff00fff0) != 0x4100d030) {
		open_set("cycles,r8006,r400,rffff", 0);
		return;
	}
	ASSERT_FAILS(el0pmu_open(&set, "cycles,r8006", backend), ENOENT,
		     "'r8006': it is event 0x8006, and theirs end at 0x3ff");
	ASSERT_FAILS(el0pmu_open(&set, "r400", backend | EL0PMU_SHARE), ENOENT, "'r400'");
}

TEST_F(any, closing_and_failing_leave_nothing)
{
	int descriptors = open_descriptors();
	struct rlimit limit;
	long pages;

	el0pmu_close(open_set(FIVE, 0));
	pages = mapped_pages();
	for (int i = 0; i < 20; i++)
		el0pmu_close(open_set(FIVE, 0));

	getrlimit(RLIMIT_NOFILE, &limit);
	/* The device needs one descriptor, and a perf group fails when it is half open. */
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ uses_device() ? 3 : 6, limit.rlim_max });
	ASSERT_FAILS(el0pmu_open(&set, SEVEN, backend), EMFILE, "Too many open files");
	setrlimit(RLIMIT_NOFILE, &limit);
	ASSERT_EQ(open_descriptors(), descriptors);
	ASSERT_EQ(mapped_pages(), pages);
}

TEST_F(any, a_driver_that_cannot_be_seen_is_not_called_absent)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3, limit.rlim_max });
	ASSERT_FAILS(el0pmu_open(&set, "cycles", backend | EL0PMU_SHARE), EMFILE,
		     "no file descriptors left; raise the limit");
	setrlimit(RLIMIT_NOFILE, &limit);

	ASSERT_OK(unshare(CLONE_NEWNS) || mount("none", "/sys", "tmpfs", 0, NULL));
	ASSERT_FAILS(el0pmu_open(&set, "cycles", backend | EL0PMU_SHARE), ENODEV,
		     "cannot see /sys");
}

static void *expect_refusal(void *unused)
{
	struct el0pmu_span span;
	uint64_t count;

	REQUIRE(fails_with(el0pmu_read(set, &count, 1), ESRCH, "only the thread"));
	REQUIRE(el0pmu_read_unordered(set, &count, 1) == -ESRCH);
	REQUIRE(el0pmu_begin(set, &span) == -ESRCH);
	return NULL;
}

TEST_F(any, another_thread_gets_an_error)
{
	uint64_t count;

	set = open_set("cycles", EL0PMU_SHARE | EL0PMU_WATCH_SCHED);
	in_thread(expect_refusal, NULL);
	ASSERT_OK(read_between_syscalls(set, &count));
}

static void *open_and_exit(void *self)
{
	set = open_set("cycles", 0);
	*(pthread_t *)self = pthread_self();
	return NULL;
}

static void *succeed_dead_thread(void *dead)
{
	REQUIRE(pthread_equal(*(pthread_t *)dead, pthread_self()));
	return expect_refusal(NULL);
}

TEST_F(any, a_reused_thread_pointer_gets_an_error)
{
	pthread_t dead;

	in_thread(open_and_exit, &dead);
	in_thread(succeed_dead_thread, &dead);
	el0pmu_close(set);
}

static void *parent_page;

static void use_after_fork(void)
{
	int descriptors = open_descriptors();
	uint64_t count;
	char *reused;

	expect_refusal(NULL);
	REQUIRE(!strcmp(el0pmu_event_name(set, 0), "cycles"));

	/* The address of the parent's perf page is free here, and close must not unmap it. */
	reused = mmap(parent_page, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(!parent_page || reused == parent_page);
	el0pmu_close(set);
	*reused = 1;
	REQUIRE(open_descriptors() == descriptors - 1);
	REQUIRE(succeeds(read_between_syscalls(open_set("cycles", 0), &count)));
}

TEST_F(any, a_forked_child_gets_an_error)
{
	uint64_t count;
	int status;

	set = open_set("cycles", 0);
	parent_page = (void *)to_set(set)->pages[0];
	ASSERT_OK(in_child(use_after_fork));

	/* This one runs no fork handlers. */
	if (!_Fork())
		_exit(el0pmu_read(set, &count, 1) != -ESRCH);
	ASSERT_TRUE(wait(&status) > 0 && !status);
	ASSERT_OK(read_between_syscalls(set, &count));
}

TEST_F(any, a_set_without_counters_says_so)
{
	struct el0pmu_set *second;
	uint64_t counts[7];
	int held;

	set = open_set(SEVEN, 0);
	ASSERT_FAILS(el0pmu_open(&second, "cycles", backend), EBUSY, "hold the counters");
	ASSERT_OK(el0pmu_read(set, counts, 7));

	held = hold_counter(0);
	usleep(1000);
	ASSERT_FAILS(el0pmu_read(set, counts, 7), EBUSY, "hold the counters");
	/* The count has a gap now, so the next read must fail even if the counters are back. */
	close(held);
	usleep(1000);
	ASSERT_EQ(el0pmu_read(set, counts, 1), -EBUSY);
	ASSERT_EQ(el0pmu_read(set, counts, 7), uses_device() ? 0 : -EBUSY);
}

TEST_F(any, closing_frees_the_counters_although_a_child_lives)
{
	pid_t child;

	set = open_set(SEVEN, 0);
	child = fork();
	if (!child)
		_exit(pause());
	el0pmu_close(set);
	open_set(SEVEN, 0);
	kill(child, SIGKILL);
}

static void close_beside_own_files(void)
{
	int files[8];

	closefrom(3);
	for (unsigned int i = 0; i < ARRAY_SIZE(files); i++)
		files[i] = open("/dev/null", O_WRONLY);
	el0pmu_close(set);
	for (unsigned int i = 0; i < ARRAY_SIZE(files); i++)
		REQUIRE(write(files[i], "", 1) == 1);
}

TEST_F(any, closing_spares_descriptors_that_the_program_has_reused)
{
	set = open_set(FIVE, 0);
	ASSERT_OK(in_child(close_beside_own_files));
	close_beside_own_files();
	open_set(SEVEN, 0);
}

TEST_F(at_el0, disabling_perf_events_freezes_no_count)
{
	uint64_t before, after;
	int status;

	set = open_set("instructions", 0);
	ASSERT_OK(prctl(PR_TASK_PERF_EVENTS_DISABLE));
	status = el0pmu_read(set, &before, 1);
	spin_turns(1000);
	status = status ?: el0pmu_read(set, &after, 1);
	ASSERT_TRUE(uses_device() ? succeeds(status) && in_range(after - before, 2000, 2100) :
				    fails_with(status, EBUSY, "PR_TASK_PERF_EVENTS_DISABLE"));
}

TEST_F(any, shared_sets_read_right_on_and_off_the_counters)
{
	struct el0pmu_set *sets[] = { open_set(FIVE, EL0PMU_SHARE), open_set(FIVE, EL0PMU_SHARE) };
	int seen[2][2] = { 0 };
	uint64_t counts[5];

	for (int i = 0; i < 600; i++) {
		seen[i % 2][read_between_syscalls(sets[i % 2], counts)]++;
		spin_turns(20000);
	}
	ASSERT_TRUE(seen[0][0] && seen[0][1] && seen[1][0] && seen[1][1]);
}

static volatile int signals;

static void read_in_handler(int signal)
{
	uint64_t counts[2];
	static int held;

	REQUIRE(succeeds(read_between_syscalls(set, counts)));
	if (signals++ % 2)
		close(held);
	else
		held = hold_counter(0);
	usleep(1);
	ualarm(20 + signals % 37, 0);
}

/* The handler moves the set to other counters, under the read that it interrupts. */
TEST_F(any, interrupted_reads_never_jump)
{
	uint64_t last[2] = { 0 }, now[2];

	set = open_set("instructions,cycles", 0);
	signal(SIGALRM, read_in_handler);
	ualarm(20, 0);
	while (signals < 200) {
		ASSERT_OK(el0pmu_read(set, now, 2));
		for (int i = 0; i < 2; i++) {
			ASSERT_RANGE(now[i] - last[i], 1, 1000000);
			last[i] = now[i];
		}
	}
	ualarm(0, 0);
}
