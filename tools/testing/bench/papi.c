// SPDX-License-Identifier: GPL-2.0-only
/* The path of el0pmu-bench-papi: a read at EL0 through PAPI. */

#include <err.h>
#include <papi.h>

#include "bench.h"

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

static void read_events(const struct trial *trial)
{
	long long counts[MAX_GROUP] = {};
	int set = PAPI_NULL, status = 0;

	check(PAPI_library_init(PAPI_VER_CURRENT));
	if (PAPI_get_component_info(0)->disabled)
		skip(PAPI_get_component_info(0)->disabled_reason);
	if (!PAPI_get_component_info(0)->fast_counter_read)
		skip("PAPI has no read at EL0 here");
	check(PAPI_create_eventset(&set));
	for (unsigned int i = 0; i < trial->size; i++)
		if (PAPI_add_named_event(set, names[i]) != PAPI_OK)
			skip("PAPI does not know this CPU, or it has too few counters");
	check(PAPI_start(set));
	MEASURE(1, status |= PAPI_read(set, counts));
	if (status || !counts[0])
		errx(1, "the read gave no count");
}

const struct path paths[] = {
	{ "papi", read_events, 0, GROUP_SIZES },
	{}
};
