// SPDX-License-Identifier: GPL-2.0-only
/*
 * What armpmu calls while it shares the PMU with us: wrappers around its own
 * callbacks, and the counter operations of our events. They keep these true:
 *
 * 1. armpmu never passes one of our events to its own counter operations.
 * 2. Whenever armpmu can write a register that we shadow, the CPU is held and
 *    the shadow is dropped: a counter in add, PMCR_EL0.E in stop, PMUSERENR_EL0
 *    and the free counters in start, and everything in reset.
 * 3. After armpmu has run, a commit restores E and our access before EL0 runs.
 * 4. The handler never runs while the CPU is held, not even as an NMI.
 * 5. On a CPU that has not joined it, armpmu behaves as if unwrapped.
 */

#include "commit.h"
#include "route.h"
#include "share.h"

#define real	el0pmu_armpmu_real

static __always_inline void armpmu_has_started(struct el0pmu_cpu *cpu)
{
	el0pmu_regs_note_started(&cpu->hw.regs);

	/* Where armpmu has EL0 access of its own, it may also have zeroed the free counters. */
	if (EL0PMU_KERNEL_HAS_RDPMC) {
		el0pmu_regs_forget_values(&cpu->hw.regs, ~cpu->counters.claimed);
		el0pmu_access_armpmu_wrote(cpu);
	}
}

/*
 * Before 6.2 the core brackets our events too with these two callbacks, of any
 * one cluster's PMU. If armpmu has no counter here, it is spared the work.
 */
static void wrap_pmu_disable(struct pmu *pmu)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_pause(cpu);
	el0pmu_core_armpmu_bracket_opened(cpu);
	if (pmu == cpu->kernel.armpmu) {
		if (!el0pmu_armpmu_counters(cpu))
			return;
		el0pmu_regs_note_stopped(&cpu->hw.regs);
	}
	real.pmu_disable(pmu);
}

static void wrap_pmu_enable(struct pmu *pmu)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	if (pmu != cpu->kernel.armpmu || el0pmu_armpmu_counters(cpu))
		real.pmu_enable(pmu);
	if (likely(el0pmu_core_armpmu_bracket_closed(cpu)))
		el0pmu_commit_here_and_unhold(cpu);
}

/* Only the CPU_PM notifier calls this outside a hold. */
static void wrap_start(struct arm_pmu *armpmu)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_hold(cpu);
	real.start(armpmu);
	armpmu_has_started(cpu);
	el0pmu_commit_and_unhold(cpu);
}

static void wrap_reset(void *armpmu)
{
	real.reset(armpmu);
	el0pmu_regs_forget_all(&el0pmu_this_cpu()->hw.regs);
}

static irqreturn_t wrap_handle_irq(struct arm_pmu *armpmu)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();
	irqreturn_t handled;

	if (unlikely(el0pmu_is_held(cpu))) {
		el0pmu_put_off_overflows(cpu);
		return IRQ_HANDLED;
	}

	/*
	 * This interrupt was raised before a task took the whole PMU. Leave that
	 * task's overflow flags alone.
	 */
	if (unlikely(cpu->counters.owner))
		return IRQ_NONE;

	el0pmu_hold(cpu);
	el0pmu_access_note_interrupt(cpu);
	handled = real.handle_irq(armpmu);
	/* The handler calls armpmu's start directly, not through the wrapper. */
	if (handled == IRQ_HANDLED)
		armpmu_has_started(cpu);
	el0pmu_commit_here_and_unhold(cpu);
	return handled;
}

static int wrap_add(struct perf_event *perf, int flags)
{
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();
	int err;

	/* A bracket that began before the wrappers were in is followed by a tidy. */
	if (unlikely(perf->pmu != cpu->kernel.armpmu || !el0pmu_is_held(cpu)))
		return real.add(perf, flags);
	if (!el0pmu_turns_admit(cpu, perf))
		return -EAGAIN;

	/* This is the stop that wrap_pmu_disable() skipped: a group starts when E is set. */
	if (unlikely(cpu->hw.regs.started)) {
		real.pmu_disable(perf->pmu);
		el0pmu_regs_note_stopped(&cpu->hw.regs);
	}

	do {
		err = real.add(perf, flags);
	} while (err == -EAGAIN && el0pmu_remedy_is_eviction(el0pmu_turns_contend(cpu, perf)));

	el0pmu_regs_forget(&cpu->hw.regs, el0pmu_armpmu_counters(cpu));
	return err;
}

static int wrap_event_init(struct perf_event *perf)
{
	int err;

	if (el0pmu_route_away_from(perf->pmu, perf))
		return -ENOENT;

	/* armpmu's events have nothing to destroy. */
	err = real.event_init(perf);
	return err ?: el0pmu_route_is_blocked_by_owner(perf) ? -EBUSY : 0;
}

/*
 * The handler calls the operations below inside its hold. The CPU_PM notifier
 * has none, and follows them with a power-down or with a start, which commits.
 */
static u64 our_read_counter(struct perf_event *perf)
{
	struct el0pmu_event *event = to_el0pmu_event(perf);
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();
	s64 raw;

	if (unlikely(event->counter < 0))
		return 0;

	el0pmu_hold(cpu);
	/* The handler clears PMCR_EL0.E, and does not wait for that to take effect. */
	el0pmu_hw_settle();
	raw = el0pmu_counter_read(cpu, event);
	el0pmu_unhold(cpu);
	return raw;
}

/* armpmu's value is not signed, and would rewind a counter that a bare mrs reads. */
static void our_write_counter(struct perf_event *perf, u64 value)
{
	struct el0pmu_event *event = to_el0pmu_event(perf);
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_hold(cpu);
	if (unlikely(el0pmu_has_role(event, EL0PMU_PLACEHOLDER)))
		el0pmu_lot_rewind(cpu);
	else
		el0pmu_counter_load(cpu, event);
	el0pmu_unhold(cpu);
}

static void our_enable(struct perf_event *perf)
{
	struct el0pmu_event *event = to_el0pmu_event(perf);
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_hold(cpu);
	if (!el0pmu_has_role(event, EL0PMU_PLACEHOLDER))
		el0pmu_counter_arm(cpu, event);
	el0pmu_unhold(cpu);
}

static void our_disable(struct perf_event *perf)
{
	struct el0pmu_event *event = to_el0pmu_event(perf);
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();

	el0pmu_hold(cpu);
	if (!el0pmu_has_role(event, EL0PMU_PLACEHOLDER))
		el0pmu_counter_stop(cpu, event);
	el0pmu_unhold(cpu);
}

/* Up to 6.12, the handler throttles an event with armpmu's operation, not the event's. */
static void wrap_disable(struct perf_event *perf)
{
	if (unlikely(el0pmu_is_ours(perf)))
		our_disable(perf);
	else
		real.disable(perf);
}

static const struct el0pmu_sharing sharing = {
	.wrappers = {
		.event_init	= wrap_event_init,
		.add		= wrap_add,
		.pmu_enable	= wrap_pmu_enable,
		.pmu_disable	= wrap_pmu_disable,
		.handle_irq	= wrap_handle_irq,
		.disable	= wrap_disable,
		.start		= wrap_start,
		.reset		= wrap_reset,
	},
	.read_counter	= our_read_counter,
	.write_counter	= our_write_counter,
	.enable		= our_enable,
	.disable	= our_disable,
};

void el0pmu_share_init(void)
{
	el0pmu_armpmu_share(&sharing);
}
