// SPDX-License-Identifier: GPL-2.0-only
/*
 * Whether two runs of a program agree.
 *
 * Under -icount an instruction is a nanosecond and a cycle, so the runs differ
 * only in the time that they spend outside spin(). Each run measures that time,
 * and it is the tolerance. Counts at EL0 on one CPU need not even that.
 */
#include <errno.h>
#include <stdlib.h>

#include "differential.h"

/* EL0 instructions by which one step can differ, as when only one run is offered the page. */
#define GLUE_PER_STEP	1000

/* The only ways in which the module may change what a program sees. */
enum improvement {
	NO_IMPROVEMENT, ALONE, ALONE_PER_CPU, WIDE, FOLLOWS, PAGE, OVERFULL, CLONES,
	NR_IMPROVEMENTS
};

static const char *const reasons[] = {
	[ALONE] = "with no PMU node, generic events that do not sample can be counted",
	[ALONE_PER_CPU] = "there, rdpmc for a CPU gets the error that the kernel's driver gives",
	[WIDE] = "long goes with rdpmc on 32-bit counters too, since all counts have 64 bits",
	[FOLLOWS] = "a generic event follows its task to every cluster",
	[PAGE] = "the page gives the count where the kernel's driver gives none, or a wrong one",
	[OVERFULL] = "a group that could never run is refused, even if its members are disabled",
	[CLONES] = "a fork works where an old kernel's driver refuses to inherit a mixed group",
};

static u64 improvements[NR_IMPROVEMENTS], counts_compared, counts_timed, pages_compared;
static u64 sets_checked;

/**
 * struct history - what earlier steps say about a slot
 * @event: as it was opened
 * @opened: the step that did so
 * @last_read: the latest step that read it, or 0 if a reset has come since
 */
struct history {
	const struct event *event;
	unsigned int opened, last_read;
};

/**
 * struct comparison - the state of one walk through two runs
 * @before: the outcomes without the module
 * @after: and with it
 * @step: the present step
 * @last_clone: the latest step that made a child or a thread
 * @cpu: where the program runs
 * @last_move: the latest step that changed that
 * @slots: their histories
 * @parted: slots whose group has had an event in only one of the runs, or is
 *	for some other reason past comparing
 * @generic: slots whose group has had a generic event that follows a task
 * @unanchored: inherited events that have been reset. What children have added
 *	survives that, unless the core happened to swap them the parent's context.
 * @confined: slots whose group has had an event that may keep to one cluster
 */
struct comparison {
	const struct outcome *before, *after;
	unsigned int step, last_clone;
	int cpu;
	unsigned int last_move;
	struct history slots[NR_SLOTS];
	unsigned int parted, generic, unanchored, confined;
};

static bool near(u64 a, u64 b, u64 tolerance)
{
	return (u64)llabs((s64)(a - b)) <= tolerance;
}

/* The time that a run has spent outside spin(), from the start of step @first until now. */
static u64 overhead_since(const struct comparison *c, const struct outcome *run, unsigned int first)
{
	return run[c->step].overhead - (first ? run[first - 1].overhead : 0);
}

static u64 time_tolerance(const struct comparison *c, const struct history *slot)
{
	u64 before = overhead_since(c, c->before, slot->opened);
	u64 after = overhead_since(c, c->after, slot->opened);

	return before > after ? before : after;
}

static u64 count_tolerance(const struct comparison *c, const struct history *slot)
{
	if (is_hardware(slot->event) && slot->event->attr.exclude_kernel && machine_has(NEED_EXACT))
		return (c->step - slot->opened) * GLUE_PER_STEP;
	return time_tolerance(c, slot);
}

static enum improvement explain_open(const struct event *event, const struct outcome *before,
				     const struct outcome *after)
{
	if (!after->error && before->error == ENOENT && machine_has(NEED_ALONE) &&
	    !event->attr.sample_period)
		return ALONE;
	if (after->error == EINVAL && before->error == ENOENT && machine_has(NEED_ALONE) &&
	    wants_rdpmc(event) && event->target != TASK)
		return ALONE_PER_CPU;
	/* That refusal can hide another, of an event that does not exist. */
	if ((!after->error || !event->steady) && before->error == EOPNOTSUPP &&
	    (event->attr.config1 & EL0PMU_LONG))
		return WIDE;
	if (!after->error && before->error == EINVAL && before->overfull)
		return WIDE;
	if (after->error == EINVAL && after->overfull)
		return OVERFULL;
	return NO_IMPROVEMENT;
}

/* The other kinds of event may be a core's own, or lacking in it. */
static bool may_keep_to_a_cluster(const struct event *event)
{
	return is_hardware(event) && (!is_generic(event) || !event->steady || event->odd);
}

/*
 * At some switches the core swaps a parent's context with its child's. The child's exec
 * then enables the parent's events, and once it has exited they can lead no new member.
 */
static bool depends_on_swaps(const struct comparison *c, const struct event *event)
{
	int before = c->before[c->step].error, after = c->after[c->step].error;

	if (!event->attr.inherit)
		return false;
	if (before == after)
		return event->attr.enable_on_exec;
	return event->leader != NO_LEADER && c->last_clone > c->slots[event->leader].opened &&
	       (before == ENODEV || before == EINVAL || after == ENODEV || after == EINVAL);
}

