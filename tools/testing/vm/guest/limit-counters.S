/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * QEMU always has six event counters. This is the least hypervisor that shows
 * the kernel only COUNTERS of them, as cloud hosts do: it sets MDCR_EL2.HPMN
 * on each CPU and runs the kernel at EL1.
 */
#define RAM		0x40000000	/* QEMU's code to enter the kernel is here */
#define HCR_TSC		(1 << 19)
#define HCR_RW		(1 << 31)
#define HCR_APK_API	(3 << 40)
#define HCRX_EL2	s3_4_c1_c2_2
#define HCRX_MSCEN	(1 << 11)
#define MMFR1_HCX_SHIFT	40
#define SPSR_EL1H_DAIF	0x3c5
#define PSCI_CPU_ON	0xc4000003

	.global	_start
_start:
	mov	x0, #RAM

/* Enter the kernel at the address in x0. */
enter_el1:
	msr	elr_el2, x0
	mov	x0, #COUNTERS
	msr	mdcr_el2, x0
	ldr	x0, =HCR_TSC | HCR_RW | HCR_APK_API
	msr	hcr_el2, x0
	mrs	x0, id_aa64mmfr1_el1
	tbz	x0, #MMFR1_HCX_SHIFT, 1f
	mov	x0, #HCRX_MSCEN
	msr	HCRX_EL2, x0
1:	adr	x0, vectors
	msr	vbar_el2, x0
	mrs	x0, midr_el1
	msr	vpidr_el2, x0
	mrs	x0, mpidr_el1
	msr	vmpidr_el2, x0
	mov	x0, #3			/* EL1 may use the timer */
	msr	cnthctl_el2, x0
	mov	x0, #SPSR_EL1H_DAIF
	msr	spsr_el2, x0
	mov	x0, xzr
	eret

	.balign	0x800
vectors:
	.skip	0x400
	/* A call to the firmware. A CPU that it starts must come through here. */
	msr	tpidr_el2, x9
	ldr	x9, =PSCI_CPU_ON
	cmp	x0, x9
	b.ne	1f
	mov	x3, x2
	adr	x2, enter_el1
1:	smc	#0
	mrs	x9, elr_el2
	add	x9, x9, #4
	msr	elr_el2, x9
	mrs	x9, tpidr_el2
	eret
