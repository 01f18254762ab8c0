// SPDX-License-Identifier: MIT
/* Other tools' names for events, the events of particular cores, and hints. */
#include "../harness.h"
#include "cores.h"

#define A53	"0x410fd034"
#define A55	"0x412fd050"
#define A76	"0x414fd0b1"
#define N1	"0x414fd0c1"
#define N3	"0x410fd8e0"
#define V2	"0x410fd4f0"
#define V3	"0x410fd841"
#define A64FX	"0x461f0010"
#define COBALT	"0x6d0fd490"
#define OTHER	"0x000f0510"

static struct el0pmu_events events;

static int parse_on(const char *machine, const char *list)
{
	el0pmu_cores_pretend(machine);
	events.count = 0;
	return el0pmu_events_parse(&events, list);
}

static unsigned int number_on(const char *machine, const char *name)
{
	REQUIRE(succeeds(parse_on(machine, name)));
	REQUIRE(events.count == 1);
	return events.event[0].number;
}

static const char *modes_of(const char *name)
{
	REQUIRE(number_on(N1, name) == 0x08);
	return events.event[0].user ? events.event[0].kernel ? "uk" : "u" : "k";
}

TEST(likwid_and_older_manuals)
{
	ASSERT_EQ(number_on(N1, "MEM_ACCESS_ST"), 0x67);
	ASSERT_EQ(number_on(OTHER, "L1D_CACHE_REFILL_LD"), 0x42);
	ASSERT_EQ(number_on(V2, "MEM_ACCESS_ST_CHECKED"), 0x4026);
	ASSERT_EQ(number_on(V2, "L3_CACHE_LD"), 0xa0);
	ASSERT_EQ(number_on(N1, "UNALIGNED_ST_SPEC"), 0x69);
	ASSERT_STREQ(modes_of("INST_RETIRED:PMC0"), "u");
	ASSERT_STREQ(modes_of("INST_RETIRED:PMC12:KERNEL"), "uk");
}

TEST(perf)
{
	ASSERT_EQ(number_on(N1, "L1-dcache-stores"), 0x41);
	ASSERT_EQ(number_on(N1, "dTLB-store-misses"), 0x4d);
	ASSERT_EQ(number_on(A64FX, "_0inst_commit"), 0x190);
	ASSERT_EQ(number_on(N1, "armv8_pmuv3_0/event=0x11,long,rdpmc=1/"), 0x11);
	ASSERT_EQ(number_on(N1, "cpu/config=0x4005/"), 0x4005);
	ASSERT_STREQ(modes_of("el0pmu/el0_inst_retired/"), "u");
	ASSERT_STREQ(modes_of("armv8_neoverse_n1/inst_retired/k"), "k");
	ASSERT_STREQ(modes_of("armv9_neoverse_v2/r8/:uk"), "uk");

	ASSERT_OK(parse_on(N1, "{cycles,el0pmu/long,event=0x8/u},r3"));
	ASSERT_EQ(events.count, 3);
	ASSERT_STREQ(events.event[1].name, "el0pmu/long,event=0x8/u");

	ASSERT_FAILS(parse_on(N1, "arm_dsu_0/cycles/"), EINVAL, "not an event of the CPU's own");
	ASSERT_FAILS(parse_on(N1, "el0pmu/event=0x3f,threshold=2/"), EINVAL, "give only a name");
	ASSERT_FAILS(parse_on(N1, "el0pmu/cycles"), EINVAL, "closing '/'");
	ASSERT_FAILS(parse_on(N1, "el0pmu//"), EINVAL, "unknown event");
}

TEST(papi)
{
	ASSERT_EQ(number_on(N1, "PAPI_TOT_CYC"), 0x11);
	ASSERT_EQ(number_on(N1, "PAPI_L2_DCM"), 0x17);
	ASSERT_EQ(number_on(N1, "PAPI_LD_INS"), 0x70);
	ASSERT_EQ(number_on(A53, "PAPI_LD_INS"), 0x06);
	ASSERT_EQ(number_on(N1, "perf::PERF_COUNT_HW_BRANCH_MISSES"), 0x10);
	ASSERT_EQ(number_on(A53, "arm_ac53::L1D_CACHE_ACCESS"), 0x04);
	ASSERT_STREQ(modes_of("arm_n1::INST_RETIRED:u=1:k=0"), "u");
	ASSERT_STREQ(modes_of("INST_RETIRED:u=0:k=1"), "k");
	ASSERT_FAILS(parse_on(N1, "INST_RETIRED:u=0"), EINVAL, "no mode");
	ASSERT_FAILS(parse_on(V2, "PAPI_FP_OPS"), EINVAL, "papi_avail");
}

