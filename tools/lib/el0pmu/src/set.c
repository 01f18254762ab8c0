// SPDX-License-Identifier: MIT
/* Opening a set on the best back end that works, and closing it. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "hypervisor.h"
#include "set.h"
#include "stubs.h"

#define WIPED_BYTES offsetof(struct set, group)

_Static_assert(WIPED_BYTES <= 4096 && sizeof(struct set) - WIPED_BYTES <= 4096,
	       "each part of a set has one page");

static struct set *set_alloc(void)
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

static void set_free(struct set *set)
{
	size_t page = getpagesize();

	munmap((char *)set + WIPED_BYTES - page, 2 * page);
}

static void stop(struct set *set)
{
	/* In a forked child the pointers are NULL, and the addresses may be in other use. */
	for (unsigned int i = 0; i < set->group.size; i++)
		if (set->public.page_[i])
			munmap((void *)set->public.page_[i], getpagesize());
	memset(&set->public, 0, sizeof(set->public));
	el0pmu_group_close(&set->group);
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
		set->public.page_[i] = page;
	}
	return 0;
}

static int allow_inline_reads(struct set *set)
{
	/* Its index is 0, so a read of too many events is declined at no cost to others. */
	static const struct perf_event_mmap_page no_event = { .pmc_width = 64 };

	for (unsigned int i = 0; i < set->group.size; i++) {
		const struct perf_event_mmap_page *page = set->public.page_[i];

		if (!page->cap_user_rdpmc || (page->pmc_width != 32 && page->pmc_width != 64))
			return el0pmu_fail(EOPNOTSUPP, "the driver does not offer EL0 reads");
	}
	for (unsigned int i = set->group.size; i < EL0PMU_MAX_EVENTS; i++)
		set->public.page_[i] = &no_event;
	set->public.stubs_ = el0pmu_stubs;
	set->public.thread_ = set->owner;
	return 0;
}
#else
#define map_pages(set)		el0pmu_fail(EOPNOTSUPP, "EL0 reads need little-endian arm64")
#define allow_inline_reads(set)	0
#endif

/* When in doubt too, EL0 reads are given up for the next back end. */
static int check_hypervisor(const struct el0pmu_pmu *pmu)
{
	int traps = el0pmu_hypervisor_traps(pmu);

	if (traps > 0)
		return el0pmu_fail(EOPNOTSUPP, EL0PMU_HYPERVISOR_FAULT "; see 'el0pmu doctor'");
	return traps ? -EOPNOTSUPP : 0;
}

static int start(struct set *set)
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
		err = check_hypervisor(&pmu) ?: allow_inline_reads(set);
	if (err)
		stop(set);
	return err;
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
	set->flags = flags;
	set->events = *events;
	/* A page's lock is even. */
	set->sched.lock = 1;

	err = start_best(set) ?: el0pmu_own(set);
	if (err) {
		stop(set);
		set_free(set);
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
	stop(set);
	set_free(set);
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
