/* SPDX-License-Identifier: GPL-2.0-only */
/* What the checker tells the harness. Any CPU's thread may call these. */
#ifndef ORDER_LOG_H
#define ORDER_LOG_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* How many instructions on each side of a site go into the log. */
#define CONTEXT		32

/**
 * struct site - an ISB or a register access, somewhere in the guest's memory
 * @address: virtual
 * @code: the instruction, in the middle of its neighbours. A module gets a new
 *	address at each load, so the harness finds the source line by these.
 * @number: its name in the log
 * @ran: an ISB has been executed here
 */
struct site {
	uint64_t address;
	uint32_t code[2 * CONTEXT + 1];
	unsigned int number;
	atomic_bool ran;
};

bool log_open(const char *path);

/* Returns the lasting copy of @site, which is the same one for the same code. */
struct site *log_site(const struct site *site);
void log_ran(struct site *isb);

/**
 * log_hazard() - record two accesses that a rule keeps apart
 * @rule: a string that lasts
 * @first: the earlier access. It is @second too if that is wrong by itself.
 * @isb: the only thing that kept them apart, or NULL if nothing did
 * @second: the later access
 */
void log_hazard(const char *rule, const struct site *first, const struct site *isb,
		const struct site *second);

#endif /* ORDER_LOG_H */
