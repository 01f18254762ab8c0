/* SPDX-License-Identifier: GPL-2.0-only */
/* A tiny 32-bit program, made at run time so that no second compiler is needed. */
#ifndef SELFTESTS_EL0PMU_AARCH32_H
#define SELFTESTS_EL0PMU_AARCH32_H

#include "util.h"

/* What the program does after it has spun for WORK, and before it exits with 0. */
enum aarch32_action {
	A32_NOTHING = 0xe320f000,	/* nop */
	A32_READ_CYCLES = 0xee190f1d,	/* mrc p15, 0, r0, c9, c13, 0 */
	A32_READ_SELECTOR = 0xee190fbc,	/* mrc p15, 0, r0, c9, c12, 5 */
	A32_STOP_PMU = 0xee091f1c,	/* mcr p15, 0, r1, c9, c12, 0 */
};

/* Runs the program in a child, and returns its child_status(). */
int aarch32_run(enum aarch32_action action);

static inline bool aarch32_works(void)
{
	return !aarch32_run(A32_NOTHING);
}

#endif
