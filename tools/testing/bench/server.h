/* SPDX-License-Identifier: GPL-2.0-only */
/* A small server, around whose requests each library counts in its own way. */
#ifndef SERVER_H
#define SERVER_H

#include "bench.h"

#define SERVER_THREADS	8

/**
 * struct instrument - How a worker measures a request. A control has no instrument.
 * @attach: runs once in each worker, and returns that worker's state.
 * @begin:  runs before the work of each request.
 * @end:    runs after it.
 */
struct instrument {
	void *(*attach)(const struct trial *trial);
	void (*begin)(void *state);
	void (*end)(void *state);
};

/* An operation is one request and its reply. */
void measure_server(const struct trial *trial, const struct instrument *instrument);

#endif /* SERVER_H */
