// SPDX-License-Identifier: GPL-2.0-only
/* What sysfs says, what perf_event_open() refuses, and what the mmap page holds. */
#include <glob.h>

#include "lib/suite.h"

#define FIELD(NAME, name, word, low, high) { #name, #word, low, high },
static const struct field {
	const char *name, *word;
	int low, high;
} fields[] = { EL0PMU_FIELDS(FIELD) };

static size_t files_matching(const char *pattern)
{
	glob_t found = {};

	glob(pattern, 0, NULL, &found);
	return found.gl_pathc;
}

CASE(format_shows_every_field, NEED_EL0PMU)
{
	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		char expected[32];

		snprintf(expected, sizeof(expected),
			 field->low == field->high ? "%s:%d" : "%s:%d-%d",
			 field->word, field->low, field->high);
		EXPECT_STREQ(expected, file_text(path_of(EL0PMU_SYSFS "/format/%s", field->name)));
	}
	EXPECT_EQ(ARRAY_SIZE(fields), files_matching(EL0PMU_SYSFS "/format/*"));
}

/* An alias without the prefix would make perf count its event on both PMUs. */
CASE(aliases_are_prefixed_and_open, NEED_EL0PMU)
{
	size_t known = 0;

	for (unsigned int number = 0; number <= EVENT_mem_access_checked_wr; number++) {
		const char *path = alias_path(number), *text;

		if (!path || !file_exists(path))
			continue;
		known++;
		text = file_text(path);
		ASSERT_EQ(0, strncmp(text, "event=", strlen("event=")));
		EXPECT_EQ(number, strtoul(text + strlen("event="), NULL, 0));
		if (machine.counters)
			EXPECT_EQ(0, open_error(ATTR(number)));
	}
	EXPECT_EQ(known, files_matching(EL0PMU_SYSFS "/events/*"));
	EXPECT_TRUE(file_exists(alias_path(CYCLES)));
}

/* Either file changes how perf expands plain event names. */
CASE(sysfs_claims_no_cpus, NEED_EL0PMU)
{
	EXPECT_FALSE(file_exists(EL0PMU_SYSFS "/cpus"));
	EXPECT_FALSE(file_exists(EL0PMU_SYSFS "/cpumask"));
}

CASE(caps_describe_the_pmu, NEED_EL0PMU)
{
	s64 width = file_number(pmu_path("caps/counter_width"));
	int host = host_type(machine.cpus[0]);

	EXPECT_TRUE(width == 32 || width == 64);
	EXPECT_LE(machine.counters, EL0PMU_CYCLE_COUNTER);
	EXPECT_LE(file_number(pmu_path("caps/slots")), 255);
	EXPECT_LE(file_number(pmu_path("caps/threshold_max")), 4095);
	EXPECT_EQ(host >= 0, machine_has(NEED_HOST));
	if (host >= 0)
		EXPECT_TRUE(file_exists(path_of(PMU_DEVICES "/%s/cpus",
						file_text(pmu_path("caps/host")))));
}

CASE(reserved_config_bits_are_refused, NEED_NOTHING)
{
	const u64 defined[] = {
		EL0PMU_EVENT,
		EL0PMU_LONG | EL0PMU_RDPMC | EL0PMU_THRESHOLD_COUNT | EL0PMU_THRESHOLD_COMPARE |
			EL0PMU_THRESHOLD,
		0,
	};

	for (size_t word = 0; word < ARRAY_SIZE(defined); word++) {
		u64 accepted = 0;

		for (int bit = 0; bit < 64; bit++) {
			struct perf_event_attr *attr = ATTR(CYCLES);
			u64 *words[] = { &attr->config, &attr->config1, &attr->config2 };

			*words[word] |= BIT(bit);
			if (open_error(attr) != EINVAL)
				accepted |= BIT(bit);
		}
		EXPECT_EQ(0, accepted & ~defined[word]) TH_LOG("in config%zu", word);
	}
}

/* By offset, since older headers lack the field. Older kernels say E2BIG. */
CASE(config3_is_refused, NEED_NOTHING)
{
	union {
		struct perf_event_attr attr;
		u64 words[17];
	} big = {};
	int error;

	big.attr = *ATTR(CYCLES, .size = sizeof(big.words));
	big.words[16] = 1;
	error = open_error(&big.attr);
	EXPECT_TRUE(error == EINVAL || error == E2BIG);
}

CASE(chain_is_refused, NEED_NOTHING)
{
	EXPECT_EQ(EINVAL, open_error(ATTR(EL0PMU_EVENT_CHAIN)));
}

CASE(threshold_beyond_the_hardware_is_refused, NEED_EL0PMU)
{
	u64 most = file_number(pmu_path("caps/threshold_max")) << EL0PMU_THRESHOLD_SHIFT;

	EXPECT_EQ(0, open_error(ATTR(CYCLES, .config1 = most)));
	EXPECT_EQ(EINVAL, open_error(ATTR(CYCLES, .config1 = most + BIT(EL0PMU_THRESHOLD_SHIFT))));
}

