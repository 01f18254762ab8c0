// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/counter.h"
#include "lib/el0.h"
#include "lib/task.h"
#include "stress_worker.h"

#define NR_SLOTS	8
#define SMALL_WORK	20000

enum answer { NO, MAYBE, YES };

/**
 * struct slot - an event, and what is known about it
 * @counter: the event, if @is_open
 * @attr: as it was opened
 * @cpu: as it was opened
 * @is_open: whether the slot is in use
 * @is_leader: whether it was opened without a group
 * @per_cpu: whether it counts a CPU and not this task
 * @ours: whether el0pmu serves it. A generic event may have raced with an unload.
 * @hotplugs: how many had begun before it was opened
 * @last: the latest reading
 */
static struct slot {
	struct counter counter;
	struct perf_event_attr attr;
	int cpu;
	bool is_open, is_leader, per_cpu;
	enum answer ours;
	unsigned int hotplugs;
	struct reading last;
} slots[NR_SLOTS];

/* An onlooker uses the kernel's driver alone, and so lives through every unload. */
static bool is_onlooker;

unsigned int stress_below(unsigned int limit)
{
	return lrand48() % limit;
}

static bool one_in(unsigned int n)
{
	return !stress_below(n);
}

static int random_cpu(void)
{
	return machine.cpus[stress_below(machine.nr_cpus)];
}

static bool is_reader(struct slot *slot)
{
	return slot->attr.config1 & EL0PMU_RDPMC;
}

enum relative { SELF, THREAD, CHILD };

static enum answer access_from(struct slot *slot, enum relative who)
{
	if (!slot->is_open || !is_reader(slot))
		return NO;
	if (slot->per_cpu)
		return slot->counter.page && who != CHILD ? slot->ours : NO;
	if (who != SELF)
		return slot->attr.inherit ? slot->ours : NO;
	/* The core does not tell the driver when it adds an event that is off. */
	if ((slot->attr.disabled || !slot->is_leader) && !slot->last.running)
		return MAYBE;
	return slot->ours;
}

static enum answer access_due(enum relative who)
{
	enum answer due = NO;

	for (struct slot *slot = slots; slot < slots + NR_SLOTS; slot++)
		if (access_from(slot, who) > due)
			due = access_from(slot, who);
	return due;
}

static void describe(const char *title, struct slot *slot)
{
	struct perf_event_attr *attr = &slot->attr;

	note("%s: type %u config %#llx config1 %#llx period %llu CPU %d%s%s%s%s%s", title,
	     attr->type, attr->config, attr->config1, attr->sample_period, slot->cpu,
	     slot->per_cpu ? " per-CPU" : "", attr->pinned ? " pinned" : "",
	     attr->inherit ? " inherit" : "", slot->is_leader ? "" : " member",
	     slot->counter.page ? " mapped" : "");
}

static void describe_slots(void)
{
	note("on CPU %d, global_cycles %d, unloading %d", sched_getcpu(),
	     stress->global_changes % 2, stress->unloading);
	for (struct slot *slot = slots; slot < slots + NR_SLOTS; slot++)
		if (slot->is_open)
			describe("open", slot);
}

static _Noreturn void fail_count(struct slot *slot, const char *what, u64 count, u64 bound)
{
	describe_slots();
	describe("at fault", slot);
	fail("%s: %llu against %llu", what, count, bound);
}

static void require_access(int (*probe)(void), enum answer due)
{
	unsigned int changes = stress->global_changes;
	int access = probe();
	bool global = changes % 2 || changes != stress->global_changes;
	bool has_none = access == ACCESS_NONE || (global && access == ACCESS_CYCLES);
	/* Access that may come can do so between the probe's two reads. */
	bool has_reads = access == ACCESS_READ || (due == MAYBE && access == ACCESS_EVENTS);

	if (has_none ? due == YES : due == NO || !has_reads) {
		describe_slots();
		fail("%s has access %d, and %s", probe == el0_access ? "the task" : "its child",
		     access, due == NO ? "none is due" : "reads are due");
	}
	if (has_none)
		stress->access_checks++;
}

