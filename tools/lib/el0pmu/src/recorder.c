// SPDX-License-Identifier: MIT
/* The careful begin and end of a span, and the stack of a thread's open spans. */
#include "recorder.h"

/* Steps of the golden ratio, here of 2^52, keep any number of points far apart. */
#define SERIAL_STEP 0x9e3779b97f4a7ULL

static struct el0pmu_frame *new_frame(struct el0pmu_tree *tree, struct el0pmu_frame *down)
{
	struct el0pmu_frame *frame;

	frame = el0pmu_arena_alloc(&tree->arena,
				   sizeof(*frame) + tree->events * sizeof(*frame->before));
	if (frame && down) {
		frame->down = down;
		frame->depth = down->depth + 1;
		down->up = frame;
	}
	return frame;
}

/*
 * A usual begin only goes down the tree, and does not ask whether there is a frame. So above
 * @depth there must be one for each level of the tree, and for a level that is about to be made.
 */
static bool reserve_frames(struct el0pmu_recorder *recorder, unsigned int depth)
{
	while (recorder->last->depth <= depth + recorder->tree.height) {
		if (!new_frame(&recorder->tree, recorder->last))
			return false;
		recorder->last = recorder->last->up;
	}
	return true;
}

int el0pmu_recorder_init(struct el0pmu_recorder *recorder, unsigned int events)
{
	static uint64_t last_first;
	struct el0pmu_frame *base = NULL;

	if (!el0pmu_tree_init(&recorder->tree, events))
		base = new_frame(&recorder->tree, NULL);
	recorder->last = base;
	if (!base || !reserve_frames(recorder, 0)) {
		el0pmu_recorder_free(recorder);
		return -ENOMEM;
	}
	base->node = recorder->tree.root;
	base->token = EL0PMU_CAREFUL;
	recorder->base = base;
	recorder->top = base;
	recorder->survivor = base;
	recorder->first = __atomic_add_fetch(&last_first, SERIAL_STEP, __ATOMIC_RELAXED);
	recorder->serial = recorder->first;
	recorder->stale = recorder->first;
	recorder->dropped_at = recorder->first;
	return 0;
}

void el0pmu_recorder_free(struct el0pmu_recorder *recorder)
{
	el0pmu_tree_free(&recorder->tree);
}

void el0pmu_recorder_set_costs(struct el0pmu_recorder *recorder, const struct el0pmu_costs *costs)
{
	static const struct el0pmu_costs none;

	recorder->removes_overhead = costs;
	recorder->costs = costs ? *costs : none;
	for (unsigned int i = 0; i < EL0PMU_MAX_EVENTS; i++) {
		struct el0pmu_lane_costs *lanes = &recorder->lane_costs[i / EL0PMU_LANES];
		bool spare = i >= recorder->tree.events;

		lanes->own[i % EL0PMU_LANES] = spare ? EL0PMU_SPARE_COST : recorder->costs.own[i];
		lanes->nested[i % EL0PMU_LANES] = recorder->costs.nested[i];
		lanes->octave[i % EL0PMU_LANES] = 1 << EL0PMU_SUB_BITS;
	}
}

/* What all of a region's nodes have counted, with nothing counted twice. */
static uint64_t region_total(const struct el0pmu_tree *tree, const struct el0pmu_region *region,
			     unsigned int event)
{
	uint64_t total = 0;

	for (struct el0pmu_node *node = tree->of_region[region->index]; node;
	     node = node->same_region)
		total += *el0pmu_node_total(node, event) - node->tally[event].twice;
	return total;
}

/*
 * Makes every open span end carefully. A usual begin notes nothing, but what is noted here is
 * still as it was then: only careful work changes it for an open span, and that comes here first.
 */
static void make_careful(struct el0pmu_recorder *recorder)
{
	struct el0pmu_tree *tree = &recorder->tree;

	for (struct el0pmu_frame *frame = recorder->top; !(frame->token & EL0PMU_CAREFUL);
	     frame = frame->down) {
		for (unsigned int i = 0; i < tree->events; i++) {
			frame->before[i].node_total = *el0pmu_node_total(frame->node, i);
			frame->before[i].region_total = region_total(tree, frame->node->region, i);
			frame->before[i].excused = recorder->excused[i];
		}
		frame->token |= EL0PMU_CAREFUL;
	}
}

