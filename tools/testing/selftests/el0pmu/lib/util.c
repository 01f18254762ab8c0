// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "util.h"

static void print_line(const char *format, va_list args)
{
	char line[512];

	vsnprintf(line, sizeof(line), format, args);
	dprintf(STDERR_FILENO, "# %s\n", line);
}

void note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(format, args);
	va_end(args);
}

void fail(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	print_line(format, args);
	va_end(args);
	_exit(EXIT_FAILURE);
}

u64 now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

void sleep_ms(unsigned int ms)
{
	usleep(ms * 1000);
}

void *shared_alloc(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	REQUIRE(memory != MAP_FAILED);
	return memory;
}

const char *path_of(const char *format, ...)
{
	static __thread char path[PATH_MAX];
	va_list args;

	va_start(args, format);
	vsnprintf(path, sizeof(path), format, args);
	va_end(args);
	return path;
}

/* The first line of a file that must exist. */
const char *file_text(const char *path)
{
	static __thread char text[256];
	int fd = open(path, O_RDONLY);
	ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof(text) - 1);

	if (length < 0)
		fail("cannot read %s: %m", path);
	close(fd);
	text[length] = '\0';
	text[strcspn(text, "\n")] = '\0';
	return text;
}

bool file_exists(const char *path)
{
	return !access(path, F_OK);
}

s64 file_number(const char *path)
{
	const char *text = file_text(path);
	char *end;
	s64 number = strtoll(text, &end, 0);

	if (end == text || *end)
		fail("%s holds \"%s\", which is not a number", path, text);
	return number;
}

/* Returns 0 or an errno. */
int file_write(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	int error;

	if (fd < 0)
		return errno;
	error = write(fd, text, strlen(text)) < 0 ? errno : 0;
	close(fd);
	return error;
}

bool file_mentions(const char *path, const char *text)
{
	FILE *file = fopen(path, "r");
	bool found = false;
	char *line = NULL;
	size_t size;

	if (!file)
		fail("cannot read %s: %m", path);
	while (!found && getline(&line, &size, file) > 0)
		found = strstr(line, text);
	free(line);
	fclose(file);
	return found;
}
