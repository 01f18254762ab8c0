// SPDX-License-Identifier: GPL-2.0-only
/* Running a program, and writing down what it sees. */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "differential.h"
#include "lib/cgroup.h"
#include "lib/settings.h"
#include "lib/task.h"

/* In seconds: more than if every step wrapped a counter. */
#define PROGRAM_TIMEOUT	600
/* The errno of a step that finds a slot otherwise than the program meant it. */
#define NOT_OPEN	EBADF
#define SAMPLE_SIZE	(sizeof(struct perf_event_header) + sizeof(u64))
#define ALL_SLOTS	(BIT(NR_SLOTS) - 1)

/**
 * struct slot - an event of the running program
 * @event: as it was opened, or NULL if the slot is free
 * @counter: its descriptor and page
 * @leader: the slot that leads its group, which may be this one
 */
static struct slot {
	const struct event *event;
	struct counter counter;
	struct slot *leader;
} slots[NR_SLOTS];

/* Masks of slots, for the fields of struct outcome with these names. */
static unsigned int crowded, contested, sysctl_was_off;

/* Whether the pinned events and the set now want more than there is. */
static bool pinned_compete;

static bool sysctl_is_on;
static u64 spun;
static sigjmp_buf on_trap;

static struct slot *next_open(struct slot *slot)
{
	while (slot < slots + NR_SLOTS && !slot->event)
		slot++;
	return slot < slots + NR_SLOTS ? slot : NULL;
}

#define for_each_open(each) \
	for (struct slot *(each) = next_open(slots); each; each = next_open((each) + 1))

static unsigned int group_of(const struct slot *member)
{
	unsigned int group = 0;

	for_each_open(slot)
		if (slot->leader == member->leader)
			group |= BIT(slot - slots);
	return group;
}

/* Whether the events of these slots can all have a counter of either driver, with @taken gone. */
static bool fit(unsigned int mask, unsigned int taken)
{
	unsigned int needed = taken, cycles = 0;
	bool long_cycles = false;

	for_each_open(slot) {
		bool is_long = slot->event->attr.config1 & EL0PMU_LONG;

		if (!(mask & BIT(slot - slots)) || !is_hardware(slot->event))
			continue;
		needed += is_long ? 2 : 1;
		cycles += is_cycles(slot->event);
		long_cycles |= is_long && is_cycles(slot->event);
	}
	/* For the kernel's driver, long cycles with rdpmc can go only on the cycle counter. */
	return needed <= machine.counters + !!cycles && !(long_cycles && cycles + taken > 1);
}

static void note_competition(void)
{
	unsigned int pinned = 0, hardware = set_size();
	bool exclusive = false;

	for_each_open(slot) {
		pinned |= slot->leader->event->attr.pinned ? BIT(slot - slots) : 0;
		exclusive |= slot->event->attr.exclusive;
		hardware += is_hardware(slot->event);
	}
	pinned_compete = !fit(pinned, set_size()) || (exclusive && hardware);
	/* A set, which only one of the runs has, can keep a flexible group off for good. */
	if (pinned_compete || (set_size() && !fit(ALL_SLOTS, set_size())))
		contested = ALL_SLOTS;
	crowded |= fit(ALL_SLOTS, 0) ? contested : ALL_SLOTS;
}

static int open_event(struct slot *slot, const struct event *event, struct outcome *outcome)
{
	struct slot *leader = event->leader == NO_LEADER ? slot : &slots[event->leader];
	struct perf_event_attr attr = event->attr;
	unsigned int bit = BIT(slot - slots);
	int fd = leader == slot ? -1 : leader->counter.fd;

	if (slot->event || (leader != slot && !leader->event))
		return NOT_OPEN;
	if (event->target == CGROUP)
		fd = cgroup_event_try(&attr, event->cgroup, event->cpu, fd);
	else
		fd = event_try(&attr, event->target == TASK ? 0 : -1, event->cpu, fd);

	*slot = (struct slot) { event, { fd }, leader };
	outcome->group = group_of(slot);
	outcome->overfull = !fit(outcome->group, 0);
	if (fd < 0) {
		slot->event = NULL;
		return -fd;
	}

	crowded &= ~bit;
	contested &= ~bit;
	sysctl_was_off &= sysctl_is_on ? ~bit : ALL_SLOTS;
	note_competition();
	return 0;
}

static size_t mapping_size(const struct slot *slot)
{
	return getpagesize() * (slot->event->attr.sample_period ? 2 : 1);
}

