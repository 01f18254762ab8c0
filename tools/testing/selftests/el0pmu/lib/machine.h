/* SPDX-License-Identifier: GPL-2.0-only */
/* What the machine has, and which PMU is under test. */
#ifndef SELFTESTS_EL0PMU_MACHINE_H
#define SELFTESTS_EL0PMU_MACHINE_H

#include <sched.h>

#include <linux/el0pmu.h>
#include <linux/el0pmu_events.h>

#include "util.h"

#define PMU_DEVICES	"/sys/bus/event_source/devices"
#define PARAMETERS	"/sys/module/" EL0PMU_NAME "/parameters"
#define SCRAMBLER	"/sys/module/el0pmu_scramble/parameters"
#define SYSCTL(name)	"/proc/sys/kernel/" name
#define USER_ACCESS	SYSCTL("perf_user_access")

#define EVENT_NUMBER(name, number) EVENT_##name = (number),
enum { EL0PMU_COMMON_EVENTS(EVENT_NUMBER) };

#define CYCLES		EVENT_cpu_cycles
#define INSTRUCTIONS	EVENT_inst_retired

/* What a case can need: X(NAME, name for --require, reason for a skip). */
#define FEATURES(X)									\
	X(PMU, "pmu", "the PMU under test: is the module loaded?")			\
	X(EL0PMU, "el0pmu", "el0pmu as the PMU under test")				\
	X(HOST, "host", "el0pmu beside the kernel's driver")				\
	X(HOST_RDPMC, "host-rdpmc", "a kernel driver with EL0 access of its own")	\
	X(ALONE, "alone", "el0pmu without the kernel's driver")				\
	X(NO_PMU, "no-pmu", "a machine without a PMU, and --require no-pmu")		\
	X(COUNTERS, "counters", "two event counters that count instructions")		\
	X(CYCLE_COUNTER, "cycle-counter", "a cycle counter that is not avoided")	\
	X(EXACT, "exact", "QEMU with -icount shift=0 and one CPU")			\
	X(LEAN, "lean", "exact counts, and a kernel without costly debug options")	\
	X(SAMPLING, "sampling", "the PMU's interrupt")					\
	X(NO_SAMPLING, "no-sampling", "a PMU without an interrupt")			\
	X(THRESHOLDS, "thresholds", "FEAT_PMUv3_TH")					\
	X(SMP, "smp", "two CPUs")							\
	X(HOTPLUG, "hotplug", "a second CPU that can go offline")			\
	X(LATE_CPUS, "late-cpus", "a CPU that is still offline, as after maxcpus=1")	\
	X(CLUSTERS, "clusters", "two clusters, each with a PMU of its own")		\
	X(RELOAD, "reload", "--module, and a set-up in which it can be unloaded")	\
	X(KEPT, "kept", "el0pmu alone on a kernel before 6.2")				\
	X(SYSCTL, "sysctl", "kernel.perf_user_access")					\
	X(WATCHDOG, "watchdog", "perf's lockup detector, and --require watchdog")	\
	X(DEEP_IDLE, "deep-idle", "an idle state deeper than WFI")			\
	X(SCRAMBLER, "scrambler", "el0pmu_scramble.ko")					\
	X(SUSPEND, "suspend", "an RTC that wakes the machine, and --require suspend")	\
	X(THROWAWAY, "throwaway", "--require throwaway, as it upsets perf until reboot")	\
	X(USERNS, "userns", "user namespaces")						\
	X(CGROUPS, "cgroups", "perf events for cgroups")				\
	X(MIXED_FORK, "mixed-fork", "a kernel driver that inherits mixed groups")	\
	X(AARCH32, "aarch32", "32-bit tasks")						\
	X(KVM, "kvm", "/dev/kvm with a virtual PMU")

#define FEATURE_NUMBER(NAME, name, reason) FEATURE_##NAME,
enum { FEATURES(FEATURE_NUMBER) NR_FEATURES };

#define FEATURE_MASK(NAME, name, reason) NEED_##NAME = 1 << FEATURE_##NAME,
enum { NEED_NOTHING, FEATURES(FEATURE_MASK) };

/**
 * struct machine - facts found once, before the first case
 * @pmu: the name of the PMU under test
 * @module: the path of el0pmu.ko, or NULL
 * @type: the PMU's attr.type
 * @counters: event counters, without the cycle counter
 * @capacity: the most events that run at once: @counters, and mostly one for cycles
 * @work: the event that best measures spin(): instructions, or else cycles
 * @icount: QEMU runs one instruction in each cycle and each nanosecond
 * @features: the NEED_* that are met, among those that were asked about
 * @nr_cpus: how many CPUs are online and allowed
 * @cpus: their numbers. Each case starts bound to the first.
 */
struct machine {
	const char *pmu;
	const char *module;
	unsigned int type;
	unsigned int counters;
	unsigned int capacity;
	unsigned int work;
	bool icount;
	unsigned int features;
	unsigned int nr_cpus;
	int cpus[CPU_SETSIZE];
};

extern struct machine machine;

#define for_each_cpu(cpu) \
	for (int i_ = 0, cpu; i_ < (int)machine.nr_cpus && (cpu = machine.cpus[i_], 1); i_++)

void machine_probe(unsigned int wanted);
void machine_refresh(void);
const char *machine_lacks(unsigned int needs);

static inline bool machine_has(unsigned int needs)
{
	return !machine_lacks(needs);
}

/* A bound that is tight wherever the kernel's own work is small and known. */
#define if_lean(tight, loose) (machine_has(NEED_LEAN) ? (tight) : (loose))

const char *pmu_path(const char *file);
const char *alias_path(unsigned int event);
const char *cpu_online_path(int cpu);
int next_offline_cpu(int after);
int host_type(int cpu);
bool kernel_is_before(int major, int minor);
u64 pmu_interrupts(void);

#endif