/* Returns false for a pinned event that has lost its counter. */
static bool try_reading(struct slot *slot, struct reading *reading)
{
	ssize_t size = read(slot->counter.fd, reading, sizeof(*reading));

	REQUIRE(size == sizeof(*reading) || (!size && slot->attr.pinned));
	return size;
}

/* A count never falls, and never grows faster than the CPU runs. */
static bool take_reading(struct slot *slot)
{
	u64 per_ns = machine.icount ? 1 : 64, most;
	struct reading now, later;

	if (!try_reading(slot, &now))
		return false;
	/* read(2) takes no lock: an overflow can add to a CPU's count after the time was taken. */
	later = now;
	if (slot->per_cpu && !try_reading(slot, &later))
		return false;
	most = slot->last.count + (later.running - slot->last.running + MILLION / 10) * per_ns;
	if (stress->check_counts && now.count < slot->last.count)
		fail_count(slot, "a count fell", now.count, slot->last.count);
	if (stress->check_counts && now.count > most)
		fail_count(slot, "a count outran its time", now.count, most);
	slot->last = now;
	return true;
}

static void check_el0_read(struct slot *slot)
{
	u64 before = slot->last.count, count;
	bool meaningful = !slot->per_cpu || sched_getcpu() == slot->cpu;

	if (!slot->counter.page || !is_reader(slot) || slot->ours != YES)
		return;
	count = el0_read(&slot->counter);
	meaningful &= !slot->per_cpu || sched_getcpu() == slot->cpu;
	if (!take_reading(slot) || !meaningful || !stress->check_counts)
		return;
	if (count < before)
		fail_count(slot, "an EL0 read is below read(2)", count, before);
	if (count > slot->last.count)
		fail_count(slot, "an EL0 read is above read(2)", count, slot->last.count);
}

static void check_count(struct slot *slot)
{
	u64 work = one_in(500) ? 5 * MILLION : SMALL_WORK, ran;
	struct reading before;

	if (!take_reading(slot))
		return;
	before = slot->last;
	spin(work);
	if (!take_reading(slot))
		return;
	check_el0_read(slot);

	/* Only an event that followed this task all along, unthrottled, has seen the work. */
	ran = slot->last.running - before.running;
	if (!ran || ran != slot->last.enabled - before.enabled || slot->cpu >= 0 ||
	    slot->attr.sample_period || !stress->check_counts)
		return;
	if (!machine.icount && slot->counter.event == CYCLES)
		work = 1;
	if (slot->last.count - before.count < work)
		fail_count(slot, "work was lost", slot->last.count - before.count, work);
	stress->count_checks++;
}

static void choose_driver(struct slot *slot, struct slot *leader)
{
	bool ours = leader ? leader->ours : !is_onlooker && (!machine_has(NEED_HOST) || !one_in(3));

	slot->ours = ours ? YES : NO;
	if (!ours) {
		slot->attr.type = leader ? leader->attr.type :
				  stress->host_types[slot->cpu < 0 ? random_cpu() : slot->cpu];
		slot->attr.config1 = 0;
	} else if (one_in(4)) {
		slot->attr.config1 = 0;
	} else if (!leader && !slot->per_cpu && one_in(4)) {
		slot->attr.type = PERF_TYPE_RAW;
	}
	if (ours && one_in(2))
		slot->attr.config1 |= EL0PMU_LONG;
}

static struct slot *choose_leader(void)
{
	struct slot *slot = &slots[stress_below(NR_SLOTS)];

	/*
	 * A member that joins a leader whose CPU has been offline is left with a dangling
	 * pointer. That is the perf core's fault, and happens with software events too.
	 */
	if (slot->per_cpu && slot->hotplugs != stress->hotplugs)
		return NULL;
	return slot->is_open && slot->is_leader && slot->ours != MAYBE ? slot : NULL;
}

static bool is_fair_refusal(struct slot *slot, int error)
{
	/* The core may have swapped an inherited leader into a child, and that has exited. */
	if (error == ENODEV)
		return slot->per_cpu || (slot->attr.inherit && !slot->is_leader);
	if (error == EINVAL && !slot->is_leader)
		return true;
	/* global_cycles may have had the only counter. */
	if (error == EINVAL && !machine.counters && stress->global_changes)
		return true;
	/* With el0pmu gone, the kernel's driver judges a generic event, and rdpmc in any. */
	return slot->ours && stress->unloading &&
	       (error == ENOENT || slot->attr.type == PERF_TYPE_RAW ||
		(is_reader(slot) && (error == EINVAL || error == EOPNOTSUPP)));
}

