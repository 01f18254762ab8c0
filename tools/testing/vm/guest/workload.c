// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program for the guest's scripts to measure. Its arguments are steps, taken
 * in order, and it fails at the first that goes wrong. It needs QEMU's -icount.
 */
#include <el0pmu.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "../../selftests/el0pmu/lib/spin.h"

#define TURNS		10000000UL
#define SPIN_LENGTH	(2 * TURNS)
/* The call, and the reads around it. */
#define SPIN_OVERHEAD	200
/* More than any other step takes at EL0. */
#define STEP_LENGTH	100000
#define PERIOD		1000000

/* Two events that both count one for each instruction. */
#define EVENTS		2

static struct el0pmu_set *set;
/* The allowance for what other CPUs run, which lib.sh sets. */
static uint64_t noise;
static uint64_t last[EVENTS];

/* Check that each count has grown by so much since the last look. */
static void expect_growth(uint64_t least, uint64_t most)
{
	uint64_t now[EVENTS];

	if (!set)
		return;
	if (el0pmu_read(set, now, EVENTS))
		errx(1, "%s", el0pmu_error());
	for (unsigned int i = 0; i < EVENTS; i++) {
		uint64_t growth = now[i] - last[i];

		if (growth < least || growth > most + noise)
			errx(1, "%s grew by %" PRId64 ", not by %" PRIu64 " to %" PRIu64,
			     el0pmu_event_name(set, i), growth, least, most);
		last[i] = now[i];
	}
}

/* Not inlined, so that a profile can name it. */
static __attribute__((noipa)) void known_loop(void)
{
	spin_turns(TURNS);
}

static void spin(void)
{
	expect_growth(0, STEP_LENGTH);
	known_loop();
	expect_growth(SPIN_LENGTH, SPIN_LENGTH + SPIN_OVERHEAD);
}

static void open_events(void)
{
	const char *events = getenv("EVENTS") ?: "cycles,instructions";

	if (el0pmu_open(&set, events, EL0PMU_BACKEND_EL0PMU) || el0pmu_read(set, last, EVENTS))
		errx(1, "%s", el0pmu_error());
}

static void close_events(void)
{
	el0pmu_close(set);
	set = NULL;
}

/* The workload itself loads and unloads, so that whatever counts it is on the hardware. */
static void load(void)
{
	int fd = open("/el0pmu.ko", O_RDONLY);

	if (fd < 0 || syscall(SYS_finit_module, fd, getenv("PARAMETERS") ?: "", 0))
		err(1, "insmod");
	close(fd);
}

static void unload(void)
{
	if (syscall(SYS_delete_module, "el0pmu", O_NONBLOCK))
		err(1, "rmmod");
}

static uint64_t raw_cycles(void)
{
	uint64_t cycles;

	asm volatile("isb; mrs %0, pmccntr_el0" : "=r"(cycles));
	return cycles;
}

/* Time the loop with a bare mrs, which must never go backwards. */
static void raw_spin(void)
{
	static uint64_t end;
	uint64_t start = raw_cycles();

	if (start < end)
		errx(1, "PMCCNTR_EL0 went back from %" PRIu64 " to %" PRIu64, end, start);
	known_loop();
	end = raw_cycles();
	if (end - start < SPIN_LENGTH || end - start > 2 * SPIN_LENGTH)
		errx(1, "PMCCNTR_EL0 grew by %" PRId64 " in %lu cycles", end - start, SPIN_LENGTH);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000UL + now.tv_nsec;
}

static uint64_t read_count(int fd)
{
	uint64_t count;

	if (read(fd, &count, sizeof(count)) != sizeof(count))
		err(1, "read");
	return count;
}

/* The kernel's driver counts the loop, and samples it once in each period. */
static void sampled_spin(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = PERIOD, .exclude_kernel = 1,
	};
	int fd = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
	struct perf_event_mmap_page *page;
	uint64_t start, before, count, most, samples;

	page = mmap(NULL, 2 * getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED)
		err(1, "cannot open and map a sampling event");
	start = now_ns();
	before = read_count(fd);
	known_loop();
	count = read_count(fd);
	/* Another CPU's work has no bound, but it shows in the time: a cycle is a nanosecond. */
	most = noise ? now_ns() - start : SPIN_LENGTH + STEP_LENGTH;
	samples = page->data_head / sizeof(struct perf_event_header);
	/* Periods that end while another CPU runs give one sample between them. */
	if (count - before < SPIN_LENGTH || count - before > most ||
	    samples < SPIN_LENGTH / PERIOD - 1 || samples > count / PERIOD + 1)
		errx(1, "%" PRIu64 " cycles, and %" PRIu64 " samples", count, samples);
	munmap(page, 2 * getpagesize());
	close(fd);
}

static void succeed(int signal)
{
	_exit(0);
}

/* This step ends the program. */
static void expect_trap(void)
{
	signal(SIGILL, succeed);
	errx(1, "read %" PRIu64 " from PMCCNTR_EL0 with no event", raw_cycles());
}

static const struct {
	const char *name;
	void (*take)(void);
} steps[] = {
	{ "spin", spin },
	{ "open", open_events },
	{ "close", close_events },
	{ "load", load },
	{ "unload", unload },
	{ "raw", raw_spin },
	{ "sampled", sampled_spin },
	{ "trap", expect_trap },
};

/* A step that is none of the above is a shell command. */
static void take_step(const char *name)
{
	for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
		if (!strcmp(name, steps[i].name)) {
			steps[i].take();
			return;
		}
	}
	if (system(name))
		errx(1, "failed: %s", name);
}

int main(int argc, char **argv)
{
	if (sysconf(_SC_NPROCESSORS_ONLN) > 1)
		noise = atol(getenv("OTHER_CPUS") ?: "0");
	for (int i = 1; i < argc; i++)
		take_step(argv[i]);
	return 0;
}
