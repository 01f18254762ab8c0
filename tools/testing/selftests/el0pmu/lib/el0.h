/* SPDX-License-Identifier: GPL-2.0-only */
/* The PMU's registers, as EL0 sees them. */
#ifndef SELFTESTS_EL0PMU_EL0_H
#define SELFTESTS_EL0PMU_EL0_H

#include "util.h"

#define read_sysreg(name) ({						\
	u64 value_;							\
									\
	asm volatile("isb; mrs %0, " #name : "=r" (value_) : : "memory");\
	value_;								\
})

#define write_sysreg(name, value) \
	({ asm volatile("msr " #name ", %0; isb" : : "r" ((u64)(value)) : "memory"); })

#define ALL_COUNTERS		0xffffffffULL
#define PMCR_ENABLE		BIT(0)
#define PMCR_RESET_EVENTS	BIT(1)
#define PMCR_RESET_CYCLES	BIT(2)
#define PMCR_DIVIDE		BIT(3)
#define PMEVTYPER_NOT_EL0	BIT(30)
#define PMEVTYPER_NOT_EL1	BIT(31)

/* Children report these as their exit status, where 1 is a failure and 4 a skip. */
enum {
	ACCESS_NONE = 0,
	ACCESS_CYCLES = 8,
	ACCESS_EVENTS = 16,
	ACCESS_READ = ACCESS_CYCLES | ACCESS_EVENTS,
	ACCESS_WRITE = 32,
	ACCESS_ALL = ACCESS_READ | ACCESS_WRITE,
};

/* From here on, a SIGILL outside el0_access() fails the case. */
void el0_catch_traps(void);

/* What the calling thread can do, found by trying. */
int el0_access(void);

u64 el0_counter(unsigned int number);

/* These need ACCESS_WRITE. */
void el0_program(unsigned int number, u64 type, u64 value);
void el0_scribble(unsigned int round);

static inline u64 el0_cycles(void)
{
	return read_sysreg(pmccntr_el0);
}

#endif
