/* SPDX-License-Identifier: GPL-2.0-only */
/* How a program talks to the meter: through hints that no CPU gives a meaning. */
#ifndef BENCH_MARKS_H
#define BENCH_MARKS_H

enum mark {
	MARK_START = 120,	/* a measurement starts, with no rounds */
	MARK_OPEN,		/* a round starts, or starts again */
	MARK_CLOSE,		/* the round ends */
	MARK_REPORT,		/* report the median round */
	MARK_REST,		/* no measurement is coming soon */
};

#define MARK(mark)	__asm__ __volatile__("hint %0" : : "i"(mark) : "memory")

#endif /* BENCH_MARKS_H */
