// SPDX-License-Identifier: MIT
/* The default view: the hottest instructions, their latencies and miss rates. */
#include <stdio.h>
#include <stdlib.h>

#include "histogram.h"
#include "spe-names.h"
#include "spe.h"

enum rate {
	RATE_L1D,
	RATE_LLC,
	RATE_TLB,
	RATE_BRANCH,
	RATES
};

/* Counts in bytes, so that one addition serves them all. */
union tally {
	struct {
		u8 tries[RATES];
		u8 misses[RATES];
	};
	u64 all;
};

/* The bytes are emptied into a wide tally after this many samples. */
#define TALLY_PERIOD 128

struct wide_tally {
	u64 tries[RATES];
	u64 misses[RATES];
};

struct statistics {
	u64 samples;
	u64 latency_sum;
	union tally recent;
	struct histogram latency;
	struct wide_tally *earlier;	/* or NULL */
};

/*
 * One instruction. In a file it is the same instruction in every process that
 * maps the file; elsewhere it belongs to one process.
 */
struct spot {
	struct statistics statistics;
	u64 pc;			/* where it was first seen */
	const struct word *operation;
	struct mapped_file *file;
	size_t serial;		/* settles ties the same way in every run */
};

/* What one record adds to a spot. */
struct observation {
	u64 key[2];
	u64 pc;
	struct mapped_file *file;
	const struct word *operation;
	struct spot *spot;
	bool has_latency;
	u16 latency;
	union tally tally;
};

struct spe_summary {
	const struct options *options;
	struct maps *maps;
	struct table spots;
	struct array in_order;		/* pointers to the spots, as they lie in memory */
	struct statistics total;

	/* Most spots are not in the cache, so many are fetched side by side. */
	struct observation batch[32];
	size_t batched;
};

struct spe_summary *spe_summary_new(struct maps *maps, const struct options *options)
{
	struct spe_summary *summary = pool_alloc(sizeof(*summary));

	summary->maps = maps;
	summary->options = options;
	return summary;
}

static struct wide_tally whole_tally(const struct statistics *statistics)
{
	struct wide_tally whole = {};

	if (statistics->earlier)
		whole = *statistics->earlier;
	for (int rate = 0; rate < RATES; rate++) {
		whole.tries[rate] += statistics->recent.tries[rate];
		whole.misses[rate] += statistics->recent.misses[rate];
	}
	return whole;
}

static void widen_tally(struct statistics *statistics)
{
	if (!statistics->earlier)
		statistics->earlier = pool_alloc(sizeof(*statistics->earlier));
	*statistics->earlier = whole_tally(statistics);
	statistics->recent.all = 0;
}

static inline void count(struct statistics *statistics, const struct observation *seen)
{
	statistics->latency_sum += seen->latency;
	statistics->recent.all += seen->tally.all;
	if (++statistics->samples % TALLY_PERIOD == 0)
		widen_tally(statistics);
	if (seen->has_latency)
		histogram_add(&statistics->latency, seen->latency);
}

static struct spot *add_spot(struct spe_summary *summary, const struct observation *seen)
{
	struct spot *spot = table_add(&summary->spots, seen->key[0], seen->key[1], sizeof(*spot));
	struct spot **last = array_push(&summary->in_order, sizeof(*last));

	spot->pc = seen->pc;
	spot->file = seen->file;
	spot->operation = seen->operation;
	spot->serial = summary->spots.count;
	return *last = spot;
}

static void count_batch(struct spe_summary *summary)
{
	struct observation *seen, *end = summary->batch + summary->batched;

	for (seen = summary->batch; seen < end; seen++) {
		seen->spot = table_find(&summary->spots, seen->key[0], seen->key[1]);
		if (!seen->spot)
			seen->spot = add_spot(summary, seen);
		__builtin_prefetch(&seen->spot->statistics.samples);
		__builtin_prefetch(&seen->spot->statistics.latency.buckets);
	}
	for (seen = summary->batch; seen < end; seen++) {
		count(&seen->spot->statistics, seen);
		count(&summary->total, seen);
	}
	summary->batched = 0;
}

