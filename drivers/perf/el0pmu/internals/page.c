// SPDX-License-Identifier: GPL-2.0-only
/*
 * What we write into an event's mmap page without the core.
 *
 * struct perf_buffer is private to the core and changes often, so the page's
 * place in it is not assumed. It is found once, by the page's contents.
 */

#include <linux/mm.h>
#include <linux/slab.h>

#include "armpmu.h"
#include "page.h"

/* The word of a buffer that points to its page. Word 0 is a reference count. */
static unsigned int page_word;

static bool is_header_page(const struct perf_event_mmap_page *page)
{
	return PAGE_ALIGNED(page) && virt_addr_valid(page) &&
	       READ_ONCE_NOCHECK(page->data_offset) == PAGE_SIZE &&
	       page->size == offsetof(struct perf_event_mmap_page, __reserved) &&
	       page->cap_bit0_is_deprecated;
}

static void find_page_word(void *const *buffer)
{
	unsigned int word, words = ksize(buffer) / sizeof(*buffer);

	for (word = 1; word < words; word++) {
		if (is_header_page(READ_ONCE_NOCHECK(buffer[word]))) {
			WRITE_ONCE(page_word, word);
			return;
		}
	}
}

/* The caller is in an RCU read-side section, or has interrupts off. */
static struct perf_event_mmap_page *page_of(struct perf_event *event)
{
	void *const *buffer = (void *)READ_ONCE(event->rb);
	unsigned int word = READ_ONCE(page_word);

	return buffer && word ? buffer[word] : NULL;
}

/**
 * el0pmu_page_offer_reads() - publish the right to read, and the counter's width
 * @event: one of ours that EL0 may read
 *
 * The arch code does this where the kernel has EL0 access of its own.
 *
 * Context: inside the core's update of the page, or before the first reader.
 */
void el0pmu_page_offer_reads(struct perf_event *event)
{
	struct perf_event_mmap_page *page = page_of(event);

	if (page) {
		page->cap_user_rdpmc = 1;
		page->pmc_width = el0pmu_armpmu_is_wide(event) ? 64 : 32;
	}
}

/**
 * el0pmu_page_mapped() - prepare the page of an event that has just been mapped
 * @event: one of ours
 * @readable: EL0 may read its counter
 */
void el0pmu_page_mapped(struct perf_event *event, bool readable)
{
	unsigned long flags;

	if (unlikely(!READ_ONCE(page_word))) {
		rcu_read_lock();
		find_page_word((void *)READ_ONCE(event->rb));
		rcu_read_unlock();
	}

	if (!EL0PMU_KERNEL_HAS_RDPMC && readable) {
		/* The event may be moving between counters of two widths. */
		raw_spin_lock_irqsave(&event->ctx->lock, flags);
		el0pmu_page_offer_reads(event);
		raw_spin_unlock_irqrestore(&event->ctx->lock, flags);
	}
}

/**
 * el0pmu_page_force_retry() - make every read that has begun on this page start again
 * @event: one of ours that is on this CPU's hardware, with interrupts off
 */
void el0pmu_page_force_retry(struct perf_event *event)
{
	struct perf_event_mmap_page *page = page_of(event);

	if (likely(page))
		WRITE_ONCE(page->lock, page->lock + 2);
	else
		perf_event_update_userpage(event);
}

/**
 * el0pmu_page_switch_out() - publish the count of an event whose task stops running
 * @event: one of ours, stopped, with interrupts off
 *
 * The core's update spends most of its time on the clock fields, which only the
 * task itself can use, and the switch back in rewrites them before it can look.
 */
void el0pmu_page_switch_out(struct perf_event *event)
{
	struct perf_event_mmap_page *page = page_of(event);

	if (unlikely(!page)) {
		perf_event_update_userpage(event);
		return;
	}

	page->lock++;
	barrier();
	page->index = EL0PMU_INDEX_NONE;
	page->offset = local64_read(&event->count) + atomic64_read(&event->child_count);
	barrier();
	page->lock++;
}
