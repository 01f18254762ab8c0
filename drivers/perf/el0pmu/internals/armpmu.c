// SPDX-License-Identifier: GPL-2.0-only
/* Finding armpmu, and having it do things for us that it exports no function for. */

#include <linux/device.h>

#include "armpmu.h"

/* Other drivers use struct arm_pmu too, but only PMUv3's records the PMU's version. */
static bool is_pmuv3_driver(struct pmu *pmu)
{
	struct arm_pmu *armpmu = to_arm_pmu(pmu);

	/* Nothing outside *pmu may be read until this shows that it is an arm_pmu. */
	if (pmu->attr_groups != armpmu->attr_groups)
		return false;

	return armpmu->pmuver > 0 && armpmu->pmuver < 0xf && armpmu->reset;
}

/* Another driver's PMU may be freed under us, so go by the name before looking inside. */
static int adopt_if_armpmu(struct device *dev, void *unused)
{
	struct pmu *pmu = dev_get_drvdata(dev);

	if (strstarts(dev_name(dev), "armv") && is_pmuv3_driver(pmu))
		el0pmu_armpmu_adopt(to_arm_pmu(pmu));
	return 0;
}

/**
 * el0pmu_armpmu_scan() - take on armpmu's PMUs, even those of offline clusters
 *
 * The core offers generic events to those too. Our PMU must be registered: its
 * device leads to the bus on which the core puts every PMU.
 */
void el0pmu_armpmu_scan(void)
{
	bus_for_each_dev(el0pmu_pmu.dev->bus, NULL, NULL, adopt_if_armpmu);
}

/* Never called: its address tells the scout from other events. */
static void mark_of_scout(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
}

/**
 * el0pmu_armpmu_find() - find the PMU that drives a CPU, and take it on
 * @cpu: an online CPU that has a PMUv3
 *
 * A disabled event, the "scout", is opened to see who accepts it.
 *
 * Return: the PMU, NULL if no driver has this CPU, or an ERR_PTR().
 */
struct pmu *el0pmu_armpmu_find(unsigned int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = EL0PMU_EVENT_CYCLES,
		.disabled = 1,
	};
	struct perf_event *scout;
	struct pmu *pmu;

	scout = perf_event_create_kernel_counter(&attr, cpu, NULL, mark_of_scout, NULL);
	if (IS_ERR(scout))
		return PTR_ERR(scout) == -ENOENT ? NULL : ERR_CAST(scout);

	pmu = scout->pmu;
	perf_event_release_kernel(scout);
	if (is_pmuv3_driver(pmu) && el0pmu_armpmu_adopt(to_arm_pmu(pmu)))
		return pmu;

	pr_err("CPU%u is driven by %s, which is not the PMUv3 driver\n", cpu, pmu->name);
	return ERR_PTR(-ENODEV);
}

/**
 * el0pmu_armpmu_is_scout() - is this the event of el0pmu_armpmu_find()?
 * @event: an event that the core offers us
 *
 * Return: true if so. We must not accept it ourselves.
 */
bool el0pmu_armpmu_is_scout(const struct perf_event *event)
{
	return event->overflow_handler == mark_of_scout;
}

/**
 * el0pmu_armpmu_join() - share this CPU's allocator with armpmu from now on
 * @cpu: this CPU, held
 * @armpmu: the result of el0pmu_armpmu_find()
 * @caps: receives what armpmu has learnt from the firmware
 */
void el0pmu_armpmu_join(struct el0pmu_cpu *cpu, struct pmu *armpmu, struct el0pmu_caps *caps)
{
	struct pmu_hw_events *hw_events = this_cpu_ptr(to_arm_pmu(armpmu)->hw_events);

	el0pmu_assert_held(cpu);
	cpu->kernel.used = hw_events->used_mask;
	cpu->kernel.entries = hw_events->events;
	cpu->kernel.armpmu = armpmu;
	el0pmu_bracket_init(&cpu->kernel.armpmu_bracket, armpmu, smp_processor_id());

	caps->interrupt = !(armpmu->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
	caps->avoid_cycle_counter = el0pmu_avoids_cycle_counter(to_arm_pmu(armpmu));
}

/**
 * el0pmu_armpmu_map_event() - look a generic event up in armpmu's table for a core
 * @armpmu: the cluster's PMU
 * @event: an event that is being initialised
 *
 * Return: the event number, or a negative error.
 */
int el0pmu_armpmu_map_event(struct pmu *armpmu, struct perf_event *event)
{
	struct pmu *pmu = event->pmu;
	u64 config1 = event->attr.config1;
	int number;

	/* With config1 clear, armpmu applies none of its own limits and sets no flag. */
	event->pmu = armpmu;
	event->attr.config1 = 0;
	number = to_arm_pmu(armpmu)->map_event(event);
	event->attr.config1 = config1;
	event->pmu = pmu;
	return number;
}

/**
 * el0pmu_armpmu_move() - have armpmu choose a counter for its event again
 * @cpu: this CPU, held
 * @event: an event of armpmu's that is on the hardware
 * @avoided: counters that it is not to choose
 *
 * armpmu's del and add keep the count and the mmap page right, and need no lock
 * of the core's. The caller drops the shadows of whatever armpmu has afterwards.
 *
 * Return: false if the event fits nowhere else, and is back where it could go.
 */
bool el0pmu_armpmu_move(struct el0pmu_cpu *cpu, struct perf_event *event, u32 avoided)
{
	int flags = event->hw.state & PERF_HES_STOPPED ? 0 : PERF_EF_START;
	unsigned long blocked = 0;
	unsigned int counter;
	int err;

	el0pmu_assert_held(cpu);
	event->pmu->del(event, 0);

	avoided &= el0pmu_free_counters(cpu);
	el0pmu_drain_counters(counter, avoided)
		blocked |= BIT(el0pmu_entry(counter));

	*cpu->kernel.used |= blocked;
	err = el0pmu_armpmu_real.add(event, flags);
	*cpu->kernel.used &= ~blocked;

	/* This cannot fail: what the event has just given up is still free. */
	if (err)
		WARN_ON_ONCE(el0pmu_armpmu_real.add(event, flags));
	return !err;
}

/**
 * el0pmu_armpmu_restart() - run armpmu's start callback, through its wrapper
 * @cpu: this CPU, held, which has joined armpmu
 *
 * That is where armpmu sets PMUSERENR_EL0 for its own readers.
 */
void el0pmu_armpmu_restart(struct el0pmu_cpu *cpu)
{
	struct arm_pmu *armpmu = to_arm_pmu(cpu->kernel.armpmu);

	el0pmu_assert_held(cpu);
	armpmu->start(armpmu);
}
