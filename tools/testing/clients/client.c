// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../selftests/el0pmu/lib/spin.h"
#include "client.h"

/*
 * Executes that many instructions, which must be a multiple of 256. It is aligned
 * because QEMU runs a loop that crosses a page slowly.
 */
__attribute__((aligned(2048), noinline)) void spin(uint64_t instructions)
{
	SPIN_LOOP(instructions, 256);
}

/* Unbuffered: the next read may be the program's last instruction. */
void report_count(const char *label, int64_t counted, int64_t expected)
{
	dprintf(STDOUT_FILENO, "%s: counted %" PRId64 " of %" PRId64 "\n",
		label, counted, expected);
}

void measure(const char *label, reader_t reader, uint64_t instructions)
{
	uint64_t start = reader();

	spin(instructions);
	report_count(label, reader() - start, instructions);
}

static void *measure_in_thread(void *reader)
{
	measure("second thread", reader, SHORT_RUN);
	return NULL;
}

/* All three compete for the CPU, and each has to see its own count alone. */
void measure_in_thread_and_child(reader_t reader)
{
	pid_t child = fork();
	pthread_t thread;
	int status;

	if (child < 0)
		err(1, "fork");
	if (!child) {
		measure("forked child", reader, 2 * SHORT_RUN);
		_exit(0);
	}

	errno = pthread_create(&thread, NULL, measure_in_thread, reader);
	if (errno)
		err(1, "pthread_create");
	measure("first thread", reader, 3 * SHORT_RUN);
	pthread_join(thread, NULL);
	if (waitpid(child, &status, 0) < 0 || status)
		errx(1, "the child ended with wait status %#x", status);
}

static long read_calls(void)
{
	FILE *file = fopen("/proc/thread-self/io", "r");
	long calls;

	if (!file || fscanf(file, "rchar: %*d wchar: %*d syscr: %ld", &calls) != 1)
		err(1, "/proc/thread-self/io");
	fclose(file);
	return calls;
}

/* Each el0pmu event holds its module, and an event of the kernel's driver does not. */
static int module_references(void)
{
	FILE *file = fopen("/sys/module/el0pmu/refcnt", "r");
	int references;

	if (!file)
		return 0;
	if (fscanf(file, "%d", &references) != 1)
		errx(1, "cannot read el0pmu's reference count");
	fclose(file);
	return references;
}

/* Shows whether the reader stays at EL0, and whose events it has open. */
void report_path(reader_t reader)
{
	long before = read_calls();

	reader();
	/* One of them is read_calls()'s own. */
	dprintf(STDOUT_FILENO, "system calls in a read: %ld\n", read_calls() - before - 1);
	dprintf(STDOUT_FILENO, "references to el0pmu: %d\n", module_references());
}
