// SPDX-License-Identifier: MIT
/* The checks that use the counters, on every CPU that the caller may run on. */
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "device.h"
#include "doctor.h"
#include "set.h"

#define SPIN_TURNS	100000
#define SLEEP_US	2000

/* What the counting process leaves for us, even if it is killed. */
struct progress {
	int cpu, cpus;
	const char *step;
	char error[320];
};

static bool move_to(int cpu)
{
	struct el0pmu_cpus only = { 0 };

	CPU_SET_S(cpu, sizeof(only), only.mask);
	return !sched_setaffinity(0, sizeof(only), only.mask);
}

static int try_events(const struct el0pmu_pmu *pmu, const struct el0pmu_events *events)
{
	struct el0pmu_set *set;
	int err;

	if (!pmu->is_device)
		return el0pmu_group_try(pmu, events->event, events->count);

	err = el0pmu_open_events(&set, events, EL0PMU_BACKEND_EL0PMU);
	el0pmu_close(set);
	return err;
}

/* The most events, cycles among them, that can be counted on this CPU now, or an error. */
static int free_counters(const struct el0pmu_pmu *pmu, int total)
{
	struct el0pmu_events events = { 0 };

	check(el0pmu_events_parse(&events, "cycles"));
	while (events.count < (unsigned int)total)
		events.event[events.count++] = events.event[0];
	for (; events.count; events.count--) {
		int err = try_events(pmu, &events);

		if (err != -EBUSY && err != -E2BIG)
			return err ?: (int)events.count;
	}
	return 0;
}

void check_free_counters(const struct el0pmu_pmu *pmu)
{
	const char *why_not = el0pmu_pmu_why_no_cycle_counter(pmu);
	int total = el0pmu_pmu_counters(pmu) + !why_not, least = total, worst_cpu = 0;
	struct el0pmu_cpus allowed;

	check(el0pmu_allowed_cpus(&allowed));
	for (int cpu = 0; cpu < EL0PMU_MAX_CPUS; cpu++) {
		int here;

		if (!el0pmu_has_cpu(&allowed, cpu) || !move_to(cpu))
			continue;
		here = free_counters(pmu, total);
		if (here < least) {
			least = here;
			worst_cpu = cpu;
		}
	}
	sched_setaffinity(0, sizeof(allowed), allowed.mask);
	if (!total) {
		finding("counters", VERDICT_FAIL,
			el0pmu_read_number(1, EL0PMU_SYSFS "/caps/cycle_counter") ?
			"set the module's global_cycles to 0" : "give the VM some event counters",
			"this machine has no event counters, and %s", why_not);
		return;
	}
	if (least < 0) {
		finding("counters", VERDICT_FAIL,
			least == -EMFILE ? "raise the limit with 'ulimit -n'" : "see dmesg",
			"cannot open a set of %d: %s", total, strerror(-least));
		return;
	}
	if (least == total) {
		finding("counters", VERDICT_OK, NULL, "a set can have all %d on each CPU%s%s",
			total, why_not ? "; " : "", why_not ?: "");
		return;
	}
	finding("counters", least ? VERDICT_WARN : VERDICT_FAIL,
		watchdog_holds_counter() ?
		"stop what holds them; for the watchdog, sudo sysctl kernel.nmi_watchdog=0" :
		"stop what holds them",
		"others' pinned events hold %d of the %d counters on CPU %d%s", total - least,
		total, worst_cpu, counter_suspects());
}

