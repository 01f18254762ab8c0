/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the client programs share. They only measure and print, so that one
 * program serves for both drivers; the suite judges what they print.
 */
#ifndef CLIENT_H
#define CLIENT_H

#include <stdint.h>

/* Long enough for many ticks and switches. */
#define SHORT_RUN	(UINT64_C(1) << 27)
/* Long enough to wrap a 32-bit counter. */
#define LONG_RUN	(UINT64_C(5) << 30)

/* Returns a count of instructions or cycles, which are the same under -icount. */
typedef uint64_t (*reader_t)(void);

void spin(uint64_t instructions);
void report_count(const char *label, int64_t counted, int64_t expected);
void measure(const char *label, reader_t reader, uint64_t instructions);
void measure_in_thread_and_child(reader_t reader);
void report_path(reader_t reader);

#endif /* CLIENT_H */
