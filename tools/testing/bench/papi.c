// SPDX-License-Identifier: GPL-2.0-only
/* The paths of el0pmu-bench-papi: reads at EL0 through PAPI, and one of its regions. */

#include <err.h>
#include <papi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "server.h"

/* PAPI wants different events. All but the first two are there only to be read. */
static const char *const names[MAX_GROUP] = {
	"CPU_CYCLES", "INST_RETIRED", "L1D_CACHE_REFILL", "L1D_CACHE",
	"BR_MIS_PRED", "BR_PRED", "L1I_CACHE_REFILL",
};

static void check(int status)
{
	if (status < 0)
		errx(1, "PAPI: %s", PAPI_strerror(status));
}

static int make_set(const struct trial *trial)
{
	int set = PAPI_NULL;

	check(PAPI_library_init(PAPI_VER_CURRENT));
	if (PAPI_get_component_info(0)->disabled)
		skip(PAPI_get_component_info(0)->disabled_reason);
	if (!PAPI_get_component_info(0)->fast_counter_read)
		skip("PAPI has no read at EL0 here");
	check(PAPI_create_eventset(&set));
	for (unsigned int i = 0; i < trial->size; i++)
		if (PAPI_add_named_event(set, names[i]) != PAPI_OK)
			skip("PAPI does not know this CPU, or it has too few counters");
	return set;
}

static void read_events(const struct trial *trial)
{
	long long counts[MAX_GROUP] = {};
	int set = make_set(trial), status = 0;

	check(PAPI_start(set));
	MEASURE(1, status |= PAPI_read(set, counts));
	if (status || !counts[0])
		errx(1, "the read gave no count");
}

static void region(const struct trial *trial)
{
	char list[MAX_GROUP * 32] = "";
	int status = 0;

	/* The high-level interface would go on without an event that it cannot have. */
	check(PAPI_cleanup_eventset(make_set(trial)));
	for (unsigned int i = 0; i < trial->size; i++)
		strcat(strcat(list, i ? "," : ""), names[i]);
	setenv("PAPI_EVENTS", list, 1);
	setenv("PAPI_OUTPUT_DIRECTORY", "/tmp", 1);
	MEASURE(1, status |= PAPI_hl_region_begin("empty") ?: PAPI_hl_region_end("empty"));
	if (status)
		errx(1, "a begin or an end failed");
}

/* The low-level interface, which is PAPI's cheapest. This keeps only totals. */
struct tally {
	int set;
	long long before[USUAL_GROUP], total[USUAL_GROUP];
};

static void *attach_worker(const struct trial *trial)
{
	struct tally *tally = calloc(1, sizeof(*tally));

	tally->set = make_set(trial);
	check(PAPI_start(tally->set));
	return tally;
}

static void begin_request(void *state)
{
	struct tally *tally = state;

	check(PAPI_read(tally->set, tally->before));
}

static void end_request(void *state)
{
	struct tally *tally = state;
	long long after[USUAL_GROUP];

	check(PAPI_read(tally->set, after));
	if (after[0] == tally->before[0])
		errx(1, "a read gave no count");
	for (unsigned int i = 0; i < USUAL_GROUP; i++)
		tally->total[i] += after[i] - tally->before[i];
}

static void server(const struct trial *trial)
{
	check(PAPI_library_init(PAPI_VER_CURRENT));
	check(PAPI_thread_init(pthread_self));
	measure_server(trial, &(struct instrument){ attach_worker, begin_request, end_request });
}

const struct path paths[] = {
	{ "papi", read_events, 0, GROUP_SIZES },
	{ "papi-region", region, 0, { 4 } },
	{ "papi-server", server, PATH_ADDED, { USUAL_GROUP } },
	{}
};
