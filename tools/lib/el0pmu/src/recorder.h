/* SPDX-License-Identifier: MIT */
/*
 * One thread's part of a profile: its set, its tree, and the stack of its open spans.
 *
 * Overhead is taken out in two ways. A usual begin and end (region.c) always run the same
 * instructions, so a span loses a constant for itself and another for each span inside it.
 * Anything else, such as a new node, a new extreme or recursion, is done carefully
 * (recorder.c): the counters are read before and after, and the spans round that work are
 * excused from what it counted.
 */
#ifndef EL0PMU_RECORDER_H
#define EL0PMU_RECORDER_H

#include <sys/types.h>

#include "tree.h"

/*
 * A span holds no pointer, so that ending one that never began cannot crash. It holds a token:
 * the low 52 bits of its serial number, above its region's index. Each recorder starts its serial
 * numbers far from the others', and so knows its own tokens.
 */
#define EL0PMU_SERIAL_SHIFT	12
/* Set in a frame's token, and never in a span's, so that the span's end is not the usual one. */
#define EL0PMU_CAREFUL		(1U << (EL0PMU_SERIAL_SHIFT - 1))
/* In place of a token. */
enum { EL0PMU_SPAN_ENDED, EL0PMU_SPAN_FAILED };

/* How many spans have begun since that of @token, if the latest has this @serial number. */
static inline uint64_t el0pmu_age(uint64_t token, uint64_t serial)
{
	return (serial - (token >> EL0PMU_SERIAL_SHIFT)) & (UINT64_MAX >> EL0PMU_SERIAL_SHIFT);
}

/* Whether @token is that of one of the spans after serial number @from, up to @to. */
static inline bool el0pmu_token_within(uint64_t token, uint64_t from, uint64_t to)
{
	return token > EL0PMU_SPAN_FAILED && el0pmu_age(token, to) < to - from;
}

static inline uint64_t el0pmu_token(const struct el0pmu_span *span)
{
	return (uintptr_t)span->context_;
}

static inline void el0pmu_set_token(struct el0pmu_span *span, uint64_t token)
{
	span->context_ = (void *)(uintptr_t)token;
}

/* An open span. Fields that a usual begin or end uses together are side by side. */
struct el0pmu_frame {
	/* Frames are kept for the next span of their depth. */
	struct el0pmu_frame *up;
	struct el0pmu_node *node;
	uint64_t token;
	struct el0pmu_frame *down;
	const struct el0pmu_region *region;
	/* Only compared: a program may leave a span unended, and free it. */
	const struct el0pmu_span *span;
	unsigned int depth;
	/* For each event, as things stood when the frame became careful. */
	struct {
		uint64_t node_total, region_total, excused;
	} before[];
};

/* What the library adds to each event. Only the first two cannot be negative. */
struct el0pmu_costs {
	/* To a span itself, and to a span for each one inside it. */
	int64_t own[EL0PMU_MAX_EVENTS], nested[EL0PMU_MAX_EVENTS];
	/* What a careful begin and end add to @nested, outside the reads that they make. */
	int64_t careful_begin[EL0PMU_MAX_EVENTS], careful_end[EL0PMU_MAX_EVENTS];
};

struct el0pmu_recorder;

/* The half of a begin or an end that reads the counters. */
typedef int el0pmu_half(struct el0pmu_region *region, struct el0pmu_span *span,
			struct el0pmu_recorder *recorder, struct el0pmu_set *set);

/* Here too, the order of the first fields lets them be loaded together. */
struct el0pmu_recorder {
	struct el0pmu_lane_costs lane_costs[el0pmu_groups(EL0PMU_MAX_EVENTS)];
	struct el0pmu_frame *top;
	/* That of the latest span to begin. */
	uint64_t serial;
	el0pmu_half *start;
	/* NULL while no thread has this recorder, or while its thread has no counters. */
	struct el0pmu_set *set;
	el0pmu_half *finish;

	struct el0pmu_tree tree;
	/* Below all spans, with the tree's root. It is always careful. */
	struct el0pmu_frame *base;
	/* There are frames up to here, enough for any usual begin. */
	struct el0pmu_frame *last;
	/* Its spans come after @first. Those up to @stale began on an earlier set. */
	uint64_t first, stale;
	/* Spans up to @dropped_at that are still on the stack are at @survivor or below it. */
	uint64_t dropped_at;
	struct el0pmu_frame *survivor;
	bool removes_overhead;
	struct el0pmu_costs costs;
	/* All the careful work that open spans have been excused from, and in how many steps. */
	uint64_t excused[EL0PMU_MAX_EVENTS];
	uint64_t excuses;
};

int el0pmu_recorder_init(struct el0pmu_recorder *recorder, unsigned int events);
void el0pmu_recorder_free(struct el0pmu_recorder *recorder);

/* Takes these @costs out from now on, or with NULL nothing. */
void el0pmu_recorder_set_costs(struct el0pmu_recorder *recorder, const struct el0pmu_costs *costs);

/* Opens the span with the next @serial number, in the @frame above the top. */
EL0PMU_INLINE void el0pmu_recorder_push(struct el0pmu_recorder *recorder,
					struct el0pmu_frame *frame, struct el0pmu_node *node,
					const struct el0pmu_region *region, uint64_t index,
					struct el0pmu_span *span, uint64_t serial)
{
	uint64_t token = (serial << EL0PMU_SERIAL_SHIFT) + index;

	frame->node = node;
	frame->token = token;
	frame->region = region;
	frame->span = span;
	el0pmu_set_token(span, token);
	/* A signal handler's span must never find a frame that is half made. */
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	recorder->top = frame;
	recorder->serial = serial;
}

/* Opens a span for which there is no node yet, or which is recursive. */
int el0pmu_recorder_begin(struct el0pmu_recorder *recorder, struct el0pmu_region *region,
			  struct el0pmu_span *span);

/*
 * Records any span of this recorder's, whose counts are complete. @now is the read that ended
 * it, or NULL. If it fails, the span is off the stack all the same.
 */
int el0pmu_recorder_end(struct el0pmu_recorder *recorder, struct el0pmu_region *region,
			const struct el0pmu_span *span, const uint64_t *now);

/*
 * Other work of the library's goes between these two, so that open spans do not count it. Resume
 * only if the pause gave true. @recorder may be NULL.
 */
bool el0pmu_recorder_pause(struct el0pmu_recorder *recorder, uint64_t *since);
void el0pmu_recorder_resume(struct el0pmu_recorder *recorder, const uint64_t *since);

static inline int el0pmu_fail_stale_span(void)
{
	return el0pmu_fail_static(EBUSY, "the thread lost its counters during the span");
}

/* Gives up all open spans, whose counts can no longer be trusted. */
void el0pmu_recorder_forget_spans(struct el0pmu_recorder *recorder);

#endif
