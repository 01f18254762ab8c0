/* SPDX-License-Identifier: GPL-2.0-only */
/* What the suites share: imaginary PMUs, and random numbers that repeat. */
#ifndef EL0PMU_TESTING_H
#define EL0PMU_TESTING_H

#include <kunit/test.h>
#include <linux/prandom.h>

#include "../hw/config.h"

#define INSTRUCTIONS	0x08
#define ROUNDS		2000

static inline struct el0pmu_caps caps_with(unsigned int event_counters, bool wide)
{
	u32 counters = (BIT(event_counters) - 1) | EL0PMU_CYCLE_BIT;

	return (struct el0pmu_caps){
		.counters = counters,
		.wide = wide ? counters : EL0PMU_CYCLE_BIT,
		.event_max = U16_MAX,
		.events = { BIT_ULL(INSTRUCTIONS) | BIT_ULL(EL0PMU_EVENT_CYCLES) },
		.interrupt = true,
	};
}

static inline struct rnd_state seeded(u64 seed)
{
	struct rnd_state state;

	prandom_seed_state(&state, seed);
	return state;
}

static inline u32 below(struct rnd_state *state, u32 limit)
{
	return prandom_u32_state(state) % limit;
}

#endif /* EL0PMU_TESTING_H */
