// SPDX-License-Identifier: GPL-2.0-only
/*
 * Our events on counters: claiming, starting, reading, stopping and freeing.
 * Every function here runs on the CPU that it is given, while that is held.
 * The small steps are inlined into add and free, which are a switch's whole cost.
 */

#include "alloc.h"
#include "count.h"
#include "host.h"
#include "papi.h"

static bool is_wide(const struct perf_event *event)
{
	return event->hw.flags & ARMPMU_EVT_64BIT;
}

/**
 * el0pmu_counter_read() - read an event's counter, and leave its count alone
 * @cpu: this CPU
 * @event: an event that has a counter
 *
 * Return: the raw value, sign-extended.
 */
__always_inline s64 el0pmu_counter_read(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	s64 raw = el0pmu_count_extend(el0pmu_regs_read(&cpu->regs, event->hw.idx), is_wide(event));

	el0pmu_papi_notice_reset(event, EL0PMU_PAPI_RAW);
	event->hw.event_base = raw;
	return raw;
}

static __always_inline void update(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;
	s64 raw = el0pmu_counter_read(cpu, event);
	u64 delta = el0pmu_count_delta(local64_read(&hwc->prev_count), raw, is_wide(event));

	local64_set(&hwc->prev_count, raw);
	local64_add(delta, &event->count);
	if (is_sampling_event(event))
		local64_sub(delta, &hwc->period_left);
}

/**
 * el0pmu_counter_refresh() - bring an event's count up to date; the read callback
 * @event: any of our events that the core has added here. The CPU need not be held.
 */
void el0pmu_counter_refresh(struct perf_event *event)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_cpu_hold(cpu);
	if (!(event->hw.state & PERF_HES_STOPPED))
		update(cpu, event);
	el0pmu_papi_updated(event, true);
	el0pmu_cpu_drop(cpu);
}

/**
 * el0pmu_counter_load() - give an event's counter its starting value
 * @cpu: this CPU
 * @event: an event whose count is up to date, and whose counter is not moving
 */
__always_inline void el0pmu_counter_load(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;
	bool wide = is_wide(event);
	s64 raw;

	if (is_sampling_event(event))
		raw = el0pmu_count_sample_start(local64_read(&hwc->period_left), wide);
	else
		raw = el0pmu_count_resume(hwc->event_base, wide);

	el0pmu_papi_loading(event, raw);
	hwc->event_base = raw;
	local64_set(&hwc->prev_count, raw);
	el0pmu_regs_write(&cpu->regs, hwc->idx, el0pmu_count_truncate(raw, wide));
}

static __always_inline void set_type(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;

	el0pmu_regs_set_type(&cpu->regs, hwc->idx, cpu->in_guest ? hwc->config : hwc->config_base);
}

/**
 * el0pmu_counter_arm() - have a loaded counter run from the next commit
 * @cpu: this CPU
 * @event: an event that has a counter
 */
__always_inline void el0pmu_counter_arm(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	set_type(cpu, event);
	cpu->wanted |= BIT(event->hw.idx);
}

/**
 * el0pmu_counter_start() - load, arm and publish a stopped event
 * @cpu: this CPU
 * @event: any of our events that the core has added here
 */
__always_inline void el0pmu_counter_start(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;

	if (unlikely(hwc->idx < 0 || !(hwc->state & PERF_HES_STOPPED)))
		return;

	if (is_sampling_event(event) && local64_read(&hwc->period_left) <= 0) {
		local64_set(&hwc->period_left, el0pmu_count_renew(local64_read(&hwc->period_left),
								  hwc->sample_period));
		hwc->last_period = hwc->sample_period;
	}

	/* PAPI_start() resets a stopped event, and goes back to using the offset. */
	el0pmu_papi_notice_reset(event, EL0PMU_PAPI_OFFSET);
	hwc->state = 0;
	el0pmu_counter_load(cpu, event);
	el0pmu_counter_arm(cpu, event);
	if (READ_ONCE(event->rb))
		perf_event_update_userpage(event);
}

/**
 * el0pmu_counter_stop() - stop an event and update its count
 * @cpu: this CPU
 * @event: any of our events that the core has added here
 *
 * The mmap page stays right for as long as the event keeps its counter.
 */
