// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <glob.h>
#include <linux/kvm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "aarch32.h"
#include "counter.h"
#include "machine.h"
#include "settings.h"
#include "task.h"

#define FEATURE_TEXT(NAME, name, reason) { name, reason },
static const struct {
	const char *name, *reason;
} features[] = { FEATURES(FEATURE_TEXT) };

struct machine machine;

const char *pmu_path(const char *file)
{
	return path_of(PMU_DEVICES "/%s/%s", machine.pmu, file);
}

static bool is_el0pmu(void)
{
	return !strcmp(machine.pmu, EL0PMU_NAME);
}

#define ALIAS(name, number) { #name, number },
static const struct alias {
	const char *name;
	unsigned int event;
} aliases[] = { EL0PMU_COMMON_EVENTS(ALIAS) {} };

/* The file that the PMU has if it has @event, or NULL if that is no common event. */
const char *alias_path(unsigned int event)
{
	for (const struct alias *alias = aliases; alias->name; alias++)
		if (alias->event == event)
			return path_of(PMU_DEVICES "/%s/events/%s%s", machine.pmu,
				       is_el0pmu() ? EL0PMU_ALIAS_PREFIX : "", alias->name);
	return NULL;
}

const char *cpu_online_path(int cpu)
{
	return path_of("/sys/devices/system/cpu/cpu%d/online", cpu);
}

/* Returns -1 when there is none. */
int next_offline_cpu(int after)
{
	for (int cpu = after + 1; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++)
		if (file_exists(cpu_online_path(cpu)) && !file_number(cpu_online_path(cpu)))
			return cpu;
	return -1;
}

static bool cpu_list_has(const char *list, int cpu)
{
	for (char *end = (char *)list; *end; end += *end == ',') {
		long first = strtol(end, &end, 10);
		long last = *end == '-' ? strtol(end + 1, &end, 10) : first;

		if (first <= cpu && cpu <= last)
			return true;
	}
	return false;
}

static bool is_alone(void)
{
	return is_el0pmu() && !strcmp(file_text(pmu_path("caps/host")), "none");
}

