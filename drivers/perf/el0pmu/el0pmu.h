/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The driver's state, and the interfaces between its files.
 *
 * There are no locks on the counting paths. A &struct el0pmu_cpu is changed
 * only on its own CPU, with interrupts off, and while it is held (see
 * el0pmu_cpu_hold()), which keeps out a pseudo-NMI.
 *
 * Our use of &struct hw_perf_event:
 *	idx			the counter, or -1
 *	config_base, config	the type register in the host and in a guest
 *	event_base		the raw value last read or loaded. prev_count is
 *				the same, but the host overwrites that.
 *	event_base_rdpmc	a mask of &enum el0pmu_role
 *	last_tag, last_cpu	see papi.h
 */
#ifndef EL0PMU_H
#define EL0PMU_H

#undef pr_fmt
#define pr_fmt(fmt) "el0pmu: " fmt

#include <linux/workqueue.h>

#include "regs.h"

/* The two drivers that want counters. */
enum el0pmu_side {
	EL0PMU_NEITHER,
	EL0PMU_US,
	EL0PMU_HOST,
};

/**
 * struct el0pmu_cpu - one CPU's PMU
 * @depth: how many times it is held
 * @masked: overflow interrupts put off until it is released
 * @claimed: the counters that our events have
 * @wanted: those of @claimed that run whenever it is not held
 * @unpausable: the counter of global_cycles, which a pause leaves running
 * @used: the slots in use by either driver: the host's mask, or @alone_used
 * @slots: the event in each slot: the host's array, or @alone_slots
 * @host: the kernel's PMU for this CPU, or NULL when we stand alone
 * @owner: the event that has the whole PMU, or NULL
 * @waiting: pinned events that were promised a counter and have none yet
 * @online: between our hotplug callbacks; see el0pmu_cpu_serves()
 * @commit_owed: an inner hold has left its commit to the outermost
 * @in_guest: KVM is running a guest
 * @displaced: a cycles event was moved off the cycle counter, and should return
 * @borrowed_at: the cycle counter when a bare reader's event took it
 * @global: the event behind global_cycles, while that is on
 * @granted: what we have left, or KVM may restore, in PMUSERENR_EL0
 * @access_stale: somebody else may have written PMUSERENR_EL0 since
 * @host_grants: the host last set PMUSERENR_EL0 to allow reads
 * @process_reads: the running task's process has mapped a per-CPU event
 * @reader: the context whose events give the running task access, or NULL
 * @leftovers: free counters that count as blank only because @reader left them
 * @harmless_call: a cross-call that was seen to leave PMUSERENR_EL0 alone
 * @interrupted: the overflow handler has run since a cross-call was last checked
 * @retrying_access: @access_irq_work is running, and must not queue itself
 * @access_irq_work: rewrites PMUSERENR_EL0 once KVM has given it back
 * @access_work: the same, after forcing a vCPU thread off the CPU
 * @winner: the side that the queued handover favours
 * @refused: the side whose flexible events are turned away for the moment
 * @handing_over: a handover is running
 * @handover: has the core schedule both sides' flexible events again
 * @caps: what the hardware can do
 * @regs: the register shadows
 * @fold_timer: rewinds 32-bit counters where there is no interrupt
 * @suspended: the counters to restart after a power-down, when we stand alone
 * @suspended_owner: the owner to bring back after a power-down
 * @alone_used: stands in for the host's mask
 * @alone_slots: stands in for the host's array
 */
struct el0pmu_cpu {
	unsigned int depth;
	u64 masked;
	u32 claimed;
	u32 wanted;
	u32 unpausable;
	unsigned long *used;
	struct perf_event **slots;
	struct pmu *host;
	struct perf_event *owner;
	struct list_head waiting;
	bool online;
	bool commit_owed;
	bool in_guest;
	bool displaced;
	s64 borrowed_at;
	struct perf_event *global;

	u32 granted;
	bool access_stale;
	bool host_grants;
	bool process_reads;
	struct perf_event_context *reader;
	u32 leftovers;
	smp_call_func_t harmless_call;
	bool interrupted;
	bool retrying_access;
	struct irq_work access_irq_work;
	struct work_struct access_work;

	enum el0pmu_side winner;
	enum el0pmu_side refused;
	bool handing_over;
	struct irq_work handover;

	struct el0pmu_caps caps;
	struct el0pmu_regs regs;

	struct hrtimer fold_timer;
	u32 suspended;
	struct perf_event *suspended_owner;
	unsigned long alone_used;
	struct perf_event *alone_slots[EL0PMU_MAX_COUNTERS];
};

DECLARE_PER_CPU(struct el0pmu_cpu, el0pmu_cpus);
extern struct el0pmu_machine el0pmu_machine;