__always_inline void el0pmu_counter_stop(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;

	if (unlikely(hwc->state & PERF_HES_STOPPED))
		return;

	cpu->wanted &= ~BIT(hwc->idx);
	el0pmu_regs_disable(&cpu->regs, BIT(hwc->idx));
	update(cpu, event);
	el0pmu_papi_updated(event, false);
	hwc->state = PERF_HES_STOPPED | PERF_HES_UPTODATE;

	/* An overflow that is not handled yet must not fall to the counter's next event. */
	if (unlikely((s64)hwc->event_base >= 0 && (!is_wide(event) || is_sampling_event(event)))) {
		write_sysreg(BIT(hwc->idx), pmovsclr_el0);
		isb();
	}
}

static __always_inline void occupy(struct el0pmu_cpu *cpu, struct perf_event *event, int counter)
{
	struct hw_perf_event *hwc = &event->hw;

	cpu->slots[el0pmu_slot(counter)] = event;
	*cpu->used |= BIT(el0pmu_slot(counter));
	cpu->claimed |= BIT(counter);
	cpu->regs.blank &= ~BIT(counter);

	/* The width goes with the counter, and so can change at every switch. */
	hwc->idx = counter;
	hwc->flags &= ~ARMPMU_EVT_64BIT;
	if (cpu->caps.wide & BIT(counter))
		hwc->flags |= ARMPMU_EVT_64BIT;
}

static __always_inline void vacate(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	unsigned int counter = event->hw.idx;

	el0pmu_counter_stop(cpu, event);
	cpu->slots[el0pmu_slot(counter)] = NULL;
	*cpu->used &= ~BIT(el0pmu_slot(counter));
	cpu->claimed &= ~BIT(counter);
	event->hw.idx = -1;

	/* A reader may see what it counted itself, which saves two writes if it resumes. */
	if (cpu->reader && event->ctx == cpu->reader) {
		cpu->regs.blank |= BIT(counter);
		cpu->leftovers |= BIT(counter);
	}
}

/* Moves either driver's cycles event off the cycle counter, or onto it, if it fits. */
static void move_cycles(struct el0pmu_cpu *cpu, struct perf_event *event, bool off)
{
	bool running = !(event->hw.state & PERF_HES_STOPPED);
	u32 free = el0pmu_claimable_counters(cpu);
	int counter;

	if (!el0pmu_is_ours(event)) {
		el0pmu_host_move(cpu, event, off);
		return;
	}

	counter = el0pmu_alloc_take(&free, el0pmu_roles(event), &cpu->caps);
	if (counter < 0)
		return;

	vacate(cpu, event);
	occupy(cpu, event, counter);
	if (running)
		el0pmu_counter_start(cpu, event);
	else
		perf_event_update_userpage(event);
}

/* global_cycles waits while a thread has the cycle counter to itself. */
static void suspend_global(struct el0pmu_cpu *cpu)
{
	vacate(cpu, cpu->global);
	cpu->unpausable = 0;
	list_add(&cpu->global->active_entry, &cpu->waiting);
}

/* How badly an event needs the cycle counter itself. The needier one has it. */
enum need { NEEDS_ANY_COUNTER, NEED_OF_UNMAPPED, NEED_OF_GLOBAL, NEED_OF_BARE };

static __always_inline enum need need_of(const struct perf_event *event)
{
	u32 roles = el0pmu_roles(event);

	if (roles & EL0PMU_BARE)
		return NEED_OF_BARE;
	if (roles & EL0PMU_GLOBAL)
		return NEED_OF_GLOBAL;

	/* With no page to give an index, the program must be reading PMCCNTR_EL0. */
	return (roles & EL0PMU_BARE_IF_UNMAPPED) && !READ_ONCE(event->rb) ? NEED_OF_UNMAPPED :
									    NEEDS_ANY_COUNTER;
}

static void clear_cycle_counter(struct el0pmu_cpu *cpu, enum need need)
{
	struct perf_event *holder = el0pmu_event_on(cpu, EL0PMU_CYCLE_COUNTER);

	if (!holder || (el0pmu_is_ours(holder) && need_of(holder) >= need))
		return;

	if (holder == cpu->global) {
		suspend_global(cpu);
	} else if (el0pmu_free_counters(cpu)) {
		move_cycles(cpu, holder, true);
		cpu->displaced = true;
	}
}

/* Left where it is, a pinned event such as the watchdog would cost everyone a counter. */
static void refill_cycle_counter(struct el0pmu_cpu *cpu)
{
	u32 busy = el0pmu_busy_counters(cpu);
	unsigned int counter;

	cpu->displaced = false;
	el0pmu_drain_counters(counter, busy) {
		struct perf_event *event = el0pmu_event_on(cpu, counter);

		if (event && (event->hw.config_base & EL0PMU_TYPE_EVENT) == EL0PMU_EVENT_CYCLES) {
			move_cycles(cpu, event, false);
			return;
		}
	}
}

