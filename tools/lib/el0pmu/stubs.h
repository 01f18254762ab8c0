/* SPDX-License-Identifier: MIT */
#ifndef EL0PMU_STUBS_H
#define EL0PMU_STUBS_H

#define EL0PMU_STUB_BYTES	64
#define EL0PMU_STUB_INDICES	64

#ifndef __ASSEMBLER__
/* The first stub is one that declines. */
extern const char el0pmu_stubs[] __attribute__((visibility("hidden")));
#endif

#endif
