// SPDX-License-Identifier: GPL-2.0-only
/* Opening random events, and what a worker does with them. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/cgroup.h"
#include "stress.h"

enum trait {
	SOFTWARE, KERNELS, PLAIN, MEMBER, PINNED, INHERIT, PER_CPU, PER_CGROUP, NR_TRAITS
};

/* How many events in a hundred have each trait. */
static unsigned int percent[NR_TRAITS] = {
	[SOFTWARE] = 15, [KERNELS] = 33, [PLAIN] = 25, [MEMBER] = 50,
	[PINNED] = 12, [INHERIT] = 25, [PER_CPU] = 16, [PER_CGROUP] = 6,
};

/* The one CPU on which this worker may pin a cgroup event of the kernel's driver, or -1. */
static int cgroup_cpu;

/* An onlooker has no event of el0pmu's, and so lives through every unload. */
static bool avoids_el0pmu;

/* Half of the workers favour some traits and lack others, to meet rare mixtures sooner. */
void events_choose_style(int own_cpu, bool is_onlooker)
{
	cgroup_cpu = own_cpu;
	avoids_el0pmu = is_onlooker;
	if (is_onlooker || one_in(2))
		return;
	for (enum trait trait = 0; trait < NR_TRAITS; trait++)
		percent[trait] = random_percent();
	percent[SOFTWARE] /= 2;
	percent[PER_CGROUP] /= 2;
}

static bool has(enum trait trait)
{
	return random_below(100) < percent[trait];
}

/*
 * A per-CPU leader is in no context if its CPU has been offline, or was still coming
 * up at the open. A member that joins it is left with a dangling pointer. That is the
 * perf core's fault, and happens with software events too.
 */
static bool may_be_detached(const struct slot *leader)
{
	return leader->per_cpu &&
	       (leader->hotplug_changes % 2 || leader->hotplug_changes != stress->hotplug_changes);
}

/* Returns a descriptor or a negative errno. The slot says where, but for the task. */
static int try_open(struct slot *slot, pid_t task, const struct slot *leader)
{
	/* A cgroup event that is opened as its CPU comes up upsets the core until reboot. */
	bool spares_cgroups = slot->cgroup >= 0 && !stress->may_wedge;
	bool holds_off_cpus = spares_cgroups || (leader && leader->per_cpu);
	int fd, group = leader ? leader->counter.fd : -1;

	slot->hotplug_changes = stress->hotplug_changes;
	/* The core refuses an offline CPU, so it is enough that none returns meanwhile. */
	stress->holding_off_cpus += holds_off_cpus;
	if ((leader && may_be_detached(leader)) || (spares_cgroups && stress->hotplug_changes % 2))
		fd = -ENODEV;
	else if (slot->cgroup >= 0)
		fd = cgroup_event_try(&slot->attr, slot->cgroup, slot->cpu, group);
	else
		fd = event_try(&slot->attr, slot->per_cpu ? -1 : task, slot->cpu, group);
	stress->holding_off_cpus -= holds_off_cpus;
	return fd;
}

static struct slot *choose_leader(void)
{
	struct slot *slot = &slots[random_below(NR_SLOTS)];

	for (int tries = 0; tries < 3 && !slot->is_open; tries++)
		slot = &slots[random_below(NR_SLOTS)];

	if (may_be_detached(slot))
		return NULL;
	return slot->is_open && slot->is_leader && slot->ours != MAYBE ? slot : NULL;
}

static void choose_place(struct slot *slot, const struct slot *leader)
{
	if (leader) {
		slot->cgroup = leader->cgroup;
		slot->per_cpu = leader->per_cpu;
		slot->cpu = leader->cpu;
		slot->attr.inherit = leader->attr.inherit;
		return;
	}
	slot->cgroup = has(PER_CGROUP) ? (int)random_below(NR_CGROUPS) : -1;
	slot->per_cpu = slot->cgroup >= 0 || has(PER_CPU);
	slot->cpu = slot->per_cpu || one_in(8) ? random_cpu() : -1;
	slot->attr.inherit = slot->cpu < 0 && has(INHERIT);
	slot->attr.pinned = has(PINNED);
}

