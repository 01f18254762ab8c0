// SPDX-License-Identifier: GPL-2.0-only
/*
 * The life of a thread that has counters of its own.
 *
 * A thread is attached to its task by its first set or loan, or by the fork of
 * a thread that has a loan. For as long as it is attached it holds the module,
 * since the scheduler has a pointer to our code.
 *
 * It is retired when it exits, and as soon as it has nothing left. The task's
 * list of notifiers has no lock, so that is possible in three states only: in
 * our own code on the task's behalf, while the task is asleep, and in an
 * interrupt that has found it at EL0.
 *
 * Exit, exec and fork reach us through tracepoints, which cannot sleep. They
 * leave whatever has to be freed to a worker, the "janitor".
 */

#include <linux/binfmts.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <asm/irq_regs.h>

#include "../access/watch.h"
#include "../counters/own.h"
#include "../internals/demand.h"
#include "../internals/scheduler.h"
#include "../internals/tracepoint.h"
#include "reserve.h"
#include "thread.h"

/* The janitor waits this long, so that an exit wakes no worker and many share one visit. */
#define CHORE_DELAY	(HZ / 50)

/* The lock covers the list, and each thread's retired flag. */
static DEFINE_RAW_SPINLOCK(chores_lock);
static LIST_HEAD(chores);

static void do_chores(struct work_struct *work);
static DECLARE_DELAYED_WORK(janitor, do_chores);

static int start_following(void);
static void stop_following(void);
static int start_inheriting(void);
static void stop_inheriting(void);

/* Each thread has a reference on the first, and each loan on the second. */
static DEFINE_EL0PMU_DEMAND(following, start_following, stop_following);
static DEFINE_EL0PMU_DEMAND(inheriting, start_inheriting, stop_inheriting);

void el0pmu_account_put(struct el0pmu_account *account)
{
	/* The last user may be an exiting thread, which must not enter the allocator. */
	if (refcount_dec_and_test(&account->users))
		kfree_rcu(account, rcu);
}

static struct el0pmu_account *account_of(const struct el0pmu_loan *loan)
{
	return container_of(loan->lost_time, struct el0pmu_account, lost_time);
}

/**
 * el0pmu_loan_get() - take the references that one thread's loan needs
 * @loan: the loan. For one of the PMU, the caller registers the owner.
 *
 * Context: may sleep, unless the caller has a loan already.
 * Return: 0 or a negative error.
 */
int el0pmu_loan_get(const struct el0pmu_loan *loan)
{
	int err = el0pmu_demand_get(&inheriting);

	if (!err)
		refcount_inc(&account_of(loan)->users);
	return err;
}

/**
 * el0pmu_loan_put() - undo el0pmu_loan_get(); takes no lock
 * @loan: the loan, or one of no kind
 */
void el0pmu_loan_put(const struct el0pmu_loan *loan)
{
	if (loan->kind) {
		el0pmu_account_put(account_of(loan));
		el0pmu_demand_put(&inheriting);
	}
}

/**
 * el0pmu_thread_current() - find the calling thread's state
 *
 * Context: with el0pmu_threads_lock, or with preemption off. Otherwise the
 * janitor could retire the thread while it sleeps.
 * Return: the state, or NULL if it has none.
 */
struct el0pmu_thread *el0pmu_thread_current(void)
{
	struct el0pmu_notifier *notifier;

	preempt_disable();
	notifier = el0pmu_notifier_find(&el0pmu_upcalls.switches);
	preempt_enable();
	return notifier ? container_of(notifier, struct el0pmu_thread, notifier) : NULL;
}

/* The caller has taken the reference on following, and has preemption off. */
static void attach(struct el0pmu_thread *thread, struct task_struct *task)
{
	el0pmu_sets_init(&thread->sets, task);
	thread->task = get_task_struct(task);
	INIT_LIST_HEAD(&thread->views);
	INIT_LIST_HEAD(&thread->chores);
	__module_get(THIS_MODULE);
	el0pmu_notifier_add(&thread->notifier, &el0pmu_upcalls.switches, task);
}

/**
 * el0pmu_thread_get_current() - find the calling thread's state, or give it an empty one
 *
 * The caller ends with el0pmu_thread_put_if_empty(), under the same lock.
 *
 * Return: the state, or an ERR_PTR().
 */
struct el0pmu_thread *el0pmu_thread_get_current(void)
{
	struct el0pmu_thread *thread = el0pmu_thread_current();
	int err;

