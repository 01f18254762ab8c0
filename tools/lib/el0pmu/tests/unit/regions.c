// SPDX-License-Identifier: MIT
/* A profile's sums and reports, against a model. */
#include <math.h>

#include "../harness.h"
#include "../mock.h"
#include "profile.h"

#define REGIONS		6
#define MOST_SPANS	2000

static struct el0pmu_profile *profile;
static struct el0pmu_region *region[EL0PMU_MAX_REGIONS];
static struct el0pmu_stats stats;

static void open_profile(const char *list, unsigned int flags, unsigned int regions)
{
	REQUIRE(succeeds(el0pmu_profile_open(&profile, list, flags)));
	for (unsigned int i = 0; i < regions; i++) {
		char name[16];

		snprintf(name, sizeof(name), i < 26 ? "%c" : "r%d", i < 26 ? 'a' + i : i);
		REQUIRE(succeeds(el0pmu_region_get(profile, name, &region[i])));
	}
}

/* Each event counts a different multiple. */
static void work(uint64_t amount)
{
	for (unsigned int i = 0; i < mock.events; i++)
		mock.counters[i] += amount * (i + 1);
}

static void begin(int index, struct el0pmu_span *span)
{
	REQUIRE(succeeds(el0pmu_region_begin(region[index], span)));
}

static void end(int index, struct el0pmu_span *span)
{
	REQUIRE(succeeds(el0pmu_region_end(region[index], span)));
}

static void leaf(int index, uint64_t amount)
{
	struct el0pmu_span span;

	begin(index, &span);
	work(amount);
	end(index, &span);
}

static bool has(int index, uint64_t count, uint64_t total)
{
	return succeeds(el0pmu_region_stats(region[index], 0, &stats)) &&
	       in_range(stats.count, count, count) && in_range(stats.total, total, total);
}

static uint64_t self_of(int index, unsigned int event)
{
	uint64_t self;

	REQUIRE(succeeds(el0pmu_region_self(region[index], event, &self)));
	return self;
}

static const char *report(enum el0pmu_format format)
{
	REQUIRE(succeeds(el0pmu_profile_report(profile, capture(), format)));
	return captured();
}

static struct {
	uint64_t value[MOST_SPANS], total, self;
	unsigned int count, open;
} model[REGIONS];
static unsigned int spans_left;

/* Few sizes, so that most spans are usual ones; and now and then any size up to 2^36. */
static uint64_t random_work(void)
{
	return random_bits() % 200 ? random_bits() % 8 * 1000 : random_size() >> 28;
}

static uint64_t random_span(unsigned int depth, bool recursive)
{
	unsigned int index = recursive ? random_bits() % REGIONS : depth + random_bits() % 2;
	uint64_t own = random_work(), all = own;
	struct el0pmu_span span;

	if (!recursive && model[index].open)
		return 0;
	spans_left--;
	model[index].open++;
	begin(index, &span);
	work(own);
	while (spans_left && depth < (recursive ? 9 : REGIONS - 2) && random_bits() % 2)
		all += random_span(depth + 1, recursive);
	end(index, &span);

	model[index].value[model[index].count++] = all;
	model[index].self += own;
	if (!--model[index].open)
		model[index].total += all;
	return all;
}

static void compare_with_model(int index, unsigned int event)
{
	unsigned int count = model[index].count;
	uint64_t *value = model[index].value, times = event + 1, median;

	sort_numbers(value, count);
	median = times * value[(count - 1) / 2];
	REQUIRE(succeeds(el0pmu_region_stats(region[index], event, &stats)));
	REQUIRE(stats.count == count && !stats.failed);
	REQUIRE(stats.min == times * value[0] && stats.max == times * value[count - 1]);
	REQUIRE(in_range(stats.median, median - median / 2000, median + median / 2000));
	REQUIRE(stats.total == times * model[index].total);
	REQUIRE(self_of(index, event) == times * model[index].self);
}

