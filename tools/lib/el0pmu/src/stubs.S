/* SPDX-License-Identifier: MIT */
/*
 * The targets of the read of a perf page in read.c, at 16 * (index ^ pmc_width).
 *
 * A stub adds its counter to x16, or declines by changing w17, and it clobbers
 * only x15.
 */
#include "stubs.h"

	.section .note.GNU-stack, "", %progbits

#ifdef __AARCH64EL__
	.macro	stub, index, width
	.org	el0pmu_stubs + EL0PMU_STUB_BYTES * ((\index) ^ \width)
#ifdef __ARM_FEATURE_BTI_DEFAULT
	bti	c
#endif
	.endm

	/* The lock only grows, so it never comes to equal its old value less one. */
	.macro	decline, index, width
	stub	\index, \width
	sub	w17, w17, #1
	ret
	.endm

	.macro	counter, index, width, register
	stub	\index, \width
	mrs	x15, \register
	.if	\width == 32
	add	x16, x16, w15, sxtw
	.else
	add	x16, x16, x15
	.endif
	ret
	.endm

	.macro	event_counter, n, width
	counter	(\n + 1), \width, pmevcntr\n\()_el0
	.endm

#define ONE_TO_30 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30

	/* Indices 0 to 31. */
	.macro	event_counters, width
	decline	0, \width
	.irp	n, 0, ONE_TO_30
	event_counter \n, \width
	.endr
	.endm

	/* Indices 32 to 63. Any that a later kernel may publish are left to read(2). */
	.macro	fixed_counters, width
	counter	32, \width, pmccntr_el0
	.irp	n, 0, ONE_TO_30
	decline	(\n + 33), \width
	.endr
	.endm

	.text
	.globl	el0pmu_stubs
	.hidden	el0pmu_stubs
	.type	el0pmu_stubs, %function
	.balign	64
el0pmu_stubs:
	.cfi_startproc
	fixed_counters 32
	event_counters 32
	event_counters 64
	fixed_counters 64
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
#endif /* __AARCH64EL__ */