/* An EL0 read of a perf event must lie between two read(2) calls. */
static int read_beside_syscalls(struct set *set, uint64_t *cycles)
{
	struct el0pmu_reading before, after;
	int err = el0pmu_group_read(&set->group, &before);
	bool at_el0 = false;

	/* Only the page will do. An interrupt can spoil a try, but not so many. */
	for (int tries = 0; tries < 100 && !err && !at_el0; tries++)
		at_el0 = el0pmu_pages_read(set, cycles, 1, 1);
	err = err ?: el0pmu_group_read(&set->group, &after);
	if (err)
		return err;
	if (!at_el0)
		return el0pmu_fail(EIO, "the counter is not readable at EL0");
	if (*cycles < before.count[0] || *cycles > after.count[0])
		return el0pmu_fail(EIO, "EL0 read %s cycles, but read(2) gave %s and then %s",
				   el0pmu_grouped(*cycles), el0pmu_grouped(before.count[0]),
				   el0pmu_grouped(after.count[0]));
	return 0;
}

static int checked_read(struct el0pmu_set *set, uint64_t least, uint64_t *cycles)
{
	int err = to_set(set)->on_device ? el0pmu_read(set, cycles, 1) :
					   read_beside_syscalls(to_set(set), cycles);

	if (!err && *cycles < least)
		return el0pmu_fail(EIO, "the cycle count stood still or went backwards");
	return err;
}

static int count_on(int cpu, struct el0pmu_set *set, uint64_t *cycles, struct progress *progress)
{
	int err;

	progress->cpu = cpu;
	progress->step = "after migrating";
	if (!move_to(cpu))
		return el0pmu_fail(errno, "cannot move there: %m");
	err = checked_read(set, *cycles, cycles);
	if (err)
		return err;

	progress->step = "after a loop";
	for (int i = 0; i < SPIN_TURNS; i++)
		asm volatile("");
	err = checked_read(set, *cycles + SPIN_TURNS / 100, cycles);
	if (err)
		return err;

	progress->step = "after sleeping";
	usleep(SLEEP_US);
	return checked_read(set, *cycles, cycles);
}

static int count_everywhere(const struct el0pmu_cpus *allowed, unsigned int flags,
			    struct progress *progress)
{
	struct el0pmu_set *set;
	uint64_t cycles = 0;
	int err;

	*progress = (struct progress){ .cpu = sched_getcpu(), .step = "at the start" };
	err = el0pmu_open(&set, "cycles", EL0PMU_BACKEND_EL0PMU | flags);
	for (int cpu = 0; cpu < EL0PMU_MAX_CPUS && !err; cpu++) {
		if (el0pmu_has_cpu(allowed, cpu)) {
			err = count_on(cpu, set, &cycles, progress);
			progress->cpus++;
		}
	}
	el0pmu_close(set);
	return err;
}

/* A shared set is on perf events, and any other on the device if there is one. */
static int count_both_ways(bool may_use_perf, struct progress *progress)
{
	struct el0pmu_cpus allowed;

	progress->step = "at the start";
	return el0pmu_allowed_cpus(&allowed) ?: count_everywhere(&allowed, 0, progress) ?:
	       may_use_perf ? count_everywhere(&allowed, EL0PMU_SHARE, progress) : 0;
}

/* In a process of its own, so that SIGILL becomes a finding. */
void check_counting(bool may_use_perf)
{
	struct progress *progress = mmap(NULL, sizeof(*progress), PROT_READ | PROT_WRITE,
					 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	pid_t pid;
	int status;

	if (progress == MAP_FAILED)
		die("cannot start the counting test: %m");
	pid = fork_or_die();
	if (!pid) {
		int err = count_both_ways(may_use_perf, progress);

		snprintf(progress->error, sizeof(progress->error), "%s", el0pmu_error());
		_exit(!!err);
	}
	status = wait_for(pid, NULL);
	if (!status)
		finding("counting", VERDICT_OK, NULL,
			"counted, slept and migrated on %d CPU%s%s",
			progress->cpus, progress->cpus == 1 ? "" : "s",
			may_use_perf ? "; EL0 reads agree with read(2)" : "");
	else
		finding("counting", VERDICT_FAIL,
			"unload any other module that programs the PMU; if there is none, report this with dmesg",
			"on CPU %d, %s: %s", progress->cpu, progress->step,
			WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : progress->error);
	munmap(progress, sizeof(*progress));
}
