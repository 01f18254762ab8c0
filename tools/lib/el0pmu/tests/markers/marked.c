// SPDX-License-Identifier: MIT
/* A program with markers, in C or C++, for markers.sh. Its argument says what it does. */
#include <el0pmu.h>
#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOPS(count) __asm__ __volatile__(".rept " #count "; nop; .endr")

/* 3,360 instructions: 32 turns of 100 and of 2 for the loop, and 96 more. */
static __attribute__((noinline)) void frame(void)
{
	EL0PMU_SCOPE(__func__);

	NOPS(95);
	for (int left = 32; left; left--) {
		EL0PMU_SCOPE("step");

		NOPS(100);
	}
}

static void frames(int count)
{
	while (count--)
		frame();
}

static __attribute__((noinline)) void unmarked_loop(void)
{
	for (int left = 1000; left; left--)
		NOPS(1);
}

static __attribute__((noinline)) void marked_loop(void)
{
	for (int left = 1000; left; left--) {
		EL0PMU_SCOPE("loop");

		NOPS(1);
	}
}

static uint64_t instructions_in(struct el0pmu_set *set, void (*loop)(void))
{
	struct el0pmu_span span;

	loop();
	if (el0pmu_begin(set, &span))
		errx(1, "%s", el0pmu_error());
	loop();
	if (el0pmu_end(set, &span))
		errx(1, "%s", el0pmu_error());
	return span.count[0];
}

static void print_cost(void)
{
	struct el0pmu_set *set;

	if (el0pmu_open(&set, "instructions", 0))
		errx(1, "%s", el0pmu_error());
	printf("%lu\n",
	       (instructions_in(set, marked_loop) - instructions_in(set, unmarked_loop)) / 1000);
}

/* The parent runs 3 frames, a forked child 2, a program that it starts 1, and a last child none. */
static void family(char *program)
{
	EL0PMU_SCOPE("family");

	frames(3);
	for (int child = 0; child < 3; child++) {
		if (fork()) {
			wait(NULL);
			continue;
		}
		if (child == 1)
			execl(program, program, "one", NULL);
		frames(child ? 0 : 2);
		return;
	}
}

static void *worker(void *unused)
{
	frames(5);
	return unused;
}

static void threads(void)
{
	pthread_t thread;

	frame();
	for (int i = 0; i < 2; i++)
		if (pthread_create(&thread, NULL, worker, NULL) || pthread_join(thread, NULL))
			errx(1, "cannot start a thread");
}

static void run_at_priority(int priority)
{
	struct sched_param param = { priority };

	if (sched_setscheduler(0, SCHED_FIFO, &param))
		err(1, "sched_setscheduler");
}

static void *interrupter(void *unused)
{
	run_at_priority(2);
	usleep(50);
	return worker(unused);
}

/* A second thread wakes, and meets a marker, while the first marker is opening the profile. */
static void race(void)
{
	pthread_t thread;

	run_at_priority(1);
	if (pthread_create(&thread, NULL, interrupter, NULL))
		errx(1, "cannot start a thread");
	sched_yield();
	frame();
	pthread_join(thread, NULL);
}

/* As a server does, it gives up root, and then starts a worker. */
static void drop_root(void)
{
	frame();
	if (setuid(65534))
		err(1, "setuid");
	if (fork())
		wait(NULL);
	else
		frames(2);
}

static void last_frame(void)
{
	frame();
}

/* As a daemon might. Its exit handler was there before the first marker. */
static void leave_early(void)
{
	EL0PMU_SCOPE("outer");
	EL0PMU_SCOPE("inner");

	NOPS(500);
	exit(chdir("/") ? 1 : 7);
}

static void keep_errno(void)
{
	errno = EDOM;
	{
		EL0PMU_SCOPE("");
		EL0PMU_SCOPE("named");
	}
	puts(errno == EDOM ? "errno is kept" : "errno is lost");
}

#ifdef __cplusplus
static void unwind(void)
{
	for (int i = 0; i < 4; i++) {
		try {
			EL0PMU_SCOPE("throws");

			throw i;
		} catch(int) {
			frame();
		}
	}
}
#endif

int main(int argc, char **argv)
{
	const char *mode = argv[argc - 1];

	if (!strcmp(mode, "one"))
		frame();
	else if (!strcmp(mode, "cost"))
		print_cost();
	else if (!strcmp(mode, "family"))
		family(argv[0]);
	else if (!strcmp(mode, "threads"))
		threads();
	else if (!strcmp(mode, "race"))
		race();
	else if (!strcmp(mode, "exit") && !atexit(last_frame))
		leave_early();
	else if (!strcmp(mode, "drop"))
		drop_root();
	else if (!strcmp(mode, "errno"))
		keep_errno();
#ifdef __cplusplus
	else if (!strcmp(mode, "unwind"))
		unwind();
#endif
	else
		frames(11);
	return 0;
}