static void open_slot(struct slot *slot)
{
	struct slot *leader = one_in(2) ? choose_leader() : NULL;
	unsigned int event = one_in(2) ? machine.work : CYCLES;
	int fd;

	if (is_onlooker && !machine_has(NEED_HOST))
		return;
	*slot = (struct slot) {
		.attr = *ATTR(event, .disabled = one_in(6), .pinned = !leader && one_in(8)),
		.is_leader = !leader,
		.hotplugs = stress->hotplugs,
		.per_cpu = leader ? leader->per_cpu : one_in(6),
	};
	slot->cpu = leader ? leader->cpu : slot->per_cpu || one_in(8) ? random_cpu() : -1;
	slot->attr.inherit = leader ? leader->attr.inherit : slot->cpu < 0 && one_in(4);
	if (machine_has(NEED_SAMPLING) && one_in(6))
		slot->attr.sample_period = MILLION / 2 + stress_below(MILLION);
	choose_driver(slot, leader);

	fd = event_try(&slot->attr, slot->per_cpu ? -1 : 0, slot->cpu,
		       leader ? leader->counter.fd : -1);
	if (fd < 0 && !is_fair_refusal(slot, -fd))
		fail_count(slot, "an open failed with this errno", -fd, 0);
	if (slot->attr.type == PERF_TYPE_RAW && slot->ours && stress->unloading)
		slot->ours = MAYBE;
	slot->counter = (struct counter) { fd, event };
	slot->is_open = fd >= 0;
}

static void close_slot(struct slot *slot)
{
	counter_close(&slot->counter);
	slot->is_open = false;
}

static void map_or_unmap(struct slot *slot)
{
	if (slot->counter.page)
		counter_unmap(&slot->counter);
	else if (!slot->attr.inherit)
		counter_map(&slot->counter);
	check_el0_read(slot);
}

static void enable(struct slot *slot)
{
	counter_enable(&slot->counter);
	check_el0_read(slot);
}

static void disable(struct slot *slot)
{
	counter_disable(&slot->counter);
	check_el0_read(slot);
}

static void reset(struct slot *slot)
{
	counter_reset(&slot->counter);
	slot->last.count = 0;
	/* Whatever children have added stays in the count. */
	if (slot->attr.inherit && !try_reading(slot, &slot->last))
		close_slot(slot);
	else
		check_el0_read(slot);
}

static void change_period(struct slot *slot)
{
	u64 period = MILLION / 2 + stress_below(MILLION);

	if (slot->attr.sample_period)
		counter_ioctl(&slot->counter, PERF_EVENT_IOC_PERIOD, (unsigned long)&period);
	check_el0_read(slot);
}

static void check_access(struct slot *unused)
{
	require_access(el0_access, access_due(SELF));
}

static void fork_child(struct slot *unused)
{
	require_access(access_in_child, access_due(CHILD));
}

static void start_thread(struct slot *unused)
{
	require_access(access_in_thread, access_due(THREAD));
}

static int access_after_exec(void)
{
	pid_t pid = child_fork();

	if (!pid)
		exec_self();
	return child_status(pid);
}

static void exec_child(struct slot *unused)
{
	require_access(access_after_exec, access_due(CHILD));
}

/* The CPU may be offline. */
static void migrate(struct slot *unused)
{
	try_move_to(random_cpu());
}

static void pause_briefly(struct slot *unused)
{
	if (one_in(2))
		sched_yield();
	else
		usleep(stress_below(200));
}

static u64 sparse_bits(void)
{
	return one_in(4) ? BIT(stress_below(64)) : 0;
}

