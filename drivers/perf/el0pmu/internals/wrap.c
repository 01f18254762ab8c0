// SPDX-License-Identifier: GPL-2.0-only
/*
 * Putting our wrappers in the place of armpmu's callbacks, and taking them out.
 *
 * This relies on armpmu's structures being writable, and on armpmu touching the
 * registers only in these callbacks, in its stop and in its sysctl. The wrapper
 * of event_init is always in. The others are in only while we have events or
 * thread counters, so that an idle module is not on armpmu's counting paths.
 *
 * All but event_init are called with interrupts off, so a round of IPIs waits
 * for those that are running.
 */

#include "armpmu.h"
#include "demand.h"

struct arm_pmu el0pmu_arm_pmu;
struct el0pmu_armpmu_callbacks el0pmu_armpmu_real;

static const struct el0pmu_armpmu_callbacks *wrappers;

/* The demand's lock covers changes to these. */
static DEFINE_PER_CPU(struct arm_pmu *, adopted);
static struct pmu *oldest, *newest;

/**
 * el0pmu_armpmu_share() - say what armpmu is to call, before any PMU is adopted
 * @sharing: the functions
 */
void el0pmu_armpmu_share(const struct el0pmu_sharing *sharing)
{
	wrappers = &sharing->wrappers;
	el0pmu_arm_pmu.read_counter = sharing->read_counter;
	el0pmu_arm_pmu.write_counter = sharing->write_counter;
	el0pmu_arm_pmu.enable = sharing->enable;
	el0pmu_arm_pmu.disable = sharing->disable;
}

static void set_counting_callbacks(struct arm_pmu *armpmu, const struct el0pmu_armpmu_callbacks *to)
{
	WRITE_ONCE(armpmu->pmu.add, to->add);
	WRITE_ONCE(armpmu->disable, to->disable);
	WRITE_ONCE(armpmu->start, to->start);
	WRITE_ONCE(armpmu->reset, to->reset);
}

static void wrap(struct arm_pmu *armpmu)
{
	if (armpmu->pmu.add == wrappers->add)
		return;

	/* No CPU may take a hold in pmu_disable, and then find a pmu_enable that keeps it. */
	WRITE_ONCE(armpmu->pmu.pmu_enable, wrappers->pmu_enable);
	kick_all_cpus_sync();

	WRITE_ONCE(armpmu->pmu.pmu_disable, wrappers->pmu_disable);
	WRITE_ONCE(armpmu->handle_irq, wrappers->handle_irq);
	set_counting_callbacks(armpmu, wrappers);
}

static void unwrap(struct arm_pmu *armpmu)
{
	if (armpmu->pmu.add != wrappers->add)
		return;

	/* The holds end before the pmu_enable that ends them goes. */
	WRITE_ONCE(armpmu->handle_irq, el0pmu_armpmu_real.handle_irq);
	WRITE_ONCE(armpmu->pmu.pmu_disable, el0pmu_armpmu_real.pmu_disable);
	kick_all_cpus_sync();

	WRITE_ONCE(armpmu->pmu.pmu_enable, el0pmu_armpmu_real.pmu_enable);
	set_counting_callbacks(armpmu, &el0pmu_armpmu_real);
}

static void apply_to_adopted(void (*action)(struct arm_pmu *armpmu))
{
	int cpu;

	for_each_possible_cpu(cpu) {
		if (per_cpu(adopted, cpu))
			action(per_cpu(adopted, cpu));
	}
}

/*
 * The core opens a bracket only with interrupts off, so one that an IPI finds
 * open has been left so, as el0pmu_bracket_opened() explains. The core would go
 * on to add armpmu's events without a bracket, and so without our hold.
 */
static void close_forgotten_bracket(void *unused)
{
	struct el0pmu_kernel *kernel = &el0pmu_this_cpu()->kernel;

	if (kernel->armpmu && *kernel->armpmu_bracket.depth) {
		*kernel->armpmu_bracket.depth = 0;
		el0pmu_armpmu_real.pmu_enable(kernel->armpmu);
	}
}

static int wrap_all(void)
{
	apply_to_adopted(wrap);
	on_each_cpu(close_forgotten_bracket, NULL, true);
	/* Until now, armpmu has been using the counters without our knowledge. */
	on_each_cpu(el0pmu_upcalls.tidy, NULL, true);
	return 0;
}

