/* SPDX-License-Identifier: GPL-2.0-only */
/* A loop of known length, for every test that counts one. */
#ifndef SELFTESTS_EL0PMU_SPIN_H
#define SELFTESTS_EL0PMU_SPIN_H

/*
 * Runs @instructions, rounded up to a multiple of the constant @step. Each turn
 * is @step - 2 nops, a subtraction and a branch. QEMU makes no code for a nop,
 * so with a long step billions of instructions take a moment.
 */
#define SPIN_LOOP(instructions, step) do {					\
	unsigned long long _left = (instructions);				\
										\
	asm volatile("1: .rept %c1 - 2; nop; .endr; subs %0, %0, %1; b.hi 1b"	\
		     : "+r" (_left) : "I" (step) : "cc", "memory");		\
} while (0)

/* Exactly 2 * @turns instructions, in line. */
#define spin_turns(turns) SPIN_LOOP(2ULL * (turns), 2)

#endif
