/* SPDX-License-Identifier: GPL-2.0-only */
/* One set of a thread's counters, and its view in the thread's memory. */
#ifndef EL0PMU_COUNTERS_SET_H
#define EL0PMU_COUNTERS_SET_H

#include "policy.h"

/**
 * struct el0pmu_member - one event of a set
 * @type: its type register
 * @offset: its count, less its counter's signed value while the set is placed
 */
struct el0pmu_member {
	u64 type;
	u64 offset;
};

/**
 * struct el0pmu_set - events that count together or not at all
 * @view: where the thread looks. It can write there too, so we never read it.
 * @shape: what the set needs
 * @counters: where it is placed, or 0
 * @sequence: as in the view
 * @losses: likewise
 * @switches: likewise
 * @lost: likewise
 * @first: it is to have the lowest event counters, where it can
 * @fresh: it is being opened, and must not take another set's place
 * @watches_switches: the view reports switches
 * @counter: each event's counter, while the set is placed
 * @members: the events
 */
struct el0pmu_set {
	struct el0pmu_set_view *view;
	struct el0pmu_shape shape;
	u32 counters;
	u64 sequence;
	u32 losses;
	u32 switches;
	bool lost;
	bool first;
	bool fresh;
	bool watches_switches;
	u8 counter[EL0PMU_MAX_COUNTERS];
	struct el0pmu_member members[];
};

struct el0pmu_set *el0pmu_set_create(struct el0pmu_set_view *view,
				     const struct el0pmu_config *configs, unsigned int size,
				     bool watches_switches);
void el0pmu_set_collect(struct el0pmu_set *set, const u64 *values);
void el0pmu_set_lay_out(struct el0pmu_set *set, u32 counters, u32 wide, u64 *types, u64 *values);
bool el0pmu_set_is_direct(const struct el0pmu_set *set);
void el0pmu_set_publish(struct el0pmu_set *set);
void el0pmu_set_mark_lost(struct el0pmu_set *set);
void el0pmu_set_note_switch(struct el0pmu_set *set);

#endif /* EL0PMU_COUNTERS_SET_H */
