// SPDX-License-Identifier: GPL-2.0-only
#include <signal.h>
#include <ucontext.h>
#include <unistd.h>

#include "el0.h"
#include "machine.h"
#include "task.h"

static __thread sig_atomic_t probing, trapped;

static void on_sigill(int number, siginfo_t *info, void *context)
{
	ucontext_t *user = context;

	if (!probing)
		fail("task %d on CPU %d got SIGILL from instruction %#x",
		     gettid(), sched_getcpu(), *(unsigned int *)info->si_addr);
	trapped = true;
	user->uc_mcontext.pc += 4;
}

void el0_catch_traps(void)
{
	struct sigaction action = { .sa_sigaction = on_sigill, .sa_flags = SA_SIGINFO };

	REQUIRE(!sigaction(SIGILL, &action, NULL));
}

#define SUCCEEDS(access) (trapped = false, (void)(access), !trapped)

int el0_access(void)
{
	int access = ACCESS_NONE;

	probing = true;
	if (SUCCEEDS(el0_cycles()))
		access |= ACCESS_CYCLES;
	/* This goes with the event counters, and exists even when they do not. */
	if (SUCCEEDS(read_sysreg(pmselr_el0)))
		access |= ACCESS_EVENTS;
	/* Either of the bits that allow a write allows this one, which changes nothing. */
	if (SUCCEEDS(write_sysreg(pmswinc_el0, 0)))
		access |= ACCESS_WRITE;
	probing = false;
	return access;
}

#define READER(n) static u64 read_##n(void) { return read_sysreg(pmevcntr##n##_el0); }
#define READER_NAME(n) read_##n,
#define EVENT_COUNTERS(X)							\
	X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12)	\
	X(13) X(14) X(15) X(16) X(17) X(18) X(19) X(20) X(21) X(22) X(23)	\
	X(24) X(25) X(26) X(27) X(28) X(29) X(30)

EVENT_COUNTERS(READER)

u64 el0_counter(unsigned int number)
{
	static u64 (*const readers[])(void) = { EVENT_COUNTERS(READER_NAME) el0_cycles };

	REQUIRE(number < EL0PMU_MAX_COUNTERS);
	return readers[number]();
}

void el0_program(unsigned int number, u64 type, u64 value)
{
	write_sysreg(pmselr_el0, number);
	write_sysreg(pmxevtyper_el0, type);
	write_sysreg(pmxevcntr_el0, value);
}

/* Leaves the PMU in one of a dozen states, each as unhelpful as can be. */
void el0_scribble(unsigned int round)
{
	static const u64 controls[4] = {
		0, PMCR_ENABLE | PMCR_DIVIDE, PMCR_ENABLE | PMCR_RESET_EVENTS | PMCR_RESET_CYCLES,
		0xff,
	};

	for (unsigned int number = 0; number < machine.counters; number++)
		el0_program(number, round % 2 ? CYCLES : INSTRUCTIONS | PMEVTYPER_NOT_EL0, -1000);
	write_sysreg(pmccfiltr_el0, round % 2 ? 0 : PMEVTYPER_NOT_EL0);
	write_sysreg(pmccntr_el0, -1000);
	write_sysreg(pmcntenclr_el0, ALL_COUNTERS);
	write_sysreg(pmcntenset_el0, round % 3 ? ALL_COUNTERS : 0);
	write_sysreg(pmswinc_el0, ALL_COUNTERS);
	write_sysreg(pmcr_el0, controls[round % 4]);
	write_sysreg(pmovsset_el0, ALL_COUNTERS);
	spin(MILLION);
}
