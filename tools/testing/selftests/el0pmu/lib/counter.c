// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "counter.h"
#include "el0.h"
#include "task.h"

/* Instructions that a case may spend at EL0 outside spin(). */
#define GLUE			100000
#define MAX_CYCLES_PER_NS	8

/* Returns a descriptor or a negative errno. */
int event_try(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, leader, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int event_open(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	int fd = event_try(attr, pid, cpu, leader);

	if (fd < 0)
		fail("cannot open type %u config %#llx config1 %#llx on task %d CPU %d: %s",
		     attr->type, attr->config, attr->config1, pid, cpu, strerror(-fd));
	return fd;
}

/* The errno of opening @attr on the calling thread, or 0. */
int open_error(struct perf_event_attr *attr)
{
	int fd = event_try(attr, 0, -1, -1);

	return fd < 0 ? -fd : close(fd);
}

struct counter counter_open_unmapped(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	struct counter counter = { event_open(attr, pid, cpu, leader), attr->config };

	if (attr->type == PERF_TYPE_HARDWARE)
		counter.event = counter.event == PERF_COUNT_HW_INSTRUCTIONS ? INSTRUCTIONS : CYCLES;
	return counter;
}

/* Also maps the page, if the caller could read the event through it. */
struct counter counter_open_on(struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	struct counter counter = counter_open_unmapped(attr, pid, cpu, leader);

	if ((attr->config1 & EL0PMU_RDPMC) && !attr->inherit && pid <= 0)
		counter_map(&counter);
	return counter;
}

struct counter counter_open_in(struct perf_event_attr *attr, enum scope scope, int leader)
{
	return scope == THIS_CPU ? counter_open_on(attr, -1, sched_getcpu(), leader) :
				   counter_open_on(attr, 0, -1, leader);
}

void counter_map(struct counter *counter)
{
	counter->page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, counter->fd, 0);
	REQUIRE(counter->page != MAP_FAILED);
}

void counter_unmap(struct counter *counter)
{
	if (counter->page)
		REQUIRE(!munmap(counter->page, getpagesize()));
	counter->page = NULL;
}

void counter_close(struct counter *counter)
{
	counter_unmap(counter);
	REQUIRE(!close(counter->fd));
}

void counter_ioctl(struct counter *counter, unsigned long request, unsigned long argument)
{
	REQUIRE(!ioctl(counter->fd, request, argument));
}

/* Fills the PMU with events that are like @attr but for their number. */
void counter_set_open(struct counter_set *set, struct perf_event_attr *attr, enum scope scope,
		      enum grouping grouping)
{
	struct perf_event_attr each = *attr;
	int leader = -1;

	set->size = machine.capacity;
	for (unsigned int i = 0; i < set->size; i++) {
		each.config = i < machine.counters ? machine.work : CYCLES;
		set->at[i] = counter_open_in(&each, scope, leader);
		if (grouping == GROUPED) {
			leader = set->at[0].fd;
			each.pinned = 0;
			each.disabled = 0;
		}
	}
}

void counter_set_close(struct counter_set *set)
{
	while (set->size)
		counter_close(&set->at[--set->size]);
}

unsigned int counter_index(struct counter *counter)
{
	return __atomic_load_n(&counter->page->index, __ATOMIC_ACQUIRE);
}