static void observe_place(struct observation *seen, struct maps *maps,
			  const struct spe_sample *sample)
{
	const u64 payload = sample->record->payload[SPE_PC];
	const bool kernel = spe_exception_level(payload);
	s32 pid = sample->task.pid;
	const struct map_answer *map;

	if (kernel)
		pid = KERNEL_PID;
	else if (pid == UNKNOWN_ID && maps->user_processes == 1)
		pid = maps->last_user_pid;

	seen->pc = spe_virtual_address(payload);
	map = maps_find(maps, pid, seen->pc, sample->time);
	seen->file = kernel || pid != UNKNOWN_ID ? map->file : NULL;
	/* The odd keys cannot be mistaken for pointers. */
	seen->key[0] = seen->file ? (uintptr_t)seen->file : (u64)pid << 1 | 1;
	seen->key[1] = seen->file ? seen->pc - map->bias : seen->pc;
}

static inline void observe_rate(struct observation *seen, enum rate rate, u64 events,
				enum spe_event access, enum spe_event miss)
{
	seen->tally.tries[rate] = !!(events & (BIT(access) | BIT(miss)));
	seen->tally.misses[rate] = !!(events & BIT(miss));
}

static void observe_outcome(struct observation *seen, const struct spe_record *record)
{
	const u64 events = spe_has(record, SPE_EVENTS) ? record->payload[SPE_EVENTS] : 0;
	const bool has_operation = spe_has(record, SPE_OPERATION);
	const unsigned int class = has_operation ? record->index[SPE_OPERATION] : SPE_CLASS_OTHER;
	const bool branch = spe_has(record, SPE_EVENTS) & (class == SPE_CLASS_BRANCH);

	seen->operation = has_operation ?
			  spe_operation_name(class, record->payload[SPE_OPERATION]) : NULL;
	seen->has_latency = spe_has(record, SPE_TOTAL_LATENCY);
	seen->latency = seen->has_latency ? record->payload[SPE_TOTAL_LATENCY] : 0;

	observe_rate(seen, RATE_L1D, events, SPE_L1D_ACCESS, SPE_L1D_REFILL);
	observe_rate(seen, RATE_LLC, events, SPE_LLC_ACCESS, SPE_LLC_MISS);
	observe_rate(seen, RATE_TLB, events, SPE_TLB_ACCESS, SPE_TLB_WALK);
	seen->tally.tries[RATE_BRANCH] = branch;
	seen->tally.misses[RATE_BRANCH] = branch & (events >> SPE_MISPREDICTED);
}

void spe_summary_add(struct spe_summary *summary, const struct spe_sample *sample)
{
	struct observation *seen = &summary->batch[summary->batched];

	if (!spe_has(sample->record, SPE_PC) || sample->record->flaws & SPE_DAMAGED)
		return;

	observe_place(seen, summary->maps, sample);
	table_prefetch_slot(&summary->spots, seen->key[0], seen->key[1]);
	observe_outcome(seen, sample->record);
	if (++summary->batched == ARRAY_SIZE(summary->batch))
		count_batch(summary);
}

static u64 weight(const struct statistics *statistics, const struct options *options)
{
	return options->by_latency ? statistics->latency_sum : statistics->samples;
}

/* The hotter first. */
static int compare_spots(const void *left, const void *right, void *options)
{
	const struct spot *a = *(struct spot *const *)left, *b = *(struct spot *const *)right;
	u64 weight_a = weight(&a->statistics, options), weight_b = weight(&b->statistics, options);

	if (weight_a != weight_b)
		return weight_a > weight_b ? -1 : 1;
	if (a->pc != b->pc)
		return a->pc < b->pc ? -1 : 1;
	return a->serial < b->serial ? -1 : a->serial > b->serial;
}

