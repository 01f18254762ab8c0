// SPDX-License-Identifier: GPL-2.0-only

#include <linux/slab.h>

#include "../counters/sets.h"
#include "../hw/count.h"
#include "testing.h"

/* A set on an imaginary PMU, beside the number of events that really happened. */
struct model {
	struct el0pmu_set *set;
	struct el0pmu_set_view view;
	struct el0pmu_sets sets;
	struct el0pmu_caps caps;
	struct el0pmu_config configs[EL0PMU_MAX_COUNTERS];
	u64 truth[EL0PMU_MAX_COUNTERS];
};

static int make_model(struct kunit *test)
{
	test->priv = kunit_kzalloc(test, sizeof(struct model), GFP_KERNEL);
	return test->priv ? 0 : -ENOMEM;
}

static void free_set(struct kunit *test)
{
	struct model *model = test->priv;

	kfree(model->set);
}

static struct model *with_new_set(struct kunit *test, unsigned int size, bool first_is_cycles)
{
	struct model *model = test->priv;
	unsigned int i;

	free_set(test);
	for (i = 0; i < size; i++) {
		model->configs[i].type = 0x100 + i;
		model->configs[i].roles = first_is_cycles && !i ? EL0PMU_CYCLES : 0;
		model->truth[i] = 0;
	}
	model->set = el0pmu_set_create(&model->view, model->configs, size, false);
	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, model->set);
	return model;
}

static void place(struct model *model, u32 free)
{
	struct el0pmu_image *image = &model->sets.image;
	struct el0pmu_set *set = model->set;
	u32 counters;

	el0pmu_set_collect(set, image->value);
	counters = el0pmu_policy_take_all(&free, set->shape, &model->caps, set->counter);
	if (counters)
		el0pmu_set_lay_out(set, counters, model->caps.wide, image->type, image->value);
	el0pmu_set_publish(set);
}

/* Counts up to the most that can pass before a late interrupt, and reads as the uapi says. */
static void count_and_check(struct kunit *test, struct model *model, struct rnd_state *random)
{
	struct el0pmu_image *image = &model->sets.image;
	bool identity = true;
	unsigned int i;

	for (i = 0; i < model->set->shape.size; i++) {
		unsigned int counter = model->view.counter[i];
		u64 events = below(random, S32_MAX - EL0PMU_NARROW_START);

		KUNIT_ASSERT_EQ(test, image->type[counter], model->configs[i].type);
		KUNIT_ASSERT_TRUE(test, model->view.counters & BIT(counter));
		image->value[counter] = el0pmu_count_truncate(image->value[counter] + events,
							      model->caps.wide & BIT(counter));
		model->truth[i] += events;
		KUNIT_ASSERT_EQ(test, model->view.offset[i] + (s32)image->value[counter],
				model->truth[i]);
		identity &= counter == i && counter != EL0PMU_CYCLE_COUNTER;
	}
	KUNIT_ASSERT_EQ(test, model->view.direct, identity ? model->view.sequence : 0);
}

static void counts_stay_exact_from_pmu_to_pmu(struct kunit *test)
{
	struct rnd_state random = seeded(6);
	unsigned int size, move;

	for (size = 1; size <= EL0PMU_MAX_COUNTERS; size++) {
		struct model *model = with_new_set(test, size, size & 1 || size == 32);

		for (move = 0; move < 200; move++) {
			u64 sequence = model->view.sequence;

			model->caps = caps_with(below(&random, 32), below(&random, 2));
			place(model, model->caps.counters &
				     (move & 1 ? U32_MAX : ~BIT(below(&random, 32))));
			KUNIT_ASSERT_NE(test, model->view.sequence, sequence);
			KUNIT_ASSERT_TRUE(test, model->view.sequence & 1);
			if (model->view.counters)
				count_and_check(test, model, &random);
			else
				KUNIT_ASSERT_EQ(test, model->view.direct, 0);
		}
	}
}

static void a_loss_shows_until_it_is_forgiven(struct kunit *test)
{
	struct model *model = with_new_set(test, 2, false);
	struct el0pmu_set_view *view = &model->view;

	model->caps = caps_with(6, false);
	place(model, model->caps.counters);
	el0pmu_set_mark_lost(model->set);
	KUNIT_EXPECT_EQ(test, view->lost, 0);

	place(model, BIT(0));
	el0pmu_set_mark_lost(model->set);
	el0pmu_set_mark_lost(model->set);
	place(model, model->caps.counters);
	KUNIT_EXPECT_EQ(test, view->lost, 1);
	KUNIT_EXPECT_EQ(test, view->losses, 1);
	KUNIT_EXPECT_EQ(test, view->counters | view->direct, 0);

	el0pmu_sets_forgive(&model->sets, model->set);
	place(model, model->caps.counters);
	KUNIT_EXPECT_EQ(test, view->lost, 0);
	KUNIT_EXPECT_EQ(test, view->losses, 1);
	KUNIT_EXPECT_EQ(test, view->direct, view->sequence);
}

static void a_table_is_bounded_and_reuses_its_entries(struct kunit *test)
{
	struct model *model = with_new_set(test, 1, false);
	int i;

	KUNIT_EXPECT_TRUE(test, el0pmu_sets_are_empty(&model->sets));
	for (i = 0; i < EL0PMU_MAX_COUNTERS; i++)
		KUNIT_EXPECT_EQ(test, el0pmu_sets_add(&model->sets, model->set), i);
	KUNIT_EXPECT_EQ(test, el0pmu_sets_add(&model->sets, model->set), -EBUSY);

	KUNIT_EXPECT_TRUE(test, el0pmu_sets_remove(&model->sets, 7, model->set));
	KUNIT_EXPECT_FALSE(test, el0pmu_sets_remove(&model->sets, 7, model->set));
	KUNIT_EXPECT_EQ(test, el0pmu_sets_add(&model->sets, model->set), 7);

	el0pmu_sets_remove_all(&model->sets);
	KUNIT_EXPECT_TRUE(test, el0pmu_sets_are_empty(&model->sets));
}

static struct kunit_case set_cases[] = {
	KUNIT_CASE(counts_stay_exact_from_pmu_to_pmu),
	KUNIT_CASE(a_loss_shows_until_it_is_forgiven),
	KUNIT_CASE(a_table_is_bounded_and_reuses_its_entries),
	{}
};

static struct kunit_suite set_suite = {
	.name = "el0pmu_set",
	.init = make_model,
	.exit = free_set,
	.test_cases = set_cases,
};

kunit_test_suite(set_suite);
