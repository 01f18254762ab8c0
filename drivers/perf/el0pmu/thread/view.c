// SPDX-License-Identifier: GPL-2.0-only
/*
 * The views of all sets.
 *
 * A view is the caller's own memory, so it is charged already. We write it with
 * interrupts off, so its page is pinned. A thread has no more sets than the PMU
 * has counters, which bounds both that and our own memory.
 */

#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/slab.h>

#include "view.h"

DEFINE_MUTEX(el0pmu_threads_lock); /* see view.h */
static DEFINE_HASHTABLE(views, 10);

static unsigned long key_of(const struct mm_struct *mm, unsigned long address)
{
	return (unsigned long)mm + address;
}

/**
 * el0pmu_view_pin() - pin the caller's memory for a view
 * @address: the view's
 *
 * Return: the view, which has no set yet, or an ERR_PTR().
 */
struct el0pmu_pinned_view *el0pmu_view_pin(u64 address)
{
	struct el0pmu_pinned_view *view;
	int pinned;

	if (!IS_ALIGNED(address, sizeof(u64)) ||
	    offset_in_page(address) + sizeof(struct el0pmu_set_view) > PAGE_SIZE)
		return ERR_PTR(-EINVAL);

	view = kzalloc(sizeof(*view), GFP_KERNEL_ACCOUNT);
	if (!view)
		return ERR_PTR(-ENOMEM);

	pinned = pin_user_pages_fast(address & PAGE_MASK, 1, FOLL_WRITE | FOLL_LONGTERM,
				     &view->page);
	if (pinned != 1) {
		kfree(view);
		return ERR_PTR(pinned == -ENOMEM || pinned == -EINTR ? pinned : -EFAULT);
	}

	INIT_LIST_HEAD(&view->sibling);
	view->address = address;
	view->mm = current->mm;
	mmgrab(view->mm);
	atomic64_inc(&view->mm->pinned_vm);

	/* A file system does not expect its pages to change behind its back. */
	if (!PageAnon(view->page)) {
		el0pmu_view_free(view);
		return ERR_PTR(-EFAULT);
	}
	return view;
}

/**
 * el0pmu_view_create_set() - give a view its set, and clear it
 * @view: the result of el0pmu_view_pin()
 * @configs: the set's events
 * @size: how many there are
 * @watches_switches: the view is to report switches
 *
 * Return: 0 or -ENOMEM.
 */
int el0pmu_view_create_set(struct el0pmu_pinned_view *view, const struct el0pmu_config *configs,
			   unsigned int size, bool watches_switches)
{
	view->set = el0pmu_set_create(page_address(view->page) + offset_in_page(view->address),
				      configs, size, watches_switches);
	return view->set ? 0 : -ENOMEM;
}

/**
 * el0pmu_view_enter() - record that a view's set is in a thread's table
 * @view: the view
 * @thread: the thread
 * @index: the set's place in the table
 */
void el0pmu_view_enter(struct el0pmu_pinned_view *view, struct el0pmu_thread *thread,
		       unsigned int index)
{
	lockdep_assert_held(&el0pmu_threads_lock);
	view->thread = thread;
	view->index = index;
	list_add(&view->sibling, &thread->views);
	hash_add(views, &view->node, key_of(view->mm, view->address));
}

/**
 * el0pmu_view_find() - look up one of the calling process's live sets
 * @address: its view's
 *
 * Return: the view, or NULL.
 */
struct el0pmu_pinned_view *el0pmu_view_find(unsigned long address)
{
	struct el0pmu_pinned_view *view;

	lockdep_assert_held(&el0pmu_threads_lock);
	hash_for_each_possible(views, view, node, key_of(current->mm, address)) {
		if (view->mm == current->mm && view->address == address &&
		    el0pmu_view_is_live(view))
			return view;
	}
	return NULL;
}

/**
 * el0pmu_view_free() - free a view and its set
 * @view: one that was never entered, or whose set is out of its table and out of use
 */
void el0pmu_view_free(struct el0pmu_pinned_view *view)
{
	hash_del(&view->node);
	list_del(&view->sibling);
	unpin_user_pages_dirty_lock(&view->page, 1, true);
	atomic64_dec(&view->mm->pinned_vm);
	mmdrop(view->mm);
	kfree(view->set);
	kfree(view);
}

/**
 * el0pmu_views_free_ended() - free the sets that a thread's exit or exec has ended
 * @thread: the thread
 */
void el0pmu_views_free_ended(struct el0pmu_thread *thread)
{
	struct el0pmu_pinned_view *view, *next;

	lockdep_assert_held(&el0pmu_threads_lock);
	list_for_each_entry_safe(view, next, &thread->views, sibling) {
		if (!el0pmu_view_is_live(view))
			el0pmu_view_free(view);
	}
}
