/* SPDX-License-Identifier: MIT */
/*
 * libel0pmu: read the calling thread's hardware counters with no system call.
 *
 * Functions that can fail return a negative errno, and leave a message for
 * el0pmu_error(). See libel0pmu(3).
 */
#ifndef EL0PMU_H
#define EL0PMU_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EL0PMU_CHECK	__attribute__((__warn_unused_result__))
#define EL0PMU_INLINE	static inline __attribute__((__always_inline__))

#define EL0PMU_MAX_EVENTS	32
#define EL0PMU_MAX_REGIONS	1024
#define EL0PMU_OVERHEAD_ROUNDS	64

/* Flags for opening. With no back end named, the best that works is used. */
enum {
	EL0PMU_BACKEND_EL0PMU	= 1 << 0,	/* el0pmu, at EL0 */
	EL0PMU_BACKEND_KERNEL	= 1 << 1,	/* the kernel's driver, at EL0 */
	EL0PMU_BACKEND_SYSCALL	= 1 << 2,	/* read(2) */
	EL0PMU_SHARE		= 1 << 8,	/* take turns on the counters */
	EL0PMU_WATCH_SCHED	= 1 << 9,	/* notice preemption and migration */
};

/* What disturbed a measurement. */
enum {
	EL0PMU_MULTIPLEXED	= 1 << 0,
	EL0PMU_PREEMPTED	= 1 << 1,
	EL0PMU_MIGRATED		= 1 << 2,
};

/**
 * el0pmu_error() - Describe the calling thread's last failure.
 */
const char *el0pmu_error(void);

#define EL0PMU_INLINE_EVENTS_	8

/*
 * Only el0pmu_open() makes a set. These private fields are all that the inline
 * read needs; the library keeps the rest behind them. Down to view_, they are
 * the driver's struct el0pmu_set_view. thread_[n - 1] is the thread pointer of the
 * one thread that may read n events inline.
 */
struct el0pmu_set {
	uint64_t direct_, sequence_;
	uint64_t offset_[EL0PMU_MAX_EVENTS];
	uint64_t view_[7];
	const void *thread_[EL0PMU_INLINE_EVENTS_];
};

/**
 * el0pmu_open() - Start counting events in the calling thread.
 * @set:    receives the set, or NULL on failure.
 * @events: names, such as "cycles,INST_RETIRED:uk,r13". User mode by default.
 * @flags:  EL0PMU_BACKEND_*, EL0PMU_SHARE and EL0PMU_WATCH_SCHED, or 0.
 *
 * Without EL0PMU_SHARE the set counts all the time, or its reads fail.
 */
EL0PMU_CHECK int el0pmu_open(struct el0pmu_set **set, const char *events, unsigned int flags);

/**
 * el0pmu_close() - Free a set, from any thread or from a forked child.
 * @set: the set, or NULL.
 */
void el0pmu_close(struct el0pmu_set *set);

/* The number of events, the name of one, and the EL0PMU_BACKEND_* in use. */
unsigned int el0pmu_size(const struct el0pmu_set *set);
const char *el0pmu_event_name(const struct el0pmu_set *set, unsigned int event);
unsigned int el0pmu_backend(const struct el0pmu_set *set);
const char *el0pmu_backend_name(unsigned int backend);

/* How many of these events are taken on trust, and so count 0 if the cores lack them. */
int el0pmu_events_assumed(const char *events);

/* Private: every case that the inline read declines. */
int el0pmu_read_slow_(struct el0pmu_set *set, uint64_t *counts, unsigned int n, int ordered);

#ifdef __aarch64__
#define EL0PMU_EACH_(step) \
	do { step(0); step(1); step(2); step(3); step(4); step(5); step(6); step(7); } while (0)
#define EL0PMU_MRS_(i) do {								\
	if (n > (i))									\
		__asm__ __volatile__("mrs %0, pmevcntr" #i "_el0" : "=r"(raw[i]));	\
} while (0)
/* In C, the compiler would move these through vector registers, which takes longer. */
#define EL0PMU_ADD_(i) do {								\
	if (n > (i))									\
		__asm__("add %0, %1, %w0, sxtw" : "+r"(raw[i]) : "r"(set->offset_[i]));	\
} while (0)
#define EL0PMU_STORE_(i) do {								\
	if (n > (i))									\
		counts[i] = raw[i];							\
} while (0)

