// SPDX-License-Identifier: MIT
/* Threads' trees, added up into the rows of a report. */
#include <stdlib.h>
#include <string.h>

#include "summary.h"

/*
 * The regions inside a span are recorded even if that span is not, and then the node's self
 * comes out too low. It is given only if at most one span in this many is missing.
 */
#define SELF_TOLERANCE 1000

/* One thread's node, as a part of a row. */
struct el0pmu_source {
	struct el0pmu_node *node;
	const struct el0pmu_recorder *recorder;
	/* The spans that were recorded in the nodes below it, and whether it has one open. */
	uint64_t spans_below;
	bool open;
	struct el0pmu_source *next;
};

static uint64_t total_of(const struct el0pmu_source *source, const struct el0pmu_row *row,
			 unsigned int event)
{
	const struct el0pmu_tally *tally = &source->node->tally[event];

	return el0pmu_load(el0pmu_node_total(source->node, event)) + el0pmu_load(&tally->outlived) -
	       (row->depth ? 0 : el0pmu_load(&tally->twice));
}

static uint64_t self_of(struct el0pmu_node *node, unsigned int event)
{
	const struct el0pmu_tally *tally = &node->tally[event];
	int64_t self = el0pmu_load(el0pmu_node_total(node, event)) +
		       el0pmu_load(&tally->outlived) + el0pmu_load(&tally->self_change);

	for (node = el0pmu_follow(&node->first_child); node; node = node->sibling)
		self -= el0pmu_load(el0pmu_node_total(node, event));
	return MAX(self, 0);
}

static uint64_t removed_from(const struct el0pmu_source *source, uint64_t spans, unsigned int event)
{
	const struct el0pmu_costs *costs = &source->recorder->costs;
	uint64_t recursive = MIN(el0pmu_load(&source->node->recursive), spans);
	int64_t removed = (spans - recursive) * costs->own[event] +
			  (source->spans_below + recursive) * costs->nested[event] +
			  el0pmu_load(&source->node->tally[event].excused);

	return spans ? MAX(removed, 0) : 0;
}

void el0pmu_row_figures(struct el0pmu_summary *summary, const struct el0pmu_row *row,
			unsigned int event, struct el0pmu_figures *figures)
{
	struct el0pmu_stats *stats = &figures->stats;
	struct el0pmu_sum *sum = summary->sum;
	uint64_t missing = 0;

	*figures = (struct el0pmu_figures){ 0 };
	el0pmu_sum_clear(sum);
	for (const struct el0pmu_source *source = row->sources; source; source = source->next) {
		struct el0pmu_node *node = source->node;
		uint64_t spans = el0pmu_histogram_sum(&node->tally[event].histogram, sum);

		stats->total += total_of(source, row, event);
		stats->multiplexed += el0pmu_load(&node->multiplexed);
		stats->failed += el0pmu_load(&node->failed);
		stats->preempted += el0pmu_load(&node->preempted);
		stats->migrated += el0pmu_load(&node->migrated);
		figures->self += self_of(node, event);
		figures->removed += removed_from(source, spans, event);
		if (el0pmu_follow(&node->first_child) || node->has_strays)
			missing += el0pmu_load(&node->multiplexed) + el0pmu_load(&node->failed) +
				   el0pmu_load(&node->unfinished) + source->open;
	}
	/* A span that fails to begin has no node. */
	if (row->whole_region)
		stats->failed = el0pmu_load(&row->region->failed);
	stats->count = sum->count;
	if (!sum->count)
		return;
	stats->min = sum->min;
	stats->median = el0pmu_sum_percentile(sum, 50);
	stats->p99 = el0pmu_sum_percentile(sum, 99);
	stats->max = sum->max;
	figures->has_self = missing <= sum->count / SELF_TOLERANCE;
}

void el0pmu_row_totals(const struct el0pmu_summary *summary, const struct el0pmu_row *row,
		       uint64_t *totals)
{
	for (unsigned int event = 0; event < summary->profile->events.count; event++) {
		totals[event] = 0;
		for (const struct el0pmu_source *each = row->sources; each; each = each->next)
			totals[event] += total_of(each, row, event);
	}
}

bool el0pmu_near_overhead(const struct el0pmu_summary *summary, unsigned int event,
			  const struct el0pmu_figures *figures)
{
	const struct el0pmu_profile *profile = summary->profile;

	if (el0pmu_removes_overhead(profile))
		return figures->removed > figures->stats.total;
	return figures->stats.median < 2 * (uint64_t)profile->costs.own[event];
}

/* Frames are never freed, and each holds a node of the tree before it first becomes the top. */
static bool is_open(const struct el0pmu_recorder *recorder, const struct el0pmu_node *node)
{
	const struct el0pmu_frame *frame = __atomic_load_n(&recorder->top, __ATOMIC_ACQUIRE);

	while (frame && __atomic_load_n(&frame->node, __ATOMIC_RELAXED) != node)
		frame = frame->down;
	return frame;
}