TEST(random_programs_come_out_exactly)
{
	/* Part of a group of lanes, whole groups, and too many events for straight-line code. */
	const unsigned int sizes[] = { 1, 3, 4, 6, 9 };

	for (unsigned int each = 0; each < ARRAY_SIZE(sizes); each++) {
		unsigned int size = sizes[each];
		char list[] = "r8,r8,r8,r8,r8,r8,r8,r8,r8,";

		list[3 * size] = '\0';
		for (int recursive = 0; recursive < 2; recursive++) {
			memset(model, 0, sizeof(model));
			open_profile(list, 0, REGIONS);
			for (spans_left = MOST_SPANS; spans_left;)
				random_span(0, recursive);
			for (unsigned int i = 0; i < REGIONS * size; i++)
				compare_with_model(i % REGIONS, i / REGIONS);
			el0pmu_profile_close(profile);
		}
	}
}

TEST(counts_at_the_edges_of_a_lane_stay_exact)
{
	const uint64_t sizes[] = { 0, 1ULL << 31, 1ULL << 32, 1ULL << 33, 1ULL << 60 };
	uint64_t total = 0;

	open_profile("r8", 0, 1);
	for (int round = 0; round < 2; round++) {
		for (unsigned int i = 0; i < 100 * ARRAY_SIZE(sizes); i++) {
			uint64_t size = sizes[i / 100] + i % 100 - (i < 100 ? 0 : 50);

			leaf(0, size);
			total += size;
		}
	}
	ASSERT_TRUE(has(0, 200 * ARRAY_SIZE(sizes), total));
}

TEST(outliers_do_not_blur_a_median)
{
	const uint64_t usual[] = { 131262, 133062, 131262 + 132 };
	uint64_t median[3];

	open_profile("r8", 0, 3);
	for (int index = 0; index < 3; index++) {
		leaf(index, 3);
		leaf(index, 1ULL << 50);
		for (int i = 0; i < 100; i++)
			leaf(index, usual[index]);
		ASSERT_OK(el0pmu_region_stats(region[index], 0, &stats));
		median[index] = stats.median;
		ASSERT_RANGE(stats.median, usual[index] - 65, usual[index] + 65);
	}
	ASSERT_TRUE(median[0] < median[2] && median[2] < median[1]);
}

static void nest(void)
{
	struct el0pmu_span span;

	begin(0, &span);
	work(4000);
	for (int i = 0; i < 3; i++)
		leaf(1, 2000);
	end(0, &span);
	leaf(1, 10);
}

TEST(reports_show_the_tree_and_what_was_taken_out)
{
	const char *csv;

	open_profile("cycles,instructions", 0, 2);
	nest();
	ASSERT_HAS(report(EL0PMU_TABLE), "overhead taken out of each span: 20 cycles, 21 instructions\n");
	ASSERT_HAS(report(EL0PMU_TABLE), "  2.00 instructions per cycle\n");
	ASSERT_HAS(report(EL0PMU_TABLE),
		   "          10,000           4,000           1  99.9%  a\n"
		   "           6,000           6,000           3  59.9%    b\n"
		   "              10~             10           1   0.1%  b\n\n~ Most");

	csv = report(EL0PMU_CSV_TREE);
	ASSERT_HAS(csv, "\n\"b\",\"cycles\",4,10,2000,2000,2000,6010,20,0,0,,,el0pmu,6010,40,80,0,,,,,,1,");
	ASSERT_HAS(csv, "\n\"b\",\"cycles\",3,2000,2000,2000,2000,6000,20,0,0,,,el0pmu,6000,40,60,0,,,\"a;b\",,,1,");
	ASSERT_HAS(csv, ",20,42,21,1,\"ipc\",2.0000,\"b\",,,1,");
	ASSERT_TRUE(!strstr(report(EL0PMU_CSV), "a;b"));
	ASSERT_HAS(report(EL0PMU_JSON), "{\"region\": \"b\", \"path\": [\"a\", \"b\"], \"events\"");
	ASSERT_HAS(report(EL0PMU_JSON), "\"overhead_removed\": true, \"events\": [\"cycles\", \"instructions\"]");
}

TEST(the_overhead_can_be_kept)
{
	open_profile("cycles", EL0PMU_KEEP_OVERHEAD, 2);
	nest();
	ASSERT_TRUE(has(0, 1, 10000 + 7 * READ_COST(0)));
	ASSERT_TRUE(has(1, 4, 6010 + 4 * READ_COST(0)));
	ASSERT_HAS(report(EL0PMU_TABLE), "overhead left in each span: 20 cycles\n");
	ASSERT_HAS(report(EL0PMU_JSON), "\"overhead_removed\": false");
}

