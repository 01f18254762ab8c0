// SPDX-License-Identifier: MIT
/*
 * The usual begin and end of a span in a region.
 *
 * Every instruction here is paid for each span, so whatever is unusual leaves by a tail
 * call, and the usual way needs no stack frame.
 */
#include "region.h"

#define COLD __attribute__((noinline, cold))

/* The most events for which there is straight-line code. Usual PMUs have seven counters. */
#define MOST_UNROLLED 8

/*
 * The recorder of this thread's latest span. Another thread may close that profile and free
 * it, so it is used only for a region that has the same @profile_id.
 */
static __thread struct current {
	uint64_t profile_id;
	struct el0pmu_recorder *recorder;
} current __attribute__((tls_model("initial-exec")));

/* Whether @region's spans go to the current @recorder. Its @index comes with the same load. */
EL0PMU_INLINE bool is_current(const struct el0pmu_region *region, struct el0pmu_recorder **recorder,
			      uint64_t *index)
{
	const struct current *mine = &current;
	uint64_t current_id, id;

	EL0PMU_KEEP(mine);
	current_id = mine->profile_id;
	*recorder = mine->recorder;
	EL0PMU_KEEP_TWO(current_id, *recorder);
	if (unlikely(!region))
		return false;
	id = region->profile_id;
	*index = region->index;
	EL0PMU_KEEP_TWO(id, *index);
	return likely(id == current_id);
}

/* An indirect tail call must go through x16 or x17, and GCC would copy the address there. */
EL0PMU_INLINE el0pmu_half *jump_to(el0pmu_half *half)
{
#ifdef __aarch64__
	register el0pmu_half *target __asm__("x16") = half;

	EL0PMU_KEEP(target);
	return target;
#else
	return half;
#endif
}

static int count_failure(struct el0pmu_region *region, int err)
{
	__atomic_fetch_add(&region->failed, 1, __ATOMIC_RELAXED);
	return err;
}

static COLD int begin_failed(struct el0pmu_region *region, struct el0pmu_span *span, int err)
{
	el0pmu_set_token(span, EL0PMU_SPAN_FAILED);
	return region ? count_failure(region, err) : err;
}

static int begin_without_recorder(struct el0pmu_region *region, struct el0pmu_span *span,
				  struct el0pmu_recorder *recorder, struct el0pmu_set *set)
{
	int err = region ? el0pmu_thread_resume(region->profile) : el0pmu_fail_null_region();

	return err ? begin_failed(region, span, err) : el0pmu_region_begin(region, span);
}

/* The counters may be free again by now, so this span gets another try on a new set. */
static COLD int start_failed(struct el0pmu_region *region, struct el0pmu_span *span,
			     struct el0pmu_recorder *recorder)
{
	recorder->top = recorder->top->down;
	el0pmu_thread_lost_counters(region->profile);
	return begin_without_recorder(region, span, NULL, NULL);
}

static __attribute__((noinline)) int start_any(struct el0pmu_region *region,
					       struct el0pmu_span *span,
					       struct el0pmu_recorder *recorder,
					       struct el0pmu_set *set)
{
	span->time_enabled = 0;
	span->time_running = 0;
	span->flags = 0;
	if (unlikely(el0pmu_read(set, span->count, recorder->tree.events)))
		return start_failed(region, span, recorder);
	return 0;
}

/* For a set that is shared, or that watches the scheduler. */
static int start_span(struct el0pmu_region *region, struct el0pmu_span *span,
		      struct el0pmu_recorder *recorder, struct el0pmu_set *set)
{
	return el0pmu_begin(set, span) ? start_failed(region, span, recorder) : 0;
}

EL0PMU_INLINE int start_unrolled(struct el0pmu_region *region, struct el0pmu_span *span,
				 struct el0pmu_recorder *recorder, struct el0pmu_set *set,
				 unsigned int events)
{
	span->time_enabled = 0;
	span->time_running = 0;
	span->flags = 0;
	if (unlikely(!el0pmu_try_(set, span->count, events, 1)))
		return start_any(region, span, recorder, set);
	return 0;
}

static int begin_carefully(struct el0pmu_region *region, struct el0pmu_span *span,
			   struct el0pmu_recorder *recorder, struct el0pmu_set *set)
{
	int err = el0pmu_recorder_begin(recorder, region, span);

	if (err)
		return begin_failed(region, span, err);
	return recorder->start(region, span, recorder, recorder->set);
}

