// SPDX-License-Identifier: GPL-2.0-only
/*
 * format/, events/ and caps/. Our own PMU has no cpus or cpumask file: the first
 * changes how the perf tool expands plain "cycles", and the second stops it
 * from opening per-task events. The alias of alias.c looks like armpmu instead.
 */

#include <linux/device.h>
#include <uapi/linux/el0pmu_events.h>

#include "internals/armpmu.h"
#include "sysfs.h"

static ssize_t format_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n",
			  container_of(attr, struct perf_pmu_events_attr, attr)->event_str);
}

static ssize_t event_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "event=0x%04llx\n",
			  container_of(attr, struct perf_pmu_events_attr, attr)->id);
}

#define ATTRIBUTE(file, function, ...)						\
	(&((struct perf_pmu_events_attr){					\
		.attr.attr = { .name = file, .mode = 0444 },			\
		.attr.show = function,						\
		__VA_ARGS__							\
	}).attr.attr)

#define FORMAT(NAME, name, word, low, high)					\
	ATTRIBUTE(#name, format_show,						\
		  .event_str = (low) == (high) ? #word ":" #low : #word ":" #low "-" #high),

#define PREFIXED_EVENT(name, number)	PLAIN_NAME(EL0PMU_ALIAS_PREFIX #name, number),
#define PLAIN_EVENT(name, number)	PLAIN_NAME(#name, number),
#define PLAIN_NAME(file, number)	ATTRIBUTE(file, event_show, .id = number)

static struct attribute *formats[] = {
	EL0PMU_FIELDS(FORMAT)
	NULL
};

static struct attribute *prefixed_events[] = {
	EL0PMU_COMMON_EVENTS(PREFIXED_EVENT)
	NULL
};

static struct attribute *plain_events[] = {
	EL0PMU_COMMON_EVENTS(PLAIN_EVENT)
	NULL
};

static umode_t event_is_visible(struct kobject *kobj, struct attribute *attr, int unused)
{
	u32 number = container_of(attr, struct perf_pmu_events_attr, attr.attr)->id;

	return el0pmu_caps_lack_event(&el0pmu_machine.every, number) ? 0 : attr->mode;
}

static ssize_t counters_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", el0pmu_caps_event_counters(&el0pmu_machine.every));
}

static ssize_t counter_width_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", el0pmu_machine.every.wide & ~EL0PMU_CYCLE_BIT ? 64 : 32);
}

static ssize_t slots_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", el0pmu_machine.every.slots);
}

static ssize_t threshold_max_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", el0pmu_machine.every.threshold_max);
}

static ssize_t sampling_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", el0pmu_machine.every.interrupt);
}

static ssize_t event_max_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", el0pmu_machine.every.event_max);
}

static ssize_t cycle_counter_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", !el0pmu_machine.every.avoid_cycle_counter);
}

static ssize_t interrupt_show(struct device *dev, struct device_attribute *attr, char *page)
{
	const struct el0pmu_caps *caps = &el0pmu_machine.every;

	return sysfs_emit(page, "%s\n",
			  caps->dead_interrupt ? "dead" : caps->interrupt ? "works" : "none");
}

static ssize_t kvm_guest_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n", el0pmu_machine.kvm_guest);
}

static ssize_t host_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct pmu *armpmu = el0pmu_armpmu_default();

	return sysfs_emit(page, "%s\n", armpmu ? armpmu->name : "none");
}

static ssize_t cpus_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%*pbl\n", cpumask_pr_args(cpu_online_mask));
}

static DEVICE_ATTR_RO(cpus);
static DEVICE_ATTR_RO(cycle_counter);
static DEVICE_ATTR_RO(event_max);
static DEVICE_ATTR_RO(interrupt);
static DEVICE_ATTR_RO(kvm_guest);
static DEVICE_ATTR_RO(counters);
static DEVICE_ATTR_RO(counter_width);
static DEVICE_ATTR_RO(slots);
static DEVICE_ATTR_RO(threshold_max);
static DEVICE_ATTR_RO(sampling);
static DEVICE_ATTR_RO(host);

static struct attribute *caps[] = {
	&dev_attr_counters.attr,
	&dev_attr_counter_width.attr,
	&dev_attr_slots.attr,
	&dev_attr_threshold_max.attr,
	&dev_attr_sampling.attr,
	&dev_attr_host.attr,
	&dev_attr_cycle_counter.attr,
	&dev_attr_event_max.attr,
	&dev_attr_interrupt.attr,
	&dev_attr_kvm_guest.attr,
	NULL
};

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = formats,
};

static const struct attribute_group events_group = {
	.name = "events",
	.attrs = prefixed_events,
	.is_visible = event_is_visible,
};

static const struct attribute_group plain_events_group = {
	.name = "events",
	.attrs = plain_events,
	.is_visible = event_is_visible,
};

static struct attribute *cpus[] = {
	&dev_attr_cpus.attr,
	NULL
};

static const struct attribute_group cpus_group = {
	.attrs = cpus,
};

static const struct attribute_group caps_group = {
	.name = "caps",
	.attrs = caps,
};

const struct attribute_group *el0pmu_attr_groups[] = {
	&format_group,
	&events_group,
	&caps_group,
	NULL
};

const struct attribute_group *el0pmu_alias_attr_groups[] = {
	&format_group,
	&plain_events_group,
	&caps_group,
	&cpus_group,
	NULL
};
