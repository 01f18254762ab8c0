// SPDX-License-Identifier: GPL-2.0-only
/*
 * Keeping the core's pointers to our PMU alive, from Linux 6.2.
 *
 * A software event in a group with one of ours is put on our pmu_ctx, which
 * points to our PMU. It stays there when ours is closed, further software events
 * can join it, and the core calls our callbacks on their account. None of them
 * holds the module, and the core does not say when the last has gone.
 *
 * So when the last of our events leaves a pmu_ctx that others still use, a
 * "keeper" takes references on it and on the module. A worker waits for the
 * keeper's reference to be the only one.
 *
 * Inherited events need no keeper. A child is freed before its parent, and a
 * software child is on our pmu_ctx only if its parent is on one too.
 */

#include <linux/delay.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "context.h"

#ifdef EL0PMU_HAVE_PMU_CONTEXT

/* The worker starts soon, as the others are mostly being closed too, and then slows down. */
#define FIRST_SWEEP_DELAY	1
#define LAST_SWEEP_DELAY	HZ

/**
 * struct keeper - references on a pmu_ctx, on its context and on the module
 * @node: in keepers
 * @pmu_ctx: one of our PMU's
 */
struct keeper {
	struct list_head node;
	struct perf_event_pmu_context *pmu_ctx;
};

/* The lock covers the list and the delay. */
static DEFINE_MUTEX(keepers_lock);
static LIST_HEAD(keepers);
static unsigned long sweep_delay;

static void sweep(struct work_struct *work);
static DECLARE_DELAYED_WORK(sweeper, sweep);

/* Where a CPU's pmu_ctx is allocated, the PMU has a reference on it that is no user's. */
static int users_of(struct perf_event_pmu_context *pmu_ctx)
{
	return atomic_read_acquire(&pmu_ctx->refcount) -
	       (pmu_ctx->embedded && EL0PMU_CPU_CONTEXT_IS_ALLOCATED);
}

/*
 * The core exports no way to drop these two references, so this does what it
 * would do. A context's last reference goes only after its task has exited, and
 * by then the context holds neither the task nor a parent context.
 */
static void put_contexts(struct perf_event_pmu_context *pmu_ctx)
{
	struct perf_event_context *ctx = pmu_ctx->ctx;
	bool last;

	raw_spin_lock_irq(&ctx->lock);
	last = atomic_dec_and_test(&pmu_ctx->refcount);
	if (last) {
		list_del_init(&pmu_ctx->pmu_ctx_entry);
		pmu_ctx->ctx = NULL;
	}
	raw_spin_unlock_irq(&ctx->lock);

	if (last && !pmu_ctx->embedded)
		kfree_rcu(pmu_ctx, rcu_head);
	if (refcount_dec_and_test(&ctx->refcount))
		kfree_rcu(ctx, rcu_head);
}

/* Unloading waits for the worker, and a dying event has its own reference on the module. */
static void dismiss(struct keeper *keeper)
{
	lockdep_assert_held(&keepers_lock);
	put_contexts(keeper->pmu_ctx);
	list_del(&keeper->node);
	kfree(keeper);
	module_put(THIS_MODULE);
}

static void sweep(struct work_struct *work)
{
	struct keeper *keeper, *next;

	mutex_lock(&keepers_lock);
	list_for_each_entry_safe(keeper, next, &keepers, node) {
		if (users_of(keeper->pmu_ctx) == 1)
			dismiss(keeper);
	}

	sweep_delay = min_t(unsigned long, 2 * sweep_delay, LAST_SWEEP_DELAY);
	if (!list_empty(&keepers))
		queue_delayed_work(system_power_efficient_wq, &sweeper, sweep_delay);
	mutex_unlock(&keepers_lock);
}

static void keep(struct perf_event_pmu_context *pmu_ctx)
{
	/* An event's destruction has no way to fail. */
	struct keeper *keeper = kmalloc(sizeof(*keeper), GFP_KERNEL | __GFP_NOFAIL);

	lockdep_assert_held(&keepers_lock);
	__module_get(THIS_MODULE);
	refcount_inc(&pmu_ctx->ctx->refcount);
	atomic_inc(&pmu_ctx->refcount);
	keeper->pmu_ctx = pmu_ctx;
	list_add(&keeper->node, &keepers);

	sweep_delay = FIRST_SWEEP_DELAY;
	mod_delayed_work(system_power_efficient_wq, &sweeper, sweep_delay);
}

