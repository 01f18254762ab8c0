// SPDX-License-Identifier: GPL-2.0-only
/*
 * Having the core schedule flexible events again, ahead of its timer.
 *
 * Only the core can take an event off a PMU with its times intact, and it
 * cannot be called from an add callback. A "handover" therefore follows from an
 * irq_work, as soon as interrupts are on, and has the core rotate both PMUs.
 * Until then one of our events may be active to the core while it has no counter.
 */

#include <asm/irq_regs.h>

#include "../internals/perf_core.h"
#include "census.h"
#include "handover.h"
#include "sets.h"

static void rotate(struct el0pmu_cpu *cpu, unsigned int side)
{
	struct pmu *pmu = side == EL0PMU_US ? &el0pmu_pmu : cpu->kernel.armpmu;
	struct el0pmu_census census;
	unsigned int counter;
	u64 flexible;

	if (!pmu)
		return;

	el0pmu_hold(cpu);
	el0pmu_census_take(cpu, &census);
	/* In a shared context, one rotation serves both sides. */
	flexible = el0pmu_policy_flexible(&census, cpu->counters.handover.refused ?: side);
	el0pmu_drain_counters(counter, flexible)
		el0pmu_mark_for_rotation(el0pmu_occupant(cpu, counter));
	el0pmu_unhold(cpu);

	el0pmu_core_rotate_now(pmu);
	el0pmu_core_rotate_strays();
}

/* The core takes their events off to rotate them, and we refuse to let them back on. */
static void take_off(struct el0pmu_cpu *cpu, unsigned int losers)
{
	cpu->counters.handover.refused = losers;
	if (losers & EL0PMU_US)
		rotate(cpu, EL0PMU_US);
	if (losers == EL0PMU_ARMPMU || (losers == EL0PMU_BOTH && !EL0PMU_SHARED_CONTEXT))
		rotate(cpu, EL0PMU_ARMPMU);
	cpu->counters.handover.refused = 0;
}

static void report_missing_sets(struct el0pmu_cpu *cpu)
{
	struct el0pmu_sets *sets = cpu->counters.lot.running;

	if (sets && sets->missing) {
		el0pmu_hold(cpu);
		el0pmu_sets_mark_lost(sets);
		el0pmu_unhold(cpu);
	}
}

/**
 * el0pmu_handover_run() - run the requested handover now, if there is one
 * @cpu: this CPU, not held
 *
 * Context: interrupts off, with none of the scheduler's or the core's locks.
 */
void el0pmu_handover_run(struct el0pmu_cpu *cpu)
{
	struct el0pmu_handover *handover = &cpu->counters.handover;
	unsigned int losers = handover->losers;
	unsigned int first = losers == EL0PMU_ARMPMU ? EL0PMU_US : EL0PMU_ARMPMU;

	el0pmu_assert_local(cpu);
	if (!handover->requested)
		return;

	handover->running = true;
	handover->requested = false;
	handover->losers = 0;
	take_off(cpu, losers);

	/*
	 * Before 6.2 both PMUs share a context, so if one side has lost, the
	 * rotation above has already scheduled the other. A second would rotate
	 * it out again.
	 */
	if (!EL0PMU_SHARED_CONTEXT || hweight32(losers) != 1) {
		rotate(cpu, first);
		/* This side gets what is left, and its timer brings it back for more. */
		rotate(cpu, EL0PMU_BOTH & ~first);
	}
	handover->running = false;
	report_missing_sets(cpu);
}

static void run_from_interrupt(struct irq_work *work)
{
	struct el0pmu_cpu *cpu = container_of(work, struct el0pmu_cpu, counters.handover.work);
	struct pt_regs *regs = get_irq_regs();

	/* The thread has been to EL0 already, so whatever it gets now comes too late. */
	if (regs && user_mode(regs))
		report_missing_sets(cpu);
	el0pmu_handover_run(cpu);
}

/**
 * el0pmu_handover_request() - have all flexible events scheduled again, soon
 * @cpu: this CPU, held
 * @losers: a mask of the sides whose flexible events must first go off. If only
 *	    one side does, the other's have first choice.
 */
void el0pmu_handover_request(struct el0pmu_cpu *cpu, unsigned int losers)
{
	struct el0pmu_handover *handover = &cpu->counters.handover;

	el0pmu_assert_held(cpu);
	if (handover->running)
		return;

	/* A promise to something pinned outranks a turn. */
	if (losers && handover->losers != EL0PMU_BOTH)
		handover->losers = losers;
	handover->requested = true;
	irq_work_queue(&handover->work);
}

void el0pmu_handover_init(struct el0pmu_cpu *cpu)
{
	cpu->counters.handover.work = IRQ_WORK_INIT_HARD(run_from_interrupt);
}
