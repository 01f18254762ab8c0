// SPDX-License-Identifier: GPL-2.0-only
/* Usage: papi read|accum|reset EVENT, where EVENT counts instructions or cycles. */
#include <err.h>
#include <papi.h>
#include <string.h>

#include "client.h"

#define CHECK(call) check(call, #call)

static int set = PAPI_NULL;

static void check(int result, const char *call)
{
	if (result < 0)
		errx(1, "%s: %s", call, PAPI_strerror(result));
}

static uint64_t read_set(void)
{
	long long count;

	CHECK(PAPI_read(set, &count));
	return count;
}

/* Each PAPI_accum() resets the event. One of these short runs sees its counter overflow. */
static void accumulate(void)
{
	long long total = 0;

	CHECK(PAPI_reset(set));
	for (uint64_t done = 0; done < LONG_RUN; done += SHORT_RUN) {
		spin(SHORT_RUN);
		CHECK(PAPI_accum(set, &total));
	}
	report_count("sum of short runs", total, LONG_RUN);
}

static void count_from_reset(const char *label, uint64_t instructions)
{
	CHECK(PAPI_reset(set));
	spin(instructions);
	report_count(label, read_set(), instructions);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		errx(2, "usage: papi read|accum|reset EVENT");

	CHECK(PAPI_library_init(PAPI_VER_CURRENT));
	CHECK(PAPI_create_eventset(&set));
	CHECK(PAPI_add_named_event(set, argv[2]));
	CHECK(PAPI_start(set));
	report_path(read_set);

	if (!strcmp(argv[1], "accum")) {
		accumulate();
	} else if (!strcmp(argv[1], "reset")) {
		count_from_reset("short run", SHORT_RUN);
		count_from_reset("long run", LONG_RUN);
	} else {
		measure("short run", read_set, SHORT_RUN);
		measure("long run", read_set, LONG_RUN);
	}
	return 0;
}
