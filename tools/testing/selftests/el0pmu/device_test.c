// SPDX-License-Identifier: GPL-2.0-only
/* The device: what it refuses, and how a set ends. */
#include <fcntl.h>
#include <sys/ioctl.h>

#include "lib/random.h"
#include "lib/suite.h"

#define MANY_THREADS	200

CASE(info_agrees_with_sysfs, NEED_EL0PMU)
{
	struct el0pmu_info info;

	ASSERT_EQ(0, device_try(EL0PMU_IOC_INFO, (u64)&info));
	EXPECT_EQ(machine.counters, info.counters);
	EXPECT_EQ(file_number(pmu_path("caps/event_max")), info.event_max);
	EXPECT_EQ(machine_has(NEED_CYCLE_COUNTER), !!(info.flags & EL0PMU_INFO_CYCLE_COUNTER));
	EXPECT_EQ(0, info.flags & EL0PMU_INFO_GLOBAL_CYCLES);
	for (unsigned int event = 1; event < 64; event++)
		if (alias_path(event))
			EXPECT_EQ(file_exists(alias_path(event)), info.events[0] >> event & 1);
}

#define EXPECT_REFUSED(error, change) ({			\
	struct thread_set set = thread_set_prepare(1);		\
								\
	set.request.change;					\
	EXPECT_EQ(error, thread_set_try(&set));			\
})

CASE(bad_requests_are_refused, NEED_EL0PMU)
{
	size_t page = getpagesize();
	void *read_only = mmap(NULL, page, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	u64 event_max = file_number(pmu_path("caps/event_max"));

	EXPECT_REFUSED(EINVAL, size = 0);
	EXPECT_REFUSED(E2BIG, size = machine.capacity + 1);
	EXPECT_REFUSED(E2BIG, size = -1);
	EXPECT_REFUSED(EINVAL, flags = 2);
	EXPECT_REFUSED(EINVAL, events[0].modes = 0);
	EXPECT_REFUSED(EINVAL, events[0].modes = 5);
	EXPECT_REFUSED(EINVAL, events[0].number = EL0PMU_EVENT_CHAIN);
	if (event_max < 0xffff)
		EXPECT_REFUSED(EINVAL, events[0].number = event_max + 1);
	EXPECT_REFUSED(EINVAL, view += 4);
	EXPECT_REFUSED(EINVAL, view += page - 8);
	EXPECT_REFUSED(EFAULT, view = 0);
	EXPECT_REFUSED(EFAULT, view = -page);
	EXPECT_REFUSED(EFAULT, view = (u64)read_only);
	EXPECT_REFUSED(EFAULT, view = (u64)shared_alloc(page));

	EXPECT_EQ(EFAULT, device_try(EL0PMU_IOC_OPEN, 0));
	EXPECT_EQ(EFAULT, device_try(EL0PMU_IOC_INFO, (u64)read_only));
	EXPECT_EQ(ENOENT, device_try(EL0PMU_IOC_CLOSE, (u64)read_only));
	EXPECT_EQ(ENOENT, device_try(EL0PMU_IOC_RESUME, 0));
	EXPECT_EQ(EINVAL, device_try(EL0PMU_IOC_BARE_CYCLES, 0));
	EXPECT_EQ(EINVAL, device_try(EL0PMU_IOC_OWN_PMU, BIT(32) | EL0PMU_COUNT_USER));
	EXPECT_EQ(ENOTTY, device_try(_IO(EL0PMU_IOC_TYPE, 0x5f), 0));
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

CASE(a_view_names_one_set, NEED_EL0PMU)
{
	struct thread_set set = thread_set_open(1);

	spin(WORK);
	EXPECT_EQ(EEXIST, thread_set_try(&set));
	EXPECT_TRUE(thread_set_has_counted(&set, WORK));
}

static s64 pinned_kilobytes(void)
{
	FILE *status = fopen("/proc/self/status", "r");
	char line[256];
	s64 found = -1;

	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, "VmPin:", 6))
			found = atoll(line + 6);
	fclose(status);
	return found;
}

CASE(a_view_may_be_overwritten_or_unmapped, NEED_EL0PMU)
{
	struct thread_set set = thread_set_open(1);

	EXPECT_EQ(getpagesize() / 1024, pinned_kilobytes());
	memset((void *)set.view, 0xff, sizeof(*set.view));
	EXPECT_EQ(0, thread_set_resume(&set));
	EXPECT_TRUE(thread_set_keeps_counting(&set));

	ASSERT_EQ(0, munmap((void *)set.view, getpagesize()));
	EXPECT_EQ(0, thread_set_resume(&set));
	EXPECT_EQ(0, device_try(EL0PMU_IOC_CLOSE, set.request.view));
	EXPECT_EQ(0, pinned_kilobytes());
}