	lockdep_assert_held(&el0pmu_threads_lock);
	if (thread)
		return thread;

	thread = kzalloc(sizeof(*thread), GFP_KERNEL_ACCOUNT);
	err = thread ? el0pmu_demand_get(&following) : -ENOMEM;
	if (err) {
		kfree(thread);
		return ERR_PTR(err);
	}

	preempt_disable();
	attach(thread, current);
	preempt_enable();
	return thread;
}

static void queue_chore(struct el0pmu_thread *thread, bool retired)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&chores_lock, flags);
	thread->retired |= retired;
	list_move_tail(&thread->chores, &chores);
	raw_spin_unlock_irqrestore(&chores_lock, flags);
	queue_delayed_work(system_power_efficient_wq, &janitor, CHORE_DELAY);
}

/* The thread is on no CPU's hardware, and the task is in one of the three states. */
static void detach(struct el0pmu_thread *thread)
{
	el0pmu_notifier_remove(&thread->notifier);
	el0pmu_demand_put(&following);
}

static void free_thread(struct el0pmu_thread *thread)
{
	el0pmu_views_free_ended(thread);
	raw_spin_lock_irq(&chores_lock);
	list_del(&thread->chores);
	raw_spin_unlock_irq(&chores_lock);
	put_task_struct(thread->task);
	kfree_rcu(thread, rcu);
}

/**
 * struct attempt - a try at retiring an empty thread from outside
 * @thread: the thread
 * @done: it has been detached by this attempt
 */
struct attempt {
	struct el0pmu_thread *thread;
	bool done;
};

static void detach_unless_retired(void *argument)
{
	struct attempt *attempt = argument;

	/* The task is not running, or is interrupted, so it cannot be retiring itself now. */
	attempt->done = !attempt->thread->retired;
	if (attempt->done)
		detach(attempt->thread);
}

static void detach_if_at_el0(void *argument)
{
	struct attempt *attempt = argument;
	struct pt_regs *regs = get_irq_regs();

	if (current == attempt->thread->task && regs && user_mode(regs))
		detach_unless_retired(attempt);
}

/**
 * el0pmu_thread_put_if_empty() - retire and free a thread if it has nothing left
 * @thread: the calling thread or any other, which has been laid out since it changed
 *
 * The caller holds the module in some other way, or is the janitor.
 */
void el0pmu_thread_put_if_empty(struct el0pmu_thread *thread)
{
	struct attempt attempt = { thread };

	lockdep_assert_held(&el0pmu_threads_lock);
	if (!el0pmu_sets_are_empty(&thread->sets))
		return;

	if (thread->task == current) {
		preempt_disable();
		detach_unless_retired(&attempt);
		preempt_enable();
	} else if (!el0pmu_task_call_if_asleep(thread->task, detach_unless_retired, &attempt)) {
		el0pmu_task_call_on_cpu(thread->task, detach_if_at_el0, &attempt);
	}

	if (attempt.done) {
		free_thread(thread);
		module_put(THIS_MODULE);
	} else {
		queue_chore(thread, false);
	}
}

static void do_chores(struct work_struct *work)
{
	struct el0pmu_thread *thread;
	LIST_HEAD(batch);
	bool retired;

	mutex_lock(&el0pmu_threads_lock);
	raw_spin_lock_irq(&chores_lock);
	list_splice_init(&chores, &batch);
	while ((thread = list_first_entry_or_null(&batch, struct el0pmu_thread, chores))) {
		list_del_init(&thread->chores);
		retired = thread->retired;
		raw_spin_unlock_irq(&chores_lock);

		if (retired) {
			free_thread(thread);
		} else {
			el0pmu_views_free_ended(thread);
			el0pmu_thread_put_if_empty(thread);
		}
		raw_spin_lock_irq(&chores_lock);
	}
	raw_spin_unlock_irq(&chores_lock);
	mutex_unlock(&el0pmu_threads_lock);
}

