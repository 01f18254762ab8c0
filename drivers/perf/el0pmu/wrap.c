// SPDX-License-Identifier: GPL-2.0-only
/*
 * Wrappers around the host's callbacks. While we have events, they keep these true:
 *
 * 1. A slot that we claim in used_mask always has our event in events[].
 * 2. The host never passes one of our events to its own counter operations.
 * 3. Whenever the host can write a register that we shadow, the CPU is held and
 *    the shadow is dropped: a counter in add, PMCR_EL0.E in stop, PMUSERENR_EL0
 *    and the free counters in start, everything in reset.
 * 4. After the host has run, a commit restores E and our access before EL0 runs.
 * 5. The handler never runs while the CPU is held, not even as an NMI.
 * 6. On a CPU that has not joined it, a host behaves as if unwrapped.
 */

#include "demand.h"
#include "host.h"
#include "papi.h"

/* One copy serves all clusters: every PMUv3 host has the same callbacks. */
static struct {
	int (*event_init)(struct perf_event *event);
	int (*add)(struct perf_event *event, int flags);
	void (*pmu_enable)(struct pmu *pmu);
	void (*pmu_disable)(struct pmu *pmu);
	irqreturn_t (*handle_irq)(struct arm_pmu *host);
	void (*disable)(struct perf_event *event);
	void (*start)(struct arm_pmu *host);
	void (*reset)(void *host);
} real;

static struct pmu *first_host;
static DEFINE_PER_CPU(struct arm_pmu *, found_hosts);

static __always_inline void host_has_started(struct el0pmu_cpu *cpu)
{
	/* It set PMCR_EL0.E behind an ISB. */
	cpu->regs.started = true;
	cpu->regs.unsynced = false;

	/* A host with no EL0 access of its own leaves the rest alone. */
	if (!EL0PMU_KERNEL_HAS_RDPMC)
		return;

	cpu->regs.value_known &= cpu->claimed;
	cpu->access_stale = true;
	if (unlikely(cpu->global))
		cpu->host_grants = !el0pmu_in_vcpu_thread() &&
				   (read_sysreg(pmuserenr_el0) & ARMV8_PMU_USERENR_ER);
}

/* Spares the host a commit that would find nothing to do. */
static __always_inline void release_after_host(struct el0pmu_cpu *cpu)
{
	if (cpu->commit_owed || cpu->granted || (cpu->wanted & ~cpu->regs.enabled) ||
	    (cpu->wanted && !cpu->regs.started) || !list_empty(&cpu->waiting))
		el0pmu_cpu_release(cpu);
	else
		el0pmu_cpu_drop(cpu);
}

/*
 * Before 6.2 the core brackets our events too with these two callbacks, of any
 * one cluster's host. A host that has no counter here is spared the work.
 */
static void wrap_pmu_disable(struct pmu *pmu)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_cpu_pause(cpu);
	if (pmu == cpu->host) {
		if (!el0pmu_host_counters(cpu))
			return;
		cpu->regs.started = false;
	}
	real.pmu_disable(pmu);
}

static void wrap_pmu_enable(struct pmu *pmu)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	if (pmu != cpu->host || el0pmu_host_counters(cpu))
		real.pmu_enable(pmu);

	/* Nothing is held if the bracket began before the wrappers were in. */
	if (unlikely(!cpu->depth))
		return;

	/* With a shared context, this may be our only chance to see a reader arrive. */
	if (EL0PMU_SHARED_CONTEXT)
		el0pmu_cpu_release(cpu);
	else
		release_after_host(cpu);
}

static void wrap_start(struct arm_pmu *host)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	/* Only the CPU_PM notifier calls this outside a bracket. */
	if (likely(cpu->depth)) {
		real.start(host);
		host_has_started(cpu);
		return;
	}

	el0pmu_cpu_hold(cpu);
	real.start(host);
	host_has_started(cpu);
	release_after_host(cpu);
}

static void wrap_reset(void *host)
{
	real.reset(host);
	el0pmu_regs_forget_all(&el0pmu_this_cpu()->regs);
}

/* The handler throttles an event with the host's operation, not the event's. */
static void wrap_disable(struct perf_event *event)
{
	if (unlikely(el0pmu_is_ours(event)))
		el0pmu_counter_stop(el0pmu_this_cpu(), event);
	else
		real.disable(event);
}