/* A wrapper that costs 5 inside a span, and 7 outside it. */
static void wrapped_span(struct el0pmu_region *which, uint64_t amount)
{
	struct el0pmu_span span;

	work(7);
	el0pmu_region_begin(which, &span);
	work(5 + amount);
	el0pmu_region_end(which, &span);
}

static void empty_wrapped_spans(struct el0pmu_region *which, int twice)
{
	for (int i = 0; i <= twice; i++)
		wrapped_span(which, 0);
}

static void *wrapped_in_thread(void *unused)
{
	wrapped_span(region[1], 100);
	return NULL;
}

static void in_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	REQUIRE(!pthread_create(&thread, NULL, function, argument) && !pthread_join(thread, NULL));
}

static void no_spans(struct el0pmu_region *which, int twice)
{
}

TEST(a_wrapper_can_be_taken_out_too)
{
	struct el0pmu_span span;

	open_profile("r8", 0, 2);
	ASSERT_FAILS(el0pmu_profile_calibrate(profile, no_spans), EAGAIN, "not all recorded");
	ASSERT_OK(el0pmu_profile_calibrate(profile, empty_wrapped_spans));
	begin(0, &span);
	work(5);
	for (int i = 0; i < 10; i++)
		wrapped_span(region[1], 100);
	end(0, &span);
	in_thread(wrapped_in_thread, NULL);
	ASSERT_TRUE(has(0, 1, 1000) && has(1, 11, 1100));
	ASSERT_FAILS(el0pmu_profile_calibrate(profile, empty_wrapped_spans), EINVAL, "before the first");
}

static void *end_elsewhere(void *span)
{
	struct el0pmu_span copy = *(struct el0pmu_span *)span;

	REQUIRE(fails_with(el0pmu_region_end(region[0], span), ESRCH, "the thread"));
	/* And again, now that this thread has a recorder of its own. */
	leaf(1, 1);
	REQUIRE(fails_with(el0pmu_region_end(region[0], &copy), ESRCH, "the thread"));
	return NULL;
}

TEST(misuse_is_an_error)
{
	struct el0pmu_span one, two = { 0 };
	struct el0pmu_profile *other;
	struct el0pmu_region *foreign;

	ASSERT_FAILS(el0pmu_region_begin(NULL, &one), EINVAL, "region is NULL");
	open_profile("r8", 0, 2);
	ASSERT_FAILS(el0pmu_region_begin(NULL, &one), EINVAL, "region is NULL");
	ASSERT_FAILS(el0pmu_region_end(NULL, &one), ECANCELED, "region is NULL");
	ASSERT_FAILS(el0pmu_region_end(NULL, &two), EINVAL, "region is NULL");
	ASSERT_FAILS(el0pmu_region_stats(NULL, 0, &stats), EINVAL, "region is NULL");
	ASSERT_FAILS(el0pmu_region_get(NULL, "a", &foreign), EINVAL, "profile is NULL");
	ASSERT_FAILS(el0pmu_profile_attach(NULL), EINVAL, "profile is NULL");
	ASSERT_FAILS(el0pmu_profile_report(NULL, stdout, EL0PMU_CSV), EINVAL, "profile is NULL");
	ASSERT_FAILS(el0pmu_profile_report(profile, NULL, EL0PMU_CSV), EINVAL, "stream is NULL");

	/* Twice, so that the second time the spans begin in the usual way. */
	for (int round = 0; round < 2; round++) {
		begin(0, &one);
		begin(1, &two);
		ASSERT_FAILS(el0pmu_region_end(region[0], &two), EINVAL, "the region that began it");
		ASSERT_FAILS(el0pmu_region_end(region[1], &one), EINVAL, "the region that began it");
		leaf(0, 5);
	}
	ASSERT_FAILS(el0pmu_region_end(region[0], &one), EINVAL, "has ended");

	begin(0, &one);
	in_thread(end_elsewhere, &one);
	ASSERT_OK(el0pmu_profile_open(&other, "r8", 0));
	ASSERT_OK(el0pmu_region_get(other, "a", &foreign));
	begin(0, &one);
	ASSERT_FAILS(el0pmu_region_end(foreign, &one), ESRCH, "the profile that began it");

	for (int round = 0; round < 1000; round++) {
		uint64_t rubbish[sizeof(two) / sizeof(uint64_t)];

		for (unsigned int i = 0; i < ARRAY_SIZE(rubbish); i++)
			rubbish[i] = random_size() | 2;
		memcpy(&two, rubbish, sizeof(two));
		ASSERT_TRUE(el0pmu_region_end(region[1], &two) < 0);
	}
	ASSERT_TRUE(has(0, 2, 10) && in_range(stats.failed, 5, 5));
	ASSERT_TRUE(has(1, 1, 1) && in_range(stats.failed, 1002, 1002));
}

