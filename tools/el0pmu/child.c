// SPDX-License-Identifier: MIT
/* Running a user's command so that it hardly notices us. */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "command.h"

static const int forwarded[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM };
static volatile sig_atomic_t target, signalled;

void make_pipe(int ends[2])
{
	if (pipe2(ends, O_CLOEXEC))
		die("cannot make a pipe: %m");
}

pid_t fork_or_die(void)
{
	pid_t pid = fork();

	if (pid < 0)
		die("cannot fork: %m");
	/* If our own parent left this ignored, the child's status would be discarded. */
	if (pid)
		signal(SIGCHLD, SIG_DFL);
	return pid;
}

static _Noreturn void exec_when_released(struct child *child, char **argv)
{
	char byte;
	int err;

	close(child->release[1]);
	/* The parent died, and has said why. */
	if (read(child->release[0], &byte, 1) != 1)
		_exit(EXIT_TROUBLE);
	execvp(argv[0], argv);
	err = errno;
	complain("cannot run '%s': %m", argv[0]);
	if (write(child->failure[1], "", 1) != 1)
		_exit(EXIT_TROUBLE);
	_exit(err == ENOENT ? 127 : 126);
}

static void silence(void)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	if (null < 0 || dup2(null, STDIN_FILENO) < 0 || dup2(null, STDOUT_FILENO) < 0) {
		complain("cannot give the command /dev/null: %m");
		_exit(EXIT_TROUBLE);
	}
}

static struct child fork_command(char **argv, bool quiet)
{
	struct child child;

	make_pipe(child.release);
	make_pipe(child.failure);
	child.pid = fork_or_die();
	if (!child.pid) {
		if (quiet)
			silence();
		exec_when_released(&child, argv);
	}
	close(child.failure[1]);
	return child;
}

struct child child_fork(char **argv)
{
	return fork_command(argv, false);
}

struct child child_fork_quiet(char **argv)
{
	return fork_command(argv, true);
}

bool child_release(struct child child)
{
	bool failed;
	char byte;

	forward_signals(child.pid);
	/* We still hold the other end, so a child that has been killed causes no SIGPIPE. */
	if (write(child.release[1], "", 1) != 1)
		die("cannot start the command: %m");
	failed = read(child.failure[0], &byte, 1) == 1;
	close(child.release[0]);
	close(child.release[1]);
	close(child.failure[0]);
	return !failed;
}

/*
 * A terminal signals its whole foreground job, and so the command too. The
 * exception is a hang-up, which goes to the session's leader alone. The kernel's
 * SIGALRM is from a timer that we inherited, and that fork() did not pass on.
 */
static bool command_has_it_too(int signal, const siginfo_t *info)
{
	if (info->si_code != SI_KERNEL || signal == SIGALRM)
		return false;
	return signal != SIGHUP || getsid(0) != getpid();
}

static void forward(int signal, siginfo_t *info, void *context)
{
	int saved_errno = errno;

	signalled |= signal != SIGUSR1 && signal != SIGUSR2;
	if (!command_has_it_too(signal, info))
		kill(target, signal);
	errno = saved_errno;
}

void forward_signals(pid_t pid)
{
	struct sigaction action = { .sa_sigaction = forward, .sa_flags = SA_SIGINFO | SA_RESTART };

	if (pid)
		target = pid;
	else
		action = (struct sigaction){ .sa_handler = SIG_DFL };
	for (unsigned int i = 0; i < ARRAY_SIZE(forwarded); i++) {
		struct sigaction old;

		/* What nohup ignores stays ignored, for later commands too. */
		sigaction(forwarded[i], NULL, &old);
		if (old.sa_handler != SIG_IGN)
			sigaction(forwarded[i], &action, NULL);
	}
}

bool was_signalled(void)
{
	return signalled;
}

int wait_for(pid_t pid, struct rusage *usage)
{
	pid_t ended;
	int status;

	do {
		ended = wait4(-1, &status, 0, usage);
		if (ended < 0)
			die("cannot wait for the command: %m");
	} while (ended != pid);
	return status;
}

void exit_like(int status)
{
	if (WIFSIGNALED(status)) {
		/* Our core file would replace the command's. */
		setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
		signal(WTERMSIG(status), SIG_DFL);
		raise(WTERMSIG(status));
		exit(128 + WTERMSIG(status));
	}
	exit(WEXITSTATUS(status));
}
