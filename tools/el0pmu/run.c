// SPDX-License-Identifier: MIT
/*
 * el0pmu run: gives a command and all its descendants their own cycles, or the PMU.
 *
 * This process asks the device for the loan, and the command inherits it. The
 * loan needs no descriptor, so a descendant keeps it after we have gone.
 */
#include <stdlib.h>

#include "device.h"
#include "diagnose.h"
#include "hypervisor.h"
#include "obstacle.h"

static const char usage[] =
	"Usage: el0pmu run [--own-pmu] [--kernel] [--] COMMAND [ARGUMENT]...\n"
	"Make 'mrs pmccntr_el0' give each thread of COMMAND, and of its children, its own cycles.\n\n"
	"      --own-pmu  give them the whole PMU, with write access (needs CAP_PERFMON)\n"
	"  -k, --kernel   count cycles in the kernel too\n";

static void find_device(struct el0pmu_pmu *pmu)
{
	struct el0pmu_pmu unused;
	int err = el0pmu_device_get(pmu);

	if (!err)
		return;
	if (err != -ENODEV)
		check(el0pmu_obstacle_check() ?: err);

	check(el0pmu_pmu_find_el0pmu(&unused));
	die("the module is loaded, but this process cannot open " EL0PMU_DEVICE "; see 'el0pmu doctor'");
}

static void borrow(bool whole, unsigned int modes)
{
	int err = el0pmu_device_call(whole ? EL0PMU_IOC_OWN_PMU : EL0PMU_IOC_BARE_CYCLES, modes);

	if (err == -EALREADY)
		die("this process is under 'el0pmu run --own-pmu' already, which holds the counters; use one 'el0pmu run' alone");
	if (err == -EBUSY)
		die("a CPU-wide pinned event holds %s%s; see 'el0pmu doctor'",
		    whole ? "part of the PMU" : "the cycle counter", counter_suspects());
	if (err == -EACCES && whole)
		die("--own-pmu needs CAP_PERFMON, which the access_gid group does not give; use sudo");
	if (err == -EACCES)
		check(el0pmu_device_refusal(modes & EL0PMU_COUNT_KERNEL));
	errno = -err;
	if (err)
		die(EL0PMU_DEVICE " refused: %m");
}

static void report_losses(const char *command, bool whole)
{
	uint64_t lost = 0;

	el0pmu_device_call(EL0PMU_IOC_LOST_TIME, (uintptr_t)&lost);
	if (lost)
		complain("a pinned event took the %s from '%s' for %s ms of its running time; what it read meanwhile was not its own",
			 whole ? "PMU" : "cycle counter", command, el0pmu_decimal(lost / 1e6, 3));
}

int cmd_run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "own-pmu", no_argument, NULL, 'O' },
		{ "kernel", no_argument, NULL, 'k' },
		{ 0 }
	};
	unsigned int modes = EL0PMU_COUNT_USER;
	struct el0pmu_pmu pmu;
	struct child child;
	bool whole = false;
	int option, status;

	while ((option = next_option(argc, argv, "k", options, usage)) != -1) {
		if (option == 'k')
			modes |= EL0PMU_COUNT_KERNEL;
		else
			whole = true;
	}
	if (optind == argc)
		die("no command to run; see 'el0pmu run --help'");

	find_device(&pmu);
	/* The trial's child could open no set once it had inherited the whole PMU. */
	if (el0pmu_hypervisor_traps(&pmu) > 0)
		die(EL0PMU_HYPERVISOR_FAULT "; see 'el0pmu doctor'");
	borrow(whole, modes);

	child = child_fork(argv + optind);
	child_release(child);
	status = wait_for(child.pid, NULL);
	report_losses(argv[optind], whole);
	if (!whole)
		explain_sigill(argv[optind], status);
	exit_like(status);
}
