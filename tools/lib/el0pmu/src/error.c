// SPDX-License-Identifier: MIT
/* The message behind each thread's last negative errno. */
#include <stdarg.h>
#include <string.h>

#include "el0pmu.h"
#include "util.h"

/* Reads set this in signal handlers, where dynamic TLS must not allocate. */
static __thread struct {
	const char *message;
} last __attribute__((tls_model("initial-exec")));

static __thread char formatted[320];

const char *el0pmu_error(void)
{
	return last.message ?: "no error";
}

int el0pmu_fail_static(int err, const char *message)
{
	last.message = message;
	return -err;
}

int el0pmu_fail(int err, const char *format, ...)
{
	/* An argument may be the previous message. */
	char message[sizeof(formatted)];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	return el0pmu_fail_static(err, memcpy(formatted, message, strlen(message) + 1));
}
