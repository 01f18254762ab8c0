// SPDX-License-Identifier: MIT
#include <stdarg.h>

#include "message.h"

void complain(const char *format, ...)
{
	int err = errno;
	va_list args;

	/* What is printed stays in order, and %m keeps its meaning. */
	fflush(stdout);
	errno = err;
	va_start(args, format);
	el0pmu_put_message("el0pmu diff", format, args);
	va_end(args);
}

void *need(void *allocated)
{
	if (!allocated)
		die("out of memory");
	return allocated;
}