/* A read that fails excuses nothing. The span's own read is about to find the cause. */
static bool read_all(const struct el0pmu_recorder *recorder, uint64_t *counts)
{
	return el0pmu_read(recorder->set, counts, recorder->tree.events) >= 0;
}

/* Excuses the open spans from all that has been counted @since, and from @more. */
static void excuse(struct el0pmu_recorder *recorder, const uint64_t *since, const int64_t *more)
{
	uint64_t now[EL0PMU_MAX_EVENTS];

	if (!read_all(recorder, now))
		return;
	for (unsigned int i = 0; i < recorder->tree.events; i++)
		recorder->excused[i] += now[i] - since[i] + more[i];
	recorder->excuses++;
}

static bool needs_excuse(const struct el0pmu_recorder *recorder, const struct el0pmu_frame *frame)
{
	return recorder->removes_overhead && frame != recorder->base;
}

bool el0pmu_recorder_pause(struct el0pmu_recorder *recorder, uint64_t *since)
{
	return recorder && needs_excuse(recorder, recorder->top) && read_all(recorder, since);
}

void el0pmu_recorder_resume(struct el0pmu_recorder *recorder, const uint64_t *since)
{
	if (!needs_excuse(recorder, recorder->top))
		return;
	make_careful(recorder);
	/* Outside the two reads, a pause costs about what a careful begin does. */
	excuse(recorder, since, recorder->costs.careful_begin);
}

/* Takes off the stack the spans above @frame. They may never end, or may overlap what follows. */
static void drop_above(struct el0pmu_recorder *recorder, struct el0pmu_frame *frame)
{
	if (recorder->top == frame)
		return;
	for (; recorder->top != frame; recorder->top = recorder->top->down)
		el0pmu_add(&recorder->top->node->unfinished, 1);
	recorder->dropped_at = recorder->serial;
	recorder->survivor = frame;
}

void el0pmu_recorder_forget_spans(struct el0pmu_recorder *recorder)
{
	drop_above(recorder, recorder->base);
	recorder->stale = recorder->serial;
}

/*
 * A span that begins again has been left unended, by an early return or a longjmp(). Looking no
 * further than the region's own frame finds that, and keeps deep recursion quick.
 */
static void drop_abandoned(struct el0pmu_recorder *recorder, const struct el0pmu_region *region,
			   const struct el0pmu_span *span)
{
	struct el0pmu_frame *frame = recorder->top;

	if (frame->depth == EL0PMU_MAX_DEPTH)
		return drop_above(recorder, recorder->base);
	while (frame->down && frame->span != span && frame->region != region)
		frame = frame->down;
	if (frame->span == span)
		drop_above(recorder, frame->down);
}

int el0pmu_recorder_begin(struct el0pmu_recorder *recorder, struct el0pmu_region *region,
			  struct el0pmu_span *span)
{
	uint64_t since[EL0PMU_MAX_EVENTS];
	bool excusing = el0pmu_recorder_pause(recorder, since);
	struct el0pmu_tree *tree = &recorder->tree;
	struct el0pmu_frame *outer, *frame;
	struct el0pmu_node *node, *again;

	drop_abandoned(recorder, region, span);
	outer = recorder->top;
	if (!reserve_frames(recorder, outer->depth + 1))
		return -ENOMEM;
	frame = outer->up;
	again = el0pmu_node_above(outer->node, region);
	node = again ?: el0pmu_node_child(tree, outer->node, region);
	if (!node)
		return -ENOMEM;
	if (node->parent != outer->node)
		outer->node->has_strays = true;

	el0pmu_recorder_push(recorder, frame, node, region, region->index, span,
			     recorder->serial + 1);
	make_careful(recorder);
	if (excusing)
		excuse(recorder, since, recorder->costs.careful_begin);
	/* This span has not started, and so needs no excuse. */
	for (unsigned int i = 0; i < tree->events; i++)
		frame->before[i].excused = recorder->excused[i];
	return 0;
}

/* A span's counts less their overhead. @frame is NULL if the span was dropped from the stack. */
static void correct(const struct el0pmu_recorder *recorder, const struct el0pmu_frame *frame,
		    const struct el0pmu_span *span, uint64_t *values)
{
	uint64_t inner = el0pmu_age(el0pmu_token(span), recorder->serial);
	const struct el0pmu_costs *costs = &recorder->costs;

	for (unsigned int i = 0; i < recorder->tree.events; i++) {
		int64_t overhead = costs->own[i] + inner * costs->nested[i];

		if (frame)
			overhead += recorder->excused[i] - frame->before[i].excused;
		values[i] = span->count[i] - MIN(span->count[i], (uint64_t)MAX(overhead, 0));
	}
}