static struct el0pmu_source describe(const struct el0pmu_recorder *recorder,
				     struct el0pmu_node *node)
{
	bool has_inner = el0pmu_follow(&node->first_child) || node->has_strays;

	return (struct el0pmu_source){
		.node = node,
		.recorder = recorder,
		.open = has_inner && is_open(recorder, node),
	};
}

static bool add_source(struct el0pmu_summary *summary, struct el0pmu_row *row,
		       const struct el0pmu_source *source)
{
	struct el0pmu_source *copy = el0pmu_arena_alloc(&summary->arena, sizeof(*copy));

	if (!copy)
		return false;
	*copy = *source;
	copy->next = row->sources;
	row->sources = copy;
	return true;
}

static struct el0pmu_row *child_row(struct el0pmu_summary *summary, struct el0pmu_row *parent,
				    struct el0pmu_region *region)
{
	struct el0pmu_row *row;

	if (!parent->child)
		parent->child = el0pmu_arena_alloc(&summary->arena,
						   summary->profile->nr_regions * sizeof(row));
	if (!parent->child)
		return NULL;
	row = parent->child[region->index] ?: el0pmu_arena_alloc(&summary->arena, sizeof(*row));
	if (row) {
		row->region = region;
		row->parent = parent;
		parent->child[region->index] = row;
	}
	return row;
}

/* The rows of a view while it is being made, as the children of two roots. */
struct roots {
	struct el0pmu_row regions, paths;
};

/*
 * Adds what is below @parent to the rows below @above, and its spans to @spans. No region is on
 * a path twice, which bounds the recursion.
 */
static bool add_children(struct el0pmu_summary *summary, struct roots *roots,
			 struct el0pmu_row *above, const struct el0pmu_recorder *recorder,
			 struct el0pmu_node *parent, uint64_t *spans)
{
	for (struct el0pmu_node *node = el0pmu_follow(&parent->first_child); node;
	     node = node->sibling) {
		struct el0pmu_row *path = child_row(summary, above, node->region);
		struct el0pmu_row *region = child_row(summary, &roots->regions, node->region);
		struct el0pmu_source source = describe(recorder, node);

		if (!path || !region ||
		    !add_children(summary, roots, path, recorder, node, &source.spans_below) ||
		    !add_source(summary, path, &source) || !add_source(summary, region, &source))
			return false;
		*spans += source.spans_below + el0pmu_histogram_sum(&node->tally->histogram, NULL);
	}
	return true;
}

/* Links the rows below @parent from @end on, in the order of their regions. Returns the new end. */
static struct el0pmu_row **link_rows(const struct el0pmu_summary *summary,
				     struct el0pmu_row *parent, unsigned int depth,
				     struct el0pmu_row **end)
{
	for (unsigned int i = 0; parent->child && i < summary->profile->nr_regions; i++) {
		struct el0pmu_row *row = parent->child[i];

		if (!row)
			continue;
		row->depth = depth;
		row->parent = depth > 1 ? parent : NULL;
		*end = row;
		end = link_rows(summary, row, depth + 1, &row->next);
	}
	return end;
}

/* Fills @view from the threads with this @id, from @thread on. An @id of -1 takes them all. */
static bool fill_view(struct el0pmu_summary *summary, struct el0pmu_view *view,
		      const struct el0pmu_thread *thread, pid_t id)
{
	struct el0pmu_profile *profile = summary->profile;
	struct roots roots = { 0 };
	uint64_t spans = 0;

	for (unsigned int i = 0; id < 0 && i < profile->nr_regions; i++) {
		struct el0pmu_row *row = child_row(summary, &roots.regions, profile->region[i]);

		if (!row)
			return false;
		row->whole_region = true;
	}
	/* An id can come round again, so a thread that is apart has its view to itself. */
	for (; thread; thread = id > 0 ? NULL : thread->next) {
		const struct el0pmu_recorder *recorder = &thread->recorder;

		if (id >= 0 && thread->id != id)
			continue;
		if (!add_children(summary, &roots, &roots.paths, recorder, recorder->tree.root,
				  &spans))
			return false;
	}
	link_rows(summary, &roots.regions, 0, &view->regions);
	link_rows(summary, &roots.paths, 1, &view->paths);
	for (const struct el0pmu_row *row = view->paths; row; row = row->next)
		view->nested |= row->depth > 1;
	return true;
}

static void name_view(struct el0pmu_view *view, const struct el0pmu_thread *thread)
{
	char name[EL0PMU_THREAD_NAME_SIZE + 1];
	bool renamed;

	if (!thread->id) {
		strcpy(view->thread, "others");
		return;
	}
	snprintf(view->thread, sizeof(view->thread), "%d", thread->id);
	/* Threads are often named by their creator, after they have started. */
	renamed = thread->owner &&
		  el0pmu_read_text(name, sizeof(name), "/proc/self/task/%d/comm", thread->id);
	memcpy(view->thread_name, renamed ? name : thread->name, sizeof(view->thread_name) - 1);
}