static irqreturn_t wrap_handle_irq(struct arm_pmu *host)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();
	irqreturn_t handled;
	u64 pending;

	if (unlikely(cpu->depth)) {
		/* The line is level-triggered: it rises again when the hold ends. */
		pending = read_sysreg(pmovsset_el0) & read_sysreg(pmintenset_el1);
		write_sysreg(pending, pmintenclr_el1);
		isb();
		cpu->masked |= pending;
		return IRQ_HANDLED;
	}

	/* A straggler. The overflow flags are the owner's now. */
	if (unlikely(cpu->owner))
		return IRQ_NONE;

	el0pmu_cpu_hold(cpu);
	cpu->interrupted = true;
	handled = real.handle_irq(host);
	/* It calls the host's start directly. */
	if (handled == IRQ_HANDLED)
		host_has_started(cpu);
	release_after_host(cpu);
	return handled;
}

static __always_inline int add_to_host(struct el0pmu_cpu *cpu, struct perf_event *event, int flags)
{
	int err = real.add(event, flags);

	el0pmu_regs_forget(&cpu->regs, el0pmu_host_counters(cpu));
	return err;
}

static int wrap_add(struct perf_event *event, int flags)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();
	int err;

	if (unlikely(event->pmu != cpu->host))
		return real.add(event, flags);
	if (!el0pmu_turns_admit(cpu, event))
		return -EAGAIN;

	/* The stop that wrap_pmu_disable() skipped: a group starts when E is set. */
	if (unlikely(cpu->regs.started)) {
		real.pmu_disable(event->pmu);
		cpu->regs.started = false;
	}

	do {
		err = add_to_host(cpu, event, flags);
	} while (err == -EAGAIN && el0pmu_is_pinned(event) && el0pmu_turns_give_way(cpu));

	return err == -EAGAIN ? el0pmu_turns_contend(cpu, event) : err;
}

static bool is_only_host(struct pmu *pmu)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		if (per_cpu(found_hosts, cpu) && per_cpu(found_hosts, cpu) != to_arm_pmu(pmu))
			return false;
	}
	return true;
}

/*
 * On some cores PAPI names the host. Where that selects no cluster, it means no
 * more than PERF_TYPE_RAW. The core starts its search again when a PMU changes
 * an event's type and declines it.
 */
static bool redirect_papi(struct perf_event *event)
{
	struct pmu *host = event->pmu;

	if (event->attr.type != host->type || !el0pmu_papi_opened(event) || !is_only_host(host))
		return false;

	event->attr.type = PERF_TYPE_RAW;
	if (el0pmu_serves_generic(event))
		return true;

	event->attr.type = host->type;
	return false;
}

static int wrap_event_init(struct perf_event *event)
{
	el0pmu_disown_context(&el0pmu_pmu, event->hw.target);
	if (redirect_papi(event))
		return -ENOENT;

	/*
	 * The core offers a generic event to each PMU in turn. Where a generic
	 * event can name its PMU we come first anyway, so this one is the host's.
	 */
	if (!(event->pmu->capabilities & PERF_PMU_CAP_EXTENDED_HW_TYPE) &&
	    el0pmu_serves_generic(event))
		return -ENOENT;

	return real.event_init(event);
}

static void wrap(struct arm_pmu *host)
{
	if (host->pmu.add == wrap_add)
		return;

	/* No CPU may take a hold and then find the enable that does not release it. */
	WRITE_ONCE(host->pmu.pmu_enable, wrap_pmu_enable);
	kick_all_cpus_sync();

	WRITE_ONCE(host->pmu.pmu_disable, wrap_pmu_disable);
	WRITE_ONCE(host->pmu.add, wrap_add);
	WRITE_ONCE(host->handle_irq, wrap_handle_irq);
	WRITE_ONCE(host->disable, wrap_disable);
	WRITE_ONCE(host->start, wrap_start);
	WRITE_ONCE(host->reset, wrap_reset);
}

static void unwrap(struct arm_pmu *host)
{
	if (host->pmu.add != wrap_add)
		return;

	/* The same in reverse, and an NMI must not wait for a hold that never ends. */
	WRITE_ONCE(host->handle_irq, real.handle_irq);
	WRITE_ONCE(host->pmu.pmu_disable, real.pmu_disable);
	kick_all_cpus_sync();

	WRITE_ONCE(host->pmu.pmu_enable, real.pmu_enable);
	WRITE_ONCE(host->pmu.add, real.add);
	WRITE_ONCE(host->disable, real.disable);
	WRITE_ONCE(host->start, real.start);
	WRITE_ONCE(host->reset, real.reset);
}