/* Anything may be refused. What is accepted must go again without a trace. */
static void open_nonsense(struct slot *unused)
{
	static const unsigned int types[] = {
		PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE, PERF_TYPE_RAW,
	};
	struct slot *leader = one_in(4) ? choose_leader() : NULL;
	bool per_cpu = one_in(4);
	struct perf_event_attr *attr;
	int fd;

	attr = ATTR(stress_below(0x40) | sparse_bits(),
		    .type = one_in(2) ? machine.type : types[stress_below(3)],
		    .config1 = stress_below(4) | sparse_bits(), .config2 = sparse_bits(),
		    .sample_period = one_in(4) ? MILLION | sparse_bits() : 0,
		    .sample_type = sparse_bits(), .precise_ip = one_in(8),
		    .disabled = one_in(2), .inherit = one_in(2), .exclusive = one_in(8),
		    .exclude_user = one_in(2), .exclude_kernel = one_in(2), .exclude_hv = one_in(2),
		    .exclude_idle = one_in(8), .exclude_host = one_in(4),
		    .exclude_guest = one_in(4));
	fd = event_try(attr, per_cpu ? -1 : 0, per_cpu ? random_cpu() : -1,
		       leader ? leader->counter.fd : -1);
	if (fd >= 0)
		close(fd);
}

static void use_bare_registers(bool own_pmu)
{
	struct counter counter = { event_try(own_pmu ? OWN_PMU_ATTR() : RUN_ATTR(), 0, -1, -1) };
	u64 before, after;

	/* Pinned events, this task's or a CPU's, can leave no room for either. */
	if (counter.fd < 0 || counter_in_error(&counter))
		return;
	before = el0_cycles();
	spin(SMALL_WORK);
	pause_briefly(NULL);
	if (own_pmu)
		migrate(NULL);
	after = el0_cycles();
	if (counter_in_error(&counter))
		return;
	if (after <= before && stress->check_counts)
		fail("PMCCNTR_EL0 went from %llu to %llu, own_pmu %d", before, after, own_pmu);
	if (own_pmu)
		el0_scribble(stress_below(12));
	pause_briefly(NULL);
}

static void run_bare_child(struct slot *unused)
{
	bool own_pmu = one_in(2);
	pid_t pid;

	/* The child would inherit rivals for the cycle counter, and could not tell who won. */
	for (struct slot *slot = slots; slot < slots + NR_SLOTS; slot++)
		if (slot->is_open && slot->attr.inherit)
			close_slot(slot);
	pid = child_fork();
	if (!pid) {
		use_bare_registers(own_pmu);
		_exit(0);
	}
	REQUIRE(!child_status(pid));
}

static const struct operation {
	void (*run)(struct slot *slot);
	unsigned int weight;
	enum { ANY_SLOT, OPEN_SLOT, WORKERS_ONLY } needs;
} operations[] = {
	{ check_count,		250,	OPEN_SLOT },
	{ close_slot,		130,	OPEN_SLOT },
	{ map_or_unmap,		130,	OPEN_SLOT },
	{ enable,		80,	OPEN_SLOT },
	{ disable,		40,	OPEN_SLOT },
	{ reset,		50,	OPEN_SLOT },
	{ change_period,	20,	OPEN_SLOT },
	{ check_access,		130,	ANY_SLOT },
	{ migrate,		40,	ANY_SLOT },
	{ pause_briefly,	60,	ANY_SLOT },
	{ fork_child,		8,	ANY_SLOT },
	{ start_thread,		6,	ANY_SLOT },
	{ exec_child,		1,	ANY_SLOT },
	{ open_nonsense,	50,	WORKERS_ONLY },
	{ run_bare_child,	5,	WORKERS_ONLY },
};

/* The weights add up to 1000. An operation that finds its slot empty fills it instead. */
static void operate(void)
{
	const struct operation *operation = operations;
	struct slot *slot = &slots[stress_below(is_onlooker ? 2 : NR_SLOTS)];

	for (unsigned int pick = stress_below(1000); pick >= operation->weight; operation++)
		pick -= operation->weight;

	if (operation->needs == OPEN_SLOT && !slot->is_open)
		open_slot(slot);
	else if (operation->needs != WORKERS_ONLY || !is_onlooker)
		operation->run(slot);
}

/* It exits with events open and mapped, which is one more thing to try. */
void worker_run(u64 count)
{
	while (count--) {
		operate();
		stress->operations++;
	}
	_exit(0);
}

void onlooker_run(void)
{
	is_onlooker = true;
	for (;;) {
		operate();
		usleep(1000);
		check_access(NULL);
	}
}