/* While cgroup events are pinned on it, the kernel's driver must never run out by itself. */
static bool kernel_may_count(const struct slot *slot, const struct slot *leader)
{
	if (!machine_has(NEED_HOST))
		return false;
	if (leader && leader->has_software && slot->attr.inherit && !stress->inherits_mixed)
		return false;
	if (stress->may_wedge)
		return true;
	if (slot->cgroup >= 0 && (leader ?: slot)->attr.pinned)
		return false;
	return !stress->pins_cgroups || avoids_el0pmu;
}

static void use_software(struct slot *slot)
{
	slot->attr.type = PERF_TYPE_SOFTWARE;
	slot->attr.config = slot->per_cpu ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK;
	slot->attr.config1 = 0;
	slot->attr.sample_period = 0;
}

static void use_kernel(struct slot *slot, unsigned int type)
{
	slot->attr.type = type;
	slot->attr.config1 = 0;
}

static void use_el0pmu(struct slot *slot)
{
	slot->ours = YES;
	if (has(PLAIN))
		slot->attr.config1 = 0;
	/* A generic event for one CPU stays the kernel's if that CPU has been offline all along. */
	else if (slot->is_leader && slot->cpu < 0 && !stress->pins_cgroups && one_in(4))
		slot->attr.type = PERF_TYPE_RAW;
	if (one_in(2))
		slot->attr.config1 |= EL0PMU_LONG;
}

static void choose_driver(struct slot *slot, const struct slot *leader)
{
	unsigned int type = leader ? leader->member_type : PERF_TYPE_SOFTWARE;
	bool kernels;

	if (type == PERF_TYPE_SOFTWARE) {
		kernels = avoids_el0pmu || (has(KERNELS) && kernel_may_count(slot, leader));
		type = stress->host_types[slot->cpu < 0 ? random_cpu() : slot->cpu];
	} else {
		kernels = type != machine.type;
	}

	if (has(SOFTWARE) || (kernels && !kernel_may_count(slot, leader)))
		use_software(slot);
	else if (kernels)
		use_kernel(slot, type);
	else
		use_el0pmu(slot);
}