static void apply_to_hosts(void (*action)(struct arm_pmu *host))
{
	int cpu;

	for_each_possible_cpu(cpu) {
		if (per_cpu(found_hosts, cpu))
			action(per_cpu(found_hosts, cpu));
	}
}

/* Unwrapped, the hosts have been using the counters without our knowledge. */
static int wrap_all(void)
{
	apply_to_hosts(wrap);
	on_each_cpu(el0pmu_cpu_tidy, NULL, true);
	return 0;
}

static void unwrap_all(void)
{
	on_each_cpu(el0pmu_cpu_tidy, NULL, true);
	apply_to_hosts(unwrap);
}

static DEFINE_EL0PMU_DEMAND(wrappers, wrap_all, unwrap_all);

/**
 * el0pmu_host_get() - keep the hosts wrapped, for as long as an event may use a counter
 */
void el0pmu_host_get(void)
{
	el0pmu_demand_get(&wrappers);
}

/**
 * el0pmu_host_put() - undo el0pmu_host_get()
 */
void el0pmu_host_put(void)
{
	el0pmu_demand_put(&wrappers);
}

static void adopt_first(struct arm_pmu *host)
{
	real.event_init = host->pmu.event_init;
	real.add = host->pmu.add;
	real.pmu_enable = host->pmu.pmu_enable;
	real.pmu_disable = host->pmu.pmu_disable;
	real.handle_irq = host->handle_irq;
	real.disable = host->disable;
	real.start = host->start;
	real.reset = host->reset;
	WRITE_ONCE(first_host, &host->pmu);
	/* The wrappers read real with no barrier of their own. */
	kick_all_cpus_sync();
}

/**
 * el0pmu_host_adopt() - wrap a host's callbacks from now on, as needed
 * @host: a PMUv3 driver
 *
 * Return: false if its callbacks are not those of the hosts adopted before.
 */
bool el0pmu_host_adopt(struct arm_pmu *host)
{
	int cpu;

	if (first_host && host->pmu.event_init != wrap_event_init &&
	    host->handle_irq != real.handle_irq)
		return false;

	mutex_lock(&wrappers.lock);
	if (!first_host)
		adopt_first(host);

	for_each_cpu(cpu, &host->supported_cpus)
		per_cpu(found_hosts, cpu) = host;
	WRITE_ONCE(host->pmu.event_init, wrap_event_init);
	if (atomic_read(&wrappers.users))
		wrap(host);
	mutex_unlock(&wrappers.lock);
	return true;
}

static void abandon(struct arm_pmu *host)
{
	WRITE_ONCE(host->pmu.event_init, real.event_init);
}

/**
 * el0pmu_host_leave_all() - give every host its callbacks back
 *
 * A wrapper may still be running until el0pmu_pmu_unregister() returns.
 */
void el0pmu_host_leave_all(void)
{
	el0pmu_demand_flush(&wrappers);
	apply_to_hosts(abandon);
}

/**
 * el0pmu_host_any() - is there a kernel driver at all?
 *
 * Return: the first host that was found, or NULL.
 */
struct pmu *el0pmu_host_any(void)
{
	return READ_ONCE(first_host);
}

/**
 * el0pmu_host_move() - have the host choose a counter for its event again
 * @cpu: this CPU, held
 * @event: a host event that is on the hardware
 * @off_cycle_counter: it has the cycle counter, and keeps it only if nothing else fits
 */
void el0pmu_host_move(struct el0pmu_cpu *cpu, struct perf_event *event, bool off_cycle_counter)
{
	int flags = event->hw.state & PERF_HES_STOPPED ? 0 : PERF_EF_START;
	int err = -EAGAIN;

	event->pmu->del(event, 0);
	if (off_cycle_counter) {
		__set_bit(el0pmu_slot(EL0PMU_CYCLE_COUNTER), cpu->used);
		err = add_to_host(cpu, event, flags);
		__clear_bit(el0pmu_slot(EL0PMU_CYCLE_COUNTER), cpu->used);
	}

	/* What it has just given up is still free. */
	if (err)
		WARN_ON_ONCE(add_to_host(cpu, event, flags));
}

/**
 * el0pmu_host_decide_access() - let the host set PMUSERENR_EL0 for its own readers
 * @cpu: this CPU, in a commit
 */
void el0pmu_host_decide_access(struct el0pmu_cpu *cpu)
{
	if (cpu->host && !cpu->owner)
		wrap_start(to_arm_pmu(cpu->host));
}
