// SPDX-License-Identifier: GPL-2.0-only
/* Making up programs, and printing them. */
#include <stdio.h>
#include <string.h>

#include "differential.h"
#include "lib/cgroup.h"
#include "lib/random.h"
#include "lib/task.h"

#define TIMES	(PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

#define ACTION_FACTS(NAME, weight, on_event) { #NAME, weight, on_event },
static const struct {
	const char *name;
	unsigned int weight;
	bool on_event;
} actions[] = { ACTIONS(ACTION_FACTS) };

enum trait {
	SOFTWARE, KERNEL_TYPE, QUIET, RDPMC, LONG, MEMBER, PINNED, EXCLUSIVE, INHERIT, DISABLED,
	ON_EXEC, WITH_KERNEL, SAMPLING, UNTIMED, GROUP_FORMAT, WITH_ID, BOUND, PER_CPU, PER_CGROUP,
	ODD, NR_TRAITS
};

/*
 * Each program has a style of its own, in which some traits and actions are common
 * and others absent. A fault that needs five things at once then turns up far
 * sooner than if all programs had the same odds.
 */
static struct {
	unsigned int percent[NR_TRAITS];
	unsigned int weights[NR_ACTIONS];
	unsigned int slots;
} style;

/* What each slot holds, if every open succeeds. */
static const struct event *slots[NR_SLOTS];

bool acts_on_event(enum action action)
{
	return actions[action].on_event;
}

static void choose_style(void)
{
	static const enum trait rare[] = { QUIET, LONG, EXCLUSIVE, PER_CPU, PER_CGROUP, ODD };

	for (enum trait trait = 0; trait < NR_TRAITS; trait++)
		style.percent[trait] = random_percent();
	for (unsigned int i = 0; i < sizeof(rare) / sizeof(*rare); i++)
		style.percent[rare[i]] = one_in(2) ? 0 : style.percent[rare[i]] / 2;
	style.percent[SOFTWARE] /= 2;
	style.percent[RDPMC] = 25 + random_below(76);

	for (enum action action = 0; action < NR_ACTIONS; action++)
		style.weights[action] = actions[action].weight *
					(actions[action].weight < 5 ? random_below(2) : 1);
	style.weights[DO_WRAP] *= one_in(4) ? 4 : 1;
	style.slots = 1 + random_below(NR_SLOTS);

	/*
	 * With or without the module, a pinned cgroup event that finds no counter can
	 * leave the perf core's PMU disabled until reboot. So there must be room for it.
	 */
	if (style.percent[PER_CGROUP] && style.percent[PINNED]) {
		style.percent[EXCLUSIVE] = 0;
		style.percent[LONG] = 0;
		if (style.slots > machine.counters)
			style.percent[PER_CGROUP] = 0;
	}
}

static bool has(enum trait trait)
{
	return random_below(100) < style.percent[trait];
}

static void choose_software(struct event *event)
{
	static const u64 configs[] = {
		PERF_COUNT_SW_TASK_CLOCK, PERF_COUNT_SW_CPU_CLOCK, PERF_COUNT_SW_DUMMY,
	};

	event->attr.type = PERF_TYPE_SOFTWARE;
	event->attr.config = random_of(configs);
	event->steady = event->attr.config != PERF_COUNT_SW_DUMMY;
}

