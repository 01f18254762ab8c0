/* SPDX-License-Identifier: MIT */
#ifndef EL0PMU_COMMAND_H
#define EL0PMU_COMMAND_H

#include <getopt.h>
#include <sys/resource.h>

#include "pmu.h"

/* As env(1) has it, so that our own failure differs from a command's. */
#define EXIT_TROUBLE 125

int cmd_diff(int argc, char **argv);
int cmd_doctor(int argc, char **argv);
int cmd_list(int argc, char **argv);
int cmd_run(int argc, char **argv);
int cmd_stat(int argc, char **argv);

/* Both print a message in which users' text is harmless; die() then exits. */
__printf(1, 2) void complain(const char *format, ...);
#define die(...) (complain(__VA_ARGS__), exit(EXIT_TROUBLE))

/* Dies with the library's message if @status is an error, and otherwise returns it. */
int check(int status);

/* Dies if anything that was written to @out was lost. */
void finish_output(FILE *out);

/* getopt_long(), which also deals with -h and with mistakes. */
int next_option(int argc, char **argv, const char *letters, const struct option *options,
		const char *usage);

void make_pipe(int ends[2]);
pid_t fork_or_die(void);

/* A command that has been forked, and waits before exec for its events to be opened. */
struct child {
	pid_t pid;
	int release[2], failure[2];
};

struct child child_fork(char **argv);

/* The same, with /dev/null as the standard input and output. */
struct child child_fork_quiet(char **argv);

/* False if the exec failed; the child has said why, and exits with 126 or 127. */
bool child_release(struct child child);

/* Passes on to @pid the signals that would miss it because of us. 0 stops that. */
void forward_signals(pid_t pid);
bool was_signalled(void);

/* The wait status of @pid. Other children that end meanwhile are reaped. */
int wait_for(pid_t pid, struct rusage *usage);

/* Exits with the same code, or dies of the same signal. */
_Noreturn void exit_like(int status);

#endif
