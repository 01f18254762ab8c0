// SPDX-License-Identifier: MIT
/*
 * Groups samples by data cache line. A program touches millions of lines, so the
 * first pass keeps little of each. The second gathers the accesses to those that
 * may be contended or may be shown.
 */
#include "cache-line.h"
#include "diag.h"
#include "ranking.h"
#include "spe.h"

/* What the first pass knows of a line. */
struct tally {
	u64 weight;
	u64 peer_loads;
	u64 contender;		/* the first */
	s32 cpu;		/* likewise */
	bool seen, written, several_contenders, several_cpus;
	struct cache_line *line;	/* if it is chosen for the second pass */
};

struct spe_cache {
	struct report *report;
	const struct options *options;
	struct recording *recording;
	bool second_pass;
	u64 samples;
	u64 without_address;
	u64 without_physical;

	struct table tallies;	/* by address space and address */
	struct table lines;	/* likewise, for the few that are chosen */
	struct table visitors;
	struct table sites;
	struct table accesses;
};

/* A sample's access to memory. */
struct touch {
	const struct spe_sample *sample;
	u64 address;
	s32 pid;
	u32 outcome;
	bool load, store, from_peer;
	enum spe_level level;
};

struct spe_cache *spe_cache_new(struct report *report)
{
	struct spe_cache *cache = pool_alloc(sizeof(*cache));

	cache->report = report;
	cache->options = report->options;
	cache->recording = report->recording;
	report->gaps.deepest = GAP_LINE;
	return cache;
}

static struct touch touch_of(const struct spe_cache *cache, const struct spe_sample *sample,
			     enum spe_operation operation)
{
	const struct spe_record *record = sample->record;
	struct touch touch = {
		.sample = sample,
		.address = spe_virtual_address(record->payload[SPE_DATA_VA]),
		.outcome = outcome_of(record),
		.load = operation == SPE_OPERATION_LOAD,
		.store = spe_writes(record->payload[SPE_OPERATION]),
	};

	touch.pid = touch.address >> 63 ? KERNEL_PID :
					  spe_process_of(sample, &cache->recording->maps);
	if (touch.load)
		touch.level = spe_level_of(record, sample->midr);
	touch.from_peer = touch.load &&
			  (touch.level == SPE_LEVEL_PEER || touch.level == SPE_LEVEL_REMOTE);
	return touch;
}

/* A line of shared memory is the same line in each process, wherever that maps it. */
static struct spe_place_key key_of(struct spe_cache *cache, const struct touch *touch)
{
	const u64 mask = -cache->options->line_size;
	const struct map_answer *map;

	if (cache->options->physical)
		return (struct spe_place_key){
			0, spe_physical_address(touch->sample->record->payload[SPE_DATA_PA]) & mask,
		};
	map = maps_find(&cache->recording->shared_data, touch->pid, touch->address,
			touch->sample->time);
	if (map->file)
		return (struct spe_place_key){
			(uintptr_t)map->file, (touch->address - map->bias) & mask,
		};
	return (struct spe_place_key){ spe_process_key(touch->pid), touch->address & mask };
}

static void add_to_tally(struct spe_cache *cache, struct tally *tally, const struct touch *touch)
{
	const struct spe_sample *sample = touch->sample;
	const u64 contender = contender_of(sample->task.tid, sample->cpu);

	if (!tally->seen)
		*tally = (struct tally){ .contender = contender, .cpu = sample->cpu, .seen = true };
	tally->weight += outcome_weight(touch->outcome, cache->options->measure);
	tally->peer_loads += touch->from_peer;
	tally->written |= touch->store;
	tally->several_contenders |= contender != tally->contender;
	/* Where the CPU is unknown, different threads must be enough. */
	tally->several_cpus |= sample->cpu != tally->cpu || sample->cpu == UNKNOWN_ID;
	cache->samples++;
}