/*
 * A thread's first set has event n on event counter n, so the counters can be
 * named here and read back to back. If the driver has moved or rewound them,
 * before or during the read, direct_ differs from the sequence that we loaded.
 */
EL0PMU_INLINE int el0pmu_try_(const struct el0pmu_set *set, uint64_t *counts, unsigned int n,
			      int ordered)
{
	uint64_t raw[EL0PMU_INLINE_EVENTS_] = { 0 }, sequence;
	const void *self;

	if (n - 1 >= EL0PMU_INLINE_EVENTS_)
		return 0;

	/*
	 * fork() wipes the set, so this also stops a child, which has no counters.
	 * In C, the thread pointer could be kept across a coroutine's move.
	 */
	__asm__ __volatile__("mrs %0, tpidr_el0" : "=r"(self) : : "memory");
	if (__builtin_expect(self != set->thread_[n - 1], 0))
		return 0;

	sequence = set->sequence_;
	if (ordered)
		__asm__ __volatile__("isb" : : : "memory");
	else
		__asm__ __volatile__("" : : : "memory");
	EL0PMU_EACH_(EL0PMU_MRS_);
	__asm__ __volatile__("" : : : "memory");
	EL0PMU_EACH_(EL0PMU_ADD_);
	__asm__ __volatile__("" : : : "memory");
	if (__builtin_expect(sequence != set->direct_, 0))
		return 0;
	EL0PMU_EACH_(EL0PMU_STORE_);
	return 1;
}
#else
EL0PMU_INLINE int el0pmu_try_(const struct el0pmu_set *set, uint64_t *counts, unsigned int n,
			      int ordered)
{
	(void)set, (void)counts, (void)n, (void)ordered;
	return 0;
}
#endif

/**
 * el0pmu_read() - Read counts once all earlier instructions have completed.
 * @set:    a set that this thread opened.
 * @counts: receives the counts since el0pmu_open().
 * @n:      how many of the set's events to read. A constant is fastest.
 *
 * Return: 0; EL0PMU_MULTIPLEXED if a shared set is off the counters now; -ESRCH
 * in another thread or a forked child; -EBUSY if the set has missed events;
 * -EINVAL for a bad @n. After a negative status @counts means nothing.
 */
EL0PMU_CHECK EL0PMU_INLINE int el0pmu_read(struct el0pmu_set *set, uint64_t *counts,
					   unsigned int n)
{
	return el0pmu_try_(set, counts, n, 1) ? 0 : el0pmu_read_slow_(set, counts, n, 1);
}

/* The same with no ISB: the CPU may read early or late. */
EL0PMU_CHECK EL0PMU_INLINE int el0pmu_read_unordered(struct el0pmu_set *set, uint64_t *counts,
						     unsigned int n)
{
	return el0pmu_try_(set, counts, n, 0) ? 0 : el0pmu_read_slow_(set, counts, n, 0);
}

/**
 * el0pmu_read_overhead() - Measure what two reads count with nothing between them.
 * @set:     a set that this thread opened.
 * @least:   receives the least difference seen for each event.
 * @n:       as for the reads to be corrected.
 * @ordered: 1 for el0pmu_read(), 0 for el0pmu_read_unordered().
 *
 * It is inline so that it measures the code that the caller's compiler makes.
 *
 * Return: as el0pmu_read().
 */
EL0PMU_CHECK EL0PMU_INLINE int el0pmu_read_overhead(struct el0pmu_set *set, uint64_t *least,
						    unsigned int n, int ordered)
{
	uint64_t a[EL0PMU_MAX_EVENTS], b[EL0PMU_MAX_EVENTS];
	unsigned int round, i;
	int err;

	for (i = 0; i < n; i++)
		least[i] = UINT64_MAX;
	for (round = 0; round < EL0PMU_OVERHEAD_ROUNDS; round++) {
		err = ordered ? el0pmu_read(set, a, n) : el0pmu_read_unordered(set, a, n);
		if (__builtin_expect(err, 0))
			return err;
		err = ordered ? el0pmu_read(set, b, n) : el0pmu_read_unordered(set, b, n);
		if (__builtin_expect(err, 0))
			return err;
		for (i = 0; i < n; i++)
			if (b[i] - a[i] < least[i])
				least[i] = b[i] - a[i];
	}
	return 0;
}

