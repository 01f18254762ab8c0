// SPDX-License-Identifier: MIT
/*
 * usage: program BACKEND
 *
 * A program of 0.1.0's time, for a guest under -icount. It fails unless the
 * library chooses this back end, and counts right.
 */
#include <err.h>
#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../../testing/selftests/el0pmu/lib/spin.h"
#include "el0pmu.h"

#define EVENTS	"instructions,cycles"
#define WORK	100000
/* The library's own instructions between two reads. */
#define GLUE	1000

#define CHECK(condition) ({								\
	if (!(condition))								\
		errx(1, "line %d: %s (%s)", __LINE__, #condition, el0pmu_error());	\
})

/* The library must write nothing past the old structures. */
static struct {
	struct el0pmu_span span;
	uint64_t after_span;
	struct el0pmu_stats stats;
	uint64_t after_stats;
} old = { .after_span = 42, .after_stats = 42 };

static int is_work(uint64_t count)
{
	return count >= WORK && count <= WORK + GLUE;
}

static void use_set(const char *backend, unsigned int flags)
{
	uint64_t before[2], after[2];
	struct el0pmu_set *set;
	int status;

	CHECK(!el0pmu_open(&set, EVENTS, flags));
	CHECK(!strcmp(el0pmu_backend_name(el0pmu_backend(set)), backend));

	/* The first calls are the dynamic linker's, too. */
	for (int warm = 0; warm <= 1; warm++) {
		CHECK(!el0pmu_read(set, before, 2));
		spin_turns(WORK / 2);
		CHECK(!el0pmu_read(set, after, 2));
		CHECK(!el0pmu_begin(set, &old.span));
		spin_turns(WORK / 2);
		CHECK(!el0pmu_end(set, &old.span));
	}
	for (int i = 0; i < 2; i++)
		CHECK(is_work(after[i] - before[i]) && is_work(old.span.count[i]));

	if (!fork())
		_exit(el0pmu_read(set, after, 2) != -ESRCH);
	CHECK(wait(&status) > 0 && !status);
	el0pmu_close(set);
}

static void use_profile(void)
{
	struct el0pmu_profile *profile;
	struct el0pmu_region *region;

	CHECK(!el0pmu_profile_open(&profile, EVENTS, 0));
	CHECK(!el0pmu_region_get(profile, "loop", &region));
	for (int i = 0; i < 5; i++) {
		el0pmu_region_begin(region, &old.span);
		/* The library takes its own measure of the overhead off, to within a few. */
		spin_turns(WORK / 2 + 10);
		el0pmu_region_end(region, &old.span);
	}
	CHECK(!el0pmu_region_stats(region, 0, &old.stats));
	CHECK(old.stats.count == 5 && !old.stats.failed && is_work(old.stats.min));
	el0pmu_profile_close(profile);
}

int main(int argc, char **argv)
{
	CHECK(argc == 2);
	use_set(argv[1], 0);
	use_set(argv[1], EL0PMU_SHARE | EL0PMU_WATCH_SCHED);
	use_profile();
	CHECK(old.after_span == 42 && old.after_stats == 42);
	return 0;
}
