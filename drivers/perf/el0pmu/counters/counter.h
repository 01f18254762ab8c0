/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * One event on one counter: loading, starting, reading and stopping it.
 *
 * Every function runs on the CPU that it is given, while that is held. Those
 * that a context switch calls for each event are inline.
 */
#ifndef EL0PMU_COUNTERS_COUNTER_H
#define EL0PMU_COUNTERS_COUNTER_H

#include "../hw/count.h"
#include "../hw/regs.h"
#include "../internals/page.h"
#include "event.h"

static __always_inline bool el0pmu_counter_is_stopped(const struct el0pmu_event *event)
{
	return event->perf->hw.state & PERF_HES_STOPPED;
}

/* Returns the raw value, and leaves the event's count alone. */
static __always_inline s64 el0pmu_counter_read(struct el0pmu_cpu *cpu, struct el0pmu_event *event)
{
	el0pmu_assert_held(cpu);
	event->raw = el0pmu_count_extend(el0pmu_regs_read(&cpu->hw.regs, event->counter),
					 el0pmu_armpmu_is_wide(event->perf));
	return event->raw;
}

/* Brings the count of a running event up to date. */
static __always_inline void el0pmu_counter_update(struct el0pmu_cpu *cpu,
						  struct el0pmu_event *event)
{
	struct perf_event *perf = event->perf;
	s64 raw = el0pmu_counter_read(cpu, event);
	u64 delta = el0pmu_count_delta(local64_read(&perf->hw.prev_count), raw,
				       el0pmu_armpmu_is_wide(perf));

	local64_set(&perf->hw.prev_count, raw);
	local64_add(delta, &perf->count);
	if (is_sampling_event(perf))
		local64_sub(delta, &perf->hw.period_left);
}

/* Gives a counter that is not moving its starting value. The count must be up to date. */
static __always_inline void el0pmu_counter_load(struct el0pmu_cpu *cpu, struct el0pmu_event *event)
{
	struct perf_event *perf = event->perf;
	bool wide = el0pmu_armpmu_is_wide(perf);
	s64 raw;

	el0pmu_assert_held(cpu);
	if (is_sampling_event(perf))
		raw = el0pmu_count_sample_start(local64_read(&perf->hw.period_left), wide);
	else
		raw = el0pmu_count_resume(event->raw, wide);

	event->raw = raw;
	local64_set(&perf->hw.prev_count, raw);
	el0pmu_regs_write(&cpu->hw.regs, event->counter, el0pmu_count_truncate(raw, wide));
}

static __always_inline void el0pmu_counter_set_type(struct el0pmu_cpu *cpu,
						    const struct el0pmu_event *event)
{
	el0pmu_regs_set_type(&cpu->hw.regs, event->counter,
			     cpu->counters.in_guest ? event->config.guest_type :
						      event->config.type);
}

/* Has a loaded counter run from the next commit. */
static __always_inline void el0pmu_counter_arm(struct el0pmu_cpu *cpu, struct el0pmu_event *event)
{
	el0pmu_assert_held(cpu);
	el0pmu_counter_set_type(cpu, event);
	cpu->counters.wanted |= BIT(event->counter);
}

/* Loads, arms and publishes an event, unless it is running or has no counter. */
static __always_inline void __el0pmu_counter_start(struct el0pmu_cpu *cpu,
						   struct el0pmu_event *event)
{
	struct perf_event *perf = event->perf;
	struct hw_perf_event *hwc = &perf->hw;

	if (unlikely(event->counter < 0 || !el0pmu_counter_is_stopped(event)))
		return;

	if (is_sampling_event(perf) && local64_read(&hwc->period_left) <= 0) {
		local64_set(&hwc->period_left, el0pmu_count_renew(local64_read(&hwc->period_left),
								  hwc->sample_period));
		hwc->last_period = hwc->sample_period;
	}

	hwc->state = 0;
	el0pmu_counter_load(cpu, event);
	el0pmu_counter_arm(cpu, event);
	if (el0pmu_page_exists(perf))
		perf_event_update_userpage(perf);
}

/* Stops an event and updates its count. The mmap page stays right while it keeps its counter. */
static __always_inline void __el0pmu_counter_stop(struct el0pmu_cpu *cpu,
						  struct el0pmu_event *event)
{
	struct perf_event *perf = event->perf;

	if (unlikely(el0pmu_counter_is_stopped(event)))
		return;

	cpu->counters.wanted &= ~BIT(event->counter);
	el0pmu_regs_disable(&cpu->hw.regs, BIT(event->counter));
	el0pmu_counter_update(cpu, event);
	perf->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;

	/* An overflow that is not handled yet must not fall to the counter's next event. */
	if (unlikely(event->raw >= 0 && (!el0pmu_armpmu_is_wide(perf) || is_sampling_event(perf))))
		el0pmu_hw_clear_overflows(BIT(event->counter));
}

/* The counters that our perf events are running on. */
static inline u32 el0pmu_running_events(const struct el0pmu_cpu *cpu)
{
	return cpu->counters.wanted & ~cpu->counters.lot.reserved;
}

void el0pmu_counter_start(struct el0pmu_cpu *cpu, struct el0pmu_event *event);
void el0pmu_counter_stop(struct el0pmu_cpu *cpu, struct el0pmu_event *event);
void el0pmu_counter_rewind(struct el0pmu_cpu *cpu, struct el0pmu_event *event);
void el0pmu_counters_switch_world(struct el0pmu_cpu *cpu, bool in_guest);

#endif /* EL0PMU_COUNTERS_COUNTER_H */