/* The attr.type of the kernel's PMUv3 driver on @cpu, or -1. */
int host_type(int cpu)
{
	glob_t found = {};
	int type = -1;

	/* Where that driver has no PMU, el0pmu takes its name. */
	if (file_exists(pmu_path("type")) && is_alone())
		return -1;

	glob(PMU_DEVICES "/armv[89]*", 0, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		if (cpu_list_has(file_text(path_of("%s/cpus", found.gl_pathv[i])), cpu))
			type = file_number(path_of("%s/type", found.gl_pathv[i]));
	globfree(&found);
	return type;
}

/* Overflow interrupts since boot, on all CPUs. */
u64 pmu_interrupts(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char *line = NULL;
	u64 total = 0;
	size_t size;

	REQUIRE(file);
	while (getline(&line, &size, file) > 0) {
		char *next = strchr(line, ':'), *column = NULL;

		if (!strstr(line, "arm-pmu"))
			continue;
		for (next++; next != column; total += strtoull(column, &next, 10))
			column = next;
	}
	free(line);
	fclose(file);
	return total;
}

static void divide(u64 instructions)
{
	u64 quotient;

	asm volatile("1:	.rept 8\n"
		     "	udiv %1, %0, %0\n"
		     "	.endr\n"
		     "	subs %0, %0, #10\n"
		     "	b.hi 1b"
		     : "+r" (instructions), "=&r" (quotient) : : "cc");
}

static bool takes_1ns_each(void (*run)(u64 instructions))
{
	for (int attempt = 0; attempt < 20; attempt++) {
		u64 start = now_ns();

		run(100000);
		if (llabs((s64)(now_ns() - start) - 100000) < 2000)
			return true;
	}
	return false;
}

/* A stock kernel's ticks take about 0.1% of the time, and a debug kernel's far more. */
static bool ticks_are_cheap(void)
{
	for (int attempt = 0; attempt < 5; attempt++) {
		u64 start = now_ns();

		spin(2 * WORK);
		if (now_ns() - start - 2 * WORK < 2 * WORK / 400)
			return true;
	}
	return false;
}

/* The kernel's driver does not publish the number, but it limits enabled groups. */
static unsigned int largest_group(void)
{
	int fds[EL0PMU_MAX_COUNTERS];
	unsigned int size;

	for (size = 0; size < EL0PMU_CYCLE_COUNTER; size++) {
		fds[size] = event_try(ATTR(EVENT_l1d_cache, .config1 = 0), 0, -1,
				      size ? fds[0] : -1);
		if (fds[size] < 0)
			break;
	}
	for (unsigned int i = 0; i < size; i++)
		close(fds[i]);
	return size;
}

static bool host_has_rdpmc(void)
{
	glob_t found = {};
	bool has = !glob(PMU_DEVICES "/armv[89]*/format/rdpmc", 0, NULL, &found);

	globfree(&found);
	return has;
}

static bool has_clusters(void)
{
	for_each_cpu(cpu)
		if (host_type(cpu) != host_type(machine.cpus[0]))
			return true;
	return false;
}

bool kernel_is_before(int major, int minor)
{
	struct utsname name;
	char *end;
	long running;

	uname(&name);
	running = strtol(name.release, &end, 10);
	return running != major ? running < major : strtol(end + 1, NULL, 10) < minor;
}

static bool has_kvm(void)
{
	int fd = open("/dev/kvm", O_RDWR);
	bool has_pmu = ioctl(fd, KVM_CHECK_EXTENSION, KVM_CAP_ARM_PMU_V3) > 0;

	close(fd);
	return has_pmu;
}

static bool is_required(unsigned int feature)
{
	const char *required = getenv("EL0PMU_REQUIRE") ?: "";
	char word[32];

	snprintf(word, sizeof(word), ",%s,", features[feature].name);
	return strstr(path_of(",%s,", required), word);
}

static bool probe_feature(unsigned int feature)
{
	if (!file_exists(pmu_path("type")))
		return feature == FEATURE_NO_PMU && is_required(feature) && machine.module;

	switch (feature) {
	case FEATURE_PMU:
		return true;
	case FEATURE_EL0PMU:
		return is_el0pmu();
	case FEATURE_HOST:
		return is_el0pmu() && !is_alone();
	case FEATURE_HOST_RDPMC:
		return !is_alone() && host_has_rdpmc();
	case FEATURE_ALONE:
		return is_alone();
	case FEATURE_COUNTERS:
		return machine.counters >= 2 && machine.work == INSTRUCTIONS;
	case FEATURE_CYCLE_COUNTER:
		return machine.capacity > machine.counters;
	case FEATURE_EXACT:
		return machine.icount && sysconf(_SC_NPROCESSORS_ONLN) == 1;
	case FEATURE_LEAN:
		return probe_feature(FEATURE_EXACT) && ticks_are_cheap();
	case FEATURE_SAMPLING:
		return !is_el0pmu() || file_number(pmu_path("caps/sampling"));
	case FEATURE_NO_SAMPLING:
		return !probe_feature(FEATURE_SAMPLING);
	case FEATURE_THRESHOLDS:
		return file_exists(pmu_path("caps/threshold_max")) &&
		       file_number(pmu_path("caps/threshold_max")) >= 2;
	case FEATURE_SMP:
		return machine.nr_cpus > 1;
	case FEATURE_HOTPLUG:
		return machine.nr_cpus > 1 && file_exists(cpu_online_path(machine.cpus[1]));
	case FEATURE_LATE_CPUS:
		return next_offline_cpu(-1) >= 0;
	case FEATURE_CLUSTERS:
		return has_clusters();
	case FEATURE_RELOAD:
		return is_el0pmu() && machine.module && !probe_feature(FEATURE_KEPT);
	case FEATURE_KEPT:
		return is_alone() && kernel_is_before(6, 2);
	case FEATURE_SYSCTL:
		return file_exists(USER_ACCESS);
	case FEATURE_WATCHDOG:
		/* Nothing tells it from the detector that uses no counter. */
		return is_required(feature) && file_exists(SYSCTL("nmi_watchdog"));
	case FEATURE_DEEP_IDLE:
		return file_exists("/sys/devices/system/cpu/cpu0/cpuidle/state1");
	case FEATURE_SCRAMBLER:
		return file_exists(SCRAMBLER);
	case FEATURE_SUSPEND:
		return is_required(feature) && file_exists("/sys/power/state") &&
		       file_exists("/sys/class/rtc/rtc0/wakealarm");
	case FEATURE_THROWAWAY:
		return is_required(feature);
	case FEATURE_USERNS:
		return file_exists("/proc/self/ns/user");
	case FEATURE_CGROUPS:
		return file_exists("/proc/cgroups") && file_mentions("/proc/cgroups", "perf_event");
	case FEATURE_MIXED_FORK:
		/* Older cores forget that an inherited event is software, and the fork fails. */
		return !kernel_is_before(6, 1);
	case FEATURE_AARCH32:
		return aarch32_works();
	case FEATURE_KVM:
		return has_kvm();
	default:
		return false;
	}
}

/* The PMU may get another type each time that the module is loaded. */
void machine_refresh(void)
{
	if (file_exists(pmu_path("type")))
		machine.type = file_number(pmu_path("type"));
}

static void probe_pmu(void)
{
	machine_refresh();
	machine.counters = is_el0pmu() ? file_number(pmu_path("caps/counters")) : largest_group();
	machine.capacity = machine.counters +
			   (!is_el0pmu() || file_number(pmu_path("caps/cycle_counter")));
	machine.work = CYCLES;
	if (machine.counters && file_exists(alias_path(INSTRUCTIONS)))
		machine.work = INSTRUCTIONS;
}

/* Finds out about the @wanted features, and fails if a required one is absent. */
void machine_probe(unsigned int wanted)
{
	cpu_set_t allowed;

	machine.pmu = getenv("EL0PMU_PMU") ?: EL0PMU_NAME;
	machine.module = getenv("EL0PMU_MODULE");
	/* No silicon divides as fast as it does nothing. */
	machine.icount = takes_1ns_each(spin) && takes_1ns_each(divide);

	REQUIRE(!sched_getaffinity(0, sizeof(allowed), &allowed));
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			machine.cpus[machine.nr_cpus++] = cpu;

	if (is_el0pmu() && machine.module && !module_is_loaded() && !is_required(FEATURE_NO_PMU))
		module_load("");
	if (file_exists(pmu_path("type")))
		probe_pmu();

	wanted |= NEED_PMU | NEED_EL0PMU | NEED_HOST | NEED_EXACT | NEED_LEAN | NEED_SAMPLING |
		  NEED_CYCLE_COUNTER | NEED_CLUSTERS;
	for (unsigned int feature = 0; feature < NR_FEATURES; feature++) {
		if (!(wanted & BIT(feature)) && !is_required(feature))
			continue;
		if (probe_feature(feature))
			machine.features |= BIT(feature);
		else if (is_required(feature))
			fail("the machine lacks what was required: %s", features[feature].reason);
	}
}

/* Describes the first of @needs that is not met, or returns NULL. */
const char *machine_lacks(unsigned int needs)
{
	unsigned int lacking;

	if (!(needs & NEED_NO_PMU))
		needs |= NEED_PMU;
	lacking = needs & ~machine.features;
	return lacking ? features[__builtin_ctz(lacking)].reason : NULL;
}
