/* SPDX-License-Identifier: MIT */
/* libel0pmu's profiles, regions and markers. Include <el0pmu.h>, and not this file. */
#ifndef EL0PMU_PROFILE_H
#define EL0PMU_PROFILE_H

/* Beyond this many paths in one thread, a region that starts a new one is shown at the top. */
#define EL0PMU_MAX_PATHS		4096
/* Beyond this many open spans in one thread, they are taken to overlap, and not to nest. */
#define EL0PMU_MAX_DEPTH		65536
/* Later threads are shown together, as "others". */
#define EL0PMU_MAX_THREADS_APART	1024

/* A profile gathers spans from any number of threads into named regions. */
struct el0pmu_profile;
struct el0pmu_region;
struct el0pmu_topdown_result;

/* Flags for el0pmu_profile_open(), beside those of el0pmu_open(). */
enum {
	EL0PMU_THREADS_APART	= 1 << 16,	/* also report on each thread */
	EL0PMU_KEEP_OVERHEAD	= 1 << 17,	/* leave the library's cost in the figures */
};

/* EL0PMU_CSV has a row for each region and event. EL0PMU_CSV_TREE adds one for each path. */
enum el0pmu_format { EL0PMU_TABLE, EL0PMU_JSON, EL0PMU_CSV, EL0PMU_CSV_TREE };

/**
 * struct el0pmu_stats - One event in one region, over all threads and paths.
 * @count:       spans recorded.
 * @multiplexed: spans left out because the set was not counting throughout.
 * @failed:      spans left out because a read failed, or because they were misused.
 * @preempted:   recorded spans with EL0PMU_PREEMPTED.
 * @migrated:    recorded spans with EL0PMU_MIGRATED.
 * @total:       exact. A span inside another of the same region is counted once.
 * @min:         exact.
 * @median:      within 0.05%.
 * @p99:         within 0.05%.
 * @max:         exact.
 *
 * A span's figure includes the regions inside it, but not the library's own cost.
 */
struct el0pmu_stats {
	uint64_t count, multiplexed, failed, preempted, migrated;
	uint64_t total, min, median, p99, max;
};

/**
 * el0pmu_profile_open() - Start a profile, and attach the calling thread to it.
 * @profile: receives the profile, or NULL on failure.
 * @events:  as for el0pmu_open(). The name "topdown" adds the events of top-down analysis.
 * @flags:   as for el0pmu_open(), and EL0PMU_THREADS_APART and EL0PMU_KEEP_OVERHEAD.
 */
EL0PMU_CHECK int el0pmu_profile_open(struct el0pmu_profile **profile, const char *events,
				     unsigned int flags);

/* Close it once no other thread uses it. */
void el0pmu_profile_close(struct el0pmu_profile *profile);

/* Does now the opening and allocation that a thread's first span would do. */
EL0PMU_CHECK int el0pmu_profile_attach(struct el0pmu_profile *profile);

/* Runs an empty span in @region, and with @twice another straight after it. */
typedef void el0pmu_empty_spans(struct el0pmu_region *region, int twice);

/**
 * el0pmu_profile_calibrate() - Take out the cost of a wrapper or a language binding too.
 * @profile: one that has had no span and no other thread yet.
 * @empty:   begins and ends spans as the program will. It is called only during this call.
 */
EL0PMU_CHECK int el0pmu_profile_calibrate(struct el0pmu_profile *profile,
					  el0pmu_empty_spans *empty);

/* Finds or makes the region of this name. Keep it, outside the hot path. */
EL0PMU_CHECK int el0pmu_region_get(struct el0pmu_profile *profile, const char *name,
				   struct el0pmu_region **region);

/*
 * The status may be ignored: a span that fails is counted in the report. The span itself keeps
 * its counts as they were read, with the overhead in them.
 */
int el0pmu_region_begin(struct el0pmu_region *region, struct el0pmu_span *span);
int el0pmu_region_end(struct el0pmu_region *region, struct el0pmu_span *span);

/* These may be called while other threads measure. -ENODATA: the figure is unknown. */
EL0PMU_CHECK int el0pmu_region_stats(struct el0pmu_region *region, unsigned int event,
				     struct el0pmu_stats *stats);
