/* SPDX-License-Identifier: GPL-2.0-only */
/* Giving our events counters and taking them back. The CPU is held throughout. */
#ifndef EL0PMU_COUNTERS_PLACE_H
#define EL0PMU_COUNTERS_PLACE_H

#include "census.h"
#include "counter.h"

/* How badly somebody needs the cycle counter itself. The needier one has it. */
enum el0pmu_need {
	EL0PMU_NEEDS_ANY_COUNTER,
	EL0PMU_NEED_OF_UNMAPPED,
	EL0PMU_NEED_OF_GLOBAL,
	EL0PMU_NEED_OF_BARE_EVENT,
	EL0PMU_NEED_OF_THREAD,
};

#define EL0PMU_SPECIAL_ROLES \
	(EL0PMU_OWNER | EL0PMU_BARE | EL0PMU_BARE_IF_UNMAPPED | EL0PMU_GLOBAL)

enum el0pmu_need el0pmu_need_of(const struct el0pmu_event *event);
int el0pmu_place_claim_specially(struct el0pmu_cpu *cpu, struct el0pmu_event *event);
void el0pmu_place_cycle_counter_freed(struct el0pmu_cpu *cpu, const struct el0pmu_event *event);
bool el0pmu_place_borrow_cycle_counter(struct el0pmu_cpu *cpu, enum el0pmu_need need, s64 start);
void el0pmu_place_return_cycle_counter(struct el0pmu_cpu *cpu, s64 end);
void el0pmu_place_refill_cycle_counter(struct el0pmu_cpu *cpu);
bool el0pmu_place_clear(struct el0pmu_cpu *cpu, u32 counters);
bool el0pmu_place_take_pmu(struct el0pmu_cpu *cpu, struct el0pmu_image *image);

static __always_inline
void el0pmu_place_take(struct el0pmu_cpu *cpu, struct perf_event *perf, unsigned int counter)
{
	el0pmu_entry_take(cpu, counter, perf);
	cpu->counters.claimed |= BIT(counter);
	el0pmu_regs_unmark_blank(&cpu->hw.regs, BIT(counter));
}

static __always_inline void el0pmu_place_give_back(struct el0pmu_cpu *cpu, unsigned int counter)
{
	el0pmu_entry_give_back(cpu, counter);
	cpu->counters.claimed &= ~BIT(counter);
}

static __always_inline
void el0pmu_place_occupy(struct el0pmu_cpu *cpu, struct el0pmu_event *event, unsigned int counter)
{
	el0pmu_place_take(cpu, event->perf, counter);
	event->counter = counter;
	/* The width goes with the counter, and so can change at every switch. */
	el0pmu_armpmu_set_wide(event->perf, cpu->hw.caps.wide & BIT(counter));
}

/* Stops an event that has a counter, and takes that back. The caller updates the mmap page. */
static __always_inline void __el0pmu_place_free(struct el0pmu_cpu *cpu, struct el0pmu_event *event)
{
	struct el0pmu_counters *counters = &cpu->counters;
	unsigned int counter = event->counter;

	__el0pmu_counter_stop(cpu, event);
	el0pmu_place_give_back(cpu, counter);
	event->counter = -1;

	/* A reader may see what it counted itself, which saves two writes if it resumes. */
	if (counters->audience && event->perf->ctx == counters->audience) {
		el0pmu_regs_mark_blank(&cpu->hw.regs, BIT(counter));
		counters->leftovers |= BIT(counter);
	}
}

/* The same, for an event that is not merely moving to another counter. */
static __always_inline void el0pmu_place_free(struct el0pmu_cpu *cpu, struct el0pmu_event *event)
{
	unsigned int counter = event->counter;

	__el0pmu_place_free(cpu, event);
	if (counter == EL0PMU_CYCLE_COUNTER &&
	    unlikely(cpu->counters.global || cpu->counters.displaced))
		el0pmu_place_cycle_counter_freed(cpu, event);
}

static __always_inline int el0pmu_place_claim_free_counter(struct el0pmu_cpu *cpu,
							   struct el0pmu_event *event, u32 roles)
{
	u32 free = el0pmu_claimable_counters(cpu, roles);
	int counter = el0pmu_policy_take(&free, roles, &cpu->hw.caps);

	if (counter < 0)
		return counter;

	el0pmu_place_occupy(cpu, event, counter);
	return 0;
}

/**
 * el0pmu_place_claim() - give an event a counter, or an owner the PMU
 * @cpu: this CPU, which has no owner
 * @event: a stopped event that has none
 *
 * Return: 0 or -EAGAIN.
 */
static __always_inline int el0pmu_place_claim(struct el0pmu_cpu *cpu, struct el0pmu_event *event)
{
	u32 roles = event->config.roles;

	if (unlikely(roles & EL0PMU_SPECIAL_ROLES) &&
	    !((roles & EL0PMU_BARE_IF_UNMAPPED) && el0pmu_page_exists(event->perf)))
		return el0pmu_place_claim_specially(cpu, event);

	return el0pmu_place_claim_free_counter(cpu, event, roles);
}

#endif /* EL0PMU_COUNTERS_PLACE_H */
