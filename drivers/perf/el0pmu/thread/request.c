// SPDX-License-Identifier: GPL-2.0-only
/* What a thread can ask of the device, once its request has been checked. */

#include "../counters/own.h"
#include "../internals/scheduler.h"
#include "request.h"

/* Interrupts must be off. */
static void lay_out_current(struct el0pmu_thread *thread)
{
	el0pmu_thread_lay_out(el0pmu_this_cpu(), &thread->sets, false);
}

static int add_set(struct el0pmu_thread *thread, struct el0pmu_set *set)
{
	struct el0pmu_cpu *cpu;
	int index;

	local_irq_disable();
	cpu = el0pmu_this_cpu();
	el0pmu_hold(cpu);
	index = el0pmu_sets_add(&thread->sets, set);
	el0pmu_unhold(cpu);

	if (index >= 0) {
		lay_out_current(thread);
		if (!el0pmu_sets_confirm(set)) {
			el0pmu_sets_remove(&thread->sets, index, set);
			lay_out_current(thread);
			index = -EBUSY;
		}
	}
	local_irq_enable();
	return index;
}

static int open_locked(u64 address, const struct el0pmu_config *configs, unsigned int size,
		       bool watches_switches, struct el0pmu_pinned_view *view)
{
	struct el0pmu_thread *thread;
	int index;

	if (el0pmu_view_find(address))
		return -EEXIST;

	index = el0pmu_view_create_set(view, configs, size, watches_switches);
	if (index)
		return index;

	thread = el0pmu_thread_get_current();
	if (IS_ERR(thread))
		return PTR_ERR(thread);
	if (thread->sets.loan.kind == EL0PMU_LOAN_OF_PMU)
		return -EALREADY;

	index = add_set(thread, view->set);
	if (index >= 0)
		el0pmu_view_enter(view, thread, index);
	el0pmu_thread_put_if_empty(thread);
	return min(index, 0);
}

/**
 * el0pmu_request_open() - start a set in the calling thread
 * @address: its view's
 * @configs: its events
 * @size: how many there are
 * @watches_switches: the view is to report switches
 *
 * Return: 0, -EBUSY if it cannot have its counters now, -EALREADY if the thread
 * has the whole PMU, or another error.
 */
int el0pmu_request_open(u64 address, const struct el0pmu_config *configs, unsigned int size,
			bool watches_switches)
{
	/* A page fault can take as long as the caller likes, so it comes before the lock. */
	struct el0pmu_pinned_view *view = el0pmu_view_pin(address);
	int err;

	if (IS_ERR(view))
		return PTR_ERR(view);

	mutex_lock(&el0pmu_threads_lock);
	err = open_locked(address, configs, size, watches_switches, view);
	mutex_unlock(&el0pmu_threads_lock);
	if (err)
		el0pmu_view_free(view);
	return err;
}

static void lay_out_if_running(void *argument)
{
	struct el0pmu_thread *thread = argument;

	if (el0pmu_this_cpu()->counters.lot.running == &thread->sets)
		lay_out_current(thread);
}

/**
 * el0pmu_request_close() - end a set of any thread of the calling process
 * @address: its view's
 *
 * When this returns, the set has no counters, its view is not written again,
 * and its thread has no access on its account.
 *
 * Return: 0, or -ENOENT if there is no such set.
 */
int el0pmu_request_close(unsigned long address)
{
	struct el0pmu_pinned_view *view;
	struct el0pmu_thread *thread;

	mutex_lock(&el0pmu_threads_lock);
	view = el0pmu_view_find(address);
	if (view) {
		thread = view->thread;
		el0pmu_sets_remove(&thread->sets, view->index, view->set);
		el0pmu_task_call_on_cpu(thread->task, lay_out_if_running, thread);
		el0pmu_view_free(view);
		el0pmu_thread_put_if_empty(thread);
	}
	mutex_unlock(&el0pmu_threads_lock);
	return view ? 0 : -ENOENT;
}

/**
 * el0pmu_request_resume() - take note of a set's loss, so that it can be read again
 * @address: its view's
 *
 * Return: 0, -EBUSY if it is still without counters, or -ENOENT unless the
 * calling thread has such a set.
 */
int el0pmu_request_resume(unsigned long address)
{
	struct el0pmu_pinned_view *view;
	struct el0pmu_cpu *cpu;
	int err = -ENOENT;

	mutex_lock(&el0pmu_threads_lock);
	view = el0pmu_view_find(address);
	if (view && view->thread->task == current) {
		local_irq_disable();
		cpu = el0pmu_this_cpu();
		el0pmu_hold(cpu);
		el0pmu_sets_forgive(&view->thread->sets, view->set);
		el0pmu_unhold(cpu);
		lay_out_current(view->thread);
		err = el0pmu_sets_confirm(view->set) ? 0 : -EBUSY;
		local_irq_enable();
	}
	mutex_unlock(&el0pmu_threads_lock);
	return err;
}

/* Gives the thread one loan for another. Returns true if it has the new one on the hardware. */
static bool swap_loan(struct el0pmu_thread *thread, struct el0pmu_loan *loan,
		      const struct el0pmu_image *image)
{
	struct el0pmu_loan old;
	bool lent;

	local_irq_disable();
	el0pmu_thread_leave(el0pmu_this_cpu());
	old = thread->sets.loan;
	el0pmu_sets_lend(&thread->sets, loan, image);
	lay_out_current(thread);
	lent = thread->sets.lent;
	local_irq_enable();

	*loan = old;
	return lent;
}

static int lend_locked(struct el0pmu_thread *thread, const struct el0pmu_loan *wanted)
{
	bool whole = wanted->kind == EL0PMU_LOAN_OF_PMU;
	struct el0pmu_loan loan = *wanted;
	struct el0pmu_image image = { };
	int err;

	if (thread->sets.loan.kind == EL0PMU_LOAN_OF_PMU ||
	    (whole && el0pmu_sets_have_any(&thread->sets)))
		return -EALREADY;

	err = el0pmu_loan_get(&loan);
	if (err)
		return err;

	err = whole ? el0pmu_own_register(&image, loan.type) : 0;
	if (!err && !swap_loan(thread, &loan, &image)) {
		swap_loan(thread, &loan, NULL);
		if (whole)
			el0pmu_own_unregister();
		err = -EBUSY;
	}

	/* This is now whichever loan the thread does not have. */
	el0pmu_loan_put(&loan);
	return err;
}

/**
 * el0pmu_request_loan() - lend the calling thread the cycle counter or the whole PMU
 * @loan: which. It replaces a loan of the cycle counter.
 *
 * Return: 0, -EBUSY if pinned events are in the way, -EALREADY if the thread
 * has the whole PMU, or asks for it while it has sets, or another error.
 */
int el0pmu_request_loan(const struct el0pmu_loan *loan)
{
	struct el0pmu_thread *thread;
	int err;

	mutex_lock(&el0pmu_threads_lock);
	thread = el0pmu_thread_get_current();
	err = PTR_ERR_OR_ZERO(thread);
	if (!err) {
		err = lend_locked(thread, loan);
		el0pmu_thread_put_if_empty(thread);
	}
	mutex_unlock(&el0pmu_threads_lock);
	return err;
}