/* A ring that is mapped read-only overwrites its oldest samples, and so loses none. */
static int map(struct slot *slot)
{
	void *page;

	if (slot->counter.page)
		return 0;
	page = mmap(NULL, mapping_size(slot), PROT_READ, MAP_SHARED, slot->counter.fd, 0);
	if (page == MAP_FAILED)
		return errno;
	slot->counter.page = page;
	return 0;
}

static void unmap(struct slot *slot)
{
	if (slot->counter.page)
		REQUIRE(!munmap(slot->counter.page, mapping_size(slot)));
	slot->counter.page = NULL;
}

static void close_event(struct slot *closing)
{
	unmap(closing);
	counter_close(&closing->counter);
	closing->event = NULL;
	for_each_open(slot) {
		if (slot->leader != closing)
			continue;
		slot->leader = slot;
		/*
		 * The core starts a disabled leader's members at the task's next
		 * switch. That must not be left to chance.
		 */
		usleep(1);
	}
}

static int read_by_call(struct slot *slot, struct outcome *outcome)
{
	u64 format = slot->event->attr.read_format, words[3 + 2 * NR_SLOTS];
	bool has_times = format & PERF_FORMAT_TOTAL_TIME_ENABLED;
	ssize_t size = read(slot->counter.fd, words, sizeof(words));
	unsigned int place = 0;

	if (size <= 0)
		return size ? errno : ENODATA;

	if (format & PERF_FORMAT_GROUP) {
		REQUIRE(words[0] == (u64)__builtin_popcount(group_of(slot)));
		/* Members come in the order of their opens, which is that of their steps. */
		for_each_open(other)
			place += other->leader == slot->leader && other->event < slot->event;
		place = (has_times ? 3 : 1) + place * (format & PERF_FORMAT_ID ? 2 : 1);
	}
	outcome->reading.count = words[place];
	/*
	 * A group's times are those of its leader. The core adds time from a cgroup's
	 * past to the times of its events, even software ones, so those mean nothing.
	 */
	outcome->timed = has_times && (!(format & PERF_FORMAT_GROUP) || slot->leader == slot) &&
			 slot->event->target != CGROUP;
	if (outcome->timed) {
		outcome->reading.enabled = words[1];
		outcome->reading.running = words[2];
	}
	return 0;
}

static void leave_trap(int number)
{
	siglongjmp(on_trap, 1);
}

static bool read_by_page(struct slot *slot, u64 *count)
{
	if (sigsetjmp(on_trap, 1))
		return false;
	*count = el0_read(&slot->counter);
	return true;
}

/* The page comes first, since read(2) could repair it. */
static int read_event(struct slot *slot, struct outcome *outcome)
{
	struct perf_event_mmap_page *page = slot->counter.page;
	/* A page does not follow what children add. */
	bool offered = page && page->cap_user_rdpmc && !slot->event->attr.inherit;
	u64 start = now_ns(), count = 0, gap, elapsed;
	bool trapped = offered && !read_by_page(slot, &count);
	int error = read_by_call(slot, outcome);

	elapsed = now_ns() - start;
	gap = outcome->reading.count - count;
	if (trapped)
		outcome->view = VIEW_TRAPPED;
	else if (offered && gap <= elapsed)
		outcome->view = VIEW_RIGHT;
	else if (offered)
		outcome->view = gap % BIT(32) <= elapsed ? VIEW_OFF_BY_2_32 : VIEW_WRONG;
	if (page)
		outcome->samples = page->data_head / SAMPLE_SIZE;
	return error;
}

static int control(struct slot *slot, unsigned long request, unsigned long argument)
{
	return ioctl(slot->counter.fd, request, argument) ? errno : 0;
}

static int act_on_event(struct slot *slot, const struct step *step, struct outcome *outcome)
{
	if (!slot->event)
		return NOT_OPEN;
	outcome->group = group_of(slot);

	switch (step->action) {
	case DO_READ:
		return read_event(slot, outcome);
	case DO_MAP:
		return map(slot);
	case DO_ENABLE:
		return control(slot, PERF_EVENT_IOC_ENABLE, step->amount);
	case DO_DISABLE:
		return control(slot, PERF_EVENT_IOC_DISABLE, step->amount);
	case DO_RESET:
		return control(slot, PERF_EVENT_IOC_RESET, step->amount);
	case DO_SET_PERIOD:
		return control(slot, PERF_EVENT_IOC_PERIOD, (unsigned long)&step->amount);
	case DO_UNMAP:
		unmap(slot);
		return 0;
	default:
		close_event(slot);
		return 0;
	}
}

