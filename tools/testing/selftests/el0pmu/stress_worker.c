// SPDX-License-Identifier: GPL-2.0-only
/* The processes of the torture, and how they choose their operations. */
#include <linux/futex.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lib/task.h"
#include "stress.h"

/* An operation has one of the two functions. Only some are for a time without the module. */
static const struct operation {
	unsigned int weight;
	void (*on_event)(struct slot *slot);
	void (*on_task)(void);
	bool needs_module;
} operations[] = {
	{ 250,	check_count },
	{ 130,	close_slot },
	{ 130,	map_or_unmap },
	{ 30,	map_nonsense },
	{ 80,	enable },
	{ 40,	disable },
	{ 50,	reset },
	{ 20,	change_period },
	{ 130,	.on_task = check_access },
	{ 40,	.on_task = migrate },
	{ 8,	.on_task = change_cgroup },
	{ 60,	.on_task = pause_briefly },
	{ 8,	.on_task = fork_child },
	{ 6,	.on_task = start_thread },
	{ 1,	.on_task = exec_child },
	{ 20,	.on_task = start_or_end_sleeper },
	{ 30,	.on_task = wake_sleeper },
	{ 50,	.on_task = open_or_close_set, .needs_module = true },
	{ 120,	.on_task = check_set, .needs_module = true },
	{ 15,	.on_task = toggle_sleeping_set, .needs_module = true },
	{ 50,	.on_task = open_nonsense, .needs_module = true },
	{ 10,	.on_task = run_bare_child, .needs_module = true },
	{ 5,	.on_task = toggle_sleeping_owner, .needs_module = true },
};

#define NR_OPERATIONS	(sizeof(operations) / sizeof(*operations))

static unsigned int weights[NR_OPERATIONS], nr_slots;

/* A worker with habits leaves some operations out, and favours some rare ones. */
static void choose_weights(bool has_habits, bool with_module)
{
	for (unsigned int i = 0; i < NR_OPERATIONS; i++) {
		bool left_out = has_habits && operations[i].on_event != check_count && one_in(4);

		if (operations[i].needs_module && !with_module)
			left_out = true;
		weights[i] = left_out ? 0 : operations[i].weight;
		if (has_habits && weights[i] <= 50 && one_in(4))
			weights[i] *= 8;
	}
}

/* An operation that finds its slot empty fills it instead, if it @may_open. */
static void operate(bool may_open)
{
	const struct operation *operation = &operations[random_weighted(weights, NR_OPERATIONS)];
	struct slot *slot = &slots[random_below(nr_slots)];

	if (operation->on_task)
		operation->on_task();
	else if (slot->is_open)
		operation->on_event(slot);
	else if (may_open)
		open_slot(slot);
}

static void await_phase(enum phase phase)
{
	stress->waiting++;
	while (stress->phase < phase)
		syscall(SYS_futex, &stress->phase, FUTEX_WAIT, phase - 1, NULL);
}

static void close_events(bool only_ours)
{
	sleepers_disown();
	sets_close();
	for_each_slot(slot)
		if (slot->is_open && (slot->ours || !only_ours))
			close_slot(slot);
}

void worker_run(unsigned int number, u64 count)
{
	events_choose_style(number < machine.nr_cpus ? machine.cpus[number] : -1, false);
	choose_weights(one_in(2), true);
	nr_slots = one_in(2) ? NR_SLOTS : 1 + random_below(NR_SLOTS);
	if (count <= BRIEF_OPERATIONS) {
		nr_slots = 1 + random_below(2);
		if (one_in(2))
			open_nonsense();
	}
	for (int threads = random_below(4); threads; threads--)
		start_or_end_sleeper();
	for (u64 i = 0; i < count; i++) {
		operate(true);
		stress->operations++;
	}
	/* To exit with events open and mapped, and threads asleep, is one more thing to try. */
	if (one_in(4))
		_exit(0);

	close_events(true);
	await_phase(PHASE_LINGER);
	choose_weights(false, false);
	for (u64 i = 0; i < count / 8; i++)
		operate(false);

	close_events(false);
	await_phase(PHASE_EXIT);
	check_access();
	sleepers_end();
	_exit(0);
}

/* It uses the kernel's driver alone, all through the test. */
void onlooker_run(void)
{
	events_choose_style(-1, true);
	choose_weights(false, false);
	nr_slots = 2;
	for (;;) {
		operate(true);
		usleep(1000);
		check_access();
	}
}

/* It has no event and no permission, and keeps trying to read and to write on each CPU. */
void bystander_run(void)
{
	become_nobody();
	/* A change of user clears this. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		usleep(random_below(2000));
		check_access();
		migrate();
		check_access();
	}
}
