// SPDX-License-Identifier: GPL-2.0-only

#include "../hw/count.h"
#include "testing.h"

/* An event on an imaginary counter, beside the number of events that really happened. */
struct model {
	bool wide;
	u64 hardware;
	s64 raw;
	u64 count;
	u64 truth;
};

static void model_update(struct model *model)
{
	s64 raw = el0pmu_count_extend(model->hardware, model->wide);

	model->count += el0pmu_count_delta(model->raw, raw, model->wide);
	model->raw = raw;
}

static void model_reload(struct model *model, bool wide)
{
	model_update(model);
	model->wide = wide;
	model->raw = el0pmu_count_resume(model->raw, wide);
	model->hardware = el0pmu_count_truncate(model->raw, wide);
}

static void model_run(struct model *model, u64 events)
{
	model->truth += events;
	model->hardware += events;
	if (!model->wide)
		model->hardware &= U32_MAX;
}

/* The protocol of <linux/perf_event.h>, with the offset that the core publishes. */
static u64 model_read_at_el0(const struct model *model)
{
	return model->count - model->raw + sign_extend64(model->hardware, model->wide ? 63 : 31);
}

static void counts_survive_wraps_resets_and_changes_of_width(struct kunit *test)
{
	struct rnd_state random = seeded(2);
	struct model model = { .wide = true };
	int round;

	for (round = 0; round < 10 * ROUNDS; round++) {
		model_run(&model, prandom_u32_state(&random) >> (1 + below(&random, 4)));
		KUNIT_ASSERT_EQ(test, model_read_at_el0(&model), model.truth);

		/* The overflow interrupt, up to 2^31 events late. */
		if (!model.wide && (s32)model.hardware >= 0)
			model_reload(&model, false);

		switch (below(&random, 8)) {
		case 0:
			model_reload(&model, below(&random, 2));
			break;
		case 1:
			model_update(&model);
			KUNIT_ASSERT_EQ(test, model.count, model.truth);
			break;
		case 2:
			model_update(&model);
			model.count = 0;
			model.truth = 0;
			break;
		}
		KUNIT_ASSERT_EQ(test, model_read_at_el0(&model), model.truth);
	}
}

static void a_delta_spans_the_wrap(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, el0pmu_count_delta(-1, 0, false), 1);
	KUNIT_EXPECT_EQ(test, el0pmu_count_delta(S32_MAX, S32_MIN, false), 1);
	KUNIT_EXPECT_EQ(test, el0pmu_count_delta(S32_MIN, S32_MAX, false), U32_MAX);
	KUNIT_EXPECT_EQ(test, el0pmu_count_delta(S64_MAX, S64_MIN, true), 1);
	KUNIT_EXPECT_EQ(test, el0pmu_count_delta(-1, BIT_ULL(40), true), BIT_ULL(40) + 1);
}

static void a_wide_counter_rises_from_zero(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, el0pmu_count_resume(0, true), 0);
	KUNIT_EXPECT_EQ(test, el0pmu_count_resume(BIT_ULL(50), true), BIT_ULL(50));
	KUNIT_EXPECT_EQ(test, el0pmu_count_resume(-5, true), 0);
}

static void a_narrow_counter_resumes_below_zero(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, el0pmu_count_resume(-5, false), -5);
	KUNIT_EXPECT_EQ(test, el0pmu_count_resume(0, false), -0x7f000000);
	KUNIT_EXPECT_EQ(test, el0pmu_count_resume(BIT_ULL(50), false), -0x7f000000);
}

static void a_late_sample_shortens_the_next_period(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, el0pmu_count_renew(7, 100), 7);
	KUNIT_EXPECT_EQ(test, el0pmu_count_renew(0, 100), 100);
	KUNIT_EXPECT_EQ(test, el0pmu_count_renew(-30, 100), 70);
	KUNIT_EXPECT_EQ(test, el0pmu_count_renew(-100, 100), 100);
	KUNIT_EXPECT_EQ(test, el0pmu_count_renew(-250, 100), 100);
}

static void a_long_period_fits_a_narrow_counter(struct kunit *test)
{
	KUNIT_EXPECT_EQ(test, el0pmu_count_sample_start(1000, false), -1000);
	KUNIT_EXPECT_EQ(test, el0pmu_count_sample_start(BIT_ULL(33), false), -0x7f000000);
	KUNIT_EXPECT_EQ(test, el0pmu_count_sample_start(BIT_ULL(33), true), -(s64)BIT_ULL(33));
}

static struct kunit_case count_cases[] = {
	KUNIT_CASE(counts_survive_wraps_resets_and_changes_of_width),
	KUNIT_CASE(a_delta_spans_the_wrap),
	KUNIT_CASE(a_wide_counter_rises_from_zero),
	KUNIT_CASE(a_narrow_counter_resumes_below_zero),
	KUNIT_CASE(a_late_sample_shortens_the_next_period),
	KUNIT_CASE(a_long_period_fits_a_narrow_counter),
	{}
};

static struct kunit_suite count_suite = {
	.name = "el0pmu_count",
	.test_cases = count_cases,
};

kunit_test_suite(count_suite);
