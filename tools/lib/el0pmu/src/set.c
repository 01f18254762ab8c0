// SPDX-License-Identifier: MIT
/* Opening a set on the best back end that works, and closing it. */
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device.h"
#include "hypervisor.h"
#include "view.h"

#define WIPED_BYTES offsetof(struct set, group)

_Static_assert(WIPED_BYTES <= 4096 && sizeof(struct set) - WIPED_BYTES <= 4096,
	       "each part of a set has one page");

#define SAME_PLACE(name) \
	(offsetof(struct el0pmu_set, name##_) == offsetof(struct el0pmu_set_view, name))

_Static_assert(SAME_PLACE(direct) && SAME_PLACE(sequence) && SAME_PLACE(offset) &&
	       offsetof(struct el0pmu_set, thread_) == sizeof(struct el0pmu_set_view),
	       "the public header starts a set with the driver's view");

/* Mapping and faulting in a set's pages costs more than all the rest of an open. */
static struct set *_Atomic spare;

static struct set *set_map(void)
{
	size_t page = getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);

	if (pages == MAP_FAILED)
		return NULL;
	if (madvise(pages, page, MADV_WIPEONFORK)) {
		munmap(pages, 2 * page);
		return NULL;
	}
	return (struct set *)(pages + page - WIPED_BYTES);
}

static void set_unmap(struct set *set)
{
	size_t page = getpagesize();

	if (set)
		munmap((char *)set + WIPED_BYTES - page, 2 * page);
}

static struct set *set_alloc(void)
{
	struct set *set = atomic_exchange(&spare, NULL);

	return set ? memset(set, 0, offsetof(struct set, events)) : set_map();
}

static void set_free(struct set *set)
{
	set_unmap(atomic_exchange(&spare, set));
}

static __attribute__((destructor(101))) void unloading(void)
{
	set_free(NULL);
}

/* False if the driver may go on writing to the set's memory. */
static bool stop_on_device(struct set *set)
{
	int err = set->in_opening_process ?
		  el0pmu_device_call(EL0PMU_IOC_CLOSE, (uintptr_t)&set->view) : 0;

	el0pmu_device_put();
	set->on_device = false;
	/* A set ends by itself when its thread exits. */
	return !err || err == -ENOENT;
}

static void stop_group(struct set *set)
{
	if (set->in_opening_process)
		el0pmu_group_disable(&set->group);
	/* In a forked child the pointers are NULL, and the addresses may be in other use. */
	for (unsigned int i = 0; i < set->group.size; i++)
		if (set->pages[i])
			munmap((void *)set->pages[i], getpagesize());
	memset(set->pages, 0, sizeof(set->pages));
	el0pmu_group_close(&set->group);
}

static void stop_and_free(struct set *set)
{
	if (!set->on_device)
		stop_group(set);
	else if (!stop_on_device(set))
		return;
	set_free(set);
}

#ifdef __AARCH64EL__
/*
 * The kernel's driver publishes an offset that is 2^32 too low at an mmap or a
 * reset that follows a read(2). So pages are mapped before the group is enabled
 * or read, and the library never resets an event.
 */
static int map_pages(struct set *set)
{
	for (unsigned int i = 0; i < set->group.size; i++) {
		void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED,
				  set->group.fd[0][i], 0);

		if (page == MAP_FAILED)
			return el0pmu_fail(errno, "cannot map an event's page (kernel.perf_event_mlock_kb and ulimit -l set the limit): %m");
		set->pages[i] = page;
	}
	return 0;
}

static int check_pages(const struct set *set)
{
	for (unsigned int i = 0; i < set->group.size; i++) {
		const volatile struct perf_event_mmap_page *page = set->pages[i];

		if (!page->cap_user_rdpmc || (page->pmc_width != 32 && page->pmc_width != 64))
			return el0pmu_fail(EOPNOTSUPP, "the driver does not offer EL0 reads");
	}
	return 0;
}
#else
#define map_pages(set)		el0pmu_fail(EOPNOTSUPP, "EL0 reads need little-endian arm64")
#define check_pages(set)	0
#endif

/* When in doubt too, EL0 reads are given up for the next back end. */
static int check_hypervisor(const struct el0pmu_pmu *pmu)
{
	int traps = el0pmu_hypervisor_traps(pmu);

	if (traps > 0)
		return el0pmu_fail(EOPNOTSUPP, EL0PMU_HYPERVISOR_FAULT "; see 'el0pmu doctor'");
	return traps ? -EOPNOTSUPP : 0;
}

static void allow_inline_reads(struct set *set)
{
	unsigned int size = set->events.count;

	for (unsigned int i = 0; i < MIN(size, EL0PMU_INLINE_EVENTS_); i++)
		set->public.thread_[i] = set->owner;
	if (size <= EL0PMU_INLINE_EVENTS_ && !(set->flags & EL0PMU_WATCH_SCHED))
		set->plain_size = size;
}