static const struct visitor *visitor_of(struct spe_cache *cache, const struct spe_sample *sample)
{
	struct visitor *visitor = table_get(&cache->visitors,
					    (u64)sample->task.pid << 32 | (u32)sample->task.tid,
					    sample->cpu, sizeof(*visitor));

	if (sample->time >= visitor->named_at)
		*visitor = (struct visitor){
			sample->task, sample->cpu, visitor->number ?: cache->visitors.count,
			sample->time,
		};
	return visitor;
}

static struct site *site_of(struct spe_cache *cache, const struct spe_sample *sample)
{
	const struct spe_place_key key = spe_place_key_of(sample, &cache->recording->maps);
	struct site *site = table_get(&cache->sites, key.owner, key.offset, sizeof(*site));

	if (!site->number) {
		site->number = cache->sites.count;
		site->place = spe_place_from_key(table_key(site), &site->pid);
	}
	return site;
}

static void count(struct access_counts *counts, const struct touch *touch)
{
	counts->samples++;
	counts->loads += touch->load;
	counts->stores += touch->store;
	counts->peer_loads += touch->from_peer;
	counts->latency_sum += outcome_weight(touch->outcome, MEASURE_LATENCY);
	counts->with_latency += !!(touch->outcome & OUTCOME_HAS_LATENCY);
}

static void add_to_line(struct spe_cache *cache, struct cache_line *line, const struct touch *touch)
{
	const struct spe_sample *sample = touch->sample;
	const struct visitor *visitor = visitor_of(cache, sample);
	const u32 offset = touch->address % cache->options->line_size;
	struct site *site = site_of(cache, sample);
	struct access *access = table_get(&cache->accesses,
					  (uintptr_t)line * MAX_LINE_SIZE + offset,
					  (u64)visitor->number << 32 | site->number,
					  sizeof(*access));

	if (!access->site) {
		*access = (struct access){
			line->accesses, visitor, site, offset, .times.first = UINT64_MAX,
		};
		line->accesses = access;
	}
	if (sample->time != UNKNOWN_TIME) {
		access->times.first = MIN(access->times.first, sample->time);
		access->times.last = MAX(access->times.last, sample->time);
	}
	count(&access->counts, touch);

	if ((COMPARE(sample->time, line->time) ?: COMPARE(touch->address, line->address)) >= 0) {
		line->address = touch->address - offset;
		line->time = sample->time;
		line->pid = touch->pid;
	}
	count(&line->counts, touch);
	line->loads_from[touch->level] += touch->load;
	statistics_add(&line->statistics, touch->outcome);
}

void spe_cache_add(struct spe_cache *cache, const struct spe_sample *sample)
{
	const enum spe_operation operation = spe_operation_of(sample->record);
	struct spe_place_key key;
	struct cache_line *line;
	struct touch touch;

	if (operation > SPE_OPERATION_STORE)
		return;
	if (!spe_has(sample->record, SPE_DATA_VA)) {
		cache->without_address += !cache->second_pass;
		return;
	}
	if (cache->options->physical && !spe_has(sample->record, SPE_DATA_PA)) {
		cache->without_physical += !cache->second_pass;
		return;
	}

	touch = touch_of(cache, sample, operation);
	key = key_of(cache, &touch);
	if (!cache->second_pass) {
		add_to_tally(cache, table_get(&cache->tallies, key.owner, key.offset,
					      sizeof(struct tally)), &touch);
		return;
	}
	line = table_find(&cache->lines, key.owner, key.offset);
	if (line)
		add_to_line(cache, line, &touch);
}

static bool may_be_contended(const struct tally *tally)
{
	return tally->written && tally->several_contenders && tally->several_cpus;
}

static int compare_spaces(u64 a, u64 b)
{
	const struct mapped_file *file_a = (void *)(uintptr_t)a, *file_b = (void *)(uintptr_t)b;

	if (a == b || (a | b) & 1)
		return COMPARE(a & 1, b & 1) ?: COMPARE(a, b);
	return files_compare(file_a, file_b);
}

static int compare_weights(const void *left, const void *right)
{
	const struct tally *a = *(struct tally *const *)left, *b = *(struct tally *const *)right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(table_key(a)[1], table_key(b)[1]) ?:
	       compare_spaces(table_key(a)[0], table_key(b)[0]);
}

