// SPDX-License-Identifier: MIT
/*
 * Finding out whether a hypervisor makes EL0 reads trap.
 *
 * A KVM host with VHE, on Linux 5.17 to 6.3, clears the real PMUSERENR_EL0
 * whenever its own perf driver starts the PMU, which it does each time that the
 * guest starts a counter. The guest's EL0 reads then raise SIGILL until the host
 * next schedules the vCPU. The guest's kernel cannot see this or prevent it, so
 * the only test is to start a counter and try.
 *
 * A signal handler would not save a thread that blocks SIGILL, or a program that
 * replaces the handler. So the trial runs once, before the first read, in a
 * child that has signal handlers of its own.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "device.h"
#include "hypervisor.h"

/* A round misses the fault only if the host happens to schedule the vCPU within it. */
#define ROUNDS		8
#define STACK_BYTES	(256 * 1024)

/* Either is final: a process does not notice that its VM has moved to another host. */
static atomic_bool known_sound, known_to_trap;

static bool file_starts_with(const char *path, const char *start)
{
	char text[16];

	return el0pmu_read_text(text, sizeof(text), "%s", path) &&
	       !strncmp(text, start, strlen(start));
}

bool el0pmu_may_be_kvm_guest(void)
{
	long guest = el0pmu_read_number(-1, EL0PMU_SYSFS "/caps/kvm_guest");

	if (guest >= 0)
		return guest;
	/* Only a kernel can ask the hypervisor. Without the module, go by the firmware. */
	return file_starts_with("/sys/firmware/devicetree/base/psci/method", "hvc") ||
	       file_starts_with("/sys/class/dmi/id/sys_vendor", "QEMU");
}

static void skip_trapped_read(int signal, siginfo_t *info, void *context)
{
#ifdef __aarch64__
	if (info->si_code > 0) {
		((ucontext_t *)context)->uc_mcontext.pc += 4;
		known_to_trap = true;
	}
#endif
}

/* PMSELR_EL0 is open to every reader, whichever counter its event has. */
static void read_a_register(void)
{
#ifdef __aarch64__
	asm volatile("mrs xzr, pmselr_el0" : : : "memory");
#endif
}

#define UNFINISHED 1

struct trial {
	const struct el0pmu_pmu *pmu;
	int err;
};

static const struct el0pmu_event cycles = { .number = EL0PMU_EVENT_CYCLES, .user = true };

static int try_on_device(const struct el0pmu_pmu *pmu)
{
	/* So aligned, a view is within one page. */
	struct el0pmu_set_view view __attribute__((aligned(512)));
	int err = 0;

	for (int round = 0; round < ROUNDS && !err && !known_to_trap; round++) {
		err = el0pmu_device_open_set(pmu, &view, &cycles, 1, 0);
		if (err)
			break;
		read_a_register();
		el0pmu_device_call(EL0PMU_IOC_CLOSE, (uintptr_t)&view);
	}
	return err;
}

static int try_on_perf(const struct el0pmu_pmu *pmu)
{
	struct el0pmu_group group;
	int err = el0pmu_group_open(&group, pmu, &cycles, 1, 0,
				    EL0PMU_GROUP_RDPMC | EL0PMU_GROUP_PINNED);

	for (int round = 0; round < ROUNDS && !err && !known_to_trap; round++) {
		err = el0pmu_group_enable(&group);
		if (err)
			break;
		read_a_register();
		el0pmu_group_disable(&group);
	}
	el0pmu_group_close(&group);
	return err;
}

static int run_trial(void *argument)
{
	struct sigaction action = { .sa_sigaction = skip_trapped_read, .sa_flags = SA_SIGINFO };
	struct trial *trial = argument;
	sigset_t only_sigill;

	sigaction(SIGILL, &action, NULL);
	sigemptyset(&only_sigill);
	sigaddset(&only_sigill, SIGILL);
	sigprocmask(SIG_UNBLOCK, &only_sigill, NULL);

	trial->err = trial->pmu->is_device ? try_on_device(trial->pmu) : try_on_perf(trial->pmu);
	return 0;
}

/*
 * The child borrows this thread's memory and TLS while the thread waits, so it
 * must run none of the program's signal or cancellation handlers. It has no exit
 * signal, and so the program's SIGCHLD handler and wait() never see it.
 */
static int try_in_child(const struct el0pmu_pmu *pmu)
{
	char *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	struct trial trial = { .pmu = pmu, .err = UNFINISHED };
	sigset_t all, before;
	int cancel_state;
	pid_t child;

	if (stack == MAP_FAILED)
		return el0pmu_fail(errno, "cannot allocate a stack: %m");

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	child = clone(run_trial, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK | CLONE_FILES, &trial);
	if (child < 0)
		trial.err = el0pmu_fail(errno, "cannot start a child process: %m");
	else
		waitpid(child, NULL, __WCLONE);
	pthread_setcancelstate(cancel_state, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);

	munmap(stack, STACK_BYTES);
	return trial.err == UNFINISHED ? el0pmu_fail(ECHILD, "the child was killed") : trial.err;
}

int el0pmu_hypervisor_traps(const struct el0pmu_pmu *pmu)
{
	if (!known_sound && !known_to_trap) {
		bool guest = pmu->is_device ? pmu->info.flags & EL0PMU_INFO_KVM_GUEST :
					      el0pmu_may_be_kvm_guest();
		int err = guest ? try_in_child(pmu) : 0;

		if (err)
			return el0pmu_fail(-err, "cannot test EL0 reads under this hypervisor: %s",
					   el0pmu_error());
		known_sound = !known_to_trap;
	}
	return known_to_trap;
}
