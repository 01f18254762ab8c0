// SPDX-License-Identifier: GPL-2.0-only
/*
 * format/, events/ and caps/. There is no cpus or cpumask file: the first
 * changes how the perf tool expands plain "cycles", and the second stops it
 * from opening per-task events.
 */

#include <linux/device.h>
#include <uapi/linux/el0pmu_events.h>

#include "host.h"

static ssize_t format_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%s\n",
			  container_of(attr, struct perf_pmu_events_attr, attr)->event_str);
}

static ssize_t alias_show(struct device *dev, struct device_attribute *attr, char *page)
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

#define ALIAS(name, number)	ATTRIBUTE(EL0PMU_ALIAS_PREFIX #name, alias_show, .id = number),

static struct attribute *formats[] = {
	EL0PMU_FIELDS(FORMAT)
	NULL
};

static struct attribute *aliases[] = {
	EL0PMU_COMMON_EVENTS(ALIAS)
	NULL
};

static umode_t alias_is_visible(struct kobject *kobj, struct attribute *attr, int unused)
{
	u32 number = container_of(attr, struct perf_pmu_events_attr, attr.attr)->id;

	return el0pmu_caps_lack_event(&el0pmu_machine.every, number) ? 0 : attr->mode;
}

static ssize_t counters_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "%u\n",
			  hweight32(el0pmu_machine.every.counters & ~EL0PMU_CYCLE_BIT));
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

static ssize_t host_show(struct device *dev, struct device_attribute *attr, char *page)
{
	struct pmu *host = el0pmu_host_any();

	return sysfs_emit(page, "%s\n", host ? host->name : "none");
}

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
	NULL
};

static const struct attribute_group format_group = {
	.name = "format",
	.attrs = formats,
};

static const struct attribute_group events_group = {
	.name = "events",
	.attrs = aliases,
	.is_visible = alias_is_visible,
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