static u64 contention_of(const struct tally *tally)
{
	return tally->line ? tally->line->false_samples + tally->line->true_samples : 0;
}

/* Contended lines come first. Loads from a peer are the hardware's own evidence. */
static int compare_contention(const void *left, const void *right)
{
	const struct tally *a = *(struct tally *const *)left, *b = *(struct tally *const *)right;

	return !contention_of(a) - !contention_of(b) ?: COMPARE(b->peer_loads, a->peer_loads) ?:
	       COMPARE(contention_of(b), contention_of(a)) ?: compare_weights(left, right);
}

/* Returns pointers to the tallies that are to be shown, as far as is known. */
static struct array rank(const struct spe_cache *cache)
{
	struct ranking ranking = {
		cache->options->top, sizeof(struct tally *),
		cache->options->has_measure ? compare_weights : compare_contention,
	};
	struct tally *tally;

	for (size_t cursor = 0; (tally = table_next(&cache->tallies, &cursor));)
		ranking_offer(&ranking, &tally);
	ranking_finish(&ranking);
	return ranking.items;
}

static void choose(struct spe_cache *cache, struct tally *tally)
{
	const u64 *key = table_key(tally);

	tally->line = table_get(&cache->lines, key[0], key[1], sizeof(*tally->line));
	tally->line->physical_address = key[1];
}

/* A verdict only moves a line up, so those that are shown in the end are among these. */
void spe_cache_choose(struct spe_cache *cache)
{
	const struct array best = rank(cache);
	struct tally *tally;

	for (size_t i = 0; i < best.count; i++)
		choose(cache, ((struct tally **)best.items)[i]);
	for (size_t cursor = 0; (tally = table_next(&cache->tallies, &cursor));) {
		if (may_be_contended(tally))
			choose(cache, tally);
	}
	cache->second_pass = true;
}

/* Finds the functions and source lines that touch the lines that are shown. */
static void attribute(struct spe_cache *cache, const struct cache_summary *summary)
{
	struct report *report = cache->report;
	struct array places = {};
	struct site *site;

	for (size_t i = 0; i < summary->shown; i++) {
		for (struct access *access = summary->lines[i]->accesses; access;
		     access = access->next) {
			if (!access->site->shown_samples)
				ARRAY_APPEND(&places, &access->site->place);
			access->site->shown_samples += access->counts.samples;
		}
	}
	lines_resolve(&report->search, &places);

	for (size_t cursor = 0; (site = table_next(&cache->sites, &cursor));) {
		if (!site->shown_samples)
			continue;
		if (site->place.file)
			site->function = symbols_find_function(&report->search, site->place.file,
							       site->place.offset);
		gaps_check(&report->gaps, &site->place, site->pid, site->function.symbol,
			   site->shown_samples);
	}
}

void spe_cache_print(struct spe_cache *cache)
{
	struct cache_summary summary = { .count = cache->tallies.count, .samples = cache->samples };
	struct array scratch = {}, lines = {}, best;
	struct tally *tally;

	for (size_t cursor = 0; (tally = table_next(&cache->tallies, &cursor));) {
		if (may_be_contended(tally)) {
			sharing_judge(tally->line, &scratch);
			summary.contended += tally->line->sharing != SHARING_NONE;
		}
	}

	best = rank(cache);
	for (size_t i = 0; i < best.count; i++)
		ARRAY_APPEND(&lines, ((struct tally **)best.items)[i]->line);
	summary.lines = lines.items;
	summary.shown = lines.count;

	attribute(cache, &summary);
	if (cache->without_address)
		diag_doubt("%" PRIu64 " load(s) and store(s) are left out, as they have no data address",
			   cache->without_address);
	if (cache->without_physical)
		diag_doubt("%" PRIu64 " sample(s) are left out, as they have no physical address; record as root with pa_enable=1",
			   cache->without_physical);
	cache_summary_print(cache->report, &summary);
}