/**
 * struct el0pmu_span - One measurement, complete after el0pmu_end().
 * @count:        the events that were counted, never scaled.
 * @time_enabled: for a shared set, the thread's time on a CPU in nanoseconds.
 * @time_running: the part of that time in which the set counted.
 * @flags:        EL0PMU_MULTIPLEXED, and with EL0PMU_WATCH_SCHED also
 *                EL0PMU_PREEMPTED and EL0PMU_MIGRATED.
 */
struct el0pmu_span {
	uint64_t count[EL0PMU_MAX_EVENTS];
	uint64_t time_enabled;
	uint64_t time_running;
	unsigned int flags;
	/* private: */
	int cpu_;
	uintptr_t token_;
	long switches_;
	void *context_;
};

/* Ordered reads of the whole set. Spans may nest and overlap. */
EL0PMU_CHECK int el0pmu_begin(struct el0pmu_set *set, struct el0pmu_span *span);
EL0PMU_CHECK int el0pmu_end(struct el0pmu_set *set, struct el0pmu_span *span);

/* The least that an empty span counts, for each event of the set. */
EL0PMU_CHECK int el0pmu_span_overhead(struct el0pmu_set *set, uint64_t *least);

/* Estimates a multiplexed span's whole count; -ENODATA if it never counted. */
EL0PMU_CHECK int el0pmu_scale(const struct el0pmu_span *span, unsigned int event,
			      uint64_t *estimate);

#include "el0pmu_profile.h"

/* Level-1 top-down analysis of the calling thread. */
struct el0pmu_topdown;

enum {
	EL0PMU_TOPDOWN_STALLS_ONLY	= 1 << 0,	/* the core has no slot events */
	EL0PMU_TOPDOWN_SPLIT		= 1 << 1,	/* the events took turns */
	EL0PMU_TOPDOWN_OUT_OF_RANGE	= 1 << 2,	/* do not trust the result */
};

/**
 * struct el0pmu_topdown_result - Shares of the pipeline's slots, from 0 to 1.
 * @frontend_bound:  of cycles, not slots, with EL0PMU_TOPDOWN_STALLS_ONLY.
 * @backend_bound:   likewise.
 * @bad_speculation: NaN with EL0PMU_TOPDOWN_STALLS_ONLY.
 * @retiring:        likewise.
 * @formula:         the name of the core whose formula was used.
 * @flags:           EL0PMU_TOPDOWN_*.
 */
struct el0pmu_topdown_result {
	double frontend_bound, backend_bound, bad_speculation, retiring;
	const char *formula;
	unsigned int flags;
};

/* @flags may name back ends. -ENOENT: the core lacks the events. */
EL0PMU_CHECK int el0pmu_topdown_open(struct el0pmu_topdown **topdown, unsigned int flags);
void el0pmu_topdown_close(struct el0pmu_topdown *topdown);

/* Each begin and end adds to the result. They do not nest. */
EL0PMU_CHECK int el0pmu_topdown_begin(struct el0pmu_topdown *topdown);
EL0PMU_CHECK int el0pmu_topdown_end(struct el0pmu_topdown *topdown);
void el0pmu_topdown_reset(struct el0pmu_topdown *topdown);

/* -EAGAIN: some events have not had a turn. -ENODATA: they counted nothing. */
EL0PMU_CHECK int el0pmu_topdown_get(const struct el0pmu_topdown *topdown,
				    struct el0pmu_topdown_result *result);
void el0pmu_topdown_print(const struct el0pmu_topdown_result *result, FILE *out);

#ifdef __cplusplus
}
#endif

#include "el0pmu_compare.h"

#endif /* EL0PMU_H */