/* With more than the one tail call, here and in the end, GCC would copy the arguments. */
__attribute__((noinline)) int el0pmu_region_begin(struct el0pmu_region *region,
						  struct el0pmu_span *span)
{
	el0pmu_half *half = begin_without_recorder;
	struct el0pmu_recorder *recorder;
	struct el0pmu_set *set = NULL;
	uint64_t index;

	if (is_current(region, &recorder, &index)) {
		struct el0pmu_frame *top = recorder->top, *frame;
		uint64_t serial = recorder->serial;
		struct el0pmu_node *node;

		EL0PMU_KEEP_TWO(top, serial);
		frame = top->up;
		node = top->node;
		EL0PMU_KEEP_TWO(frame, node);
		node = node->child[index];
		half = begin_carefully;
		if (likely(node)) {
			half = recorder->start;
			set = recorder->set;
			el0pmu_recorder_push(recorder, frame, node, region, index, span,
					     serial + 1);
		}
	}
	return jump_to(half)(region, span, recorder, set);
}

static bool began_in(const struct el0pmu_span *span, const struct el0pmu_recorder *recorder)
{
	return el0pmu_token_within(el0pmu_token(span), recorder->first, recorder->serial);
}

/* Refuses a span that the calling thread has not begun in this region's profile. */
static COLD int refuse(struct el0pmu_region *region, struct el0pmu_span *span)
{
	uint64_t token = el0pmu_token(span);
	int err;

	/* A failed begin has been counted, and its message stands. */
	if (token == EL0PMU_SPAN_FAILED)
		return -ECANCELED;
	el0pmu_set_token(span, EL0PMU_SPAN_ENDED);
	if (!region)
		return el0pmu_fail_null_region();
	/* That is no failure of this process: the parent has the span too, and records it. */
	if (el0pmu_token_within(token, region->profile->inherited_from,
				region->profile->inherited_to))
		return el0pmu_fail_static(ESRCH, "a span that began before fork() ends only in the parent");
	if (token == EL0PMU_SPAN_ENDED)
		err = el0pmu_fail_static(EINVAL, "the span has not begun, or has ended");
	else
		err = el0pmu_fail_static(ESRCH, "a span must end in the thread and the profile that began it");
	return count_failure(region, err);
}

static int end_without_recorder(struct el0pmu_region *region, struct el0pmu_span *span,
				struct el0pmu_recorder *recorder, struct el0pmu_set *set)
{
	recorder = region ? el0pmu_thread_recorder(region->profile) : NULL;

	if (!recorder || !began_in(span, recorder))
		return refuse(region, span);
	if (!recorder->set) {
		el0pmu_set_token(span, EL0PMU_SPAN_ENDED);
		return count_failure(region, el0pmu_fail_stale_span());
	}
	el0pmu_regions_use(region->profile, recorder);
	return el0pmu_region_end(region, span);
}

static COLD int finish_failed(struct el0pmu_region *region, struct el0pmu_span *span,
			      struct el0pmu_recorder *recorder, int err)
{
	if (!began_in(span, recorder))
		return refuse(region, span);
	el0pmu_thread_lost_counters(region->profile);
	el0pmu_set_token(span, EL0PMU_SPAN_ENDED);
	return count_failure(region, err);
}

static __attribute__((noinline)) int end_carefully(struct el0pmu_region *region,
						   struct el0pmu_span *span,
						   struct el0pmu_recorder *recorder,
						   const uint64_t *now)
{
	int err;

	if (!began_in(span, recorder))
		return refuse(region, span);
	err = el0pmu_recorder_end(recorder, region, span, now);
	el0pmu_set_token(span, EL0PMU_SPAN_ENDED);
	return err ? count_failure(region, err) : 0;
}

/* Records a span whose counts are complete. False, with nothing done, unless it is a usual one. */
EL0PMU_INLINE bool record(struct el0pmu_region *region, struct el0pmu_span *span,
			  struct el0pmu_recorder *recorder, unsigned int events)
{
	struct el0pmu_frame *frame = recorder->top, *down;
	uint64_t serial = recorder->serial, token;
	const struct el0pmu_region *begun;
	struct el0pmu_node *node;

	EL0PMU_KEEP_TWO(frame, serial);
	node = frame->node;
	token = frame->token;
	down = frame->down;
	begun = frame->region;
	EL0PMU_KEEP_TWO(node, token);
	EL0PMU_KEEP_TWO(down, begun);