static void unwrap_all(void)
{
	on_each_cpu(el0pmu_upcalls.tidy, NULL, true);
	apply_to_adopted(unwrap);
}

static DEFINE_EL0PMU_DEMAND(wrapping, wrap_all, unwrap_all);

/**
 * el0pmu_armpmu_get() - keep armpmu wrapped, for as long as we may use a counter
 */
void el0pmu_armpmu_get(void)
{
	el0pmu_demand_get(&wrapping);
}

/**
 * el0pmu_armpmu_put() - undo el0pmu_armpmu_get(); takes no lock
 */
void el0pmu_armpmu_put(void)
{
	el0pmu_demand_put(&wrapping);
}

static void note_real_callbacks(struct arm_pmu *armpmu)
{
	el0pmu_armpmu_real = (struct el0pmu_armpmu_callbacks){
		.event_init = armpmu->pmu.event_init,
		.add = armpmu->pmu.add,
		.pmu_enable = armpmu->pmu.pmu_enable,
		.pmu_disable = armpmu->pmu.pmu_disable,
		.handle_irq = armpmu->handle_irq,
		.disable = armpmu->disable,
		.start = armpmu->start,
		.reset = armpmu->reset,
	};
	/* The wrappers read these with no barrier of their own. */
	kick_all_cpus_sync();
}

/**
 * el0pmu_armpmu_adopt() - wrap a PMU's callbacks from now on, as needed
 * @armpmu: a PMU of the PMUv3 driver
 *
 * Return: false if its callbacks are not those of the PMUs adopted before.
 */
bool el0pmu_armpmu_adopt(struct arm_pmu *armpmu)
{
	struct pmu *pmu = &armpmu->pmu;
	int cpu;

	if (oldest && pmu->event_init != wrappers->event_init &&
	    armpmu->handle_irq != el0pmu_armpmu_real.handle_irq)
		return false;

	/* A PMU with no CPU yet would never be unwrapped. A scout will find it later. */
	if (cpumask_empty(&armpmu->supported_cpus))
		return true;

	mutex_lock(&wrapping.lock);
	if (!oldest)
		note_real_callbacks(armpmu);
	/* The core numbers PMUs in the order of their registration. */
	if (!newest || pmu->type > newest->type)
		WRITE_ONCE(newest, pmu);
	if (!oldest || pmu->type < oldest->type)
		WRITE_ONCE(oldest, pmu);

	for_each_cpu(cpu, &armpmu->supported_cpus)
		per_cpu(adopted, cpu) = armpmu;
	WRITE_ONCE(pmu->event_init, wrappers->event_init);
	if (atomic_read(&wrapping.users))
		wrap(armpmu);
	mutex_unlock(&wrapping.lock);
	return true;
}

static void abandon(struct arm_pmu *armpmu)
{
	WRITE_ONCE(armpmu->pmu.event_init, el0pmu_armpmu_real.event_init);
}

/**
 * el0pmu_armpmu_leave_all() - give every PMU its callbacks back
 *
 * A wrapper may still be running until our own PMU has been unregistered.
 */
void el0pmu_armpmu_leave_all(void)
{
	el0pmu_demand_flush(&wrapping);
	apply_to_adopted(abandon);
}

/**
 * el0pmu_armpmu_default() - the PMU that would get an event that names none
 *
 * Return: the first of armpmu's PMUs that the core asks, or NULL if it has none.
 */
struct pmu *el0pmu_armpmu_default(void)
{
	struct pmu *pmu = READ_ONCE(newest);

	return pmu && el0pmu_armpmu_is_asked_after_us(pmu) ? pmu : READ_ONCE(oldest);
}

/**
 * el0pmu_armpmu_has_clusters() - does armpmu have more than one PMU?
 *
 * Return: true if it has.
 */
bool el0pmu_armpmu_has_clusters(void)
{
	return READ_ONCE(oldest) != READ_ONCE(newest);
}

/**
 * el0pmu_armpmu_has_every_cpu() - does one of armpmu's PMUs cover the whole machine?
 * @pmu: the PMU
 *
 * Return: true if it does. Even its only PMU leaves out a cluster that was offline at boot.
 */
bool el0pmu_armpmu_has_every_cpu(const struct pmu *pmu)
{
	return cpumask_subset(cpu_possible_mask, &to_arm_pmu(pmu)->supported_cpus);
}