/* Returns the @wanted hottest spots in order, without sorting all the others. */
static struct spot **hottest(const struct spe_summary *summary, size_t wanted)
{
	struct spot **best = pool_alloc(2 * wanted * sizeof(*best)), *coldest = NULL;
	struct spot *const *all = summary->in_order.items;
	void *options = (void *)summary->options;
	size_t count = 0;

	for (size_t i = 0; i < summary->in_order.count; i++) {
		if (coldest && compare_spots(&all[i], &coldest, options) > 0)
			continue;
		best[count++] = all[i];
		if (count == 2 * wanted) {
			qsort_r(best, count, sizeof(*best), compare_spots, options);
			count = wanted;
			coldest = best[wanted - 1];
		}
	}
	qsort_r(best, count, sizeof(*best), compare_spots, options);
	return best;
}

static void print_statistics(const struct spe_summary *summary,
			     struct statistics *statistics, const char *bar)
{
	struct histogram *latency = &statistics->latency;
	const struct wide_tally tally = whole_tally(statistics);
	u64 total = weight(&summary->total, summary->options);

	printf("%9" PRIu64 " %5.1f%% %-*s", statistics->samples,
	       100.0 * weight(statistics, summary->options) / MAX(total, 1), TEXT_BAR_WIDTH, bar);
	if (!histogram_is_empty(latency))
		printf(" %5u %5u %5u %5u", histogram_percentile(latency, 50),
		       histogram_percentile(latency, 90), histogram_percentile(latency, 99),
		       histogram_percentile(latency, 100));
	else
		printf(" %5s %5s %5s %5s", "-", "-", "-", "-");

	for (int rate = 0; rate < RATES; rate++) {
		if (tally.tries[rate])
			printf(" %6.1f", 100.0 * tally.misses[rate] / tally.tries[rate]);
		else
			printf(" %6s", "-");
	}
}

static void print_place(const struct spe_summary *summary, const struct spot *spot)
{
	const char *symbol, *file;
	u64 offset;

	printf("  %-6s 0x%" PRIx64, spot->operation ? spot->operation->text : "-", spot->pc);
	if (!spot->file || spot->file->kind == FILE_JIT)
		return;

	offset = table_key(spot)[1];
	file = text_escape(basename(spot->file->path), FORMAT_TABLE);
	symbol = symbols_describe(&summary->options->symbol_paths, spot->file, offset);
	if (symbol)
		printf(" %s (%s)", text_escape(symbol, FORMAT_TABLE), file);
	else
		printf(" (%s+0x%" PRIx64 ")", file, offset);
}

void spe_summary_print(struct spe_summary *summary, const struct spe_counts *counts)
{
	const struct options *options = summary->options;
	struct spot **spots;
	size_t shown;
	u64 heaviest;

	count_batch(summary);
	shown = MIN(options->top ?: SIZE_MAX, summary->spots.count);
	printf("%" PRIu64 " record%s, %zu instruction%s\n", counts->records,
	       counts->records == 1 ? "" : "s", summary->spots.count,
	       summary->spots.count == 1 ? "" : "s");
	if (!shown)
		return;

	printf("\n%27s %-23s %s\n", "", "  latency in cycles", "  misses in %");
	printf("%9s %-17s %5s %5s %5s %5s %6s %6s %6s %6s  %-6s %s\n", "samples",
	       options->by_latency ? " share of latency" : " share", "p50", "p90", "p99", "max",
	       "L1D", "LLC", "TLB", "branch", "op", "instruction");

	spots = hottest(summary, shown);
	heaviest = MAX(weight(&spots[0]->statistics, options), 1);
	for (size_t i = 0; i < shown; i++) {
		struct statistics *statistics = &spots[i]->statistics;

		print_statistics(summary, statistics,
				 text_bar((double)weight(statistics, options) / heaviest));
		print_place(summary, spots[i]);
		putchar('\n');
	}
	print_statistics(summary, &summary->total, "");
	printf("  %-6s all\n", "");
}
