/* SPDX-License-Identifier: GPL-2.0-only */
/* The views of all sets, by which a process names them. */
#ifndef EL0PMU_THREAD_VIEW_H
#define EL0PMU_THREAD_VIEW_H

#include "switch.h"

/**
 * struct el0pmu_pinned_view - a set's view, kept in memory and mapped in the kernel
 * @node: in the table of all views, by @mm and @address
 * @sibling: in @thread's list
 * @mm: has a reference, so that no other process can come to have this pointer
 * @address: where the process has it
 * @page: its page
 * @set: the set
 * @thread: whose set it is
 * @index: its place in @thread's table, for as long as it has one
 */
struct el0pmu_pinned_view {
	struct hlist_node node;
	struct list_head sibling;
	struct mm_struct *mm;
	unsigned long address;
	struct page *page;
	struct el0pmu_set *set;
	struct el0pmu_thread *thread;
	unsigned int index;
};

/* Covers the views, and every change to a thread but those that it makes at exit, exec and fork. */
extern struct mutex el0pmu_threads_lock;

struct el0pmu_pinned_view *el0pmu_view_pin(u64 address);
int el0pmu_view_create_set(struct el0pmu_pinned_view *view, const struct el0pmu_config *configs,
			   unsigned int size, bool watches_switches);
void el0pmu_view_enter(struct el0pmu_pinned_view *view, struct el0pmu_thread *thread,
		       unsigned int index);
struct el0pmu_pinned_view *el0pmu_view_find(unsigned long address);
void el0pmu_view_free(struct el0pmu_pinned_view *view);
void el0pmu_views_free_ended(struct el0pmu_thread *thread);

/* False once the set's thread has exited or called exec. */
static inline bool el0pmu_view_is_live(const struct el0pmu_pinned_view *view)
{
	return el0pmu_sets_have(&view->thread->sets, view->index, view->set);
}

#endif /* EL0PMU_THREAD_VIEW_H */
