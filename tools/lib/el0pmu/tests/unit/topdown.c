// SPDX-License-Identifier: MIT
/* Top-down arithmetic, which no emulator exercises. */
#include <math.h>
#include <sys/stat.h>

#include "../../../../el0pmu/stat.h"
#include "../harness.h"
#include "cores.h"

#define N1_R4P1		0x414fd0c1
#define N2_R0P0		0x410fd490
#define N2_R0P3		0x410fd493
#define V2_R0P0		0x410fd4f0
#define C1_PRO		0x411fd8b2
#define C1_PREMIUM	0x410fd900
#define C1_ULTRA	0x410fd8c0
#define AMPEREONE	0xc00fac30
#define OLYMPUS		0x4e0f0100

/* A share, in the hundredths of a percent to which results are published. */
#define ASSERT_SHARE(share, hundredths) ASSERT_EQ(lround((share) * 10000), hundredths)

static struct el0pmu_topdown_result result;
static struct el0pmu_plan plan;

static void make_plan(uint32_t midr, unsigned int slots, unsigned int width)
{
	el0pmu_cores_pretend(NULL);
	plan.formula = el0pmu_formula_for(midr, slots);
	REQUIRE(succeeds(el0pmu_plan_split(&plan, width)));
}

/* The published runs had three groups, and predate the BR_MIS_PRED terms. */
static void apply_published(uint32_t midr, const double *n)
{
	struct el0pmu_formula formula = el0pmu_formula_for(midr, 0);
	double rate[EL0PMU_TERMS] = {
		[EL0PMU_STALL_SLOT] = n[1] / n[0],
		[EL0PMU_OP_SPEC] = n[2] / n[0],
		[EL0PMU_OP_RETIRED] = n[3] / n[0],
		[EL0PMU_FRONTEND] = n[5] / n[4],
		[EL0PMU_BACKEND] = n[7] / n[6],
	};

	REQUIRE(succeeds(el0pmu_formula_apply(&formula, rate, &result)));
}

/* Measured on a Neoverse N2 by Jing Zhang, and posted to linux-kernel with its perf metrics. */
static const double january_2023[] = {
	3408960257, 19576079610, 877673452, 876324270, 3406548064, 7961814801, 3415528440,
	11746647747,
};

static const double december_2022[] = {
	4310905590, 25009763735, 855659327, 854335288, 4330308058, 10207186460, 4316583673,
	14979136808,
};

TEST(published_n2_measurements)
{
	apply_published(N2_R0P0, january_2023);
	ASSERT_SHARE(result.frontend_bound, 2674);
	ASSERT_SHARE(result.backend_bound, 6878);
	ASSERT_SHARE(result.retiring, 514);
	ASSERT_SHARE(result.bad_speculation, 1);
	ASSERT_EQ(result.flags, 0);

	apply_published(N2_R0P0, december_2022);
	ASSERT_SHARE(result.frontend_bound, 2714);
	ASSERT_SHARE(result.backend_bound, 6940);
	ASSERT_SHARE(result.retiring, 396);
	ASSERT_SHARE(result.bad_speculation, 1);
}

TEST(a_missed_erratum_is_out_of_range)
{
	apply_published(N2_R0P3, january_2023);
	ASSERT_SHARE(result.retiring, -1483);
	ASSERT_EQ(result.flags, EL0PMU_TOPDOWN_OUT_OF_RANGE);
	el0pmu_topdown_print(&result, capture());
	ASSERT_HAS(captured(), "OUT OF RANGE");
}

/* Measured on a Cortex-A76, in Arm's learning path on top-down for Neoverse N1. */
TEST(published_stall_ratios)
{
	const char *text;

	make_plan(N1_R4P1, 0, 6);
	el0pmu_part_add(plan.part, (uint64_t[]){ 44847565198, 706422, 37845044034 });
	ASSERT_OK(el0pmu_plan_result(&plan, &result));
	ASSERT_SHARE(result.frontend_bound, 0);
	ASSERT_SHARE(result.backend_bound, 8439);
	ASSERT_EQ(result.flags, EL0PMU_TOPDOWN_STALLS_ONLY);
	ASSERT_TRUE(isnan(result.retiring) && isnan(result.bad_speculation));
	el0pmu_topdown_print(&result, capture());
	text = captured();
	ASSERT_HAS(text, "|\n  backend stalled      84.4% |");
	ASSERT_TRUE(!strstr(text, "retiring"));
}

