/* SPDX-License-Identifier: MIT */
/*
 * The targets of the inline read in el0pmu.h, at 64 * index + pmc_width / 2.
 *
 * Callers have this layout compiled in, and this convention: a stub adds its
 * counter to x16, or declines by changing w17, and it clobbers only x15.
 */
#include "stubs.h"

	.section .note.GNU-stack, "", %progbits

#ifdef __aarch64__
	.macro	stub
	.balign	16
#ifdef __ARM_FEATURE_BTI_DEFAULT
	bti	c
#endif
	.endm

	/* The lock only grows, so it never comes to equal its old value less one. */
	.macro	decline
	stub
	sub	w17, w17, #1
	ret
	.endm

	.macro	counter, register
	.balign	EL0PMU_STUB_BYTES
	decline
	stub
	mrs	x15, \register
	add	x16, x16, w15, sxtw
	ret
	stub
	mrs	x15, \register
	add	x16, x16, x15
	ret
	.endm

	.macro	no_counter
	.balign	EL0PMU_STUB_BYTES
	decline
	decline
	decline
	.endm

	.text
	.globl	el0pmu_stubs
	.hidden	el0pmu_stubs
	.type	el0pmu_stubs, %function
	.balign	EL0PMU_STUB_BYTES
el0pmu_stubs:
	.cfi_startproc
	no_counter
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	counter	pmevcntr\n\()_el0
	.endr
	counter	pmccntr_el0
	/* Counters that a later kernel may publish are left to read(2). */
	.rept	EL0PMU_STUB_INDICES - 33
	no_counter
	.endr
	.cfi_endproc
	.size	el0pmu_stubs, . - el0pmu_stubs

#ifdef __ARM_FEATURE_BTI_DEFAULT
	/* One object without this note would turn BTI and PAC off for a whole program. */
	.section .note.gnu.property, "a"
	.balign	8
	.long	4, 16, 5		/* name size, data size, NT_GNU_PROPERTY_TYPE_0 */
	.asciz	"GNU"
	.long	0xc0000000, 4, 3, 0	/* AARCH64_FEATURE_1_AND, size, BTI | PAC, padding */
#endif
#endif /* __aarch64__ */
