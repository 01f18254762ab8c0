// SPDX-License-Identifier: GPL-2.0-only
/* From a perf_event_attr to type register values. */

#include <linux/bitfield.h>
#include <uapi/linux/el0pmu_events.h>

#include "config.h"

/* Later versions of the architecture add their events here. */
#define NEWER_EVENTS		0x8000
#define NEWER_EVENTS_END	0x9000

#define THRESHOLD_FIELDS	(EL0PMU_THRESHOLD | EL0PMU_THRESHOLD_COMPARE | \
				 EL0PMU_THRESHOLD_COUNT)
#define CONFIG1_FIELDS		(EL0PMU_LONG | EL0PMU_RDPMC | THRESHOLD_FIELDS)

#define GENERIC_EVENT(name, first, second) \
	[PERF_COUNT_HW_##name] = { first, second },
#define CACHE_EVENT(name, accesses, misses) \
	[PERF_COUNT_HW_CACHE_##name] = { accesses, misses },

/* 0 is a gap: no generic event maps to SW_INCR. */
static const u16 generic_events[PERF_COUNT_HW_MAX][2] = {
	EL0PMU_GENERIC_EVENTS(GENERIC_EVENT)
};

static const u16 cache_events[PERF_COUNT_HW_CACHE_MAX][PERF_COUNT_HW_CACHE_RESULT_MAX] = {
	EL0PMU_CACHE_EVENTS(CACHE_EVENT)
};

/**
 * el0pmu_config_is_architectural() - does this number mean the same on every core?
 * @number: an event
 *
 * Return: false for the numbers that a core's designer may define.
 */
bool el0pmu_config_is_architectural(u32 number)
{
	return (number & ~EL0PMU_EXTENDED_EVENTS) < 64 ||
	       (number >= NEWER_EVENTS && number < NEWER_EVENTS_END);
}

/**
 * el0pmu_config_drop_reserved() - clear the bits that armpmu ignores and we refuse
 * @attr: an event of a generic type
 */
void el0pmu_config_drop_reserved(struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_RAW)
		attr->config &= EL0PMU_EVENT;
	attr->config1 &= CONFIG1_FIELDS;
	if (!(attr->config1 & EL0PMU_THRESHOLD))
		attr->config1 &= ~(u64)THRESHOLD_FIELDS;
	el0pmu_attr_clear_unused_words(attr);
}

static int if_present(const struct el0pmu_caps *caps, u32 number)
{
	return number && !el0pmu_caps_lack_event(caps, number) ? number : -ENOENT;
}

static int generic_number(u64 config, const struct el0pmu_caps *caps)
{
	int number;

	if (config >= PERF_COUNT_HW_MAX)
		return -EINVAL;

	number = if_present(caps, generic_events[config][0]);
	return number >= 0 ? number : if_present(caps, generic_events[config][1]);
}

static int cache_number(u64 config, const struct el0pmu_caps *caps)
{
	u8 cache = config, operation = config >> 8;
	u64 result = config >> 16;

	if (cache >= PERF_COUNT_HW_CACHE_MAX || operation >= PERF_COUNT_HW_CACHE_OP_MAX ||
	    result >= PERF_COUNT_HW_CACHE_RESULT_MAX)
		return -EINVAL;
	if (operation != PERF_COUNT_HW_CACHE_OP_READ)
		return -ENOENT;

	return if_present(caps, cache_events[cache][result]);
}

/**
 * el0pmu_config_number() - find the PMUv3 event that attr.config names
 * @attr: an event of a generic type, or of ours
 * @caps: the PMU, which decides what a generic name can mean
 *
 * Return: the number, -ENOENT for a generic event that the architecture does
 * not give this PMU, or -EINVAL.
 */
int el0pmu_config_number(const struct perf_event_attr *attr, const struct el0pmu_caps *caps)
{
	if (attr->type == PERF_TYPE_HARDWARE)
		return generic_number(attr->config, caps);
	if (attr->type == PERF_TYPE_HW_CACHE)
		return cache_number(attr->config, caps);

	return attr->config & ~(u64)EL0PMU_EVENT ? -EINVAL : attr->config;
}

/*
 * The filter bits name exception levels, not worlds. A KVM guest shares EL0 with
 * its hypervisor's tasks, and without VHE it shares EL1 too. So an event that
 * tells the two worlds apart needs another filter while a guest runs.
 */
static u64 mode_filter(const struct perf_event_attr *attr, bool vhe, bool in_guest)
{
	bool exclude_world = in_guest ? attr->exclude_guest : attr->exclude_host;
	bool exclude_el2 = vhe ? attr->exclude_kernel : attr->exclude_hv;
	u64 filter = 0;

	if (attr->exclude_user || exclude_world)
		filter |= ARMV8_PMU_EXCLUDE_EL0;
	if (attr->exclude_kernel || (vhe ? attr->exclude_guest : exclude_world))
		filter |= ARMV8_PMU_EXCLUDE_EL1;
	if (!exclude_el2 && !attr->exclude_host)
		filter |= ARMV8_PMU_INCLUDE_EL2;

	return filter;
}

static u32 roles(const struct perf_event_attr *attr, u32 number, u32 threshold)
{
	u32 roles = number == EL0PMU_EVENT_CYCLES && !threshold ? EL0PMU_CYCLES : 0;

	if (!(attr->config1 & EL0PMU_RDPMC))
		return roles;

	/* A sampling event's counter is rewound at each sample: no use to a bare mrs. */
	if (roles && !attr->sample_period) {
		if (attr->inherit)
			roles |= EL0PMU_BARE;
		else if (attr->config1 & EL0PMU_LONG)
			roles |= EL0PMU_BARE_IF_UNMAPPED;
	}
	if (number == EL0PMU_EVENT_OWN_PMU && attr->pinned && attr->exclusive)
		roles |= EL0PMU_OWNER;

	return roles | EL0PMU_READER;
}

/**
 * el0pmu_config_decode() - check an event, and work out how to program it
 * @attr: the event
 * @number: the result of el0pmu_config_number()
 * @caps: the PMU that has to count it
 * @vhe: the kernel runs at EL2
 * @config: filled in on success
 *
 * Return: 0, -EINVAL for what the ABI forbids, or -EOPNOTSUPP for a perf
 * feature that this PMU cannot provide.
 */
int el0pmu_config_decode(const struct perf_event_attr *attr, u32 number,
			 const struct el0pmu_caps *caps, bool vhe, struct el0pmu_config *config)
{
	u32 threshold = FIELD_GET((u64)EL0PMU_THRESHOLD, attr->config1);
	u64 type = number;

	if (number == EL0PMU_EVENT_CHAIN || (attr->config1 & ~(u64)CONFIG1_FIELDS) ||
	    el0pmu_attr_unused_words(attr))
		return -EINVAL;
	/* The type register would drop the high bits, and count another event. */
	if (number > caps->event_max)
		return -EINVAL;
	if (threshold > caps->threshold_max ||
	    (!caps->threshold_max && (attr->config1 & THRESHOLD_FIELDS)))
		return -EINVAL;
	if (attr->exclude_idle || (attr->sample_type & PERF_SAMPLE_BRANCH_STACK) ||
	    (attr->sample_period && !caps->interrupt))
		return -EOPNOTSUPP;

	if (threshold) {
		type |= FIELD_PREP(EL0PMU_TYPE_THRESHOLD, threshold);
		type |= FIELD_PREP(EL0PMU_TYPE_THRESHOLD_COMPARE,
				   FIELD_GET((u64)EL0PMU_THRESHOLD_COMPARE, attr->config1));
		if (attr->config1 & EL0PMU_THRESHOLD_COUNT)
			type |= EL0PMU_TYPE_THRESHOLD_COUNT;
	}

	config->type = type | mode_filter(attr, vhe, false);
	config->guest_type = type | mode_filter(attr, vhe, true);
	config->roles = roles(attr, number, threshold);
	return 0;
}
