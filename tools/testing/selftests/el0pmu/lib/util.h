/* SPDX-License-Identifier: GPL-2.0-only */
/* Types, failure, time and small files. */
#ifndef SELFTESTS_EL0PMU_UTIL_H
#define SELFTESTS_EL0PMU_UTIL_H

#include <stdbool.h>
#include <stddef.h>

typedef unsigned long long u64;
typedef long long s64;

#define MILLION		1000000ULL
#define NS_PER_MS	MILLION

#ifndef BIT
#define BIT(n)		(1ULL << (n))
#endif

#ifndef __printf
#define __printf(a, b)	__attribute__((format(printf, a, b)))
#endif

void note(const char *format, ...) __printf(1, 2);
_Noreturn void fail(const char *format, ...) __printf(1, 2);

/* Ends the process, and so fails the case, from any helper, thread or child. */
#define REQUIRE(condition)							\
	((condition) ? (void)0 :						\
	 fail("%s:%d: %s is false (last error: %m)", __FILE__, __LINE__, #condition))

u64 now_ns(void);
void sleep_ms(unsigned int ms);

/* Zeroed memory that children share with their parent. */
void *shared_alloc(size_t size);

/* The result of path_of() and file_text() lasts until the thread's next call. */
const char *path_of(const char *format, ...) __printf(1, 2);
const char *file_text(const char *path);
bool file_exists(const char *path);
s64 file_number(const char *path);
int file_write(const char *path, const char *text);
bool file_mentions(const char *path, const char *text);

#endif