TEST(a_known_core_refuses_what_it_lacks)
{
	ASSERT_FAILS(parse_on(N1, "sve_inst_spec"), ENOENT, "Neoverse N1 does not count");
	ASSERT_FAILS(parse_on(A53, "L1-dcache-stores"), ENOENT, "Cortex-A53 does not count");
	ASSERT_FAILS(parse_on(A76 "+" A55, "dmb_spec"), ENOENT, "Cortex-A55 does not count");
	ASSERT_FAILS(parse_on(OTHER "+" N1, "sve_inst_spec"), ENOENT, "Neoverse N1");
	ASSERT_EQ(number_on(COBALT, "sve_inst_spec"), 0x8006);
	ASSERT_FALSE(el0pmu_event_is_assumed(events.event));
}

TEST(what_nothing_confirms_is_marked)
{
	ASSERT_EQ(number_on(OTHER, "sve_inst_spec"), 0x8006);
	ASSERT_TRUE(el0pmu_event_is_assumed(events.event));
	ASSERT_EQ(number_on(NULL, "fp_fma_spec"), 0x8028);
	ASSERT_TRUE(el0pmu_event_is_assumed(events.event));
	ASSERT_EQ(number_on(N1, "r8006"), 0x8006);
	ASSERT_TRUE(el0pmu_event_is_assumed(events.event));
	ASSERT_EQ(number_on(OTHER, "l1d_cache"), 0x04);
	ASSERT_FALSE(el0pmu_event_is_assumed(events.event));
	ASSERT_EQ(el0pmu_events_assumed("cycles,ld_spec,r8006"), 2);
	ASSERT_FAILS(el0pmu_events_assumed("ld_spec,cylces"), EINVAL, "unknown event");
}

TEST(a_cores_own_name_counts_on_no_other)
{
	ASSERT_EQ(number_on(V3, "IMP_CT_FLUSH"), 0x120);
	ASSERT_EQ(number_on(A64FX, "FP_LD_SPEC"), 0x112);
	ASSERT_FAILS(parse_on(N1, "FP_LD_SPEC"), ENOENT, "event 0x112 of the A64FX");
	ASSERT_FAILS(parse_on(OTHER, "IMP_CT_FLUSH"), ENOENT, "may mean something else");

	ASSERT_EQ(number_on(A55, "stall_backend_st"), 0xe8);
	ASSERT_EQ(number_on(N3, "stall_backend_st"), 0x8168);
	ASSERT_FAILS(parse_on(A55 "+" N3, "stall_backend_st"), ENOENT, "0xe8 on some");
	ASSERT_FAILS(parse_on(A55, "int_spec"), ENOENT, "does not count");
}

static bool hints(const char *typed, const char *name)
{
	char expected[100];

	snprintf(expected, sizeof(expected), "did you mean '%s'?", name);
	return fails_with(parse_on(V3, typed), EINVAL, expected);
}

TEST(slips_get_a_hint)
{
	ASSERT_TRUE(hints("instrucitons", "instructions"));
	ASSERT_TRUE(hints("cycle", "cycles"));
	ASSERT_TRUE(hints("l1d_cache_refil", "l1d_cache_refill"));
	ASSERT_TRUE(hints("l1d_cahce_refill", "l1d_cache_refill"));
	ASSERT_TRUE(hints("l2d_cache_refills", "l2d_cache_refill"));
	ASSERT_TRUE(hints("INST.RETIRED", "inst_retired"));
	ASSERT_TRUE(hints("imp_ct_flsuh", "imp_ct_flush"));
}

TEST(other_events_get_none)
{
	static const char * const others[] = {
		"l4d_cache", "l3i_cache", "l2_cache", "mem_access_rw", "sme_inst_spec",
		"L1-icache-stores", "LLC-stores", "LLC-store-misses", "L1-dcache-prefetches",
		"L2-dcache-loads", "stlb_walk_rw", "l1d_cache_swprf", "sve_ldnf_spec",
		"el1_inst_retired", "ref-cycles", "fp_bf16_spec", "aligned_ld_spec",
	};

	for (unsigned int i = 0; i < ARRAY_SIZE(others); i++)
		ASSERT_FAILS(parse_on(V3, others[i]), EINVAL, "see 'el0pmu list --all'");
}

/* Every core's names stand in for the real events that a user may try on a core without them. */
TEST(no_real_event_is_taken_for_another)
{
	static const char * const machines[] = { OTHER, A55, N1, V3, A64FX };

	for (unsigned int m = 0; m < ARRAY_SIZE(machines); m++) {
		el0pmu_cores_pretend(machines[m]);
		for (unsigned int i = 0; i < el0pmu_nr_core_events; i++) {
			const struct el0pmu_core_event *real = &el0pmu_core_events[i];
			const char *hint = el0pmu_name_hint(real->name);
			char folded[EL0PMU_NAME_SIZE];

			el0pmu_fold_name(folded, hint ?: real->name);
			if (strcmp(folded, real->name))
				ASSERT_EQ(number_on(machines[m], hint), real->number)
					TH_LOG("%s gives %s", real->name, hint);
		}
	}
}