static struct counter open_cycles_at_least(u64 threshold)
{
	return counter_open(ATTR(CYCLES, .config1 = EL0PMU_RDPMC |
					 2 << EL0PMU_THRESHOLD_COMPARE_SHIFT |
					 threshold << EL0PMU_THRESHOLD_SHIFT));
}

/* A cycle holds one cycle, and the cycle counter knows no thresholds. */
CASE(threshold_filters_cycles, NEED_THRESHOLDS | NEED_COUNTERS)
{
	struct counter one = open_cycles_at_least(1), two = open_cycles_at_least(2);

	spin(WORK);
	EXPECT_NE(EL0PMU_INDEX_CYCLES, counter_index(&one));
	EXPECT_TRUE(has_counted(&one, WORK));
	EXPECT_EQ(0, el0_read(&two));
}

CASE(unsupported_features_are_refused, NEED_EL0PMU)
{
	EXPECT_EQ(EOPNOTSUPP, open_error(ATTR(CYCLES, .exclude_idle = 1)));
	EXPECT_EQ(EOPNOTSUPP, open_error(ATTR(CYCLES, .sample_period = PERIOD,
					      .sample_type = PERF_SAMPLE_BRANCH_STACK,
					      .branch_sample_type = PERF_SAMPLE_BRANCH_ANY)));
}

CASE(cycles_have_index_32, NEED_CYCLE_COUNTER)
{
	struct counter cycles = counter_open(ATTR(CYCLES));

	EXPECT_TRUE(!!cycles.page->cap_user_rdpmc);
	EXPECT_EQ(EL0PMU_INDEX_CYCLES, counter_index(&cycles));
}

CASE(index_names_each_counter, NEED_NOTHING)
{
	struct counter_set set;
	u64 seen = 0, expected = (BIT(machine.counters) - 1) << 1;

	if (machine_has(NEED_CYCLE_COUNTER))
		expected |= BIT(EL0PMU_INDEX_CYCLES);

	/* Equal counts would hide an index that names a neighbour. */
	counter_set_open(&set, ATTR(0), THIS_TASK, SEPARATE);
	for_each_counter(counter, &set) {
		counter_disable(counter);
		spin((counter - set.at + 1) * WORK);
		counter_enable(counter);
	}
	for_each_counter(counter, &set) {
		seen |= BIT(counter_index(counter));
		EXPECT_TRUE(keeps_counting(counter));
	}
	EXPECT_EQ(set.size, __builtin_popcountll(seen));
	/* The CPU may have more counters than the least of the machine's. */
	EXPECT_EQ(0, seen & BIT(EL0PMU_INDEX_NONE));
	if (machine.icount)
		EXPECT_EQ(expected, seen);
}

CASE(width_is_that_of_the_counter, NEED_EL0PMU)
{
	s64 width = file_number(pmu_path("caps/counter_width"));

	for (u64 is_long = 0; is_long <= EL0PMU_LONG; is_long += EL0PMU_LONG) {
		struct counter_set set;

		counter_set_open(&set, ATTR(0, .config1 = EL0PMU_RDPMC | is_long), THIS_TASK,
				 GROUPED);
		for_each_counter(counter, &set) {
			bool on_cycles = counter_index(counter) == EL0PMU_INDEX_CYCLES;

			EXPECT_GE(counter->page->pmc_width, on_cycles ? 64 : width);
			EXPECT_LE(counter->page->pmc_width, 64);
		}
		counter_set_close(&set);
	}
}

/* libcpucycles reads the register without mapping the page. */
CASE(cycle_counter_starts_from_zero, NEED_EL0PMU)
{
	event_open(ATTR(CYCLES, .config1 = EL0PMU_LONG | EL0PMU_RDPMC), 0, -1, -1);
	spin(WORK);
	sleep_ms(1);
	EXPECT_TRUE(count_matches(CYCLES, el0_cycles(), WORK));
}

/* PAPI decides from a disabled event whether to use EL0 reads. */
CASE(disabled_event_has_the_cap_and_no_index, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(machine.work, .disabled = 1));

	spin(WORK);
	EXPECT_TRUE(!!counter.page->cap_user_rdpmc);
	EXPECT_EQ(EL0PMU_INDEX_NONE, counter_index(&counter));
	EXPECT_EQ(0, el0_read(&counter));
}

CASE(without_rdpmc_there_is_no_index, NEED_NOTHING)
{
	struct counter counter = counter_open(ATTR(machine.work, .config1 = 0));

	EXPECT_TRUE(keeps_counting(&counter));
	counter_map(&counter);
	EXPECT_FALSE(!!counter.page->cap_user_rdpmc);
	EXPECT_EQ(EL0PMU_INDEX_NONE, counter_index(&counter));
	EXPECT_EQ(ACCESS_NONE, el0_access());
}

/* The type register would drop the high bits, and count some other event. */
CASE(event_above_the_highest_is_refused, NEED_EL0PMU)
{
	u64 highest = file_number(pmu_path("caps/event_max"));

	EXPECT_TRUE(highest == 0x3ff || highest == 0xffff);
	EXPECT_EQ(EINVAL, open_error(ATTR(highest + 1)));
	if (machine.counters)
		EXPECT_EQ(0, open_error(ATTR(highest)));
}