static struct keeper *keeper_of(const struct perf_event_pmu_context *pmu_ctx)
{
	struct keeper *keeper;

	list_for_each_entry(keeper, &keepers, node) {
		if (keeper->pmu_ctx == pmu_ctx)
			return keeper;
	}
	return NULL;
}

/* An event that is still on the context's list has its own destruction to come. */
static bool has_successor(const struct perf_event *event)
{
	struct perf_event *other;
	bool found = false;

	raw_spin_lock_irq(&event->ctx->lock);
	list_for_each_entry(other, &event->ctx->event_list, event_entry) {
		found = other->pmu == event->pmu && other->pmu_ctx == event->pmu_ctx &&
			!other->parent;
		if (found)
			break;
	}
	raw_spin_unlock_irq(&event->ctx->lock);
	return found;
}

/**
 * el0pmu_context_leave() - keep the module for whatever this event leaves behind
 * @event: one of ours that is being destroyed, and still holds the module
 */
void el0pmu_context_leave(struct perf_event *event)
{
	struct perf_event_pmu_context *pmu_ctx = event->pmu_ctx;
	struct keeper *keeper;

	/* With no user but this event, there is no leader left for a software event to join. */
	if (!pmu_ctx || event->parent || users_of(pmu_ctx) == 1 || has_successor(event))
		return;

	mutex_lock(&keepers_lock);
	keeper = keeper_of(pmu_ctx);
	if (!keeper)
		keep(pmu_ctx);
	else if (users_of(pmu_ctx) == 2)
		dismiss(keeper);
	mutex_unlock(&keepers_lock);
}

/* A pmu_ctx is made for an event and goes with the last, so there is nothing to prepare. */
int el0pmu_context_prepare(struct perf_event *event)
{
	return 0;
}

bool el0pmu_core_keeps_pmu(struct pmu *pmu)
{
	return false;
}

void el0pmu_bracket_init(struct el0pmu_bracket *bracket, struct pmu *pmu, int cpu)
{
#ifdef EL0PMU_HAVE_PMU_DISABLE_COUNT
	bracket->depth = per_cpu_ptr(pmu->pmu_disable_count, cpu);
#else
	bracket->depth = &el0pmu_cpu_context(pmu, cpu)->pmu_disable_count;
#endif
#ifdef EL0PMU_HAVE_PMU_CGROUPS
	bracket->cgroups = &el0pmu_cpu_context(pmu, cpu)->epc.nr_cgroups;
#endif
}

/**
 * el0pmu_stray_pmus() - find the software PMUs that have hardware groups to rotate
 * @pmus: receives them
 * @room: its size
 *
 * In some kernels, a child's copy of a group that a software event leads is on
 * the leader's pmu_ctx, and not on that of its hardware members.
 *
 * Context: interrupts off.
 * Return: how many the running task has.
 */
unsigned int el0pmu_stray_pmus(struct pmu **pmus, unsigned int room)
{
	struct perf_event_context *ctx = el0pmu_task_context(current);
	struct perf_event_pmu_context *pmu_ctx;
	unsigned int found = 0;

	if (!ctx)
		return 0;

	raw_spin_lock(&ctx->lock);
	list_for_each_entry(pmu_ctx, &ctx->pmu_ctx_list, pmu_ctx_entry) {
		if (pmu_ctx->rotate_necessary && pmu_ctx->pmu->task_ctx_nr == perf_sw_context &&
		    found < room)
			pmus[found++] = pmu_ctx->pmu;
	}
	raw_spin_unlock(&ctx->lock);
	return found;
}

/**
 * el0pmu_context_unregister() - unregister a PMU that no event or keeper uses
 * @pmu: one of ours
 */
void el0pmu_context_unregister(struct pmu *pmu)
{
	int cpu;

	cancel_delayed_work_sync(&sweeper);

	/* The core frees the multiplexing timers without cancelling them. */
	for_each_possible_cpu(cpu)
		hrtimer_cancel(&el0pmu_cpu_context(pmu, cpu)->hrtimer);

#ifdef EL0PMU_HAVE_UNREGISTER_RESULT
	/* A dying event leaves the PMU's list just after it drops the module. */
	while (perf_pmu_unregister(pmu) == -EBUSY)
		usleep_range(1000, 2000);
#else
	perf_pmu_unregister(pmu);
#endif
}

#endif /* EL0PMU_HAVE_PMU_CONTEXT */
