// SPDX-License-Identifier: GPL-2.0-only
/* The rounds of a measurement, for the meter or for the clock. */

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "bench.h"

#define METERED_ROUNDS		15
/* A round with this many operations averages its own disturbances. */
#define LONG_ROUND		100
#define LONG_ROUNDS		3
#define TIMED_ROUNDS		51
/* A timed round repeats its statement until the clock's own cost is lost in it. */
#define LEAST_NANOSECONDS	100000
#define CALIBRATION_NANOSECONDS	10000000

struct result *result;
bool metered;

static unsigned int rounds, rounds_done, repeats;
static double times[TIMED_ROUNDS];
static uint64_t started;

static uint64_t now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static int compare_times(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

void measure_start(unsigned int operations)
{
	result->operations = operations;
	rounds = operations < LONG_ROUND ? METERED_ROUNDS : LONG_ROUNDS;
	if (!metered)
		rounds = TIMED_ROUNDS;
	rounds_done = 0;
	repeats = 1;
	MARK(MARK_START);
}

bool measure_again(void)
{
	if (metered)
		return rounds_done++ < rounds;
	if (rounds_done < rounds)
		return true;

	qsort(times, rounds, sizeof(*times), compare_times);
	result->nanoseconds = times[rounds / 2];
	return false;
}

/* Returns how often to repeat the statement. */
unsigned int clock_start(void)
{
	started = now(CLOCK_MONOTONIC_RAW);
	return repeats;
}

void clock_stop(void)
{
	uint64_t elapsed = now(CLOCK_MONOTONIC_RAW) - started;

	if (elapsed < LEAST_NANOSECONDS)
		repeats *= 2;
	else
		times[rounds_done++] = (double)elapsed / repeats;
}

/*
 * Measures the interrupt that changes a word. A round is a short delay, taken
 * again until the word changes during it. The control is the delay alone.
 */
void measure_interrupt(const volatile uint32_t *word, bool control)
{
	for (measure_start(1); measure_again();) {
		uint32_t before;

		do {
			MARK(MARK_OPEN);
			if (!metered)
				clock_start();
			before = *word;
			__asm__ __volatile__(".rept 200\n\tnop\n\t.endr");
		} while (!((*word ^ before) | control));
		MARK(MARK_CLOSE);
		if (!metered)
			times[rounds_done++] = now(CLOCK_MONOTONIC_RAW) - started;
	}
}

/* An event that counted a path's cycles would take a counter, and change the path. */
double cycles_per_nanosecond(const struct trial *trial)
{
	struct perf_event_attr attr = event_attr(trial, 0);
	uint64_t start, elapsed, cycles;
	int fd;

	attr.exclude_kernel = 0;
	attr.pinned = 1;
	fd = event_open(&attr, -1);
	start = now(CLOCK_THREAD_CPUTIME_ID);
	cycles = event_count(fd);
	do
		elapsed = now(CLOCK_THREAD_CPUTIME_ID) - start;
	while (elapsed < CALIBRATION_NANOSECONDS);
	cycles = event_count(fd) - cycles;
	close(fd);
	return (double)cycles / elapsed;
}
