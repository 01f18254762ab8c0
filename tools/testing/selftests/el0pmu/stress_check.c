// SPDX-License-Identifier: GPL-2.0-only
/* The access and the counts that a worker's events entitle it to. */
#include <unistd.h>

#include "lib/el0.h"
#include "lib/task.h"
#include "stress.h"

struct stress *stress;
struct slot slots[NR_SLOTS];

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

enum answer access_due(enum relative who)
{
	enum answer due = who == SELF && worker_has_set() ? YES : NO;

	for_each_slot(slot)
		if (access_from(slot, who) > due)
			due = access_from(slot, who);
	return due;
}

static void describe(const char *title, struct slot *slot)
{
	struct perf_event_attr *attr = &slot->attr;

	note("%s: type %u config %#llx config1 %#llx period %llu CPU %d cgroup %d%s%s%s%s%s%s",
	     title, attr->type, attr->config, attr->config1, attr->sample_period, slot->cpu,
	     slot->cgroup, slot->per_cpu ? " per-CPU" : "", attr->pinned ? " pinned" : "",
	     attr->inherit ? " inherit" : "", slot->is_leader ? "" : " member",
	     slot->counter.page ? " mapped" : "", attr->disabled ? " opened disabled" : "");
}

static void describe_slots(void)
{
	note("on CPU %d, global_cycles %d, unloading %d, phase %u, pinned cgroups %d, a set %d",
	     sched_getcpu(), stress->global_changes % 2, stress->unloading, stress->phase,
	     stress->pins_cgroups, worker_has_set());
	for_each_slot(slot)
		if (slot->is_open)
			describe("open", slot);
}

_Noreturn void fail_count(struct slot *slot, const char *what, u64 count, u64 bound)
{
	describe_slots();
	describe("at fault", slot);
	fail("%s: %llu against %llu", what, count, bound);
}

void require_access(int (*probe)(void), enum answer due)
{
	unsigned int changes = stress->global_changes;
	int access = probe();
	bool global = changes % 2 || changes != stress->global_changes;
	bool has_none = access == ACCESS_NONE || (global && access == ACCESS_CYCLES);
	/* Access that may come can do so between the probe's two reads. */
	bool has_reads = access == ACCESS_READ || (due == MAYBE && access == ACCESS_EVENTS);

	if (has_none ? due == YES && !stress->may_wedge : due == NO || !has_reads) {
		describe_slots();
		fail("%s has access %d, and %s", probe == el0_access ? "the task" : "its child or thread",
		     access, due == NO ? "none is due" : "reads are due");
	}
	if (has_none)
		stress->access_checks++;
}

/* Returns false for a pinned event that has lost its counter. */
bool try_reading(struct slot *slot, struct reading *reading)
{
	ssize_t size = read(slot->counter.fd, reading, sizeof(*reading));

	REQUIRE(size == sizeof(*reading) || (!size && slot->attr.pinned));
	return size;
}

/* A count never falls, and never grows faster than the CPU runs. */
static bool take_reading(struct slot *slot)
{
	u64 most, start = now_ns(), ran;
	struct reading now, later;

	if (!try_reading(slot, &now))
		return false;
	/* read(2) takes no lock: an overflow can add to a CPU's count after the time was taken. */
	later = now;
	if (slot->per_cpu && !try_reading(slot, &later))
		return false;
	ran = later.running - slot->last.running;
	/* The core's times for a cgroup can be far out, and a software clock drifts from them. */
	if (slot->cgroup >= 0 || slot->attr.type == PERF_TYPE_SOFTWARE)
		ran = now_ns() - slot->last_ns;
	most = slot->last.count + most_in(ran + MILLION / 10);
	if (stress->check_counts && now.count < slot->last.count)
		fail_count(slot, "a count fell", now.count, slot->last.count);
	if (stress->check_counts && now.count > most)
		fail_count(slot, "a count outran its time", now.count, most);
	slot->last = now;
	slot->last_ns = start;
	return true;
}

void check_el0_read(struct slot *slot)
{
	u64 before = slot->last.count, count;
	bool meaningful = !slot->per_cpu || sched_getcpu() == slot->cpu;

	if (!slot->counter.page || !is_reader(slot) || slot->ours != YES || stress->may_wedge)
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

void check_count(struct slot *slot)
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
	if (!machine.icount && slot->counter.event != INSTRUCTIONS)
		work = 1;
	if (slot->last.count - before.count < work)
		fail_count(slot, "work was lost", slot->last.count - before.count, work);
	stress->count_checks++;
}