/*
 * A total is what it was before the span, and the span. Whatever it has gained meanwhile was
 * recursion, which this span holds again, and the selves must not lose that.
 */
static void add_to_totals(struct el0pmu_recorder *recorder, const struct el0pmu_frame *frame,
			  const uint64_t *values)
{
	struct el0pmu_node *node = frame->node, *caller = frame->down->node;
	bool stray = caller != node->parent;

	for (unsigned int i = 0; i < recorder->tree.events; i++) {
		uint64_t *total = el0pmu_node_total(node, i);
		uint64_t in_node = *total - frame->before[i].node_total;
		uint64_t in_region = region_total(&recorder->tree, node->region, i) -
				     frame->before[i].region_total;

		el0pmu_add(total, values[i] - in_node);
		el0pmu_add(&node->tally[i].twice, in_region - in_node);
		el0pmu_add(&node->tally[i].self_change, in_node);
		el0pmu_add(&node->parent->tally[i].self_change, -in_node);
		if (stray) {
			el0pmu_add(&node->parent->tally[i].self_change, values[i]);
			el0pmu_add(&caller->tally[i].self_change, -values[i]);
		} else {
			el0pmu_add(&node->tally[i].excused,
				   recorder->excused[i] - frame->before[i].excused);
		}
	}
	el0pmu_add(&node->recursive, stray);
}

static int record(struct el0pmu_recorder *recorder, struct el0pmu_region *region,
		  const struct el0pmu_frame *frame, const struct el0pmu_span *span)
{
	struct el0pmu_tree *tree = &recorder->tree;
	uint64_t values[EL0PMU_MAX_EVENTS];
	struct el0pmu_node *node;

	node = frame ? frame->node : el0pmu_node_child(tree, tree->root, region);
	if (!node)
		return -ENOMEM;
	if (span->flags & EL0PMU_MULTIPLEXED) {
		el0pmu_add(&node->multiplexed, 1);
		return 0;
	}
	correct(recorder, frame, span, values);
	if (el0pmu_node_add(tree, node, values))
		return -ENOMEM;
	el0pmu_add(&node->preempted, !!(span->flags & EL0PMU_PREEMPTED));
	el0pmu_add(&node->migrated, !!(span->flags & EL0PMU_MIGRATED));
	if (frame)
		add_to_totals(recorder, frame, values);
	for (unsigned int i = 0; !frame && i < tree->events; i++)
		el0pmu_add(&node->tally[i].outlived, values[i]);
	return 0;
}

/* The frame of a span with this @token, or NULL if it has been dropped. */
static struct el0pmu_frame *find_frame(const struct el0pmu_recorder *recorder, uint64_t token)
{
	struct el0pmu_frame *frame = recorder->top;

	token |= EL0PMU_CAREFUL;
	/* With many spans that overlap, most have been dropped. Do not search for each. */
	if (frame->token != token &&
	    !el0pmu_token_within(token, recorder->dropped_at, recorder->serial))
		frame = recorder->survivor;
	while (frame && frame->token != token)
		frame = frame->down;
	return frame;
}

int el0pmu_recorder_end(struct el0pmu_recorder *recorder, struct el0pmu_region *region,
			const struct el0pmu_span *span, const uint64_t *now)
{
	uint64_t token = el0pmu_token(span), own_read[EL0PMU_MAX_EVENTS];
	struct el0pmu_frame *frame;
	int err;

	if (!now && el0pmu_recorder_pause(recorder, own_read))
		now = own_read;
	make_careful(recorder);
	frame = find_frame(recorder, token);
	if (frame)
		drop_above(recorder, frame);

	if (token % (1 << EL0PMU_SERIAL_SHIFT) != region->index)
		err = el0pmu_fail_static(EINVAL, "a span must end in the region that began it");
	else if (!el0pmu_token_within(token, recorder->stale, recorder->serial))
		err = el0pmu_fail_stale_span();
	else
		err = record(recorder, region, frame, span);

	if (frame) {
		el0pmu_add(&frame->node->failed, !!err);
		recorder->top = frame->down;
		if (recorder->survivor == frame)
			recorder->survivor = frame->down;
	}
	if (now && needs_excuse(recorder, recorder->top))
		excuse(recorder, now, recorder->costs.careful_end);
	return err;
}
