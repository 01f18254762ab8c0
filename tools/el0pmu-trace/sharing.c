// SPDX-License-Identifier: MIT
/*
 * Two threads contend for a line if they use it during the same time, and one of
 * them writes. It is true sharing where that holds of a single offset, and false
 * sharing where it only holds of the line. A line that one thread hands over to
 * another is not contended.
 */
#include "cache-line.h"

/* Samples are sparse, so a thread's use of a line is taken to last this much longer. */
#define SLACK_NS	1000000
/* A kind of sharing that has less than this part of the contended samples does not count. */
#define MINOR_PART	10

struct use {
	const struct access *access;
	u64 contender;
	struct bounds times;	/* of all its contender's accesses to the line */
	bool in_conflict;
};

/* The furthest that some uses reach in time, and the furthest of any other contender. */
struct reach {
	struct {
		u64 time;
		u64 contender;
		bool valid;
	} best, other;
};

static void extend(struct reach *reach, u64 contender, u64 time)
{
	const typeof(reach->best) new = { time, contender, true };

	if (!reach->best.valid || time > reach->best.time) {
		if (contender != reach->best.contender)
			reach->other = reach->best;
		reach->best = new;
	} else if (contender != reach->best.contender &&
		   (!reach->other.valid || time > reach->other.time)) {
		reach->other = new;
	}
}

static bool rival_reaches(const struct reach *reach, u64 contender, u64 time)
{
	const typeof(reach->best) *rival = contender == reach->best.contender ? &reach->other :
										&reach->best;

	return rival->valid && rival->time >= time;
}

/*
 * The @count uses are sorted by their start. One sweep finds the rivals that start
 * before a use, and a second, with time running backwards, those that start after.
 */
static void find_conflicts(struct use *uses, size_t count)
{
	for (int backwards = 0; backwards < 2; backwards++) {
		struct reach users = {}, writers = {};

		for (size_t i = 0; i < count; i++) {
			struct use *use = &uses[backwards ? count - 1 - i : i];
			const u64 start = backwards ? ~use->times.last : use->times.first;
			const u64 end = backwards ? ~use->times.first : use->times.last;
			const bool writes = use->access->counts.stores;

			use->in_conflict = (backwards && use->in_conflict) ||
					   rival_reaches(writes ? &users : &writers, use->contender,
							 start);
			extend(&users, use->contender, end);
			if (writes)
				extend(&writers, use->contender, end);
		}
	}
}

static int compare_contenders(const void *a, const void *b)
{
	return COMPARE(((const struct use *)a)->contender, ((const struct use *)b)->contender);
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct use *)a)->times.first, ((const struct use *)b)->times.first);
}

static int compare_offsets(const void *left, const void *right)
{
	const struct use *a = left, *b = right;

	return COMPARE(a->access->offset, b->access->offset);
}

static void set_times(struct array *all)
{
	struct use *uses = all->items;

	array_sort(all, sizeof(*uses), compare_contenders);
	for (size_t start = 0, end = 0; start < all->count; start = end) {
		struct bounds times = { UINT64_MAX, 0 };

		for (; end < all->count && uses[end].contender == uses[start].contender; end++) {
			times.first = MIN(times.first, uses[end].access->times.first);
			times.last = MAX(times.last, uses[end].access->times.last);
		}
		if (times.first > times.last)
			times = UNBOUNDED;
		times.last += MIN(SLACK_NS, UINT64_MAX - times.last);
		for (size_t i = start; i < end; i++)
			uses[i].times = times;
	}
}

/*
 * How many samples of the @count uses can have found the line in another cache.
 * Each such move needs a change of thread, and each thread needs a new store to
 * lose its copy. So one stray sample does not make a busy line a contended one.
 */
static u64 contended_samples(struct use *uses, size_t count)
{
	struct array all = { uses, count };
	u64 samples = 0, stores = 0, contenders = 0, busiest = 0;

	array_sort(&all, sizeof(*uses), compare_starts);
	find_conflicts(uses, count);

	array_sort(&all, sizeof(*uses), compare_contenders);
	for (size_t start = 0, end = 0; start < count; start = end) {
		u64 own = 0;

		for (; end < count && uses[end].contender == uses[start].contender; end++) {
			own += uses[end].in_conflict * uses[end].access->counts.samples;
			stores += uses[end].in_conflict * uses[end].access->counts.stores;
		}
		samples += own;
		contenders += !!own;
		busiest = MAX(busiest, own);
	}
	return MIN(samples, MIN(2 * (samples - busiest), stores * contenders));
}

void sharing_judge(struct cache_line *line, struct array *scratch)
{
	struct use *uses;
	u64 contended, least;

	scratch->count = 0;
	for (const struct access *access = line->accesses; access; access = access->next)
		ARRAY_APPEND(scratch, ((struct use){
			access, contender_of(access->visitor->task.tid, access->visitor->cpu),
		}));
	uses = scratch->items;
	set_times(scratch);
	contended = contended_samples(uses, scratch->count);
	if (!contended)
		return;

	array_sort(scratch, sizeof(*uses), compare_offsets);
	for (size_t start = 0, end = 0; start < scratch->count; start = end) {
		const u32 offset = uses[start].access->offset;

		while (end < scratch->count && uses[end].access->offset == offset)
			end++;
		line->true_samples += contended_samples(uses + start, end - start);
	}
	line->false_samples = contended - line->true_samples;

	least = howmany(contended, MINOR_PART);
	line->sharing = (line->false_samples >= least ? SHARING_FALSE : 0) |
			(line->true_samples >= least ? SHARING_TRUE : 0);
}
