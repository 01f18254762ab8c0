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

struct statistics {
	u64 samples;
	u64 latency_sum;
	u64 tries[RATES];
	u64 misses[RATES];
	struct histogram latency;
};

/*
 * One instruction. In a file it is the same instruction in every process that
 * maps the file; elsewhere it belongs to one process.
 */
struct spot {
	struct statistics statistics;
	u64 pc;			/* where it was first seen */
	const struct map *map;
	const struct word *operation;
	size_t serial;		/* settles ties the same way in every run */
};

struct spe_summary {
	const struct options *options;
	struct maps *maps;
	struct table spots;
	struct statistics total;
};

struct spe_summary *spe_summary_new(struct maps *maps, const struct options *options)
{
	struct spe_summary *summary = pool_alloc(sizeof(*summary));

	summary->maps = maps;
	summary->options = options;
	return summary;
}

static inline void count_rate(struct statistics *statistics, enum rate rate, bool tried,
			      bool missed)
{
	statistics->tries[rate] += tried | missed;
	statistics->misses[rate] += missed;
}

static inline void count(struct statistics *statistics, const struct spe_record *record)
{
	statistics->samples++;
	if (spe_has(record, SPE_TOTAL_LATENCY)) {
		statistics->latency_sum += record->payload[SPE_TOTAL_LATENCY];
		histogram_add(&statistics->latency, record->payload[SPE_TOTAL_LATENCY]);
	}
	if (spe_has(record, SPE_EVENTS)) {
		u64 events = record->payload[SPE_EVENTS];
		bool branch = spe_has(record, SPE_OPERATION) &&
			      record->index[SPE_OPERATION] == SPE_CLASS_BRANCH;

		count_rate(statistics, RATE_L1D, events & BIT(SPE_L1D_ACCESS),
			   events & BIT(SPE_L1D_REFILL));
		count_rate(statistics, RATE_LLC, events & BIT(SPE_LLC_ACCESS),
			   events & BIT(SPE_LLC_MISS));
		count_rate(statistics, RATE_TLB, events & BIT(SPE_TLB_ACCESS),
			   events & BIT(SPE_TLB_WALK));
		count_rate(statistics, RATE_BRANCH, branch,
			   branch & !!(events & BIT(SPE_MISPREDICTED)));
	}
}

static u64 offset_in_file(const struct map *map, u64 pc)
{
	return pc - map->start + map->file_offset;
}

static struct spot *get_spot(struct spe_summary *summary, const struct spe_sample *sample)
{
	const u64 payload = sample->record->payload[SPE_PC], pc = spe_virtual_address(payload);
	const struct map *map = NULL;
	s32 pid = sample->task.pid;
	struct spot *spot;

	if (spe_exception_level(payload))
		pid = KERNEL_PID;
	else if (sample->task.tid == UNKNOWN_ID && summary->maps->user_processes == 1)
		pid = summary->maps->last_user_pid;
	else if (pid == UNKNOWN_ID && summary->maps->user_processes)
		pid = sample->task.tid;

	if (pid != UNKNOWN_ID || spe_exception_level(payload))
		map = maps_find(summary->maps, pid, pc, sample->time);

	/* The odd keys cannot be mistaken for pointers. */
	spot = table_get(&summary->spots, map ? (uintptr_t)map->file : (u64)pid << 1 | 1,
			 map ? offset_in_file(map, pc) : pc, sizeof(*spot));
	if (!spot->statistics.samples) {
		spot->pc = pc;
		spot->map = map;
		spot->serial = summary->spots.count;
	}
	return spot;
}

void spe_summary_add(struct spe_summary *summary, const struct spe_sample *sample)
{
	const struct spe_record *record = sample->record;
	struct spot *spot;

	if (!spe_has(record, SPE_PC) || record->flaws & SPE_DAMAGED)
		return;

	spot = get_spot(summary, sample);
	if (!spot->operation && spe_has(record, SPE_OPERATION))
		spot->operation = spe_operation_name(record->index[SPE_OPERATION],
						     record->payload[SPE_OPERATION]);
	count(&spot->statistics, record);
	count(&summary->total, record);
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
	struct spot **best = pool_alloc(2 * wanted * sizeof(*best)), *spot, *coldest = NULL;
	void *options = (void *)summary->options;
	size_t count = 0;

	for (size_t cursor = 0; (spot = table_next(&summary->spots, &cursor));) {
		if (coldest && compare_spots(&spot, &coldest, options) > 0)
			continue;
		best[count++] = spot;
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
			     const struct statistics *statistics, const char *bar)
{
	const struct histogram *latency = &statistics->latency;
	u64 total = weight(&summary->total, summary->options);

	printf("%9" PRIu64 " %5.1f%% %-*s", statistics->samples,
	       100.0 * weight(statistics, summary->options) / MAX(total, 1), TEXT_BAR_WIDTH, bar);
	if (latency->count)
		printf(" %5u %5u %5u %5u", histogram_percentile(latency, 50),
		       histogram_percentile(latency, 90), histogram_percentile(latency, 99),
		       latency->max);
	else
		printf(" %5s %5s %5s %5s", "-", "-", "-", "-");

	for (int rate = 0; rate < RATES; rate++) {
		if (statistics->tries[rate])
			printf(" %6.1f", 100.0 * statistics->misses[rate] / statistics->tries[rate]);
		else
			printf(" %6s", "-");
	}
}

static void print_place(const struct spe_summary *summary, const struct spot *spot)
{
	const char *symbol, *file;
	u64 offset;

	printf("  %-6s 0x%" PRIx64, spot->operation ? spot->operation->text : "-", spot->pc);
	if (!spot->map)
		return;

	offset = offset_in_file(spot->map, spot->pc);
	file = text_escape(basename(spot->map->file->path), FORMAT_TABLE);
	symbol = symbols_describe(&summary->options->symbol_paths, summary->maps,
				  spot->map->file, offset);
	if (symbol)
		printf(" %s (%s)", text_escape(symbol, FORMAT_TABLE), file);
	else
		printf(" (%s+0x%" PRIx64 ")", file, offset);
}

void spe_summary_print(struct spe_summary *summary, const struct spe_counts *counts)
{
	const struct options *options = summary->options;
	size_t shown = MIN(options->top ?: SIZE_MAX, summary->spots.count);
	struct spot **spots;
	u64 heaviest;

	printf("%" PRIu64 " records, %zu instructions\n", counts->records, summary->spots.count);
	if (!shown)
		return;

	printf("\n%27s %-23s %s\n", "", "  latency in cycles", "  misses in %");
	printf("%9s %-17s %5s %5s %5s %5s %6s %6s %6s %6s  %-6s %s\n", "samples",
	       options->by_latency ? " share of latency" : " share", "p50", "p90", "p99", "max",
	       "L1D", "LLC", "TLB", "branch", "op", "instruction");

	spots = hottest(summary, shown);
	heaviest = MAX(weight(&spots[0]->statistics, options), 1);
	for (size_t i = 0; i < shown; i++) {
		const struct statistics *statistics = &spots[i]->statistics;

		print_statistics(summary, statistics,
				 text_bar((double)weight(statistics, options) / heaviest));
		print_place(summary, spots[i]);
		putchar('\n');
	}
	print_statistics(summary, &summary->total, "");
	printf("  %-6s all\n", "");
}
