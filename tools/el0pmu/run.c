// SPDX-License-Identifier: MIT
/*
 * el0pmu run: gives a command and all its descendants an inherited event.
 *
 * The copies die with the original's descriptor, so that cannot be left to the
 * command, which may close it, or to this process, which must return when the
 * command does. A keeper between the two holds it until the last descendant
 * has gone.
 */
#include <linux/el0pmu.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "diagnose.h"
#include "hypervisor.h"

static const char usage[] =
	"Usage: el0pmu run [--own-pmu] [--kernel] [--] COMMAND [ARGUMENT]...\n"
	"Make 'mrs pmccntr_el0' give each thread of COMMAND, and of its children, its own cycles.\n\n"
	"      --own-pmu  give them the whole PMU, with write access (needs CAP_PERFMON)\n"
	"  -k, --kernel   count cycles in the kernel too\n";

/* The other el0pmu run that this one was started by, if any. */
static const char *outer;

/* A pinned event that could not get its counter reads as end of file. */
static bool lost_counter(int event)
{
	uint64_t count;

	return !read(event, &count, sizeof(count));
}

static int open_event(const struct el0pmu_pmu *pmu, struct perf_event_attr *attr, pid_t pid)
{
	int event = el0pmu_event_open(pmu, attr, pid, -1);
	bool busy = event == -EBUSY || (event >= 0 && lost_counter(event));

	if (busy && outer)
		die("this process is under '%s' already, which holds the counters; use one 'el0pmu run' alone",
		    outer);
	if (busy)
		die("a CPU-wide pinned event holds %s%s; see 'el0pmu doctor'",
		    attr->exclusive ? "part of the PMU" : "the cycle counter", counter_suspects());
	if (event == -EACCES && attr->exclusive)
		die("--own-pmu needs CAP_PERFMON, which the access_gid group does not give; use sudo");
	return check(event);
}

/* Lets go of the terminal, pipes and directory, which others may be waiting for. */
static void detach(int keep)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	if (chdir("/"))
		complain("cannot leave the working directory: %m");
	dup2(keep, 0);
	closefrom(1);
}

static _Noreturn void keep_event(const struct el0pmu_pmu *pmu, struct perf_event_attr *attr,
				 char **command, int report)
{
	struct child child;
	int event, status;
	pid_t ended;

	/* The command is asleep while its event is opened; only a running task shows a refusal. */
	close(open_event(pmu, attr, 0));
	if (el0pmu_hypervisor_traps(pmu) > 0)
		die(EL0PMU_HYPERVISOR_FAULT "; see 'el0pmu doctor'");
	child = child_fork(command);
	event = open_event(pmu, attr, child.pid);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
	/* The command stays in our caller's job, and that job's signals miss us. */
	setsid();
	child_release(child);

	status = wait_for(child.pid, NULL);
	forward_signals(0);
	if (lost_counter(event))
		complain("a pinned event took the counters from '%s' while it ran", command[0]);
	do {
		ended = waitpid(-1, NULL, WNOHANG);
	} while (ended > 0);

	/* Usually nothing is left, and the PMU is free by the time that our caller goes on. */
	if (ended < 0)
		close(event);
	signal(SIGPIPE, SIG_IGN);
	if (write(report, &status, sizeof(status)) < 0 && errno != EPIPE)
		complain("cannot report the command's status: %m");
	if (!ended) {
		detach(event);
		while (wait(NULL) > 0)
			;
	}
	_exit(0);
}

int cmd_run(int argc, char **argv)
{
	static const struct option options[] = {
		{ "own-pmu", no_argument, NULL, 'O' },
		{ "kernel", no_argument, NULL, 'k' },
		{ 0 }
	};
	struct perf_event_attr attr = {
		.config = EL0PMU_EVENT_CYCLES,
		.config1 = EL0PMU_LONG | EL0PMU_RDPMC,
		.inherit = 1,
		.pinned = 1,
		.exclude_kernel = 1,
	};
	int option, status, report[2];
	struct el0pmu_pmu pmu;
	pid_t keeper;

	while ((option = next_option(argc, argv, "k", options, usage)) != -1) {
		if (option == 'k') {
			attr.exclude_kernel = 0;
		} else {
			attr.config = EL0PMU_EVENT_OWN_PMU;
			attr.config1 = EL0PMU_RDPMC;
			attr.exclusive = 1;
		}
	}
	if (optind == argc)
		die("no command to run; see 'el0pmu run --help'");
	check_found(el0pmu_pmu_find_el0pmu(&pmu));
	outer = enclosing_run();
	attr.type = pmu.cluster[0].type;

	make_pipe(report);
	keeper = fork_or_die();
	close(report[keeper ? 1 : 0]);
	if (!keeper)
		keep_event(&pmu, &attr, argv + optind, report[1]);

	forward_signals(keeper);
	if (read(report[0], &status, sizeof(status)) != sizeof(status))
		status = wait_for(keeper, NULL);
	if (!attr.exclusive)
		explain_sigill(argv[optind], status);
	exit_like(status);
}
