// SPDX-License-Identifier: MIT
/*
 * A SIGILL handler, for the kernel's driver only.
 *
 * That driver can withdraw access between a reader's load of the index and its
 * mrs, and when kernel.perf_user_access is cleared it does so without touching
 * the page. No check made beforehand can avoid the trap.
 */
#include <signal.h>
#include <ucontext.h>

#include "set.h"
#include "stubs.h"

static struct sigaction previous;

static bool decline_read(ucontext_t *context)
{
#ifdef __AARCH64EL__
	uintptr_t stubs = (uintptr_t)el0pmu_stubs;

	if (context->uc_mcontext.pc - stubs < EL0PMU_STUBS * EL0PMU_STUB_BYTES) {
		context->uc_mcontext.pc = (uintptr_t)el0pmu_stub(0, 64);
		return true;
	}
#endif
	return false;
}

static void on_sigill(int signal, siginfo_t *info, void *context)
{
	bool is_trap = info->si_code > 0;

	if (is_trap && decline_read(context))
		return;
	if (previous.sa_handler == SIG_IGN && !is_trap)
		return;

	if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN) {
		/* On return the instruction traps again, and kills as it would have. */
		sigaction(SIGILL, &previous, NULL);
		if (!is_trap)
			raise(SIGILL);
		return;
	}

	struct sigaction action = previous;

	if (action.sa_flags & SA_RESETHAND)
		previous.sa_handler = SIG_DFL;
	if (action.sa_flags & SA_SIGINFO)
		action.sa_sigaction(signal, info, context);
	else
		action.sa_handler(signal);
}

static void install(void)
{
	struct sigaction action;

	sigaction(SIGILL, NULL, &previous);
	action = previous;
	action.sa_sigaction = on_sigill;
	action.sa_flags = (action.sa_flags | SA_SIGINFO) & ~SA_RESETHAND;
	sigaction(SIGILL, &action, NULL);
}

/* A plugin that is linked with the static library takes the handler with it at dlclose(). */
static __attribute__((destructor(101))) void unloading(void)
{
	struct sigaction current;

	if (!sigaction(SIGILL, NULL, &current) && current.sa_sigaction == on_sigill)
		sigaction(SIGILL, &previous, NULL);
}

int el0pmu_guard_install(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct sigaction current;
	sigset_t blocked;

	/* A trap kills a thread that blocks the signal, whatever the handler. */
	pthread_sigmask(SIG_BLOCK, NULL, &blocked);
	if (sigismember(&blocked, SIGILL))
		return el0pmu_fail(EOPNOTSUPP, "the kernel's driver can trap, and this thread blocks SIGILL");

	/* Only once: a later handler may chain to ours, and we must not chain back. */
	pthread_once(&once, install);
	sigaction(SIGILL, NULL, &current);
	if (current.sa_sigaction != on_sigill)
		return el0pmu_fail(EOPNOTSUPP, "the kernel's driver can trap, and the program has replaced the SIGILL handler");
	return 0;
}
