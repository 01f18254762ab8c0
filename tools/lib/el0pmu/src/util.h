/* SPDX-License-Identifier: MIT */
/* Errors, small files and users' text, for the library and the command. */
#ifndef EL0PMU_UTIL_H
#define EL0PMU_UTIL_H

#include <errno.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/param.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define likely(condition)	__builtin_expect(!!(condition), 1)
#define unlikely(condition)	__builtin_expect(!!(condition), 0)
#define __printf(string, first)	__attribute__((format(printf, string, first)))

/* Both set el0pmu_error() and return -@err. The second is async-signal-safe. */
__printf(2, 3) int el0pmu_fail(int err, const char *format, ...);
int el0pmu_fail_static(int err, const char *message);

/* Reads a sysfs or proc file, without its newline. False if it cannot. */
__printf(3, 4) bool el0pmu_read_text(char *text, size_t size, const char *format, ...);
__printf(2, 3) long el0pmu_read_number(long otherwise, const char *format, ...);

/* Any bytes, as one JSON string, as one CSV field, or with no terminal control. */
void el0pmu_put_json(FILE *out, const char *text);
void el0pmu_put_csv(FILE *out, const char *text);
void el0pmu_put_plain(FILE *out, const char *text);

/* A program's own message on standard error, in which users' text is harmless. */
__printf(2, 0) void el0pmu_put_message(const char *program, const char *format, va_list args);

/* One CSV field that holds @count texts, at least one, with @separator only between them. */
void el0pmu_put_csv_list(FILE *out, const char * const *texts, unsigned int count, char separator);

/* A bar of fixed width, filled to @share. */
void el0pmu_put_bar(FILE *out, double share);

/* Formats @number as 1,234,567. */
#define el0pmu_grouped(number) el0pmu_group_digits((char [27]) { 0 }, number)
const char *el0pmu_group_digits(char text[static 27], uint64_t number);

/* Formats @value with a point and so many @places, 1 to 6, whatever the locale. */
#define el0pmu_decimal(value, places) el0pmu_write_decimal((char [32]) { 0 }, value, places)
const char *el0pmu_write_decimal(char text[static 32], double value, int places);

#endif