EL0PMU_CHECK int el0pmu_region_self(struct el0pmu_region *region, unsigned int event,
				    uint64_t *self);
EL0PMU_CHECK int el0pmu_region_topdown(struct el0pmu_region *region,
				       struct el0pmu_topdown_result *result);
EL0PMU_CHECK int el0pmu_profile_report(struct el0pmu_profile *profile, FILE *out,
				       enum el0pmu_format format);

/* Private: sets a marker's @site to the region of this @name, or to 0 if markers are off. */
struct el0pmu_region *el0pmu_scope_region_(uintptr_t *site, const char *name,
					   el0pmu_empty_spans *empty);

/**
 * EL0PMU_SCOPE() - Measure from here to the end of the enclosing block.
 * @name: the region's name, a constant string such as "parse" or __func__.
 *
 * It needs no set-up, and the report is written at exit. See EL0PMU_SCOPE(3) for the
 * environment variables. Define EL0PMU_NO_MARKERS to compile markers out.
 */
#ifdef EL0PMU_NO_MARKERS
#define EL0PMU_SCOPE(name) ((void)sizeof(name))
#else
#define EL0PMU_SCOPE(name) EL0PMU_NUMBERED_SCOPE_(name, __COUNTER__)
#define EL0PMU_NUMBERED_SCOPE_(name, number) EL0PMU_SCOPE_(name, number)

/* What a site holds until its marker first runs. Off is 0, so that one test skips everything. */
#define EL0PMU_NEW_SITE_ 1

/* The span is a variable apart, so that the compiler can keep the scope in a register. */
#define EL0PMU_SCOPE_(name, number)							\
	static const char * const el0pmu_name_##number = name;				\
	static uintptr_t el0pmu_site_##number = EL0PMU_NEW_SITE_;			\
	struct el0pmu_span el0pmu_span_##number;					\
	struct el0pmu_scope_ el0pmu_scope_##number EL0PMU_ENDS_ITSELF_ =		\
		el0pmu_scope_begin_(&el0pmu_site_##number, el0pmu_name_##number,	\
				    &el0pmu_span_##number, el0pmu_empty_scopes_)
#define EL0PMU_ENDS_ITSELF_ __attribute__((__cleanup__(el0pmu_scope_end_), __unused__))

struct el0pmu_scope_ {
	struct el0pmu_region *region;
	struct el0pmu_span *span;
};

EL0PMU_INLINE struct el0pmu_scope_ el0pmu_scope_begin_(uintptr_t *site, const char *name,
						       struct el0pmu_span *span,
						       el0pmu_empty_spans *empty)
{
	/* The region is reached through this value, which orders the loads on arm64. */
	const volatile uintptr_t *shared = site;
	uintptr_t value = *shared;
	struct el0pmu_scope_ scope = { (struct el0pmu_region *)value, span };

	if (!value)
		return scope;
	if (__builtin_expect(value == EL0PMU_NEW_SITE_, 0)) {
		scope.region = el0pmu_scope_region_(site, name, empty);
		if (!scope.region)
			return scope;
	}
	el0pmu_region_begin(scope.region, span);
	return scope;
}

EL0PMU_INLINE void el0pmu_scope_end_(const struct el0pmu_scope_ *scope)
{
	if (scope->region)
		el0pmu_region_end(scope->region, scope->span);
}

/* The library measures a marker's cost with this, as the program's compiler has made it. */
static inline void el0pmu_empty_scopes_(struct el0pmu_region *region, int twice)
{
	static uintptr_t site;

	site = (uintptr_t)region;
	{
		struct el0pmu_span span;
		struct el0pmu_scope_ scope EL0PMU_ENDS_ITSELF_ =
			el0pmu_scope_begin_(&site, "", &span, el0pmu_empty_scopes_);
	}
	if (__builtin_expect(twice, 1)) {
		struct el0pmu_span span;
		struct el0pmu_scope_ scope EL0PMU_ENDS_ITSELF_ =
			el0pmu_scope_begin_(&site, "", &span, el0pmu_empty_scopes_);
	}
}
#endif /* EL0PMU_NO_MARKERS */

#endif /* EL0PMU_PROFILE_H */