static __always_inline int claim_free_counter(struct el0pmu_cpu *cpu, struct perf_event *event,
					      u32 roles)
{
	u32 free = el0pmu_claimable_counters(cpu);
	int counter = el0pmu_alloc_take(&free, roles, &cpu->caps);

	if (counter < 0)
		return counter;

	occupy(cpu, event, counter);
	return 0;
}

static noinline int claim_specially(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	int err;

	if (cpu->owner)
		return -EAGAIN;

	if (el0pmu_roles(event) & EL0PMU_OWNER) {
		if (el0pmu_busy_counters(cpu) != cpu->unpausable)
			return -EAGAIN;
		if (cpu->unpausable)
			suspend_global(cpu);
		el0pmu_own_enter(cpu, event);
		return 0;
	}

	clear_cycle_counter(cpu, need_of(event));
	err = claim_free_counter(cpu, event, el0pmu_roles(event) | EL0PMU_BARE);
	if (event == cpu->global && !err)
		cpu->unpausable = EL0PMU_CYCLE_BIT;
	else if (event->hw.idx == EL0PMU_CYCLE_COUNTER)
		cpu->borrowed_at = el0pmu_count_resume(event->hw.event_base, true);
	return err;
}

/**
 * el0pmu_counter_claim() - give an event a counter, or an owner the PMU
 * @cpu: this CPU
 * @event: a stopped event that has none
 *
 * Return: 0 or -EAGAIN.
 */
__always_inline int el0pmu_counter_claim(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	if (unlikely(cpu->owner || (el0pmu_roles(event) & EL0PMU_OWNER) || need_of(event)))
		return claim_specially(cpu, event);

	return claim_free_counter(cpu, event, el0pmu_roles(event));
}

/**
 * el0pmu_counter_add() - give an event a counter and start it, or say why not
 * @cpu: this CPU
 * @event: an event that the core is adding
 * @start: false to leave it stopped
 *
 * Return: 0, or an error if it cannot go on this CPU now.
 */
int el0pmu_counter_add(struct el0pmu_cpu *cpu, struct perf_event *event, bool start)
{
	if (unlikely(!el0pmu_cpu_serves(cpu, current) ||
		     !el0pmu_caps_can_count(&cpu->caps, &el0pmu_machine, event->hw.config_base,
					    is_sampling_event(event))))
		return -ENOENT;
	if (!el0pmu_turns_admit(cpu, event))
		return -EAGAIN;
	if (el0pmu_counter_claim(cpu, event))
		return el0pmu_turns_contend(cpu, event);

	if (start)
		el0pmu_counter_start(cpu, event);
	return 0;
}

static noinline void cycle_counter_freed(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	if (event == cpu->global) {
		cpu->unpausable = 0;
	} else if (cpu->global) {
		/* The CPU's count goes on by as much as the thread's did. */
		if (el0pmu_roles(event) & EL0PMU_BARE)
			cpu->global->hw.event_base += event->hw.event_base - cpu->borrowed_at;
		return;
	}

	if (cpu->displaced)
		refill_cycle_counter(cpu);
}

/**
 * el0pmu_counter_free() - stop an event, and take back whatever it has or waits for
 * @cpu: this CPU
 * @event: any of our events that has been added here
 *
 * The caller updates the mmap page.
 */
void el0pmu_counter_free(struct el0pmu_cpu *cpu, struct perf_event *event)
{
	int counter = event->hw.idx;

	if (unlikely(counter < 0)) {
		list_del_init(&event->active_entry);
		if (event == cpu->owner)
			el0pmu_own_leave(cpu);
		return;
	}

	vacate(cpu, event);
	if (counter == EL0PMU_CYCLE_COUNTER && unlikely(cpu->global || cpu->displaced))
		cycle_counter_freed(cpu, event);
}

/**
 * el0pmu_counter_switch_world() - apply exclude_guest and exclude_host
 * @cpu: this CPU
 * @in_guest: KVM is about to enter a guest, rather than just back from one
 */
void el0pmu_counter_switch_world(struct el0pmu_cpu *cpu, bool in_guest)
{
	u32 running = cpu->wanted;
	unsigned int counter;

	cpu->in_guest = in_guest;
	el0pmu_drain_counters(counter, running)
		set_type(cpu, el0pmu_event_on(cpu, counter));

	if (cpu->regs.unsynced) {
		isb();
		cpu->regs.unsynced = false;
	}
}