static const char *compare_open(struct comparison *c, const struct step *step)
{
	const struct outcome *before = &c->before[c->step], *after = &c->after[c->step];
	unsigned int bit = BIT(step->slot), group = before->group | after->group;
	const struct event *event = &step->event;
	enum improvement improvement;

	if (!group)
		return NULL;
	/* Where an open failed in only one run, the other may try it in a slot that is taken. */
	c->slots[step->slot] = (struct history) { event, c->step };
	c->parted &= ~bit;
	c->generic &= ~bit;
	c->unanchored &= ~bit;
	c->confined &= ~bit;
	if (c->generic & group || (!after->error && is_generic(event) && event->cpu < 0))
		c->generic |= group;
	if (c->confined & group || (!after->error && may_keep_to_a_cluster(event)))
		c->confined |= group;

	if (c->parted & group || depends_on_swaps(c, event)) {
		c->parted |= group;
	} else if (before->error != after->error) {
		improvement = explain_open(event, before, after);
		if (!improvement)
			return !before->error ? "an open fails" :
			       !after->error ? "an open is no longer refused" :
			       "an open fails with another error";
		improvements[improvement]++;
		c->parted |= group;
	}
	return NULL;
}

/* A CPU that the program has left is idle, and so spends its time in the kernel. */
static bool missed_idle_time(const struct comparison *c, const struct history *slot)
{
	return slot->event->target != TASK && slot->event->attr.exclude_kernel &&
	       (slot->event->cpu != c->cpu || c->last_move > slot->last_read);
}

/* The one check that holds however counters were shared: a count keeps pace with its time. */
static const char *check_pace(const struct comparison *c, const struct history *slot)
{
	const struct outcome *now = &c->after[c->step], *last = &c->after[slot->last_read];
	struct reading from = slot->last_read == slot->opened ? (struct reading) {} : last->reading;

	if (!slot->last_read || !now->timed || !slot->event->steady || !is_hardware(slot->event) ||
	    (slot->last_read != slot->opened && !last->timed) || missed_idle_time(c, slot))
		return NULL;
	counts_timed++;
	if (!near(now->reading.count - from.count, now->reading.running - from.running,
		  overhead_since(c, c->after, slot->last_read)))
		return "a count does not match its running time";
	return NULL;
}

static const char *compare_pages(const struct comparison *c, const struct event *event)
{
	const struct outcome *before = &c->before[c->step], *after = &c->after[c->step];
	/* A cache event may be in the table of just one cluster's PMU, which then has it. */
	bool is_a_cores_own = machine_has(NEED_CLUSTERS) && event->attr.type == PERF_TYPE_HW_CACHE;
	/* Only such an event is sure not to be left to the kernel's driver, with its faults. */
	bool promised = is_generic(event) && event->target == TASK && event->leader == NO_LEADER &&
			!event->odd && !is_a_cores_own;

	if (after->view == VIEW_RIGHT) {
		pages_compared++;
		improvements[PAGE] += before->view != VIEW_RIGHT;
		return NULL;
	}
	if (promised && after->view != VIEW_NONE)
		return "the page does not give the count";
	/* Whether the kernel's page is stale, or off by 2^32, depends on the last switch. */
	if (before->view != VIEW_RIGHT || after->view == VIEW_OFF_BY_2_32 ||
	    (after->view == VIEW_WRONG && before->sysctl_was_off))
		return NULL;
	/*
	 * The kernel also sets cap_user_rdpmc for a clock that samples. That page has
	 * the count as of the last switch, which passes for right if it was just now.
	 */
	if (after->view == VIEW_WRONG && !is_hardware(event))
		return NULL;
	return "the page no longer gives the count";
}

/* Multiplexing has an order of its own in each run, but must not starve an event. */
static const char *compare_shares(const struct outcome *before, const struct outcome *after,
				  u64 tolerance)
{
	if (before->contested || after->contested || before->reading.running < 500 * NS_PER_MS)
		return NULL;
	if (after->reading.running + tolerance < before->reading.running / 16)
		return "an event is starved";
	return NULL;
}

static const char *compare_across_clusters(const struct comparison *c, const struct history *slot)
{
	const struct reading *before = &c->before[c->step].reading;
	const struct reading *after = &c->after[c->step].reading;
	u64 tolerance = time_tolerance(c, slot);

	if (after->count + tolerance < before->count ||
	    after->running + tolerance < before->running)
		return "a count is lower";
	if (!near(after->running, after->enabled, tolerance) && slot->event->leader == NO_LEADER &&
	    is_hardware(slot->event) && !(c->confined & c->after[c->step].group))
		return "a generic event misses a cluster";
	improvements[FOLLOWS] += after->count > before->count + tolerance;
	return NULL;
}

/*
 * Newer kernels add an exiting child's times to its parent's before they bring an
 * inactive event's up to date. So either run may lose time for which the event
 * was off the counters: a child's, or the parent's if their contexts were swapped.
 */
