// SPDX-License-Identifier: MIT
/* The programs and the surroundings that the command's tests need. See roles[]. */
#include <err.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../../lib/el0pmu/tests/guest.h"

#define NOBODY 65534

static uint64_t cycles(void)
{
	uint64_t value;

	asm volatile("isb; mrs %0, pmccntr_el0" : "=r"(value));
	return value;
}

/* Under -icount the counter must also show this thread's cycles, and no one else's. */
static void *count_own_cycles(void *exact)
{
	uint64_t last = cycles();

	for (int i = 0; i < 20; i++) {
		uint64_t now;

		spin_turns(50000);
		if (i % 2)
			sched_yield();
		else
			usleep(100);
		move_to_cpu(i % sysconf(_SC_NPROCESSORS_ONLN));
		now = cycles();
		REQUIRE(in_range((int64_t)(now - last), exact ? 100000 : 1,
				 exact ? 110000 : INT64_MAX));
		last = now;
	}
	return NULL;
}

static void family(int depth, void *exact)
{
	pid_t child = depth ? fork() : -1;
	pthread_t threads[2];
	int status;

	if (!child) {
		family(depth - 1, exact);
		exit(0);
	}
	for (int i = 0; i < 2; i++)
		REQUIRE(succeeds(pthread_create(&threads[i], NULL, count_own_cycles, exact)));
	count_own_cycles(exact);
	for (int i = 0; i < 2; i++)
		REQUIRE(succeeds(pthread_join(threads[i], NULL)));
	if (depth)
		REQUIRE(wait(&status) == child && !status);
}

static void role_family(char **args)
{
	/* As daemons do. The event must not depend on a descriptor of ours. */
	closefrom(3);
	family(2, *args);
}

static void role_mrs(char **args)
{
	uint64_t start = cycles();

	for (int i = 0; i < 1000; i++)
		getppid();
	if (*args)
		spin_turns(atol(*args));
	printf("%lu\n", cycles() - start);
}

static void *program_pmu(void *event)
{
	uint64_t count, type;

	asm volatile("msr pmevtyper0_el0, %0; msr pmevcntr0_el0, %1; msr pmcntenset_el0, %2"
		     : : "r"(event), "r"(1000000000UL), "r"(1UL));
	for (int i = 0; i < 5; i++) {
		spin_turns(50000);
		usleep(100);
	}
	asm volatile("isb; mrs %0, pmevcntr0_el0; mrs %1, pmevtyper0_el0"
		     : "=r"(count), "=r"(type));
	REQUIRE(type == (uint64_t)event);
	REQUIRE(in_range(count - 1000000000, 500000, 510000));
	return NULL;
}

/* Two threads give one counter different events, each without the kernel's share. */
static void role_program(char **args)
{
	pthread_t thread;

	REQUIRE(succeeds(pthread_create(&thread, NULL, program_pmu, (void *)0x80000008)));
	program_pmu((void *)0x80000011);
	REQUIRE(succeeds(pthread_join(thread, NULL)));
}

static void role_spin(char **args)
{
	spin_turns(atol(*args));
}

static void print_backend(const char *events, unsigned int flags)
{
	uint64_t counts[EL0PMU_MAX_EVENTS];
	struct el0pmu_set *set;

	if (el0pmu_open(&set, events, flags))
		errx(1, "%s", el0pmu_error());
	REQUIRE(succeeds(read_between_syscalls(set, counts)));
	REQUIRE(counts[0]);
	puts(el0pmu_backend_name(el0pmu_backend(set)));
}

static void role_backend(char **args)
{
	print_backend(*args ?: "cycles", 0);
}

static void role_kernel(char **args)
{
	print_backend("cycles", EL0PMU_BACKEND_KERNEL);
}

/* As a benchmark that has never heard of el0pmu does. */
static void role_perf(char **args)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .exclude_kernel = 1 };
	int event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	uint64_t count;

	if (event < 0)
		err(1, "perf_event_open");
	spin_turns(1000);
	REQUIRE(read(event, &count, sizeof(count)) == sizeof(count));
	printf("%lu cycles\n", count);
}

static void execute(char **command)
{
	execvp(*command, command);
	err(127, "%s", *command);
}

static void role_user(char **args)
{
	gid_t group = atoi(*args);

	REQUIRE(succeeds(setgroups(1, &group) || setgid(NOBODY) || setuid(NOBODY)));
	execute(args + 1);
}

static void role_hold(char **args)
{
	int status;

	for (int i = 0; i < atoi(*args); i++)
		hold_counter(sysconf(_SC_NPROCESSORS_ONLN) - 1);
	if (!fork()) {
		closefrom(3);
		execute(args + 1);
	}
	wait(&status);
	exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

static void role_confined(char **args)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = { ARRAY_SIZE(filter), filter };

	REQUIRE(succeeds(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)));
	execute(args);
}

static const struct {
	const char *name;
	void (*play)(char **args);
} roles[] = {
	{ "family", role_family },	/* [exact]: threads and children use a bare mrs */
	{ "mrs", role_mrs },		/* [TURNS]: prints the cycles of those and 1,000 calls */
	{ "program", role_program },	/* writes the PMU's registers */
	{ "spin", role_spin },		/* TURNS */
	{ "backend", role_backend },	/* [EVENTS]: prints the library's choice */
	{ "kernel", role_kernel },	/* the same, and insists on the kernel's driver */
	{ "perf", role_perf },		/* prints a plain perf event's cycles */
	{ "user", role_user },		/* GROUP COMMAND: runs it without privilege */
	{ "hold", role_hold },		/* N COMMAND: takes N of the last CPU's counters */
	{ "confined", role_confined },	/* COMMAND: runs it as a container would, without perf */
};

int main(int argc, char **argv)
{
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (unsigned int i = 0; argc > 1 && i < ARRAY_SIZE(roles); i++) {
		if (!strcmp(argv[1], roles[i].name)) {
			roles[i].play(argv + 2);
			return 0;
		}
	}
	errx(2, "no such role");
}
