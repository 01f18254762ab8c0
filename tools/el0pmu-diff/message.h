/* SPDX-License-Identifier: MIT */
#ifndef EL0PMU_DIFF_MESSAGE_H
#define EL0PMU_DIFF_MESSAGE_H

#include <stdlib.h>

#include "util.h"

/* As diff(1) has them. */
#define EXIT_REGRESSION	1
#define EXIT_TROUBLE	2

/* Prints a message in which a report's text is harmless. */
__printf(1, 2) void complain(const char *format, ...);
#define die(...) (complain(__VA_ARGS__), exit(EXIT_TROUBLE))

/* Returns what was allocated, or dies. */
void *need(void *allocated);

#endif