static void choose_hardware(struct event *event)
{
	static const struct kind {
		unsigned int type;
		u64 config;
	} steady[] = {
		{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
		{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
		{ PERF_TYPE_RAW, CYCLES },
		{ PERF_TYPE_RAW, INSTRUCTIONS },
	}, quiet[] = {
		{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
		{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES },
		{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_MAX },
		{ PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D },
		{ PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_NODE },
		{ PERF_TYPE_RAW, EVENT_l1d_cache },
		{ PERF_TYPE_RAW, 0xc0 },
	};
	struct perf_event_attr *attr = &event->attr;
	int kernel_type = host_type(random_cpu());
	struct kind kind;

	event->steady = !has(QUIET);
	kind = event->steady ? random_of(steady) : random_of(quiet);
	attr->type = kind.type;
	attr->config = kind.config;
	if (has(KERNEL_TYPE) && kind.type == PERF_TYPE_RAW && kernel_type >= 0)
		attr->type = kernel_type;
	if (has(RDPMC))
		attr->config1 = EL0PMU_RDPMC;
	/* Unless it heeds rdpmc, the kernel's driver chains a long event, and QEMU cannot. */
	if (has(LONG) && attr->config1 && machine_has(NEED_HOST_RDPMC))
		attr->config1 |= EL0PMU_LONG;
}

static void make_odd(struct event *event)
{
	unsigned int oddity = random_below(5);

	event->odd = true;
	event->attr.exclude_idle = oddity == 0;
	event->attr.precise_ip = oddity == 1;
	event->attr.config1 |= oddity == 2 ? BIT(40) : 0;
	event->attr.config2 = oddity == 3;
	event->attr.exclude_user = oddity == 4;
	event->steady &= !event->attr.exclude_user || !is_hardware(event);
}

static void choose_place(struct event *event)
{
	int slot = random_below(style.slots);
	const struct event *leader = slots[slot];

	if (leader && leader->leader != NO_LEADER) {
		slot = leader->leader;
		leader = slots[slot];
	}
	if (leader && has(MEMBER)) {
		event->leader = slot;
		event->target = leader->target;
		event->cpu = leader->cpu;
		event->cgroup = leader->cgroup;
		event->attr.inherit = leader->attr.inherit;
		return;
	}

	event->leader = NO_LEADER;
	event->target = has(PER_CGROUP) ? CGROUP : has(PER_CPU) ? CPU : TASK;
	event->cpu = event->target != TASK || (has(BOUND) && one_in(2)) ? random_cpu() : -1;
	event->cgroup = random_below(NR_CGROUPS);
	event->attr.inherit = has(INHERIT);
	event->attr.pinned = has(PINNED);
	event->attr.exclusive = has(EXCLUSIVE);
}

static u64 random_period(void)
{
	return 2 * MILLION + random_below(6 * MILLION);
}

static void choose_event(struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	attr->size = sizeof(*attr);
	if (has(SOFTWARE))
		choose_software(event);
	else
		choose_hardware(event);
	choose_place(event);
	attr->disabled = has(DISABLED) && one_in(2);
	attr->enable_on_exec = attr->disabled && has(ON_EXEC);
	attr->exclude_kernel = !has(WITH_KERNEL);
	attr->exclude_hv = attr->exclude_kernel;
	attr->exclude_guest = one_in(2);
	attr->read_format = has(UNTIMED) ? 0 : TIMES;
	attr->read_format |= has(GROUP_FORMAT) ? PERF_FORMAT_GROUP : 0;
	attr->read_format |= has(WITH_ID) && one_in(2) ? PERF_FORMAT_ID : 0;
	if (has(SAMPLING) && one_in(2)) {
		attr->sample_period = random_period();
		attr->sample_type = PERF_SAMPLE_IP;
	}
	if (has(ODD))
		make_odd(event);
}

static u64 choose_amount(enum action action)
{
	switch (action) {
	case DO_ENABLE:
	case DO_DISABLE:
	case DO_RESET:
		return one_in(3) ? PERF_IOC_FLAG_GROUP : 0;
	case DO_SET_PERIOD:
		return random_period();
	case DO_SPIN:
	case DO_FORK:
	case DO_THREADS:
		return (1 + random_below(one_in(8) ? 200 : 20)) * MILLION;
	case DO_WRAP:
		/* Drivers start a 32-bit counter half way, so either of these wraps it. */
		return one_in(2) ? PAST_2_32 : PAST_2_32 / 2;
	case DO_MIGRATE:
		return random_cpu();
	case DO_JOIN_CGROUP:
		return random_below(NR_CGROUPS);
	case DO_TOGGLE_SET:
		return 1 + random_below(3);
	case DO_SWITCH_ALL:
	case DO_SET_SYSCTL:
		return !one_in(3);
	default:
		return 0;
	}
}

static void choose_step(struct step *step)
{
	step->action = random_weighted(style.weights, NR_ACTIONS);
	step->slot = random_below(style.slots);
	/* As a reader does. */
	if (step[-1].action == DO_OPEN && wants_rdpmc(&step[-1].event) && !one_in(4))
		*step = (struct step) { DO_MAP, step[-1].slot };
	if (acts_on_event(step->action) && !slots[step->slot])
		step->action = DO_OPEN;
	else if (step->action == DO_OPEN && slots[step->slot])
		step->action = DO_READ;
	step->amount = choose_amount(step->action);

	if (step->action == DO_OPEN) {
		choose_event(&step->event);
		slots[step->slot] = &step->event;
	} else if (step->action == DO_CLOSE) {
		slots[step->slot] = NULL;
	}
}

void program_generate(struct program *program, u64 seed)
{
	struct step *step = program->steps;

	*program = (struct program) { .seed = seed };
	memset(slots, 0, sizeof(slots));
	random_seed(seed);
	choose_style();

	*step++ = (struct step) { DO_SET_SYSCTL, .amount = choose_amount(DO_SET_SYSCTL) };
	if (style.percent[PER_CGROUP])
		*step++ = (struct step) { DO_JOIN_CGROUP };
	while (step < program->steps + NR_STEPS - style.slots)
		choose_step(step++);
	for (unsigned int slot = 0; slot < style.slots; slot++)
		*step++ = (struct step) { DO_READ, slot };
}

static void print_event(const struct event *event)
{
	static const char *const targets[] = { "task", "CPU", "cgroup" };
	const struct perf_event_attr *attr = &event->attr;

	note("      type %u config %#llx config1 %#llx config2 %llu read_format %#llx period %llu",
	     attr->type, attr->config, attr->config1, attr->config2, attr->read_format,
	     attr->sample_period);
#define FLAG(name) ((*attr).name ? " " #name : "")
	note("      %s, cgroup %u, cpu %d, leader %d:%s%s%s%s%s%s%s%s%s%s", targets[event->target],
	     event->cgroup, event->cpu, event->leader, FLAG(pinned), FLAG(exclusive), FLAG(inherit),
	     FLAG(disabled), FLAG(enable_on_exec), FLAG(exclude_user), FLAG(exclude_kernel),
	     FLAG(exclude_guest), FLAG(exclude_idle), FLAG(precise_ip));
}

static void print_outcome(const char *title, const struct step *step, const struct outcome *outcome)
{
#define VIEW_NAME(NAME) #NAME,
	static const char *const views[] = { VIEWS(VIEW_NAME) };

	if (outcome->error)
		note("      %s: %s", title, strerror(outcome->error));
	else if (step->action == DO_READ)
		note("      %s: count %llu enabled %llu running %llu samples %llu page %s%s", title,
		     outcome->reading.count, outcome->reading.enabled, outcome->reading.running,
		     outcome->samples, views[outcome->view], outcome->crowded ? ", crowded" : "");
}

void program_print_step(const struct program *program, unsigned int number,
			const struct run *before, const struct run *after)
{
	const struct step *step = &program->steps[number];
	const char *name = actions[step->action].name;

	if (step->action == DO_NOTHING)
		return;
	if (step->action == DO_OPEN || acts_on_event(step->action))
		note("  %2u: %s slot %u, %llu", number, name, step->slot, step->amount);
	else
		note("  %2u: %s %llu", number, name, step->amount);
	if (step->action == DO_OPEN)
		print_event(&step->event);
	print_outcome("without", step, &before->of[number]);
	print_outcome("with   ", step, &after->of[number]);
}
