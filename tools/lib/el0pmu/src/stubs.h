/* SPDX-License-Identifier: MIT */
#ifndef EL0PMU_STUBS_H
#define EL0PMU_STUBS_H

#define EL0PMU_STUB_BYTES	16
#define EL0PMU_STUBS		128

#ifndef __ASSEMBLER__
extern const char el0pmu_stubs[] __attribute__((visibility("hidden")));

static inline const void *el0pmu_stub(unsigned int index, unsigned int width)
{
	return &el0pmu_stubs[EL0PMU_STUB_BYTES * (index ^ width)];
}
#endif

#endif