TEST(the_revision_decides_the_erratum)
{
	for (uint32_t revision = 0; revision < 256; revision++) {
		uint32_t core = 0x000fd490 | (revision & 0xf0) << 16 | (revision & 0xf);

		ASSERT_EQ(el0pmu_formula_for(0x41000000 | core, 8).slot_erratum, revision <= 2);
		ASSERT_EQ(el0pmu_formula_for(0x6d000000 | core, 8).slot_erratum, revision <= 2);
		/* The table wins over PMMIR, and holds only for its implementers. */
		ASSERT_EQ(el0pmu_formula_for(0x41000000 | core, 8).slots, 5);
		ASSERT_STREQ(el0pmu_formula_for(0x48000000 | core, 8).name, "generic");
	}
}

/* 4 slots, of which 10% are lost to the frontend, 40% to the backend and 10% to speculation. */
static void add_steady_load(struct el0pmu_part *part)
{
	static const uint64_t per_100_cycles[EL0PMU_TERMS] = { 160, 200, 200, 40, 160, 1 };
	uint64_t hundreds = 1 + random_bits() % 1000000000, counts[1 + EL0PMU_TERMS];

	counts[0] = 100 * hundreds;
	for (unsigned int i = 1; i < part->events.count; i++)
		counts[i] = per_100_cycles[part->term[i - 1]] * hundreds;
	el0pmu_part_add(part, counts);
}

TEST(every_split_gives_the_same_result)
{
	for (unsigned int width = 1; width <= 6; width++) {
		make_plan(0, 4, width);
		ASSERT_EQ(plan.nr_parts, (5 + width - 1) / width);
		for (unsigned int p = 0; p < plan.nr_parts; p++) {
			ASSERT_RANGE(plan.part[p].events.count, 2, width + 1);
			ASSERT_EQ(plan.part[p].events.event[0].number, 0x11);
			ASSERT_FAILS(el0pmu_plan_result(&plan, &result), EAGAIN, "not had a turn");
			ASSERT_TRUE(isnan(result.backend_bound));
			add_steady_load(&plan.part[p]);
		}
		ASSERT_OK(el0pmu_plan_result(&plan, &result));
		ASSERT_SHARE(result.frontend_bound, 1000);
		ASSERT_SHARE(result.backend_bound, 4000);
		ASSERT_SHARE(result.bad_speculation, 1000);
		ASSERT_SHARE(result.retiring, 4000);
		ASSERT_EQ(result.flags, width < 5 ? EL0PMU_TOPDOWN_SPLIT : 0);
	}
}

TEST(stalls_that_do_not_add_up_are_out_of_range)
{
	make_plan(0, 4, 6);
	el0pmu_part_add(plan.part, (uint64_t[]){ 100, 160, 200, 200, 40, 100 });
	ASSERT_OK(el0pmu_plan_result(&plan, &result));
	ASSERT_EQ(result.flags, EL0PMU_TOPDOWN_OUT_OF_RANGE);
}

TEST(events_that_count_nothing_give_no_result)
{
	make_plan(V2_R0P0, 0, 6);
	el0pmu_part_add(plan.part, (uint64_t[]){ 1000, 0, 0, 0, 0, 0, 0 });
	ASSERT_FAILS(el0pmu_plan_result(&plan, &result), ENODATA, "counted nothing");
	ASSERT_TRUE(isnan(result.frontend_bound) && isnan(result.retiring));
}

/* Counts, in the order of the plan's events, of a load that splits 10, 40, 10 and 40%. */
static bool splits_rightly(uint32_t midr, unsigned int slots, const char *events,
			   const uint64_t *counts)
{
	FILE *names = capture();

	make_plan(midr, slots, EL0PMU_TERMS);
	for (unsigned int i = 0; i < plan.part->events.count; i++)
		fprintf(names, "%x ", plan.part->events.event[i].number);
	el0pmu_part_add(plan.part, counts);
	return contains(captured(), events) &&
	       succeeds(el0pmu_plan_result(&plan, &result)) && in_range(result.flags, 0, 0) &&
	       in_range(lround(result.frontend_bound * 10000), 1000, 1000) &&
	       in_range(lround(result.backend_bound * 10000), 4000, 4000) &&
	       in_range(lround(result.bad_speculation * 10000), 1000, 1000) &&
	       in_range(lround(result.retiring * 10000), 4000, 4000);
}

/* 100 cycles of work, 2 of which recover from a flush, and 50 more of waiting. */
TEST(c1_cores_leave_out_the_cycles_that_they_wait)
{
	const char *events = "11 3a 3b 3f 3e 3d 8162 225 ";
	const uint64_t pro[] = { 150, 200, 240, 260 + 250, 60, 200 + 250, 2, 50 };
	const uint64_t wide[] = { 150, 400, 480, 520 + 500, 120 + 500, 400, 2 + 50, 50 };

	ASSERT_TRUE(splits_rightly(C1_PRO, 0, events, pro));
	ASSERT_TRUE(splits_rightly(C1_PREMIUM, 0, events, wide));
	ASSERT_TRUE(splits_rightly(C1_ULTRA, 0, events, wide));
}

