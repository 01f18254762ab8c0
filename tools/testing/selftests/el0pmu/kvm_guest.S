/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The guest of kvm_test. It starts at EL1 with its MMU off, counts instructions
 * on counter 0, and drops to EL0 if x2 is 0. Then, over and over, it runs x1
 * instructions and stores its count of them at x0, where there is no memory.
 */
#define INST_RETIRED	0x08
#define EL0_MASKED	0x3c0
#define STEP		250

	.section .rodata
	.balign	4
	.globl	guest_start, guest_end
guest_start:
	/* KVM starts with some counters enabled, and each would take one of the host's. */
	mov	x3, #-1
	msr	pmcntenclr_el0, x3
	mov	x3, #INST_RETIRED
	msr	pmevtyper0_el0, x3
	mov	x3, #1
	msr	pmcntenset_el0, x3
	msr	pmuserenr_el0, x3
	msr	pmcr_el0, x3
	cbnz	x2, 1f

	adr	x3, 1f
	msr	elr_el1, x3
	mov	x3, #EL0_MASKED
	msr	spsr_el1, x3
	eret

1:	isb
	mrs	x4, pmevcntr0_el0
	mov	x3, x1
2:	.rept	STEP - 2
	nop
	.endr
	subs	x3, x3, #STEP
	b.hi	2b
	isb
	mrs	x3, pmevcntr0_el0
	sub	w3, w3, w4
	str	x3, [x0]
	b	1b
guest_end:

	.section .note.GNU-stack, "", %progbits
