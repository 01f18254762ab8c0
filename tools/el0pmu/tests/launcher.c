// SPDX-License-Identifier: MIT
/*
 * usage: launcher EVENT COMMAND...
 *
 * Starts a command as a login or a test runner might, makes something happen to it, and exits
 * as a shell would. Under a terminal, the event comes once the command has printed a line.
 */
#include <err.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void execute(char **command)
{
	execvp(*command, command);
	err(127, "%s", *command);
}

static int finish(pid_t pid)
{
	int status;

	if (waitpid(pid, &status, 0) != pid)
		err(2, "waitpid");
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

/* The command leads a new session. With no @keys to type, its terminal is closed. */
static int under_terminal(char **command, const char *keys)
{
	int terminal, output = dup(STDERR_FILENO);
	pid_t pid = forkpty(&terminal, NULL, NULL, NULL);
	char byte = 0;

	if (pid < 0)
		err(2, "forkpty");
	if (!pid) {
		signal(SIGINT, SIG_DFL);
		dup2(output, STDERR_FILENO);
		execute(command);
	}
	while (byte != '\n')
		if (read(terminal, &byte, 1) != 1)
			errx(2, "the command printed nothing");
	if (!keys)
		close(terminal);
	else if (write(terminal, keys, strlen(keys)) < 0)
		err(2, "write");
	return finish(pid);
}

int main(int argc, char **argv)
{
	int spare;

	if (argc < 3)
		errx(2, "no command");
	if (!strcmp(argv[1], "hang-up"))
		return under_terminal(argv + 2, NULL);
	if (!strcmp(argv[1], "interrupt"))
		return under_terminal(argv + 2, "\003");

	if (!strcmp(argv[1], "alarm")) {
		alarm(1);
	} else if (!strcmp(argv[1], "ignore-children")) {
		signal(SIGCHLD, SIG_IGN);
	} else if (sscanf(argv[1], "descriptors=%d", &spare) == 1) {
		closefrom(3);
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 3 + spare, 3 + spare });
	} else {
		errx(2, "no such event");
	}
	execute(argv + 2);
}