/* Between two such threads, the core swaps inherited contexts if it may. */
static void *take_turns(void *instructions)
{
	for (int turn = 0; turn < 2; turn++) {
		spin(*(u64 *)instructions / 4);
		sched_yield();
	}
	return NULL;
}

/* Inherited events can make a clone fail, so this and the next return an errno. */
static int spin_in_threads(u64 instructions)
{
	pthread_t first;
	int error = pthread_create(&first, NULL, take_turns, &instructions);

	if (error)
		return error;
	thread_join(thread_start(take_turns, &instructions));
	thread_join(first);
	spun += instructions;
	return 0;
}

/* With no @instructions, the child runs another program. */
static int spin_in_child(u64 instructions)
{
	pid_t pid = fork();

	if (pid < 0)
		return errno;
	if (!pid && !instructions)
		exec_self();
	if (!pid) {
		spin(instructions);
		_exit(0);
	}
	REQUIRE(child_status(pid) >= 0);
	spun += instructions ?: WORK;
	return 0;
}

static void set_sysctl(bool on)
{
	bool exists = file_exists(USER_ACCESS);

	if (exists)
		setting_change(USER_ACCESS, on);
	sysctl_is_on = exists && on;
	if (!sysctl_is_on)
		sysctl_was_off = ALL_SLOTS;
}

static int act(const struct step *step)
{
	switch (step->action) {
	case DO_SPIN:
	case DO_WRAP:
		spin(step->amount);
		spun += step->amount;
		return 0;
	case DO_FORK:
	case DO_EXEC:
		return spin_in_child(step->amount);
	case DO_THREADS:
		return spin_in_threads(step->amount);
	case DO_SLEEP:
		usleep(100);
		return 0;
	case DO_MIGRATE:
		move_to(step->amount);
		return 0;
	case DO_JOIN_CGROUP:
		cgroup_join(step->amount);
		return 0;
	case DO_SWITCH_ALL:
		prctl(step->amount ? PR_TASK_PERF_EVENTS_ENABLE : PR_TASK_PERF_EVENTS_DISABLE);
		return 0;
	case DO_SET_SYSCTL:
		set_sysctl(step->amount);
		return 0;
	case DO_TOGGLE_SET:
		if (set_size())
			set_close();
		else
			set_open(step->amount < machine.counters ? step->amount : 1);
		note_competition();
		return 0;
	default:
		return 0;
	}
}

/*
 * In a group that is pinned or has a software event, the core may start a new or
 * newly enabled member only at the next switch. 5.10 does the same with a CPU's
 * first cgroup event. Make that switch now, and not whenever some call happens to sleep.
 */
static void start_late_members(const struct step *step)
{
	bool waiting = false;

	if (step->action != DO_OPEN && step->action != DO_ENABLE && step->action != DO_SWITCH_ALL)
		return;
	for_each_open(slot) {
		const struct event *leader = slot->leader->event;

		waiting |= slot->event->target == CGROUP;
		if (slot->leader != slot)
			waiting |= leader->attr.pinned || !is_hardware(leader) ||
				   !is_hardware(slot->event);
	}
	if (waiting)
		usleep(100);
}

static _Noreturn void run_steps(const struct program *program, struct run *run)
{
	u64 start = now_ns();

	alarm(PROGRAM_TIMEOUT);
	signal(SIGILL, leave_trap);
	set_sysctl(false);
	for (unsigned int i = 0; i < NR_STEPS; i++) {
		const struct step *step = &program->steps[i];
		bool spins = step->action == DO_SPIN || step->action == DO_WRAP;
		struct outcome *outcome = &run->of[i];

		if (step->action == DO_OPEN)
			outcome->error = open_event(&slots[step->slot], &step->event, outcome);
		else if (acts_on_event(step->action))
			outcome->error = act_on_event(&slots[step->slot], step, outcome);
		else
			outcome->error = act(step);
		start_late_members(step);

		outcome->set = set_check(spins ? step->amount : 0, pinned_compete);
		outcome->overhead = now_ns() - start - spun;
		outcome->crowded = crowded & BIT(step->slot);
		outcome->contested = contested & BIT(step->slot);
		outcome->sysctl_was_off = sysctl_was_off & BIT(step->slot);
	}
	_exit(0);
}

void program_run(const struct program *program, struct run *run)
{
	pid_t pid;

	memset(run, 0, sizeof(*run));
	pid = child_fork();
	if (!pid)
		run_steps(program, run);
	run->status = child_status(pid);
}
