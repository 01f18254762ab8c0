// SPDX-License-Identifier: MIT
/* Reading the kernel's one-line files. */
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "util.h"

static __printf(3, 0) bool read_text(char *text, size_t size, const char *format, va_list args)
{
	char path[PATH_MAX];
	ssize_t length;
	int fd;

	vsnprintf(path, sizeof(path), format, args);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length <= 0)
		return false;
	text[length - (text[length - 1] == '\n')] = '\0';
	return true;
}

bool el0pmu_read_text(char *text, size_t size, const char *format, ...)
{
	va_list args;
	bool ok;

	va_start(args, format);
	ok = read_text(text, size, format, args);
	va_end(args);
	return ok;
}

long el0pmu_read_number(long otherwise, const char *format, ...)
{
	char text[32];
	va_list args;
	bool ok;

	va_start(args, format);
	ok = read_text(text, sizeof(text), format, args);
	va_end(args);
	return ok ? strtol(text, NULL, 0) : otherwise;
}