CASE(a_child_has_nothing_and_keeps_nothing_open, NEED_EL0PMU)
{
	struct thread_set set = thread_set_open(machine.capacity);
	int fd = device_open();
	struct peer peer;

	if (peer_fork(&peer)) {
		/* The descriptor acts for whoever holds it, so this is not the parent's set. */
		REQUIRE(ioctl(fd, EL0PMU_IOC_CLOSE, set.request.view) && errno == ENOENT);
		REQUIRE(el0_access() == ACCESS_NONE);
		peer_turn(&peer);
		REQUIRE(!ioctl(fd, EL0PMU_IOC_OPEN, &set.request));
		_exit(!thread_set_keeps_counting(&set));
	}
	/* The parent's page must not have been left to the child by copy-on-write. */
	set.view->reserved = 0;
	spin(PAST_2_32 / 2);
	EXPECT_TRUE(thread_set_has_counted(&set, PAST_2_32 / 2));
	thread_set_close(&set);
	EXPECT_EQ(ACCESS_NONE, el0_access());
	thread_set_open(machine.capacity);
	EXPECT_TRUE(peer_finish(&peer));
}

CASE(exec_ends_a_set, NEED_EL0PMU)
{
	pid_t pid = child_fork();

	if (!pid) {
		thread_set_open(1);
		exec_self();
	}
	EXPECT_EQ(ACCESS_NONE, child_status(pid));
}

static struct {
	struct thread_set set;
	int stage, cpu, wake[2];
} other;

enum { OPENED = 1, CLOSED };

/* It waits at EL0 if it has a CPU of its own, and otherwise asleep. */
static void *open_and_wait(void *unused)
{
	char byte;

	move_to(other.cpu);
	other.set = thread_set_open(1);
	stage_reach(&other.stage, OPENED);
	if (other.cpu == machine.cpus[0])
		REQUIRE(read(other.wake[0], &byte, 1) == 1);
	stage_await(&other.stage, CLOSED);
	return (void *)(long)el0_access();
}

static pthread_t start_other(int cpu)
{
	pthread_t thread;

	other.cpu = cpu;
	REQUIRE(!pipe(other.wake));
	thread = thread_start(open_and_wait, NULL);
	stage_await(&other.stage, OPENED);
	sleep_ms(5);
	return thread;
}

static long access_of_other(pthread_t thread)
{
	stage_reach(&other.stage, CLOSED);
	REQUIRE(write(other.wake[1], "", 1) == 1);
	return (long)thread_join(thread);
}

static void expect_closed_from_outside(METADATA, int cpu)
{
	pthread_t thread = start_other(cpu);

	EXPECT_EQ(ENOENT, thread_set_resume(&other.set));
	if (machine_has(NEED_RELOAD))
		EXPECT_EQ(EAGAIN, module_try_unload());
	thread_set_close(&other.set);
	/* The module can go although the thread has done nothing since. */
	if (machine_has(NEED_RELOAD))
		module_unload();
	EXPECT_EQ(ACCESS_NONE, access_of_other(thread));
}

CASE(closing_a_sleeping_threads_set_frees_the_module, NEED_EL0PMU | NEED_RELOAD)
{
	expect_closed_from_outside(_metadata, machine.cpus[0]);
}

CASE(closing_a_running_threads_set_ends_its_access, NEED_EL0PMU | NEED_SMP)
{
	expect_closed_from_outside(_metadata, machine.cpus[1]);
}

static void *open_and_exit(void *set)
{
	*(struct thread_set *)set = thread_set_open(1);
	return NULL;
}

CASE(a_set_ends_with_its_thread, NEED_EL0PMU)
{
	struct thread_set set;

	thread_join(thread_start(open_and_exit, &set));
	for (int waited = 0; pinned_kilobytes() && waited < 1000; waited++)
		sleep_ms(1);
	EXPECT_EQ(0, pinned_kilobytes());
	EXPECT_EQ(ENOENT, device_try(EL0PMU_IOC_CLOSE, set.request.view));
	EXPECT_EQ(0, thread_set_try(&set));
}

CASE(rmmod_can_follow_an_exit_at_once, NEED_RELOAD)
{
	pid_t pid = child_fork();

	if (!pid) {
		thread_set_open(1);
		_exit(0);
	}
	ASSERT_EQ(0, child_status(pid));
	EXPECT_EQ(0, module_try_unload());
	EXPECT_FALSE(file_exists(EL0PMU_DEVICE));
}