/* The host calls our counter operations through to_arm_pmu(event->pmu). */
#ifdef CONFIG_ARM_PMU
extern struct arm_pmu el0pmu_arm_pmu;
#define el0pmu_pmu	(el0pmu_arm_pmu.pmu)
#else
extern struct pmu el0pmu_pmu;
#endif

static inline struct el0pmu_cpu *el0pmu_this_cpu(void)
{
	return this_cpu_ptr(&el0pmu_cpus);
}

/*
 * Without the scheduler's push at hotplug (5.11), user tasks go on running after
 * our last callback, until the CPU dies. They never run before our first.
 */
static inline bool el0pmu_cpu_serves(const struct el0pmu_cpu *cpu, const struct task_struct *task)
{
	return likely(cpu->online) || (cpu->caps.counters && !(task->flags & PF_KTHREAD));
}

static inline bool el0pmu_is_ours(const struct perf_event *event)
{
	return event->pmu == &el0pmu_pmu;
}

static inline u32 el0pmu_roles(const struct perf_event *event)
{
	return event->hw.event_base_rdpmc;
}

/* A per-CPU rdpmc event has no task: it grants access to the processes that map it. */
static inline bool el0pmu_grants_by_mapping(const struct perf_event *event)
{
	return (el0pmu_roles(event) & EL0PMU_READER) && !event->hw.target;
}

static inline bool el0pmu_is_pinned(const struct perf_event *event)
{
	return event->group_leader->attr.pinned;
}

/* The counters that either driver has. Bit 32 is the instruction counter. */
static inline u64 el0pmu_busy_counters(const struct el0pmu_cpu *cpu)
{
	return el0pmu_slots_to_counters(*cpu->used);
}

static inline u32 el0pmu_free_counters(const struct el0pmu_cpu *cpu)
{
	return cpu->caps.counters & ~el0pmu_busy_counters(cpu);
}

/*
 * Our events keep to the counters that every CPU has. A reader can migrate after
 * loading the index, and an mrs of a counter that is not there is undefined.
 */
static inline u32 el0pmu_claimable_counters(const struct el0pmu_cpu *cpu)
{
	return el0pmu_machine.every.counters & ~el0pmu_busy_counters(cpu);
}

static inline u64 el0pmu_host_counters(const struct el0pmu_cpu *cpu)
{
	return el0pmu_busy_counters(cpu) & ~(u64)cpu->claimed;
}

static inline struct perf_event *el0pmu_event_on(const struct el0pmu_cpu *cpu, unsigned int counter)
{
	return cpu->slots[el0pmu_slot(counter)];
}

/* main.c */
#ifdef CONFIG_EL0PMU_FAULT_INJECTION
int el0pmu_injected_error(void);
#else
static inline int el0pmu_injected_error(void)
{
	return 0;
}
#endif

/* cpu.c */
int el0pmu_cpus_probe(void);
int el0pmu_cpus_attach(void);
void el0pmu_cpus_detach(void);
void el0pmu_cpu_tidy(void *unused);
void el0pmu_cpu_commit(struct el0pmu_cpu *cpu);

/**
 * el0pmu_cpu_hold() - begin a change of this CPU's state; holds nest
 * @cpu: this CPU, with interrupts off
 *
 * An overflow that arrives as an NMI from here on masks itself and returns.
 */
static inline void el0pmu_cpu_hold(struct el0pmu_cpu *cpu)
{
	cpu->depth++;
	barrier();
}

/**
 * el0pmu_cpu_pause() - hold the CPU and stop our counters, all at one instant
 * @cpu: this CPU, with interrupts off
 */
static inline void el0pmu_cpu_pause(struct el0pmu_cpu *cpu)
{
	el0pmu_cpu_hold(cpu);
	el0pmu_regs_disable(&cpu->regs, ~cpu->unpausable);
}

/**
 * el0pmu_cpu_drop() - end a hold that changed nothing
 * @cpu: this CPU
 */
static inline void el0pmu_cpu_drop(struct el0pmu_cpu *cpu)
{
	barrier();
	cpu->depth--;
	/* An NMI before the decrement shows in masked. One after it runs in full. */
	barrier();
	if (unlikely(cpu->masked) && !cpu->depth)
		write_sysreg(xchg_relaxed(&cpu->masked, 0), pmintenset_el1);
}

/**
 * el0pmu_cpu_release() - end a hold or a pause; the outermost updates the hardware
 * @cpu: this CPU
 */
static inline void el0pmu_cpu_release(struct el0pmu_cpu *cpu)
{
	if (cpu->depth == 1)
		el0pmu_cpu_commit(cpu);
	else
		cpu->commit_owed = true;
	el0pmu_cpu_drop(cpu);
}

