/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Exception vectors under which an undefined instruction is skipped.
 *
 * The kernel has no fixup for one, and would oops. trial.c installs these with
 * every interrupt masked, so only the synchronous vector of the kernel's own
 * exception level can be taken.
 */

#include <linux/linkage.h>
#include <asm/assembler.h>

#define VECTORS_ALIGNMENT	0x800
#define SYNC_FROM_THIS_LEVEL	0x200

	.text
	.balign	VECTORS_ALIGNMENT
SYM_CODE_START(el0pmu_skipping_vectors)
	.skip	SYNC_FROM_THIS_LEVEL
	stp	x0, x1, [sp, #-16]!
	mrs	x0, elr_el1
	add	x0, x0, #4
	msr	elr_el1, x0
	ldp	x0, x1, [sp], #16
	eret
	/* The CPU must not speculate past the return. */
	dsb	nsh
	isb
SYM_CODE_END(el0pmu_skipping_vectors)