static pthread_barrier_t all_have_opened;

static void *count_in_a_crowd(void *unused)
{
	struct thread_set set = thread_set_open(machine.capacity);

	spin(WORK / 10);
	pthread_barrier_wait(&all_have_opened);
	spin(WORK / 10);
	REQUIRE(thread_set_has_counted(&set, WORK / 5));
	return NULL;
}

CASE(many_threads_each_have_every_counter, NEED_EL0PMU)
{
	pthread_t threads[MANY_THREADS];

	pthread_barrier_init(&all_have_opened, NULL, MANY_THREADS);
	for (int i = 0; i < MANY_THREADS; i++)
		threads[i] = thread_start(count_in_a_crowd, NULL);
	for (int i = 0; i < MANY_THREADS; i++)
		thread_join(threads[i]);
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

#define FUZZ_VIEWS	6
#define FUZZ_THREADS	3

static struct thread_set fuzzed[FUZZ_VIEWS];
static unsigned int fuzz_successes;

static void fuzz_once(int fd)
{
	static const unsigned long requests[] = {
		EL0PMU_IOC_OPEN, EL0PMU_IOC_OPEN, EL0PMU_IOC_OPEN, EL0PMU_IOC_CLOSE,
		EL0PMU_IOC_CLOSE, EL0PMU_IOC_RESUME, EL0PMU_IOC_INFO, EL0PMU_IOC_LOST_TIME,
	};
	struct el0pmu_request request = random_of(fuzzed).request;
	unsigned long command = random_of(requests), argument = (u64)&request;
	unsigned char *after_view = (unsigned char *)&request + sizeof(request.view);

	request.size = random_below(machine.capacity + 2);
	if (one_in(4))
		after_view[random_below(24)] ^= BIT(random_below(8));
	if (one_in(16))
		request.view += random_below(getpagesize());
	if (command == EL0PMU_IOC_CLOSE || command == EL0PMU_IOC_RESUME)
		argument = request.view;
	if (one_in(32))
		argument = random_below(8);
	if (one_in(32))
		command ^= BIT(random_below(32));
	if (one_in(300)) {
		command = one_in(3) ? EL0PMU_IOC_OWN_PMU : EL0PMU_IOC_BARE_CYCLES;
		argument = random_below(5);
	}

	/* Other types of request are the file system's, and some would change the descriptor. */
	if (_IOC_TYPE(command) != EL0PMU_IOC_TYPE)
		return;
	if (!ioctl(fd, command, argument))
		__atomic_add_fetch(&fuzz_successes, command == EL0PMU_IOC_OPEN, __ATOMIC_RELAXED);
	else
		REQUIRE(errno == EINVAL || errno == EFAULT || errno == ENOENT || errno == EBUSY ||
			errno == E2BIG || errno == EEXIST || errno == EALREADY || errno == ENOTTY);
}

static void *fuzz(void *seed)
{
	int fd = device_open();

	random_seed((u64)seed);
	for (int call = 0; call < 100; call++) {
		fuzz_once(fd);
		if (one_in(10))
			move_to(random_cpu());
		if (one_in(5))
			sched_yield();
	}
	close(fd);
	return NULL;
}

/* Threads open, close and resume each other's sets, and exit with whatever they have left. */
CASE(random_requests_do_no_harm, NEED_EL0PMU)
{
	u64 seed = search_parameter("EL0PMU_SEED", 1) * MILLION;
	u64 rounds = search_parameter("EL0PMU_OPERATIONS", 3000) / (100 * FUZZ_THREADS);
	pthread_t threads[FUZZ_THREADS];
	struct thread_set set;

	for (int i = 0; i < FUZZ_VIEWS; i++)
		fuzzed[i] = thread_set_prepare(1);
	while (rounds--) {
		for (int i = 0; i < FUZZ_THREADS; i++)
			threads[i] = thread_start(fuzz, (void *)seed++);
		for (int i = 0; i < FUZZ_THREADS; i++)
			thread_join(threads[i]);
	}

	EXPECT_GT(fuzz_successes, 10);
	EXPECT_EQ(ACCESS_NONE, el0_access());
	set = thread_set_open(machine.capacity);
	EXPECT_TRUE(thread_set_keeps_counting(&set));
	thread_set_close(&set);
	if (machine_has(NEED_RELOAD))
		module_unload();
}