static bool add_threads_apart(struct el0pmu_summary *summary)
{
	struct el0pmu_view **end = &summary->all.next;

	for (const struct el0pmu_thread *thread = summary->profile->threads; thread;
	     thread = thread->next) {
		struct el0pmu_view *view = el0pmu_arena_alloc(&summary->arena, sizeof(*view));

		if (!view || !fill_view(summary, view, thread, thread->id))
			return false;
		name_view(view, thread);
		if (view->regions) {
			*end = view;
			end = &view->next;
		}
		/* The threads that are apart come first, and this view has all the others. */
		if (!thread->id)
			break;
	}
	return true;
}

static bool start_summary(struct el0pmu_summary *summary, struct el0pmu_profile *profile)
{
	*summary = (struct el0pmu_summary){ .profile = profile };
	summary->sum = el0pmu_arena_alloc(&summary->arena, sizeof(*summary->sum));
	return summary->sum;
}

static int fail_memory(void)
{
	return el0pmu_fail(ENOMEM, "cannot allocate a report");
}

int el0pmu_summary_make(struct el0pmu_summary *summary, struct el0pmu_profile *profile)
{
	bool made = start_summary(summary, profile);

	el0pmu_profiles_lock();
	summary->backends = profile->backends;
	memcpy(summary->trouble, profile->trouble, sizeof(summary->trouble));
	made = made && fill_view(summary, &summary->all, profile->threads, -1) &&
	       (!(profile->flags & EL0PMU_THREADS_APART) || add_threads_apart(summary));
	el0pmu_profiles_unlock();
	return made ? 0 : fail_memory();
}

void el0pmu_summary_free(struct el0pmu_summary *summary)
{
	el0pmu_arena_free(&summary->arena);
}

/* A summary with one @row and no view, for a program that asks about one region. */
static int summarise_region(struct el0pmu_summary *summary, struct el0pmu_region *region,
			    struct el0pmu_row *row)
{
	bool made;

	*summary = (struct el0pmu_summary){ 0 };
	if (!region)
		return el0pmu_fail_null_region();
	*row = (struct el0pmu_row){ .region = region, .whole_region = true };
	made = start_summary(summary, region->profile);
	el0pmu_profiles_lock();
	for (struct el0pmu_thread *each = region->profile->threads; each; each = each->next) {
		const struct el0pmu_recorder *recorder = &each->recorder;
		struct el0pmu_node *node = el0pmu_follow(&recorder->tree.of_region[region->index]);

		for (; node && made; node = node->same_region) {
			struct el0pmu_source source = describe(recorder, node);

			made = add_source(summary, row, &source);
		}
	}
	el0pmu_profiles_unlock();
	return made ? 0 : fail_memory();
}

static int region_figures(struct el0pmu_region *region, unsigned int event,
			  struct el0pmu_figures *figures)
{
	struct el0pmu_summary summary;
	struct el0pmu_row row;
	int err = summarise_region(&summary, region, &row);

	*figures = (struct el0pmu_figures){ 0 };
	if (!err && event >= region->profile->events.count)
		err = el0pmu_fail(EINVAL, "the profile has no event %u", event);
	if (!err)
		el0pmu_row_figures(&summary, &row, event, figures);
	el0pmu_summary_free(&summary);
	if (!err && !figures->stats.count)
		err = el0pmu_fail(ENODATA, "the region has recorded no span");
	return err;
}

int el0pmu_region_stats(struct el0pmu_region *region, unsigned int event,
			struct el0pmu_stats *stats)
{
	struct el0pmu_figures figures;
	int err = region_figures(region, event, &figures);

	*stats = figures.stats;
	return err;
}

int el0pmu_region_self(struct el0pmu_region *region, unsigned int event, uint64_t *self)
{
	struct el0pmu_figures figures;
	int err = region_figures(region, event, &figures);

	*self = figures.self;
	if (!err && !figures.has_self)
		err = el0pmu_fail(ENODATA, "the region's self is unknown: spans that held other regions are open or were left out");
	return err;
}

int el0pmu_region_topdown(struct el0pmu_region *region, struct el0pmu_topdown_result *result)
{
	uint64_t totals[EL0PMU_MAX_EVENTS];
	struct el0pmu_summary summary;
	struct el0pmu_row row;
	int err = summarise_region(&summary, region, &row);

	if (!err) {
		el0pmu_row_totals(&summary, &row, totals);
		err = el0pmu_metrics_topdown(&region->profile->metrics, totals, result);
	}
	el0pmu_summary_free(&summary);
	return err;
}
