// SPDX-License-Identifier: MIT
/* Where the markers' report goes, so that each process has one of its own. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scope_output.h"

#define PID_MARK "%p"

static int fail_to_write(const char *path)
{
	return el0pmu_fail(errno, "cannot write %s: %m", path);
}

/* /dev/stdout and its kind may lead to a file that holds the program's own output. */
static bool is_shared(const char *path)
{
	struct stat status;

	return !strncmp(path, "/dev/std", 8) || !strncmp(path, "/dev/fd/", 8) ||
	       (!stat(path, &status) && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

/*
 * Empties the file, unless a process that is still running has it. A mapping holds the lock
 * until exit or exec: the program might close a descriptor, and its children would inherit one.
 */
static int claim(struct el0pmu_output *output)
{
	int fd = open(output->path, O_RDWR | O_CREAT | O_CLOEXEC, 0666), err = 0;
	void *page;

	if (fd < 0)
		return fail_to_write(output->path);
	/* Some network file systems have no locks. */
	output->claimed = !flock(fd, LOCK_EX | LOCK_NB) || errno != EWOULDBLOCK;
	if (output->claimed) {
		err = ftruncate(fd, 0) ? fail_to_write(output->path) : 0;
		page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE, fd, 0);
		if (page != MAP_FAILED)
			madvise(page, 1, MADV_DONTFORK);
	}
	close(fd);
	return err;
}

int el0pmu_output_open(struct el0pmu_output *output, const char *path, enum el0pmu_format format)
{
	char folder[PATH_MAX] = "";

	*output = (struct el0pmu_output){ .format = format, .pid = getpid() };
	if (!path || !strcmp(path, "-")) {
		output->stream = path ? stdout : stderr;
		return 0;
	}
	/* The program may change its directory before it exits. */
	if ((*path != '/' && !getcwd(folder, sizeof(folder))) ||
	    asprintf(&output->path, "%s%s%s", folder, *path == '/' ? "" : "/", path) < 0)
		return fail_to_write(path);
	output->shared = is_shared(output->path);
	return output->shared || strstr(path, PID_MARK) ? 0 : claim(output);
}

/* Puts this process's id for each "%p", or if there is none before the name's ending. */
static void put_own_name(FILE *out, const char *path)
{
	const char *base = strrchr(path, '/') + 1, *ending = strrchr(base, '.');

	if (!strstr(path, PID_MARK)) {
		ending = ending > base ? ending : strchr(base, 0);
		fprintf(out, "%.*s.%d%s", (int)(ending - path), path, getpid(), ending);
		return;
	}
	for (const char *mark; (mark = strstr(path, PID_MARK)); path = mark + strlen(PID_MARK))
		fprintf(out, "%.*s%d", (int)(mark - path), path, getpid());
	fputs(path, out);
}

static int write_file(const struct el0pmu_output *output, const char *text, size_t size)
{
	bool as_given = output->shared || (output->claimed && output->pid == getpid());
	char *path = NULL;
	size_t length;
	FILE *file = open_memstream(&path, &length);
	int err = 0;

	if (!file)
		return fail_to_write(output->path);
	if (as_given)
		fputs(output->path, file);
	else
		put_own_name(file, output->path);
	file = fclose(file) ? NULL : fopen(path, output->shared ? "ae" : "we");
	if (!file || (fwrite(text, 1, size, file) != size) | fclose(file))
		err = fail_to_write(path ?: output->path);
	free(path);
	return err;
}

/* The report is made whole first, so that those of processes that exit together do not mix. */
int el0pmu_output_write(const struct el0pmu_output *output, struct el0pmu_profile *profile)
{
	char *text = NULL;
	size_t size;
	FILE *memory = open_memstream(&text, &size);
	int err;

	if (!memory)
		return el0pmu_fail(ENOMEM, "cannot allocate a report");
	if (output->format == EL0PMU_TABLE)
		fprintf(memory, "el0pmu: the markers of process %d\n", getpid());
	err = el0pmu_profile_report(profile, memory, output->format);
	fclose(memory);
	if (!err && output->path)
		err = write_file(output, text, size);
	else if (!err && (fwrite(text, 1, size, output->stream) != size || fflush(output->stream)))
		err = fail_to_write("to a standard stream");
	free(text);
	return err;
}