TEST(a_span_that_never_ends_harms_no_other)
{
	struct el0pmu_span outer, inner;

	open_profile("r8", 0, 3);
	for (int i = 0; i < 100; i++) {
		begin(0, &outer);
		work(10);
		if (i % 10)
			end(0, &outer);
	}
	ASSERT_TRUE(has(0, 90, 900));
	ASSERT_EQ(self_of(0, 0), 900);

	for (int i = 0; i < 3; i++) {
		begin(1, &outer);
		begin(2, &inner);
		end(1, &outer);
	}
	leaf(2, 7);
	ASSERT_TRUE(has(2, 1, 7));
	ASSERT_HAS(report(EL0PMU_CSV_TREE), "\"c\",\"r8\",1,7,7,7,7,7,20,0,0,,,el0pmu,7,40,20,1,,,\"c\",");
}

TEST(spans_may_overlap)
{
	static struct el0pmu_span spans[100];

	/* A queue of requests, each of which lasts while the next 99 begin. */
	open_profile("r8", EL0PMU_KEEP_OVERHEAD, 1);
	for (int i = 0; i < 1100; i++) {
		if (i >= 100)
			end(0, &spans[i % 100]);
		begin(0, &spans[i % 100]);
		work(1000000);
	}
	ASSERT_OK(el0pmu_region_stats(region[0], 0, &stats));
	ASSERT_EQ(stats.count, 1000);
	ASSERT_RANGE(stats.min, 100000000, 100005000);
	ASSERT_RANGE(stats.total, 1000 * stats.min, 1000 * stats.max);
}

TEST(a_self_is_unknown_while_its_span_is_open)
{
	struct el0pmu_span span;
	uint64_t self;

	open_profile("r8", 0, 2);
	nest();
	begin(0, &span);
	leaf(1, 3000);
	ASSERT_FAILS(el0pmu_region_self(region[0], 0, &self), ENODATA, "are open");
	end(0, &span);
	ASSERT_EQ(self_of(0, 0), 4000);
}

TEST(deep_recursion_and_many_paths_stay_within_their_limits)
{
	struct el0pmu_span *spans = calloc(EL0PMU_MAX_DEPTH + 1, sizeof(*spans));

	open_profile("r8", 0, 101);
	for (int depth = EL0PMU_MAX_DEPTH; depth <= EL0PMU_MAX_DEPTH + 1; depth++) {
		for (int i = 0; i < depth; i++) {
			begin(100, &spans[i]);
			work(1);
		}
		for (int i = depth; i--;)
			end(100, &spans[i]);
		if (depth == EL0PMU_MAX_DEPTH)
			ASSERT_TRUE(has(100, depth, depth) && in_range(stats.max, depth, depth));
	}
	ASSERT_OK(el0pmu_region_stats(region[100], 0, &stats));
	ASSERT_EQ(stats.count, 2 * EL0PMU_MAX_DEPTH + 1);

	for (int outer = 0; outer < 100; outer++) {
		begin(outer, spans);
		for (int inner = 0; inner < 100; inner++)
			if (inner != outer)
				leaf(inner, 1);
		end(outer, spans);
	}
	ASSERT_RANGE(el0pmu_thread_recorder(profile)->tree.nodes, EL0PMU_MAX_PATHS,
		     EL0PMU_MAX_PATHS + 100);
	for (int i = 0; i < 100; i++)
		ASSERT_TRUE(has(i, 100, 99 + 99) && in_range(self_of(i, 0), 99, 99));
}