TEST(ampereone_does_without_its_frontend_events)
{
	struct el0pmu_formula hidden;

	ASSERT_TRUE(splits_rightly(AMPEREONE, 4, "11 3a 3b 3d ",
				   (uint64_t[]){ 100, 160, 200, 160 }));
	hidden = el0pmu_formula_without_slots(&plan.formula);
	ASSERT_TRUE(!el0pmu_formula_event(&hidden, EL0PMU_FRONTEND));
}

/* Of the 120 slots that the frontend stalled, 20 followed a misprediction. */
TEST(olympus_counts_the_slots_that_smt_leaves_it)
{
	ASSERT_TRUE(splits_rightly(OLYMPUS, 10, "1e1 3a 3b 3f 1e2 3d ",
				   (uint64_t[]){ 1000, 400, 480, 520, 100, 400 }));
}

static void make_cluster(const char *name, const char *cpus, const char *slots)
{
	const char *files[][2] = { { "cpus", cpus }, { "caps/slots", slots } };

	REQUIRE(!mkdir(name, 0700) && !chdir(name) && !mkdir("caps", 0700));
	for (int i = 0; i < 2; i++) {
		FILE *file = fopen(files[i][0], "w");

		REQUIRE(file && fputs(files[i][1], file) >= 0 && !fclose(file));
	}
	REQUIRE(!chdir(".."));
}

TEST(each_cpu_has_the_slots_of_its_own_cluster)
{
	struct el0pmu_pmu pmu = { .clusters = 2, .cluster = { { "little", 8 }, { "big", 9 } } };
	const unsigned int slots[] = { 3, 3, 3, 3, 10, 0, 3, 10, 10, 0 };
	char folder[] = "/tmp/el0pmu-devices-XXXXXX";

	ASSERT_TRUE(mkdtemp(folder) && !chdir(folder));
	make_cluster("little", "0-3,6\n", "0x00000003\n");
	make_cluster("big", "4,7-8\n", "0x0000000a\n");
	for (int cpu = 0; cpu < ARRAY_SIZE(slots); cpu++)
		EXPECT_EQ(el0pmu_slots_of_cpu(folder, &pmu, cpu), slots[cpu]);
	ASSERT_OK(system("rm -r big little"));
	ASSERT_OK(rmdir(folder));
}

static const char *stat_output(enum el0pmu_format format)
{
	static struct stat_result stat = { .driver = "el0pmu", .runs = 1, .wants_topdown = true };

	stat.command = (char *[]){ "true", NULL };
	stat.topdown = result;
	for (int i = 0; i < STAT_TIMES; i++) {
		stat.time[i].name = "time";
		spread_add(&stat.time[i].spread, 1);
	}
	stat_print(&stat, capture(), format);
	return captured();
}

TEST(stat_prints_the_stall_ratios)
{
	make_plan(N1_R4P1, 0, 6);
	el0pmu_part_add(plan.part, (uint64_t[]){ 100, 10, 40 });
	ASSERT_OK(el0pmu_plan_result(&plan, &result));
	ASSERT_HAS(stat_output(EL0PMU_TABLE), "  frontend stalled     10.0% |");
	ASSERT_HAS(stat_output(EL0PMU_JSON),
		   "\"frontend_stalled\": 0.100000, \"backend_stalled\": 0.400000}}");
}

TEST(stat_prints_the_shares)
{
	make_plan(0, 4, 3);
	add_steady_load(&plan.part[0]);
	add_steady_load(&plan.part[1]);
	ASSERT_OK(el0pmu_plan_result(&plan, &result));
	ASSERT_HAS(stat_output(EL0PMU_TABLE), "  backend bound        40.0% |############ ");
	ASSERT_HAS(stat_output(EL0PMU_CSV), "\"retiring\",0.400000,,,,,,,");
	ASSERT_HAS(stat_output(EL0PMU_CSV), "\n\"topdown_split\",1,");
	ASSERT_HAS(stat_output(EL0PMU_JSON),
		   "{\"formula\": \"generic\", \"split\": true, \"out_of_range\": false, \"frontend_bound\": 0.100000, \"backend_bound\": 0.400000, \"bad_speculation\": 0.100000, \"retiring\": 0.400000}}");
}
