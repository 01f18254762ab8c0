// SPDX-License-Identifier: MIT
/*
 * Groups samples by instruction, function, line, file or thread. They are first
 * counted by instruction, so that each address is looked up only once.
 */
#include "ranking.h"
#include "spe.h"
#include "summary.h"

/* An instruction, under its struct spe_place_key; or a thread, under its two IDs. */
struct spot {
	u64 mark;		/* the highest PC, or the thread's latest time */
	struct statistics statistics;
};

/* What one sample adds to a spot. */
struct observation {
	struct spe_place_key key;
	u64 mark;
	u32 outcome;
};

/* The instructions of a function, a line or a file. */
struct group {
	struct summary_row row;
	struct statistics statistics;
};

struct spe_summary {
	struct report *report;
	struct maps *maps;
	enum view view;
	struct table spots;
	struct statistics total;

	/* Most spots are not in the cache, so many are fetched side by side. */
	struct observation batch[64];
	size_t batched;
};

struct spe_summary *spe_summary_new(struct report *report)
{
	static const enum gap deepest[] = {
		[VIEW_INSTRUCTION] = GAP_SYMBOL, [VIEW_FUNCTION] = GAP_SYMBOL,
		[VIEW_LINE] = GAP_LINE, [VIEW_FILE] = GAP_FILE, [VIEW_THREAD] = GAP_THREAD,
	};
	struct spe_summary *summary = pool_alloc(sizeof(*summary));

	summary->report = report;
	summary->maps = &report->recording->maps;
	summary->view = report->options->view;
	report->gaps.deepest = deepest[summary->view];
	return summary;
}

static __attribute__((noinline)) void count_batch(struct spe_summary *summary)
{
	const struct observation *seen, *end = summary->batch + summary->batched;

	for (seen = summary->batch; seen < end; seen++) {
		table_prefetch_entry(&summary->spots, seen->key.owner, seen->key.offset);
		statistics_add(&summary->total, seen->outcome);
	}
	for (seen = summary->batch; seen < end; seen++) {
		struct spot *spot = table_get(&summary->spots, seen->key.owner, seen->key.offset,
					      sizeof(*spot));

		spot->mark = MAX(spot->mark, seen->mark);
		statistics_add(&spot->statistics, seen->outcome);
	}
	summary->batched = 0;
}

void spe_summary_add(struct spe_summary *summary, const struct spe_sample *sample)
{
	struct observation seen = { .outcome = outcome_of(sample->record) };

	if (summary->view == VIEW_THREAD) {
		seen.key = (struct spe_place_key){ sample->task.pid, sample->task.tid };
		seen.mark = sample->time;
	} else {
		seen.key = spe_place_key_of(sample, summary->maps);
		seen.mark = spe_virtual_address(sample->record->payload[SPE_PC]);
		if (summary->view == VIEW_FILE && !(seen.key.owner & 1))
			seen.key.offset = 0;
	}

	table_prefetch_slot(&summary->spots, seen.key.owner, seen.key.offset);
	summary->batch[summary->batched++] = seen;
	if (summary->batched == ARRAY_SIZE(summary->batch))
		count_batch(summary);
}

static inline struct summary_row row_of(const struct spe_summary *summary, const struct spot *spot)
{
	struct summary_row row = { .statistics = &spot->statistics };
	const u64 *key = table_key(spot);

	if (summary->view == VIEW_THREAD) {
		row.task = tasks_identify(&summary->report->recording->tasks, key[1], spot->mark,
					  &UNBOUNDED);
		row.task.pid = key[0];
	} else {
		row.pc = spot->mark;
		row.place = spe_place_from_key(key, &row.task.pid);
	}
	return row;
}

/* Finds the function of an instruction, or counts what it lacks. */
static void attribute(struct report *report, struct summary_row *row)
{
	if (row->place.file && report->gaps.deepest >= GAP_SYMBOL)
		row->function = symbols_find_function(&report->search, row->place.file,
						      row->place.offset);
	gaps_check(&report->gaps, &row->place, row->task.pid, row->function.symbol,
		   row->statistics->samples);
}

/* The heavier first. Ties are settled by nothing that the order of records changes. */
static int compare_rows(const void *left, const void *right)
{
	const struct summary_row *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->pc, b->pc) ?:
	       files_compare(a->place.file, b->place.file) ?:
	       COMPARE(a->place.offset, b->place.offset) ?:
	       COMPARE(a->task.pid, b->task.pid) ?: COMPARE(a->task.tid, b->task.tid);
}

static void offer(struct ranking *ranking, struct summary_row *row, const struct options *options)
{
	row->weight = statistics_weight(row->statistics, options->measure);
	ranking_offer(ranking, row);
}

/* An instruction with no line joins its function, and one with no function its file. */
static void join_group(struct table *groups, const struct summary_row *row)
{
	const void *name = row->place.frame ?: (void *)row->function.symbol;
	struct group *group = table_get(groups, (uintptr_t)row->place.file, (uintptr_t)name,
					sizeof(*group));

	if (row->pc > group->row.pc ||
	    (row->pc == group->row.pc && row->place.offset >= group->row.place.offset))
		group->row = *row;
	group->row.statistics = &group->statistics;
	statistics_merge(&group->statistics, row->statistics);
}

/* Returns the place of each spot, with its frame. */
static struct place *resolve_lines(const struct spe_summary *summary)
{
	struct place *places = pool_alloc(summary->spots.count * sizeof(*places));
	struct array pointers = {};
	const struct spot *spot;

	for (size_t cursor = 0; (spot = table_next(&summary->spots, &cursor));) {
		places[cursor - 1] = row_of(summary, spot).place;
		ARRAY_APPEND(&pointers, &places[cursor - 1]);
	}
	lines_resolve(&summary->report->search, &pointers);
	return places;
}

/* Returns the number of groups. */
static size_t rank(const struct spe_summary *summary, struct ranking *ranking)
{
	const bool merges = summary->view != VIEW_INSTRUCTION && summary->view != VIEW_THREAD;
	const struct place *places = summary->view == VIEW_LINE ? resolve_lines(summary) : NULL;
	struct report *report = summary->report;
	struct table groups = {};
	const struct spot *spot;
	struct group *group;

	for (size_t cursor = 0; (spot = table_next(&summary->spots, &cursor));) {
		struct summary_row row = row_of(summary, spot);

		if (places)
			row.place = places[cursor - 1];
		if (summary->view != VIEW_THREAD)
			attribute(report, &row);
		if (merges)
			join_group(&groups, &row);
		else
			offer(ranking, &row, report->options);
	}
	for (size_t cursor = 0; (group = table_next(&groups, &cursor));)
		offer(ranking, &group->row, report->options);
	ranking_finish(ranking);
	return merges ? groups.count : summary->spots.count;
}

void spe_summary_print(struct spe_summary *summary)
{
	const struct options *options = summary->report->options;
	struct ranking ranking = { options->top, sizeof(struct summary_row), compare_rows };
	struct summary result = { .total.statistics = &summary->total };

	count_batch(summary);
	result.groups = rank(summary, &ranking);
	result.rows = ranking.items.items;
	result.shown = ranking.items.count;
	result.total.weight = statistics_weight(&summary->total, options->measure);
	summary_print(summary->report, &result);
}