TEST(a_thread_that_lost_its_counters_records_again)
{
	struct el0pmu_span outer, span;

	open_profile("r8", 0, 2);
	begin(0, &outer);
	mock.read_status = -EBUSY;
	mock.open_status = -EBUSY;
	mock.opens = 0;
	for (int i = 0; i < 1000; i++) {
		ASSERT_TRUE(el0pmu_region_begin(region[1], &span) < 0);
		ASSERT_EQ(el0pmu_region_end(region[1], &span), -ECANCELED);
	}
	/* It does not try for a set at every span. */
	ASSERT_RANGE(mock.opens, 0, 500);

	mock.open_status = 0;
	usleep(11000);
	leaf(1, 9);
	ASSERT_FAILS(el0pmu_region_end(region[0], &outer), EBUSY, "lost its counters");
	ASSERT_TRUE(has(1, 1, 9) && in_range(stats.failed, 1000, 1000));
	ASSERT_HAS(report(EL0PMU_TABLE), "a: 0 spans, 1 more FAILED\n");
	ASSERT_HAS(report(EL0PMU_TABLE), "A thread was without counters: the counters are");

	/* Counters that were lost and are free again cost no span at all. */
	usleep(11000);
	mock.read_status = -EBUSY;
	leaf(1, 9);
	ASSERT_TRUE(has(1, 2, 18) && in_range(stats.failed, 1000, 1000));
}

static void *nest_as_far_as_it_goes(void *unused)
{
	struct el0pmu_span outer, inner;

	el0pmu_region_begin(region[0], &outer);
	el0pmu_region_begin(region[1], &inner);
	work(1000);
	el0pmu_region_end(region[1], &inner);
	el0pmu_region_end(region[0], &outer);
	return NULL;
}

TEST(any_allocation_may_fail)
{
	unsigned int step = 0;
	bool failed;

	do {
		open_profile("r8", 0, 2);
		mock.allocations_left = ++step;
		in_thread(nest_as_far_as_it_goes, NULL);
		failed = !mock.allocations_left;
		mock.allocations_left = 0;

		/* Each span is either right or counted as failed, and later ones are right. */
		in_thread(nest_as_far_as_it_goes, NULL);
		for (int i = 0; i < 2; i++) {
			ASSERT_OK(el0pmu_region_stats(region[i], 0, &stats));
			ASSERT_EQ(stats.count + stats.failed, 2);
			ASSERT_EQ(stats.min, 1000);
			ASSERT_RANGE(stats.max, 1000, i ? 1000 : 1000 + 2 * READ_COST(0));
		}
		el0pmu_profile_close(profile);
	} while (failed);
	ASSERT_GT(step, 5);
}

static struct el0pmu_span over_fork;

static void forked_worker(void)
{
	leaf(1, 50);
	leaf(1, 50);
	REQUIRE(fails_with(el0pmu_region_end(region[0], &over_fork), ESRCH, "before fork"));
	REQUIRE(has(1, 2, 100) && !stats.failed);
	REQUIRE(el0pmu_region_stats(region[0], 0, &stats) == -ENODATA && !stats.failed);
	el0pmu_profile_close(profile);
}

TEST(a_forked_worker_reports_its_own_spans)
{
	open_profile("r8", 0, 2);
	for (int i = 0; i < 3; i++)
		leaf(1, 1);
	ASSERT_FAILS(el0pmu_region_end(region[1], &over_fork), EINVAL, "not begun");
	begin(0, &over_fork);
	ASSERT_OK(in_child(forked_worker));
	end(0, &over_fork);
	ASSERT_TRUE(has(0, 1, 0) && has(1, 3, 3));
}

static void *named_worker(void *name)
{
	leaf(0, 1000);
	REQUIRE(!pthread_setname_np(pthread_self(), name));
	return NULL;
}

