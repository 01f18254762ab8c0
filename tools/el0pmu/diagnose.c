// SPDX-License-Identifier: MIT
/* Finding the true cause of a failure, for the subcommands' messages. */
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "diagnose.h"

#define MAX_SUSPECTS	4

/* The bit of PMUSERENR_EL0 that allows writes. */
#define USERENR_EN	1

static bool is_el0pmu_run(pid_t pid)
{
	char words[PATH_MAX] = "";

	return el0pmu_read_text(words, sizeof(words) - 1, "/proc/%d/cmdline", pid) &&
	       !strcmp(basename(words), "el0pmu") && !strcmp(words + strlen(words) + 1, "run");
}

/* 0 at the top, or where /proc hides the process. */
static pid_t parent_of(pid_t pid)
{
	char status[512];
	const char *line;

	if (!el0pmu_read_text(status, sizeof(status), "/proc/%d/status", pid))
		return 0;
	line = strstr(status, "\nPPid:");
	return line ? atoi(line + strlen("\nPPid:")) : 0;
}

/*
 * EL0 may always read the register that says what else it may do. That alone proves
 * nothing, because the kernel's driver leaves access behind when its last reader exits.
 */
const char *enclosing_run(void)
{
	unsigned long granted = 0;

#ifdef __aarch64__
	asm volatile("mrs %0, pmuserenr_el0" : "=r"(granted));
#endif
	for (pid_t pid = granted ? getppid() : 0; pid; pid = parent_of(pid))
		if (is_el0pmu_run(pid))
			return granted & USERENR_EN ? "el0pmu run --own-pmu" : "el0pmu run";
	return NULL;
}

/*
 * kernel.nmi_watchdog also stands for the buddy detector, which Debian uses and
 * which needs no counter. Only the kernel's symbols show which one it has.
 */
static bool has_buddy_watchdog(void)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	bool found = false;
	char line[600];

	if (!symbols)
		return false;
	while (!found && fgets(line, sizeof(line), symbols))
		found = strstr(line, " watchdog_buddy_");
	fclose(symbols);
	return found;
}

bool watchdog_holds_counter(void)
{
	return el0pmu_read_number(0, EL0PMU_SYSCTL "/nmi_watchdog") && !has_buddy_watchdog();
}

/* Names the other processes with perf events that this user can see. */
static void list_processes(FILE *out)
{
	int last_pid = 0, named = 0;
	glob_t files;

	if (glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &files))
		return;
	for (size_t i = 0; i < files.gl_pathc && named < MAX_SUSPECTS; i++) {
		int pid = atoi(files.gl_pathv[i] + strlen("/proc/"));
		char target[32] = "", name[32];

		if (pid == last_pid || pid == getpid() ||
		    readlink(files.gl_pathv[i], target, sizeof(target) - 1) < 0 ||
		    strcmp(target, "anon_inode:[perf_event]") ||
		    !el0pmu_read_text(name, sizeof(name), "/proc/%d/comm", pid))
			continue;
		fprintf(out, "%s %s (%d)", named++ ? "," : "; perf events are open in", name, pid);
		last_pid = pid;
	}
	globfree(&files);
}

const char *counter_suspects(void)
{
	static char text[512];
	FILE *out = fmemopen(text, sizeof(text) - 1, "w");

	if (!out)
		return "";
	if (watchdog_holds_counter())
		fputs("; the NMI watchdog is on", out);
	list_processes(out);
	fclose(out);
	return text;
}

/* Only a debugger could tell which instruction it was, so the advice is conditional. */
void explain_sigill(const char *command, int status)
{
	bool died = WIFSIGNALED(status) && WTERMSIG(status) == SIGILL;
	bool shell_says_so = WIFEXITED(status) && WEXITSTATUS(status) == 128 + SIGILL;

	if (died || shell_says_so)
		complain("'%s' %s an illegal instruction; if it writes PMCR_EL0 or another of the PMU's registers, it needs 'sudo el0pmu run --own-pmu'",
			 command, died ? "died of" : "exited with the status for");
}