	/* After 2^32 inner spans their number wraps, but such a span is too long to be usual. */
	if (unlikely(token != el0pmu_token(span) || begun != region) ||
	    unlikely(!el0pmu_lanes_add(node->lanes, span->count, events, recorder->lane_costs,
				       el0pmu_age(token, serial))))
		return false;
	recorder->top = down;
	el0pmu_set_token(span, EL0PMU_SPAN_ENDED);
	return true;
}

static __attribute__((noinline)) int finish_any(struct el0pmu_region *region,
						struct el0pmu_span *span,
						struct el0pmu_recorder *recorder,
						struct el0pmu_set *set)
{
	unsigned int events = recorder->tree.events;
	uint64_t now[EL0PMU_MAX_EVENTS];
	int err = el0pmu_read(set, now, events);

	if (unlikely(err))
		return finish_failed(region, span, recorder, err);
	el0pmu_lanes_subtract(span->count, now, events);
	if (unlikely(!record(region, span, recorder, events)))
		return end_carefully(region, span, recorder, now);
	return 0;
}

static int finish_span(struct el0pmu_region *region, struct el0pmu_span *span,
		       struct el0pmu_recorder *recorder, struct el0pmu_set *set)
{
	int err = el0pmu_end(set, span);

	/* A span of an earlier set is refused, and says nothing against this one. */
	if (unlikely(err && err != -EINVAL))
		return finish_failed(region, span, recorder, err);
	if (unlikely(err || span->flags || !record(region, span, recorder, recorder->tree.events)))
		return end_carefully(region, span, recorder, NULL);
	return 0;
}

/* The span has room to spare, and an array on the stack would rule out the tail calls. */
static uint64_t *last_read(struct el0pmu_span *span, unsigned int events)
{
	return span->count + roundup(events, EL0PMU_LANES);
}

static __attribute__((noinline)) int end_unrolled_carefully(struct el0pmu_region *region,
							    struct el0pmu_span *span,
							    struct el0pmu_recorder *recorder)
{
	return end_carefully(region, span, recorder, last_read(span, recorder->tree.events));
}

EL0PMU_INLINE int finish_unrolled(struct el0pmu_region *region, struct el0pmu_span *span,
				  struct el0pmu_recorder *recorder, struct el0pmu_set *set,
				 unsigned int events)
{
	uint64_t *now = last_read(span, events);

	if (unlikely(!el0pmu_try_(set, now, events, 1)))
		return finish_any(region, span, recorder, set);
	el0pmu_lanes_subtract(span->count, now, events);
	if (unlikely(!record(region, span, recorder, events)))
		return end_unrolled_carefully(region, span, recorder);
	return 0;
}

__attribute__((noinline)) int el0pmu_region_end(struct el0pmu_region *region,
						struct el0pmu_span *span)
{
	struct el0pmu_recorder *recorder;
	el0pmu_half *half = end_without_recorder;
	struct el0pmu_set *set = NULL;
	uint64_t index;

	if (is_current(region, &recorder, &index)) {
		set = recorder->set;
		half = recorder->finish;
	}
	return jump_to(half)(region, span, recorder, set);
}

#define EACH_SIZE(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8)

#define DEFINE_HALF(half, events)							\
	static int half##_##events(struct el0pmu_region *region, struct el0pmu_span *span, \
				   struct el0pmu_recorder *recorder, struct el0pmu_set *set) \
	{										\
		return half##_unrolled(region, span, recorder, set, events);		\
	}
#define DEFINE_HALVES(events) DEFINE_HALF(start, events) DEFINE_HALF(finish, events)
#define LIST_HALVES(events) { start_##events, finish_##events },

EACH_SIZE(DEFINE_HALVES)

void el0pmu_regions_use(const struct el0pmu_profile *profile, struct el0pmu_recorder *recorder)
{
	static el0pmu_half * const halves[MOST_UNROLLED + 1][2] = {
		{ start_any, finish_any },
		EACH_SIZE(LIST_HALVES)
	};
	unsigned int row = recorder->tree.events <= MOST_UNROLLED ? recorder->tree.events : 0;
	bool whole_spans = profile->flags & (EL0PMU_SHARE | EL0PMU_WATCH_SCHED);

	recorder->start = whole_spans ? start_span : halves[row][0];
	recorder->finish = whole_spans ? finish_span : halves[row][1];
	current.profile_id = 0;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	current.recorder = recorder;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	current.profile_id = profile->id;
}

struct el0pmu_recorder *el0pmu_regions_recorder(const struct el0pmu_profile *profile)
{
	if (profile->id == current.profile_id)
		return current.recorder;
	return el0pmu_thread_recorder(profile);
}

void el0pmu_regions_unuse(void)
{
	current.profile_id = 0;
}