/* counter.c */
int el0pmu_counter_claim(struct el0pmu_cpu *cpu, struct perf_event *event);
int el0pmu_counter_add(struct el0pmu_cpu *cpu, struct perf_event *event, bool start);
void el0pmu_counter_free(struct el0pmu_cpu *cpu, struct perf_event *event);
void el0pmu_counter_start(struct el0pmu_cpu *cpu, struct perf_event *event);
void el0pmu_counter_stop(struct el0pmu_cpu *cpu, struct perf_event *event);
void el0pmu_counter_refresh(struct perf_event *event);
s64 el0pmu_counter_read(struct el0pmu_cpu *cpu, struct perf_event *event);
void el0pmu_counter_load(struct el0pmu_cpu *cpu, struct perf_event *event);
void el0pmu_counter_arm(struct el0pmu_cpu *cpu, struct perf_event *event);
void el0pmu_counter_switch_world(struct el0pmu_cpu *cpu, bool in_guest);

/* turns.c */
void el0pmu_turns_init(struct el0pmu_cpu *cpu);
bool el0pmu_turns_admit(struct el0pmu_cpu *cpu, struct perf_event *event);
int el0pmu_turns_contend(struct el0pmu_cpu *cpu, struct perf_event *event);
bool el0pmu_turns_give_way(struct el0pmu_cpu *cpu);
void el0pmu_turns_serve_waiting(struct el0pmu_cpu *cpu);
void el0pmu_turns_hand_over(struct el0pmu_cpu *cpu, enum el0pmu_side winner);
u64 el0pmu_turns_pinned_counters(struct el0pmu_cpu *cpu, bool cpu_wide_only);

/* pmu.c */
int el0pmu_pmu_register(void);
void el0pmu_pmu_unregister(void);

/* event.c */
void el0pmu_events_allow(bool allow);
int el0pmu_event_init(struct perf_event *event);
bool el0pmu_serves_generic(struct perf_event *event);
void el0pmu_event_configure(struct perf_event *event, const struct el0pmu_config *config);

/* page.c */
void el0pmu_page_mapped(struct perf_event *event);
void el0pmu_page_describe(struct perf_event *event);
void el0pmu_page_switch_out(struct perf_event *event);

/* access.c */
void el0pmu_access_init(struct el0pmu_cpu *cpu);
bool el0pmu_access_permitted(u32 roles);
void el0pmu_access_sync(struct el0pmu_cpu *cpu);
void el0pmu_access_restore(void);
void el0pmu_access_review(void *unused);
void el0pmu_access_revoke(struct perf_event_context *ctx);
bool el0pmu_in_vcpu_thread(void);

/* process.c */
void el0pmu_process_map(const struct perf_event *event, struct mm_struct *mm);
void el0pmu_process_unmap(const struct perf_event *event, struct mm_struct *mm);
bool el0pmu_process_reads(const struct task_struct *task);

/* probes.c. Each watch includes those before it. */
enum el0pmu_watch { EL0PMU_WATCH_NOTHING, EL0PMU_WATCH_CALLS, EL0PMU_WATCH_SWITCHES };

int el0pmu_probes_attach(void);
void el0pmu_probes_detach(void);
int el0pmu_watch_get(enum el0pmu_watch watch, bool may_attach);
void el0pmu_watch_put(enum el0pmu_watch watch);

/* own.c */
extern atomic_t el0pmu_owners;
int el0pmu_own_init(struct perf_event *event);
void el0pmu_own_destroy(struct perf_event *event);
void el0pmu_own_enter(struct el0pmu_cpu *cpu, struct perf_event *event);
void el0pmu_own_leave(struct el0pmu_cpu *cpu);

/* global.c */
int el0pmu_global_init(void);
void el0pmu_global_exit(void);
bool el0pmu_global_enabled(void);
void el0pmu_global_apply(struct el0pmu_cpu *cpu, const struct task_struct *task);

/* alone.c */
void el0pmu_alone_init(struct el0pmu_cpu *cpu);
void el0pmu_alone_reset(struct el0pmu_cpu *cpu);
void el0pmu_alone_start_folding(struct el0pmu_cpu *cpu);
void el0pmu_alone_power_down(struct el0pmu_cpu *cpu);
void el0pmu_alone_power_up(struct el0pmu_cpu *cpu);

/* sysctl.c */
int el0pmu_sysctl_init(void);
void el0pmu_sysctl_exit(void);

/* sysfs.c */
extern const struct attribute_group *el0pmu_attr_groups[];

#endif /* EL0PMU_H */