static int start_on_device(struct set *set)
{
	struct el0pmu_pmu pmu;
	int err = el0pmu_device_get(&pmu);

	if (err)
		return err;

	err = el0pmu_device_open_set(&pmu, &set->view, set->events.event, set->events.count,
				     set->flags & EL0PMU_WATCH_SCHED ? EL0PMU_WATCH_SWITCHES : 0);
	if (err) {
		el0pmu_device_put();
		return err;
	}

	set->on_device = true;
	err = check_hypervisor(&pmu);
	if (err)
		stop_on_device(set);
	else if (el0pmu_view_field(set, direct))
		allow_inline_reads(set);
	else if (set->events.count == EL0PMU_FULL_SIZE && !(set->flags & EL0PMU_WATCH_SCHED))
		set->plain_size = EL0PMU_PLAIN_FULL;
	return err;
}

static int start_group(struct set *set)
{
	bool at_el0 = set->backend != EL0PMU_BACKEND_SYSCALL;
	struct el0pmu_pmu pmu;
	int err;

	if (set->backend == EL0PMU_BACKEND_EL0PMU)
		err = el0pmu_pmu_find_el0pmu(&pmu);
	else if (set->backend == EL0PMU_BACKEND_KERNEL)
		err = el0pmu_pmu_find_kernel_at_el0(&pmu) ?: el0pmu_guard_install();
	else
		err = el0pmu_pmu_find_any(&pmu);
	if (err)
		return err;

	err = el0pmu_group_open(&set->group, &pmu, set->events.event, set->events.count, 0,
				(at_el0 ? EL0PMU_GROUP_RDPMC : 0) |
				(set->flags & EL0PMU_SHARE ? 0 : EL0PMU_GROUP_PINNED));
	if (!err && at_el0)
		err = map_pages(set);
	if (!err)
		err = el0pmu_group_enable(&set->group);
	if (!err && at_el0)
		err = check_hypervisor(&pmu) ?: check_pages(set);
	if (err)
		stop_group(set);
	return err;
}

/* Only perf can make sets take turns, and a container may have perf but not the device. */
static int start(struct set *set)
{
	int err = -ENODEV;

	if (set->backend == EL0PMU_BACKEND_EL0PMU && !(set->flags & EL0PMU_SHARE))
		err = start_on_device(set);
	return err == -ENODEV ? start_group(set) : err;
}

static int start_best(struct set *set)
{
	unsigned int backends = set->flags & EL0PMU_BACKENDS ?: EL0PMU_BACKENDS;
	int err;

	/* The best back end has the lowest bit. Other errors would be the same on all. */
	do {
		set->backend = backends & -backends;
		backends -= set->backend;
		err = start(set);
	} while (backends &&
		 (err == -ENODEV || err == -EOPNOTSUPP || err == -EACCES || err == -EPERM));
	return err;
}

int el0pmu_open_events(struct el0pmu_set **public, const struct el0pmu_events *events,
		       unsigned int flags)
{
	struct set *set;
	int err;

	*public = NULL;
	if (flags & ~(EL0PMU_BACKENDS | EL0PMU_SHARE | EL0PMU_WATCH_SCHED))
		return el0pmu_fail(EINVAL, "unknown flags in %#x", flags);
	set = set_alloc();
	if (!set)
		return el0pmu_fail(errno, "cannot allocate a set: %m");
	set->owner = el0pmu_self();
	set->in_opening_process = true;
	set->flags = flags;
	set->events.count = events->count;
	memcpy(set->events.event, events->event, events->count * sizeof(*events->event));
	/* A page's lock is even. */
	set->sched.lock = 1;

	err = start_best(set) ?: el0pmu_own(set);
	if (err) {
		stop_and_free(set);
		return err;
	}
	*public = &set->public;
	return 0;
}

int el0pmu_open(struct el0pmu_set **set, const char *list, unsigned int flags)
{
	struct el0pmu_events events = { 0 };

	*set = NULL;
	return el0pmu_events_parse(&events, list) ?: el0pmu_open_events(set, &events, flags);
}

void el0pmu_close(struct el0pmu_set *public)
{
	struct set *set = to_set(public);

	if (!set)
		return;
	el0pmu_disown(set);
	stop_and_free(set);
}

unsigned int el0pmu_size(const struct el0pmu_set *set)
{
	return to_set(set)->events.count;
}

const char *el0pmu_event_name(const struct el0pmu_set *set, unsigned int event)
{
	return event < el0pmu_size(set) ? to_set(set)->events.event[event].name : NULL;
}

unsigned int el0pmu_backend(const struct el0pmu_set *set)
{
	return to_set(set)->backend;
}

const char *el0pmu_backend_name(unsigned int backend)
{
	switch (backend) {
	case EL0PMU_BACKEND_EL0PMU:
		return "el0pmu";
	case EL0PMU_BACKEND_KERNEL:
		return "kernel";
	case EL0PMU_BACKEND_SYSCALL:
		return "syscall";
	}
	return "mixed";
}