static bool may_have_lost_time(const struct comparison *c, const struct history *slot)
{
	const struct reading *before = &c->before[c->step].reading;
	const struct reading *after = &c->after[c->step].reading;

	return !kernel_is_before(6, 13) && slot->event->attr.inherit &&
	       c->last_clone > slot->opened &&
	       (before->running < before->enabled || after->running < after->enabled);
}

static const char *compare_reads(const struct comparison *c, unsigned int number)
{
	const struct outcome *before = &c->before[c->step], *after = &c->after[c->step];
	const struct history *slot = &c->slots[number];
	u64 tolerance = time_tolerance(c, slot);
	const char *harm = compare_pages(c, slot->event);

	if (harm)
		return harm;
	/* An event in the error state is not enabled. */
	if (before->contested || after->contested)
		return NULL;
	if (!near(before->reading.enabled, after->reading.enabled, tolerance) &&
	    !may_have_lost_time(c, slot))
		return "time_enabled differs";
	if (before->crowded || after->crowded)
		return compare_shares(before, after, tolerance);
	if (c->unanchored & BIT(number))
		return NULL;

	counts_compared++;
	if (machine_has(NEED_CLUSTERS) && (c->generic & BIT(number)))
		return compare_across_clusters(c, slot);
	if (!near(before->reading.running, after->reading.running, tolerance))
		return "time_running differs";
	if (!near(before->reading.count, after->reading.count, count_tolerance(c, slot)))
		return "a count differs";
	/* QEMU's interrupts for event counters come millions of events late. */
	if (!near(before->samples, after->samples, 2 + tolerance / MILLION + before->samples / 2))
		return "the number of samples differs";
	return NULL;
}

static void note_reset(struct comparison *c, unsigned int slots)
{
	for (unsigned int i = 0; i < NR_SLOTS; i++) {
		if (!(slots & BIT(i)))
			continue;
		c->slots[i].last_read = 0;
		c->unanchored |= c->slots[i].event->attr.inherit ? BIT(i) : 0;
	}
}

static const char *compare_step(struct comparison *c, const struct step *step)
{
	const struct outcome *before = &c->before[c->step], *after = &c->after[c->step];
	struct history *slot = &c->slots[step->slot];
	bool is_read = step->action == DO_READ && !after->error;
	const char *harm = NULL;

	if (step->action == DO_OPEN) {
		harm = compare_open(c, step);
		slot->last_read = slot->opened == c->step ? c->step : slot->last_read;
		return harm;
	}
	if (step->action == DO_FORK || step->action == DO_THREADS || step->action == DO_EXEC)
		c->last_clone = c->step;
	if (step->action == DO_MIGRATE && c->cpu != (int)step->amount) {
		c->cpu = step->amount;
		c->last_move = c->step;
	}
	if (step->action == DO_RESET && !after->error)
		note_reset(c, step->amount ? after->group : BIT(step->slot));
	if (is_read) {
		harm = check_pace(c, slot);
		slot->last_read = c->step;
	}
	if (harm || !acts_on_event(step->action) || (c->parted & BIT(step->slot)))
		return harm;

	/* Which of too many pinned events lose is nowhere promised. */
	if (before->error != after->error)
		return (before->contested || after->contested) &&
		       before->error + after->error == ENODATA ? NULL : "a call has another result";
	return is_read ? compare_reads(c, step->slot) : NULL;
}

struct difference runs_compare(const struct program *program, const struct run *before,
			       const struct run *after)
{
	struct comparison c = { before->of, after->of, .cpu = machine.cpus[0] };

	if (before->status || after->status)
		return (struct difference) { "the program died", NR_STEPS - 1 };
	for (; c.step < NR_STEPS; c.step++) {
		const struct step *step = &program->steps[c.step];
		enum set_verdict set = after->of[c.step].set;
		const char *harm;

		sets_checked += set == SET_RIGHT;
		if (set == SET_LOST)
			return (struct difference) { "a set is lost needlessly", c.step };
		if (set == SET_WRONG)
			return (struct difference) { "a set has the wrong count", c.step };
		if (step->action != DO_OPEN && !acts_on_event(step->action) &&
		    before->of[c.step].error != after->of[c.step].error) {
			if (after->of[c.step].error)
				return (struct difference) { "a fork fails", c.step };
			/* The runs have done different work, and have no more to compare. */
			improvements[CLONES]++;
			break;
		}
		harm = compare_step(&c, step);
		if (harm)
			return (struct difference) { harm, c.step };
	}
	return (struct difference) {};
}

/* Returns how many counts have been checked. */
u64 comparisons_report(void)
{
	note("%llu counts compared, %llu checked against their time, %llu right by the page",
	     counts_compared, counts_timed, pages_compared);
	note("%llu steps with a set from the device, whose counts were right", sets_checked);
	for (enum improvement each = NO_IMPROVEMENT + 1; each < NR_IMPROVEMENTS; each++)
		if (improvements[each])
			note("%llu times: %s", improvements[each], reasons[each]);
	return counts_compared + counts_timed;
}