/* Ends the calling thread's sets, and its loan too unless it keeps that. Preemption is off. */
static void end_current(struct el0pmu_thread *thread, bool keeps_loan)
{
	static const struct el0pmu_loan no_loan;
	struct el0pmu_cpu *cpu = el0pmu_this_cpu();
	struct el0pmu_loan loan;
	unsigned long flags;

	local_irq_save(flags);
	el0pmu_thread_leave(cpu);
	el0pmu_sets_remove_all(&thread->sets);
	loan = thread->sets.loan;
	if (keeps_loan && loan.kind) {
		el0pmu_thread_lay_out(cpu, &thread->sets, false);
		local_irq_restore(flags);
		queue_chore(thread, false);
		return;
	}

	el0pmu_sets_lend(&thread->sets, &no_loan, NULL);
	detach(thread);
	local_irq_restore(flags);

	if (loan.kind == EL0PMU_LOAN_OF_PMU)
		el0pmu_own_unregister();
	el0pmu_loan_put(&loan);

	/*
	 * The module is let go here, and not by the janitor, so that an rmmod
	 * can follow the thread's end at once. It waits for the janitor, and for
	 * this probe to return.
	 */
	queue_chore(thread, true);
	module_put(THIS_MODULE);
}

static void end_if_followed(bool keeps_loan)
{
	struct el0pmu_thread *thread;

	/* Newer kernels leave preemption on in a probe. */
	preempt_disable();
	thread = el0pmu_thread_current();
	if (thread)
		end_current(thread, keeps_loan);
	preempt_enable();
}

static void on_exit(void *data, EL0PMU_EXIT_PROTO)
{
	end_if_followed(false);
}

/*
 * The views went with the old address space. A loan ends where perf ends a
 * task's events: if the new program has privileges, or its user may not read it.
 */
static void on_exec(void *data, struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm)
{
	end_if_followed(!bprm->secureexec && !(bprm->interp_flags & BINPRM_FLAGS_ENFORCE_NONDUMP));
}

/* The child has not run yet, and the fork can no longer fail. */
static void pass_loan_on(const struct el0pmu_loan *parents, struct task_struct *child)
{
	struct el0pmu_thread *heir = el0pmu_reserve_take();
	struct el0pmu_loan loan = *parents;

	if (!heir) {
		atomic64_inc(loan.lost_time);
		return;
	}

	/* The parent has references on both hooks, so neither call sleeps or fails. */
	el0pmu_demand_get(&following);
	el0pmu_loan_get(&loan);

	loan.cycles = 0;
	if (loan.kind == EL0PMU_LOAN_OF_PMU)
		el0pmu_own_register_heir(&heir->sets.image, loan.type);
	el0pmu_sets_lend(&heir->sets, &loan, NULL);
	attach(heir, child);
}

static void on_fork(void *data, EL0PMU_NEWTASK_PROTO)
{
	struct el0pmu_thread *parent;

	preempt_disable();
	parent = el0pmu_thread_current();
	if (parent && parent->sets.loan.kind)
		pass_loan_on(&parent->sets.loan, child);
	preempt_enable();
}

static struct el0pmu_probe ending_probes[] = {
	{ "sched_process_exit", on_exit },
	{ "sched_process_exec", on_exec },
};

static struct el0pmu_probe fork_probe = { "task_newtask", on_fork };

static int start_following(void)
{
	int err = el0pmu_watch_get(EL0PMU_WATCH_CROSS_CALLS, true);

	if (err)
		return err;

	err = el0pmu_probes_attach(ending_probes, ARRAY_SIZE(ending_probes));
	if (err)
		goto put_watch;

	err = el0pmu_switches_follow();
	if (err)
		goto detach_probes;

	el0pmu_armpmu_get();
	return 0;

detach_probes:
	el0pmu_probes_detach(ending_probes, ARRAY_SIZE(ending_probes));
put_watch:
	el0pmu_watch_put(EL0PMU_WATCH_CROSS_CALLS);
	return err;
}

static void stop_following(void)
{
	/* The last thread may have left its counters parked. */
	on_each_cpu(el0pmu_upcalls.tidy, NULL, true);
	el0pmu_armpmu_put();
	el0pmu_switches_unfollow();
	el0pmu_probes_detach(ending_probes, ARRAY_SIZE(ending_probes));
	el0pmu_watch_put(EL0PMU_WATCH_CROSS_CALLS);
}

static int start_inheriting(void)
{
	int err = el0pmu_probes_attach(&fork_probe, 1);

	if (!err)
		el0pmu_reserve_fill();
	return err;
}

static void stop_inheriting(void)
{
	el0pmu_probes_detach(&fork_probe, 1);
	el0pmu_reserve_drain();
}

/**
 * el0pmu_threads_exit() - free the retired threads, and take the hooks out
 *
 * No thread is attached, or the module could not be going.
 */
void el0pmu_threads_exit(void)
{
	flush_delayed_work(&janitor);
	el0pmu_demand_flush(&inheriting);
	el0pmu_demand_flush(&following);
}
