// SPDX-License-Identifier: GPL-2.0-only
/*
 * Opens el0pmu's events on a process that keeps gaining privilege by an exec. Before Linux 6.2,
 * an exec in the middle of an open leaves a context that points to the module, which must then
 * stay loaded. That lasts until reboot, so this is no selftest.
 *
 * The argument is el0pmu's type. It needs a machine with one CPU.
 */
#include <err.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXECS		300
#define CPU_CYCLES	0x11
#define NOBODY		65534

/* Each nap has another length, so each exec interrupts an open at another point. */
static int nap_and_exec(char **argv, int left)
{
	char next[16];

	if (!left)
		return 0;
	snprintf(next, sizeof(next), "%d", left - 1);
	usleep(100 + left);
	execlp(argv[0], argv[0], argv[1], next, NULL);
	err(1, "exec");
}

static int start_target(char **argv)
{
	/* The kernel treats an exec with differing user ids like that of a setuid file. */
	if (setresuid(NOBODY, 0, 0))
		err(1, "setresuid");
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param) { 1 }))
		err(1, "sched_setscheduler");
	return nap_and_exec(argv, EXECS);
}

int main(int argc, char **argv)
{
	struct perf_event_attr attr = {
		.type = atoi(argv[1]), .size = sizeof(attr), .config = CPU_CYCLES,
		/* Setting this up can sleep, after the driver has seen the event. */
		.sample_type = PERF_SAMPLE_CALLCHAIN,
	};
	int status;
	pid_t pid;

	if (argc > 2)
		return nap_and_exec(argv, atoi(argv[2]));
	pid = fork();
	if (pid < 0)
		err(1, "fork");
	if (!pid)
		return start_target(argv);

	while (!waitpid(pid, &status, WNOHANG)) {
		int fd = syscall(SYS_perf_event_open, &attr, pid, -1, -1, 0);

		/* That is the core's own answer if the exec takes a context that it has found. */
		if (fd < 0 && errno != ESRCH)
			err(1, "perf_event_open");
		close(fd);
	}
	return !!status;
}
