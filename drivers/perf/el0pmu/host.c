// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding and joining the kernel's PMUv3 driver, the "host".
 *
 * The host is built in, owns the interrupt and cannot be unbound. We claim
 * counters in its per-CPU allocator and put our events in its table, so its
 * interrupt handler and CPU_PM notifier serve them, through the operations of
 * an arm_pmu of our own. wrap.c keeps the two drivers out of each other's way.
 */

#include <linux/device.h>

#include "host.h"

static u64 our_read_counter(struct perf_event *event)
{
	/* The handler clears PMCR_EL0.E, and does not wait for that to take effect. */
	isb();
	return el0pmu_counter_read(el0pmu_this_cpu(), event);
}

/* The host's value is not signed, and would rewind a counter that a bare mrs reads. */
static void our_write_counter(struct perf_event *event, u64 value)
{
	el0pmu_counter_load(el0pmu_this_cpu(), event);
}

static void our_enable(struct perf_event *event)
{
	el0pmu_counter_arm(el0pmu_this_cpu(), event);
}

static void our_disable(struct perf_event *event)
{
	el0pmu_counter_stop(el0pmu_this_cpu(), event);
}

struct arm_pmu el0pmu_arm_pmu = {
	.read_counter	= our_read_counter,
	.write_counter	= our_write_counter,
	.enable		= our_enable,
	.disable	= our_disable,
};

/* Other drivers use struct arm_pmu too, but only PMUv3's records the PMU's version. */
static bool is_pmuv3_driver(struct pmu *pmu)
{
	struct arm_pmu *host = to_arm_pmu(pmu);

	/* Nothing outside *pmu may be read until this shows that it is an arm_pmu. */
	if (pmu->attr_groups != host->attr_groups)
		return false;

	return host->pmuver > 0 && host->pmuver < 0xf && host->reset;
}

/* Another PMU may be freed under us, so go by the name before looking inside. */
static int adopt_if_host(struct device *dev, void *unused)
{
	struct pmu *pmu = dev_get_drvdata(dev);

	if (strstarts(dev_name(dev), "armv") && is_pmuv3_driver(pmu))
		el0pmu_host_adopt(to_arm_pmu(pmu));
	return 0;
}

/* Never called: its address tells the probe from other events. */
static void mark_of_probe(struct perf_event *event, struct perf_sample_data *data,
			  struct pt_regs *regs)
{
}

/**
 * el0pmu_host_find() - find a CPU's host, and take it on
 * @cpu: an online CPU that has a PMUv3
 *
 * Return: the host, NULL if no driver has this CPU, or an ERR_PTR().
 */
struct pmu *el0pmu_host_find(unsigned int cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = sizeof(attr),
		.config = EL0PMU_EVENT_CYCLES,
		.disabled = 1,
	};
	bool first = !el0pmu_host_any();
	struct perf_event *probe;
	struct pmu *pmu;

	probe = perf_event_create_kernel_counter(&attr, cpu, NULL, mark_of_probe, NULL);
	if (IS_ERR(probe))
		return PTR_ERR(probe) == -ENOENT ? NULL : ERR_CAST(probe);

	/* A host is never unregistered, so the pointer outlives the event. */
	pmu = probe->pmu;
	perf_event_release_kernel(probe);

	if (!is_pmuv3_driver(pmu) || !el0pmu_host_adopt(to_arm_pmu(pmu))) {
		pr_err("CPU%u is driven by %s, which is not the PMUv3 driver\n", cpu, pmu->name);
		return ERR_PTR(-ENODEV);
	}

	/* The host of a cluster that is offline is offered generic events all the same. */
	if (first)
		bus_for_each_dev(pmu->dev->bus, NULL, NULL, adopt_if_host);
	return pmu;
}

/**
 * el0pmu_host_is_probe() - is this the event of el0pmu_host_find()?
 * @event: an event that the core offers us
 *
 * Return: true if so. We must not answer it ourselves.
 */
bool el0pmu_host_is_probe(const struct perf_event *event)
{
	return event->overflow_handler == mark_of_probe;
}

/**
 * el0pmu_host_join() - share this CPU's counters with its host from now on
 * @cpu: this CPU, held
 * @host: the result of el0pmu_host_find()
 */
void el0pmu_host_join(struct el0pmu_cpu *cpu, struct pmu *host)
{
	struct pmu_hw_events *hw_events = this_cpu_ptr(to_arm_pmu(host)->hw_events);

	cpu->used = hw_events->used_mask;
	cpu->slots = hw_events->events;
	cpu->host = host;
	cpu->caps.interrupt = !(host->capabilities & PERF_PMU_CAP_NO_INTERRUPT);
	cpu->caps.avoid_cycle_counter = el0pmu_host_avoids_cycle_counter(to_arm_pmu(host));
}

/**
 * el0pmu_host_map_event() - look a generic event up in the host's per-core tables
 * @event: an event that is being initialised
 *
 * Return: the event number, or a negative error.
 */
int el0pmu_host_map_event(struct perf_event *event)
{
	struct pmu *host = event->cpu < 0 ? el0pmu_host_any() :
					    per_cpu(el0pmu_cpus, event->cpu).host;
	struct pmu *pmu = event->pmu;
	u64 config1 = event->attr.config1;
	int number;

	if (!host)
		return -ENOENT;

	/* With config1 clear it applies none of its own limits, and sets no flag. */
	event->pmu = host;
	event->attr.config1 = 0;
	number = to_arm_pmu(host)->map_event(event);
	event->attr.config1 = config1;
	event->pmu = pmu;
	return number;
}