TEST(threads_can_be_shown_apart)
{
	char main_thread[64];

	open_profile("r8", EL0PMU_THREADS_APART, 1);
	leaf(0, 7000);
	in_thread(named_worker, "=one\033");
	for (int i = 2; i < EL0PMU_MAX_THREADS_APART + 5; i++)
		in_thread(named_worker, "more");
	ASSERT_EQ(profile->nr_threads, EL0PMU_MAX_THREADS_APART + 1);
	ASSERT_TRUE(has(0, EL0PMU_MAX_THREADS_APART + 5,
			7000 + 1000 * (EL0PMU_MAX_THREADS_APART + 4)));

	snprintf(main_thread, sizeof(main_thread),
		 ",7000,40,20,0,,,,\"%d\",\"regions\",1,", getpid());
	ASSERT_HAS(report(EL0PMU_CSV), main_thread);
	ASSERT_HAS(report(EL0PMU_CSV), "\",\"'=one\\x1b\",1,");
	ASSERT_HAS(report(EL0PMU_CSV), ",5000,40,100,0,,,,\"others\",,1,");
	ASSERT_HAS(report(EL0PMU_TABLE), ", =one\\x1b\n");
	ASSERT_HAS(report(EL0PMU_JSON), "{\"thread\": \"others\", \"thread_name\": \"\",\n \"regions\"");
}

static const char *table_of(const char *list, const struct el0pmu_formula *formula,
			    const uint64_t *counts)
{
	struct el0pmu_span span;

	open_profile(list, 0, 1);
	if (formula)
		el0pmu_metrics_find(&profile->metrics, &profile->events, formula);
	begin(0, &span);
	for (unsigned int i = 0; i < mock.events; i++)
		mock.counters[i] += counts[i];
	end(0, &span);
	return report(EL0PMU_TABLE);
}

TEST(ratios_come_with_their_events)
{
	const char *table;

	table = table_of("instructions,cycles,branches,branch-misses,l1d_cache_refill,cycles:k",
			 NULL, (uint64_t[]){ 3000, 2000, 400, 10, 6, 1 });
	ASSERT_HAS(table, "  1.50 instructions per cycle\n  2.50% branch miss rate\n  2.00 L1D misses per 1,000 instructions\n");
	ASSERT_HAS(report(EL0PMU_JSON), "\"metric\": \"branch_miss_rate\", \"metric_value\": 0.0250,");

	/* Neither across modes, nor of nothing. */
	table = table_of("instructions:k,cycles,L1-dcache-loads,L1-dcache-load-misses", NULL,
			 (uint64_t[]){ 3000, 2000, 0, 0 });
	ASSERT_TRUE(!strstr(table, "per cycle") && !strstr(table, "rate"));
}

TEST(a_zero_that_may_mean_no_such_event_says_so)
{
	const char *table = table_of("r3f1,r3f2,branch-misses", NULL, (uint64_t[]){ 1, 0, 0 });

	ASSERT_HAS(table, "\nr3f2 counted nothing; this machine may not have");
	ASSERT_TRUE(!strstr(table, "r3f1 counted") && !strstr(table, "misses counted"));
}

TEST(each_region_has_its_own_top_down)
{
	const char *list =
		"stall_slot_backend,stall_slot_frontend,stall_slot,op_spec,op_retired,cycles";
	struct el0pmu_formula formula = el0pmu_formula_for(0, 4);
	struct el0pmu_topdown_result result;

	ASSERT_HAS(table_of(list, &formula, (uint64_t[]){ 1600, 400, 2000, 2000, 1600, 1000 }),
		   "  backend bound        40.0% |");
	ASSERT_OK(el0pmu_region_topdown(region[0], &result));
	ASSERT_EQ(lround(100 * result.bad_speculation), 10);
	ASSERT_HAS(report(EL0PMU_CSV), "\"frontend_bound\",0.1000,");
	ASSERT_HAS(report(EL0PMU_CSV), "\"retiring\",0.4000,");

	ASSERT_HAS(table_of(list, &formula, (uint64_t[]){ 9000, 400, 2000, 2000, 1600, 1000 }),
		   "OUT OF RANGE");
	ASSERT_TRUE(!strstr(report(EL0PMU_CSV), "_bound"));
	table_of(list, NULL, (uint64_t[]){ 0, 0, 0, 0, 0, 0 });
	ASSERT_FAILS(el0pmu_region_topdown(region[0], &result), ENOENT, "'topdown' among");
}
