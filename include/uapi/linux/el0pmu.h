/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
/*
 * The el0pmu ABI, shared by the driver, the library and the tests.
 *
 * Events are opened with perf_event_open(2). attr.type is the number in
 * EL0PMU_SYSFS "/type". A bit of config, config1, config2 or config3 that is
 * not defined here is reserved, and setting it gives EINVAL.
 */
#ifndef _UAPI_LINUX_EL0PMU_H
#define _UAPI_LINUX_EL0PMU_H

#define EL0PMU_NAME		"el0pmu"
#define EL0PMU_SYSFS		"/sys/bus/event_source/devices/" EL0PMU_NAME

/* The aliases in events/ carry a prefix, or perf would count each event twice. */
#define EL0PMU_ALIAS_PREFIX	"el0_"

/*
 * The fields of struct perf_event_attr, as X(NAME, sysfs name, word, low bit,
 * high bit).
 *
 * event:		the PMUv3 event number.
 * long:		accepted for the sake of clients of the kernel's driver.
 *			Counts have 64 bits with or without it.
 * rdpmc:		grants EL0 reads. 0: the page's index is 0 and mrs traps.
 * threshold_count:	1 counts cycles that meet the threshold, 0 their events.
 * threshold_compare:	0 is !=, 1 is ==, 2 is >= and 3 is <.
 * threshold:		the value to compare with. 0 turns thresholding off.
 */
#define EL0PMU_FIELDS(X)						\
	X(EVENT,		event,			config,  0, 15)	\
	X(LONG,			long,			config1, 0, 0)	\
	X(RDPMC,		rdpmc,			config1, 1, 1)	\
	X(THRESHOLD_COUNT,	threshold_count,	config1, 2, 2)	\
	X(THRESHOLD_COMPARE,	threshold_compare,	config1, 3, 4)	\
	X(THRESHOLD,		threshold,		config1, 5, 16)

/* EL0PMU_<NAME> is a field's mask, and EL0PMU_<NAME>_SHIFT its low bit. */
#define __EL0PMU_FIELD(NAME, name, word, low, high)			\
	EL0PMU_##NAME##_SHIFT = (low),					\
	EL0PMU_##NAME = (2 << (high)) - (1 << (low)),
enum { EL0PMU_FIELDS(__EL0PMU_FIELD) };

/*
 * The index in struct perf_event_mmap_page is the counter's number plus one:
 * n + 1 for PMEVCNTR<n>_EL0, and 32 for PMCCNTR_EL0. 0 means that the event is
 * not on the hardware, and that the page's offset is its whole count.
 */
#define EL0PMU_CYCLE_COUNTER	31
#define EL0PMU_MAX_COUNTERS	32
#define EL0PMU_INDEX_NONE	0
#define EL0PMU_INDEX_CYCLES	(EL0PMU_CYCLE_COUNTER + 1)

/*
 * Two kinds of per-task rdpmc event serve programs that use a bare mrs.
 *
 * EL0PMU_EVENT_CYCLES with attr.inherit keeps the cycle counter itself, so
 * that PMCCNTR_EL0 holds each thread's own cycles.
 *
 * EL0PMU_EVENT_OWN_PMU with attr.pinned and attr.exclusive gives the task the
 * whole PMU, with write access, and saves its registers across switches. It
 * needs CAP_PERFMON, gives EBUSY while a CPU-wide pinned event exists, and
 * counts nothing itself.
 */
#define EL0PMU_EVENT_OWN_PMU	0x00
#define EL0PMU_EVENT_CYCLES	0x11

/* Reserved: counts have 64 bits without chaining. */
#define EL0PMU_EVENT_CHAIN	0x1e

#endif /* _UAPI_LINUX_EL0PMU_H */
