// SPDX-License-Identifier: GPL-2.0-only
/* A pool of threads, each of which answers requests on a socket of its own. */

#include <err.h>
#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

#include "server.h"

#define REQUEST_BYTES	512

/* The client has the first end of the socket, and the worker the second. */
static struct worker {
	const struct trial *trial;
	const struct instrument *instrument;
	int ends[2];
} pool[SERVER_THREADS];

/* FNV-1a, which takes about five instructions for each byte. */
static __attribute__((noinline)) uint64_t answer(const unsigned char *request)
{
	uint64_t hash = 0xcbf29ce484222325;

	for (unsigned int i = 0; i < REQUEST_BYTES; i++)
		hash = (hash ^ request[i]) * 0x100000001b3;
	return hash;
}

static void *serve(void *argument)
{
	struct worker *worker = argument;
	const struct instrument *instrument = worker->instrument;
	void *state = instrument ? instrument->attach(worker->trial) : NULL;
	unsigned char request[REQUEST_BYTES];
	uint64_t reply;

	do {
		if (read(worker->ends[1], request, sizeof(request)) != sizeof(request))
			break;
		if (instrument)
			instrument->begin(state);
		reply = answer(request);
		if (instrument)
			instrument->end(state);
	} while (write(worker->ends[1], &reply, sizeof(reply)) == sizeof(reply));
	err(1, "a worker's socket");
}

static void ask_each_worker(void)
{
	static const unsigned char request[REQUEST_BYTES] = "GET /";
	uint64_t reply;

	for (struct worker *worker = pool; worker < pool + SERVER_THREADS; worker++)
		if (write(worker->ends[0], request, sizeof(request)) != sizeof(request) ||
		    read(worker->ends[0], &reply, sizeof(reply)) != sizeof(reply))
			err(1, "the client's socket");
}

void measure_server(const struct trial *trial, const struct instrument *instrument)
{
	pthread_t thread;

	for (struct worker *worker = pool; worker < pool + SERVER_THREADS; worker++) {
		worker->trial = trial;
		worker->instrument = trial->control ? NULL : instrument;
		if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, worker->ends))
			err(1, "socketpair");
		errno = pthread_create(&thread, NULL, serve, worker);
		if (errno)
			err(1, "pthread_create");
	}
	ask_each_worker();
	MEASURE(SERVER_THREADS, ask_each_worker());
}