/* The protocol that linux/perf_event.h describes, with no fallback to read(2). */
u64 el0_read(struct counter *counter)
{
	struct perf_event_mmap_page *page = counter->page;
	unsigned int sequence, index;
	u64 count;

	do {
		sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		index = counter_index(counter);
		count = page->offset;
		if (index != EL0PMU_INDEX_NONE) {
			unsigned int unused = (64 - page->pmc_width) % 64;

			count += (s64)(el0_counter(index - 1) << unused) >> unused;
		}
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (__atomic_load_n(&page->lock, __ATOMIC_RELAXED) != sequence);

	REQUIRE(page->cap_user_rdpmc);
	return count;
}

struct reading sys_reading(struct counter *counter)
{
	struct reading reading;
	ssize_t size = read(counter->fd, &reading, sizeof(reading));

	if (!size)
		fail("event %#x is in the error state", counter->event);
	REQUIRE(size == sizeof(reading));
	return reading;
}

u64 sys_read(struct counter *counter)
{
	return sys_reading(counter).count;
}

/* A pinned event that found no counter reads as end of file. */
bool counter_in_error(struct counter *counter)
{
	struct reading reading;

	return !read(counter->fd, &reading, sizeof(reading));
}

/* Without -icount, QEMU runs a whole step of spin() in a cycle or less. */
u64 least_cycles(u64 instructions)
{
	return instructions / (machine.icount ? 1 : 16 * SPIN_STEP);
}

/* As many as one CPU can have had since the case began. */
u64 most_cycles(void)
{
	return (machine.icount ? 1 : MAX_CYCLES_PER_NS) * case_age_ns();
}

/*
 * Whether @count of @event is right for a thread that has spun for
 * @instructions, as closely as this machine can tell. Silicon counts
 * instructions well, but only time limits its cycles. With several CPUs QEMU
 * adds the others' instructions, so there too the limit is time.
 */
bool count_matches(unsigned int event, u64 count, u64 instructions)
{
	u64 least = instructions, most = instructions + instructions / 1000 + GLUE;

	if (!machine.icount && event == CYCLES) {
		least = least_cycles(instructions);
		most = most_cycles();
	} else if (!machine.icount) {
		most += instructions / 100;
	} else if (!machine_has(NEED_EXACT)) {
		most = most_cycles();
	}

	if (count < least || count > most)
		note("event %#x counted %llu, not %llu to %llu", event, count, least, most);
	return least <= count && count <= most;
}

/* The EL0 read comes first too, since read(2) could repair what it would have seen. */
bool reads_agree(struct counter *counter)
{
	u64 first = el0_read(counter);
	u64 second = sys_read(counter);
	u64 third = el0_read(counter);
	u64 fourth = sys_read(counter);
	bool agree = first <= second && second <= third && third <= fourth;

	if (!agree)
		note("event %#x read %llu at EL0, %llu by read(2), %llu at EL0, %llu by read(2)",
		     counter->event, first, second, third, fourth);
	return agree;
}

/* Checks the whole count, both ways if the page is mapped. */
bool has_counted(struct counter *counter, u64 instructions)
{
	if (!counter->page)
		return count_matches(counter->event, sys_read(counter), instructions);
	return count_matches(counter->event, el0_read(counter), instructions) &&
	       reads_agree(counter);
}

/* Does some more work, and checks that the count grows by that much. */
bool keeps_counting(struct counter *counter)
{
	u64 (*read_count)(struct counter *) = counter->page ? el0_read : sys_read;
	u64 before = read_count(counter);

	spin(WORK);
	return count_matches(counter->event, read_count(counter) - before, WORK) &&
	       (!counter->page || reads_agree(counter));
}

bool always_ran(struct counter *counter)
{
	struct reading reading = sys_reading(counter);
	bool always = reading.running && reading.running == reading.enabled;

	if (!always)
		note("event %#x ran for %llu of %llu ns", counter->event, reading.running,
		     reading.enabled);
	return always;
}

/* Whether a multiplexed count, scaled as perf does, is within 2% of the truth, or at worst 10%. */
bool scales_to(struct counter *counter, u64 instructions)
{
	struct reading reading = sys_reading(counter);
	double scaled = (double)reading.count * reading.enabled / (reading.running ?: 1);
	bool truth_known = machine.icount || counter->event == INSTRUCTIONS;
	double error = if_lean(0.02, 0.1) * instructions;
	bool close = truth_known ? instructions - error < scaled && scaled < instructions + error :
				   scaled > 0;

	if (!close)
		note("event %#x counted %llu in %llu of %llu ns, which scales to %.0f, not %llu",
		     counter->event, reading.count, reading.running, reading.enabled, scaled,
		     instructions);
	return close;
}