/* The one kind of event that a worker gives the kernel's driver in such a round. */
static bool pin_cgroup(struct slot *slot)
{
	if (!stress->pins_cgroups || slot != slots || !slot->is_leader || cgroup_cpu < 0)
		return false;
	slot->cgroup = random_below(NR_CGROUPS);
	slot->per_cpu = true;
	slot->cpu = cgroup_cpu;
	slot->attr.pinned = 1;
	use_kernel(slot, stress->host_types[slot->cpu]);
	return true;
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

void open_slot(struct slot *slot)
{
	struct slot *leader = has(MEMBER) ? choose_leader() : NULL;
	int fd;

	*slot = (struct slot) {
		.attr = *ATTR(one_in(2) ? machine.work : CYCLES, .disabled = one_in(6)),
		.is_leader = !leader,
		.member_type = PERF_TYPE_SOFTWARE,
		.last_ns = now_ns(),
	};
	if (machine_has(NEED_SAMPLING) && one_in(6))
		slot->attr.sample_period = MILLION / 2 + random_below(MILLION);
	if (!pin_cgroup(slot)) {
		choose_place(slot, leader);
		choose_driver(slot, leader);
	}

	fd = try_open(slot, 0, leader);
	if (fd < 0 && !is_fair_refusal(slot, -fd))
		fail_count(slot, "an open failed with this errno", -fd, 0);
	if (slot->attr.type == PERF_TYPE_RAW && stress->unloading)
		slot->ours = MAYBE;
	slot->counter = (struct counter) { fd, slot->attr.config };
	slot->is_open = fd >= 0;
	if (slot->is_open && slot->attr.type == PERF_TYPE_SOFTWARE)
		(leader ?: slot)->has_software = true;
	else if (slot->is_open)
		(leader ?: slot)->member_type = slot->ours ? machine.type : slot->attr.type;
}

void close_slot(struct slot *slot)
{
	counter_close(&slot->counter);
	slot->is_open = false;
}

void map_or_unmap(struct slot *slot)
{
	if (slot->counter.page)
		counter_unmap(&slot->counter);
	else if (!slot->attr.inherit)
		counter_map(&slot->counter);
	check_el0_read(slot);
}

/* Most of these fail. None may leave a trace. */
void map_nonsense(struct slot *slot)
{
	size_t size = (1 + random_below(5)) * getpagesize();
	void *address = mmap(NULL, size, one_in(2) ? PROT_READ : PROT_READ | PROT_WRITE,
			     one_in(8) ? MAP_PRIVATE : MAP_SHARED, slot->counter.fd,
			     one_in(4) ? getpagesize() : 0);

	if (address != MAP_FAILED)
		REQUIRE(!munmap(address, size));
	check_el0_read(slot);
}

void enable(struct slot *slot)
{
	counter_enable(&slot->counter);
	check_el0_read(slot);
}

void disable(struct slot *slot)
{
	counter_disable(&slot->counter);
	check_el0_read(slot);
}

void reset(struct slot *slot)
{
	counter_reset(&slot->counter);
	slot->last.count = 0;
	/* Whatever children have added stays in the count. */
	if (slot->attr.inherit && !try_reading(slot, &slot->last))
		close_slot(slot);
	else
		check_el0_read(slot);
}

void change_period(struct slot *slot)
{
	u64 period = MILLION / 2 + random_below(MILLION);

	if (slot->attr.sample_period)
		counter_ioctl(&slot->counter, PERF_EVENT_IOC_PERIOD, (unsigned long)&period);
	check_el0_read(slot);
}

static u64 sparse_bits(void)
{
	return one_in(4) ? BIT(random_below(64)) : 0;
}

static void garble(struct perf_event_attr *attr)
{
	static const unsigned int types[] = {
		PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE, PERF_TYPE_RAW,
	};

	*attr = *ATTR(random_below(0x40) | sparse_bits(),
		      .type = one_in(2) ? machine.type : random_of(types),
		      .config1 = random_below(4) | sparse_bits(), .config2 = sparse_bits(),
		      .sample_period = one_in(4) ? MILLION | sparse_bits() : 0,
		      .sample_type = sparse_bits(), .precise_ip = one_in(8),
		      .disabled = stress->pins_cgroups || one_in(2), .inherit = one_in(2),
		      .exclusive = one_in(8), .exclude_user = one_in(2),
		      .exclude_kernel = one_in(2), .exclude_hv = one_in(2),
		      .exclude_idle = one_in(8), .exclude_host = one_in(4),
		      .exclude_guest = one_in(4));
}

/* A garbled event, or a sound one that pays no heed to where its leader is. */
static struct slot open_stray(pid_t task, const struct slot *leader)
{
	struct slot stray = { .attr = *ATTR(CYCLES), .cgroup = -1, .per_cpu = one_in(4) };

	if (one_in(3))
		garble(&stray.attr);
	else if (one_in(2))
		use_software(&stray);
	stray.cpu = stray.per_cpu ? random_cpu() : -1;
	stray.counter.fd = try_open(&stray, task, leader);
	return stray;
}

/* Anything may be refused. What is accepted must go again without a trace. */
void open_nonsense_on(pid_t task, pid_t second_task)
{
	struct slot second, first = open_stray(task, one_in(2) ? choose_leader() : NULL);

	if (first.counter.fd < 0)
		return;
	second = open_stray(second_task, &first);
	close(first.counter.fd);
	if (second.counter.fd >= 0)
		close(second.counter.fd);
}
