/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
/*
 * The el0pmu ABI, shared by the driver, the library and the tests.
 *
 * There are two ways in: perf events, and the device at the end of this file.
 *
 * Events are opened with perf_event_open(2). attr.type is the number in
 * EL0PMU_SYSFS "/type". A bit of config, config1, config2 or config3 that is
 * not defined here is reserved, and setting it gives EINVAL.
 */
#ifndef _UAPI_LINUX_EL0PMU_H
#define _UAPI_LINUX_EL0PMU_H

#include <linux/ioctl.h>
#include <linux/types.h>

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

/*
 * Thread counters
 *
 * The device gives the calling thread counters that follow it, outside the perf
 * core. Anyone may open it. Each request checks its own caller, and acts on its
 * own caller's thread or process, whoever opened the descriptor. Closing the
 * descriptor ends nothing. Undefined flags and reserved fields must be 0.
 */
#define EL0PMU_DEVICE		"/dev/" EL0PMU_NAME

#define EL0PMU_INFO_CYCLE_COUNTER	(1 << 0) /* cycles can have a counter of their own */
#define EL0PMU_INFO_GLOBAL_CYCLES	(1 << 1) /* global_cycles has that counter */
#define EL0PMU_INFO_KVM_GUEST		(1 << 2) /* the hypervisor says that it is KVM */

/**
 * struct el0pmu_info - what every CPU can do
 * @counters: event counters, not counting the cycle counter
 * @flags: EL0PMU_INFO_*
 * @event_max: the highest event number
 * @reserved: 0
 * @events: bit n says that event n is counted; in the second word, 0x4000 + n
 */
struct el0pmu_info {
	__u32 counters;
	__u32 flags;
	__u32 event_max;
	__u32 reserved;
	__u64 events[2];
};

#define EL0PMU_COUNT_USER	(1 << 0)
#define EL0PMU_COUNT_KERNEL	(1 << 1)

/**
 * struct el0pmu_set_view - where the driver tells a thread how to read a set
 * @direct: equal to @sequence if the set counts and event n has event counter n,
 *	    and otherwise 0
 * @sequence: odd, and different after each change to any field down to @lost
 * @offset: an event's count, less its counter's low 32 bits taken as signed
 * @counter: each event's counter: n for PMEVCNTR<n>_EL0, or %EL0PMU_CYCLE_COUNTER
 * @counters: those as a mask, or 0 while @lost is set
 * @lost: the set has been without counters since it was opened or last resumed
 * @losses: how often @lost has been set
 * @switches: with %EL0PMU_WATCH_SWITCHES, how often the thread has been switched in
 * @cpu: with %EL0PMU_WATCH_SWITCHES, the CPU that it is on
 * @reserved: 0
 *
 * The view is the caller's memory. It must be anonymous, writable, 8-byte aligned
 * and within one page. The driver writes it only while the thread is not at EL0, so
 * a reader needs no barriers but the compiler's: load @sequence, read the
 * counters and the other fields, and start again if @sequence has changed. A
 * thread that has a set may read any counter without a trap.
 */
struct el0pmu_set_view {
	__u64 direct;
	__u64 sequence;
	__u64 offset[EL0PMU_MAX_COUNTERS];
	__u8 counter[EL0PMU_MAX_COUNTERS];
	__u32 counters;
	__u32 lost;
	__u32 losses;
	__u32 switches;
	__u32 cpu;
	__u32 reserved;
};

#define EL0PMU_WATCH_SWITCHES	(1 << 0)

/**
 * struct el0pmu_request - a set of events that count together, or not at all
 * @view: the address of a &struct el0pmu_set_view, which also names the set
 * @size: the number of events
 * @flags: %EL0PMU_WATCH_SWITCHES or 0
 * @events: the first @size are used
 * @events.number: the PMUv3 event
 * @events.modes: one or both of EL0PMU_COUNT_*
 */
struct el0pmu_request {
	__u64 view;
	__u32 size;
	__u32 flags;
	struct {
		__u16 number;
		__u16 modes;
	} events[EL0PMU_MAX_COUNTERS];
};

#define EL0PMU_IOC_TYPE		0xE0

#define EL0PMU_IOC_INFO		_IOR(EL0PMU_IOC_TYPE, 0x50, struct el0pmu_info)

/* Starts a set in the calling thread. It ends when it is closed, or at exit or exec. */
#define EL0PMU_IOC_OPEN		_IOW(EL0PMU_IOC_TYPE, 0x51, struct el0pmu_request)

/* The argument of these two is a view's address. Any thread of the process may close. */
#define EL0PMU_IOC_CLOSE	_IO(EL0PMU_IOC_TYPE, 0x52)
#define EL0PMU_IOC_RESUME	_IO(EL0PMU_IOC_TYPE, 0x53)

/*
 * These two serve programs that use a bare mrs, as the two perf events above do.
 * The argument is a mask of EL0PMU_COUNT_*, for the cycle counter. The calling
 * thread keeps what it gets for life, and passes it on through fork, clone and
 * any exec that gains no privilege.
 */
#define EL0PMU_IOC_BARE_CYCLES	_IO(EL0PMU_IOC_TYPE, 0x54)
#define EL0PMU_IOC_OWN_PMU	_IO(EL0PMU_IOC_TYPE, 0x55)

/* The nanoseconds for which threads have run without what this descriptor gave them. */
#define EL0PMU_IOC_LOST_TIME	_IOR(EL0PMU_IOC_TYPE, 0x56, __u64)

#endif /* _UAPI_LINUX_EL0PMU_H */
