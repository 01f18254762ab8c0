// SPDX-License-Identifier: GPL-2.0-only
/* Paths whose cost can be counted by eye, for test_bench.py to check the meter against. */

#include <sys/syscall.h>

#include "bench.h"

#define ASM(text)	__asm__ __volatile__(text : : : "x0", "x1", "x8", "cc", "memory")
#define STRING_(x)	#x
#define STRING(x)	STRING_(x)

static void nothing(const struct trial *trial)
{
	MEASURE(1, ASM(""));
}

static void loop(const struct trial *trial)
{
	MEASURE(1, ASM("mov x0, #1000; 1: subs x0, x0, #1; b.ne 1b"));
}

static void barriers(const struct trial *trial)
{
	MEASURE(1, ASM("isb; dsb sy; dmb ish; isb #3; isb"));
}

/* Only the first line is the PMU's. The timer's registers are its neighbours. */
static void registers(const struct trial *trial)
{
	struct group group;

	group_open(&group, trial, 2, READER);
	MEASURE(1, ASM("mrs x0, pmccntr_el0; mrs x0, pmevcntr0_el0; msr pmselr_el0, xzr;"
		       "mrs x0, cntvct_el0; mrs x0, cntfrq_el0; mrs x0, tpidr_el0"));
}

/* The kernel emulates this mrs, so that each pass leaves QEMU's block half way. */
static void trap(const struct trial *trial)
{
	MEASURE(1, ASM("nop; mrs x0, midr_el1; nop; nop; nop"));
}

static void system_call(const struct trial *trial)
{
	MEASURE(1, ASM("mov x8, #" STRING(SYS_getppid) "; svc #0"));
}

/* 600,001 instructions, so that about one round in seven has a tick in it. */
static void ticked(const struct trial *trial)
{
	MEASURE(1, ASM("ldr x0, =300000; 1: subs x0, x0, #1; b.ne 1b"));
}

/* Ten operations, to each of which the trial adds two nops and an ISB. */
static void added(const struct trial *trial)
{
	if (trial->control)
		MEASURE(10, ASM(".rept 50; nop; .endr"));
	else
		MEASURE(10, ASM(".rept 70; nop; .endr; .rept 10; isb; .endr"));
}

static void skipped(const struct trial *trial)
{
	MEASURE(1, ASM("nop"));
	skip("as asked");
}

const struct path paths[] = {
	{ "nothing",		nothing },
	{ "loop",		loop },
	{ "skipped",		skipped },
	{ "barriers",		barriers },
	{ "registers",		registers },
	{ "trap",		trap },
	{ "system-call",	system_call },
	{ "ticked",		ticked },
	{ "added",		added, PATH_ADDED },
	{}
};
