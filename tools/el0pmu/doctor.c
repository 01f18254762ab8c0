// SPDX-License-Identifier: MIT
/* el0pmu doctor: tries each step towards an EL0 read, and explains the ones that fail. */
#include <grp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "device.h"
#include "doctor.h"
#include "hypervisor.h"
#include "obstacle.h"

#define ACCESS_GID EL0PMU_PARAMETERS "/access_gid"

static const char usage[] =
	"Usage: el0pmu doctor [--json]\n"
	"Say what blocks EL0 reads for this user, and how to fix it. Exit with 0 only if\n"
	"reads through el0pmu work on each CPU.\n";

static bool json, failed;

void finding(const char *check, enum verdict verdict, const char *fix, const char *format, ...)
{
	static const char * const words[] = { "ok", "warn", "fail" };
	static const char *comma = "";
	char message[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	failed |= verdict == VERDICT_FAIL;

	if (json) {
		printf("%s\n  {\"check\": \"%s\", \"status\": \"%s\", \"message\": ", comma, check,
		       words[verdict]);
		el0pmu_put_json(stdout, message);
		fputs(", \"fix\": ", stdout);
		if (fix)
			el0pmu_put_json(stdout, fix);
		fputs(fix ? "}" : "null}", stdout);
		comma = ",";
		return;
	}
	printf("%-5s %-11s ", verdict == VERDICT_FAIL ? "FAIL" : words[verdict], check);
	el0pmu_put_plain(stdout, message);
	if (fix) {
		printf("\n%17s ", "fix:");
		el0pmu_put_plain(stdout, fix);
	}
	putchar('\n');
}

/* Without the interrupt a timer keeps counts exact, so nothing here fails. */
static void check_interrupt(void)
{
	char state[8];

	if (!el0pmu_read_text(state, sizeof(state), EL0PMU_SYSFS "/caps/interrupt"))
		return;
	if (!strcmp(state, "works"))
		finding("interrupt", VERDICT_OK, NULL, "the PMU's overflow interrupt arrives");
	else if (!strcmp(state, "none"))
		finding("interrupt", VERDICT_OK, NULL,
			"the firmware describes none; a timer keeps el0pmu's counts exact, but it cannot sample");
	else
		finding("interrupt", VERDICT_WARN,
			"update the firmware, or correct the PMU's interrupt in the device tree or ACPI's MADT",
			"the firmware describes a PMU interrupt that never arrives; a timer keeps el0pmu's counts exact, but it cannot sample, and the kernel's driver can lose counts");
}

static bool check_module(struct el0pmu_pmu *pmu)
{
	char host[128] = "none";

	if (el0pmu_pmu_find_el0pmu(pmu)) {
		diagnose_missing_module();
		return false;
	}
	el0pmu_read_text(host, sizeof(host), EL0PMU_SYSFS "/caps/host");
	finding("module", VERDICT_OK, NULL, "el0pmu is loaded; the kernel's driver beside it: %s",
		host);
	finding("pmu", VERDICT_OK, NULL, "%ld event counters of %ld bits, and %s",
		el0pmu_pmu_cap(pmu, "counters"), el0pmu_pmu_cap(pmu, "counter_width"),
		el0pmu_pmu_cycle_counter_text(pmu));
	check_interrupt();
	return true;
}

/* Without the device, sets still count, but a context switch costs many times as much. */
static void check_device(bool usable)
{
	if (usable)
		finding("device", VERDICT_OK, NULL,
			"threads get their counters from " EL0PMU_DEVICE);
	else
		finding("device", VERDICT_WARN,
			"give the container the device: --device " EL0PMU_DEVICE "; on a host, mount devtmpfs on /dev",
			"this process cannot open " EL0PMU_DEVICE "; sets use perf events, which make switches dearer, and 'el0pmu run' cannot work");
}

static int try_event(const struct el0pmu_pmu *pmu, struct perf_event_attr attr)
{
	int event;

	attr.disabled = 1;
	attr.exclude_kernel = 1;
	event = el0pmu_event_open(pmu, &attr, 0, -1);
	return event < 0 ? event : close(event);
}

/* A software event needs no driver, so this shows the kernel's policy alone. */
static bool check_paranoid(const struct el0pmu_pmu *pmu, bool has_device)
{
	const char *rest = has_device ? "; only stat and shared sets need them" : "";
	enum verdict refused = has_device ? VERDICT_WARN : VERDICT_FAIL;
	long level = el0pmu_read_number(2, EL0PMU_SYSCTL "/perf_event_paranoid");
	int err = try_event(pmu, (struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
							   .config = PERF_COUNT_SW_DUMMY });

	if (!err)
		finding("paranoid", VERDICT_OK, NULL,
			"kernel.perf_event_paranoid is %ld, and this user may open events", level);
	else if (err == -EACCES && level > 2)
		finding("paranoid", refused,
			"sudo sysctl kernel.perf_event_paranoid=2, and keep it in /etc/sysctl.d",
			"kernel.perf_event_paranoid is %ld, which forbids perf events without privilege%s",
			level, rest);
	else if (!has_device && access(EL0PMU_SYSCTL "/perf_event_paranoid", F_OK))
		finding("paranoid", VERDICT_FAIL, "boot a kernel with CONFIG_PERF_EVENTS=y",
			"this kernel has no perf events");
	else
		finding("paranoid", refused,
			"allow it in the seccomp profile or LSM policy; for a container, add CAP_PERFMON",
			"perf_event_open fails even for software events: %s%s",
			el0pmu_error(), rest);
	return !err;
}

static void explain_permission(void)
{
	long gid = el0pmu_read_number(-1, ACCESS_GID);
	struct group *group = NULL;
	char fix[256];
	FILE *groups;

	if (gid < 0) {
		finding("permission", VERDICT_FAIL,
			"use sudo, or let your group read counters: id -g | sudo tee " ACCESS_GID,
			"EL0 reads need CAP_PERFMON, since the module's access_gid names no group");
		return;
	}
	/* Not getgrgid(), which a static program cannot use. */
	groups = fopen("/etc/group", "re");
	do {
		group = groups ? fgetgrent(groups) : NULL;
	} while (group && group->gr_gid != gid);
	if (group)
		snprintf(fix, sizeof(fix), "sudo usermod -aG %s $USER, and log in again",
			 group->gr_name);
	else
		snprintf(fix, sizeof(fix), "join group %ld, and log in again", gid);
	finding("permission", VERDICT_FAIL, fix,
		"this process has no CAP_PERFMON, and is not in the module's access_gid group, %ld",
		gid);
	if (groups)
		fclose(groups);
}

/* Whether the counters are free is a later check's business. */
static int try_device(const struct el0pmu_pmu *device)
{
	static const struct el0pmu_event cycles = { .number = EL0PMU_EVENT_CYCLES, .user = true };
	struct el0pmu_set_view view __attribute__((aligned(512)));
	int err = el0pmu_device_open_set(device, &view, &cycles, 1, 0);

	if (!err)
		el0pmu_device_call(EL0PMU_IOC_CLOSE, (uintptr_t)&view);
	return err == -EBUSY || err == -E2BIG ? 0 : err;
}

static bool check_permission(const struct el0pmu_pmu *pmu)
{
	struct perf_event_attr reader = {
		.type = pmu->cluster[0].type,
		.config = EL0PMU_EVENT_CYCLES,
		.config1 = EL0PMU_RDPMC,
	};
	int err = pmu->is_device ? try_device(pmu) : try_event(pmu, reader);

	if (!err)
		finding("permission", VERDICT_OK, NULL, "this user may read counters at EL0");
	else if (err == -EACCES)
		explain_permission();
	else
		finding("permission", VERDICT_FAIL, "see dmesg", "%s", el0pmu_error());
	return !err;
}

/* A trial that cannot be made is left to the checks that follow, which will say why. */
static bool check_hypervisor(const struct el0pmu_pmu *pmu)
{
	int traps = el0pmu_hypervisor_traps(pmu);

	if (traps > 0)
		finding("hypervisor", VERDICT_FAIL,
			"on the host, boot Linux 6.4 or later, or boot with kvm-arm.mode=nvhe",
			EL0PMU_HYPERVISOR_FAULT);
	else if (!traps && pmu->is_el0pmu && el0pmu_may_be_kvm_guest())
		finding("hypervisor", VERDICT_OK, NULL, "this VM's KVM host lets EL0 reads through");
	return traps <= 0;
}

static void report_fallback(void)
{
	struct el0pmu_set *set;

	if (el0pmu_open(&set, "cycles", EL0PMU_BACKEND_KERNEL | EL0PMU_BACKEND_SYSCALL))
		return;
	finding("fallback", VERDICT_WARN, NULL, "meanwhile libel0pmu reads %s",
		el0pmu_backend(set) == EL0PMU_BACKEND_KERNEL ?
		"at EL0 through the kernel's driver" : "with a system call");
	el0pmu_close(set);
}

/* False if this process is so placed that the other checks would blame the wrong thing. */
static bool check_process(bool has_device)
{
	const struct el0pmu_obstacle *obstacle = el0pmu_obstacle_find();
	struct el0pmu_pmu pmu;

	if (obstacle && !(has_device && obstacle->only_for_perf))
		finding("process", VERDICT_FAIL, obstacle->fix, "%s", obstacle->what);
	else if ((has_device || !el0pmu_pmu_find_el0pmu(&pmu)) && enclosing_run())
		finding("process", VERDICT_FAIL, "run 'el0pmu doctor' by itself",
			"this process is under '%s', which holds counters that the checks need",
			enclosing_run());
	else if (obstacle)
		finding("process", VERDICT_WARN, obstacle->fix,
			"%s; only stat, list and shared sets need it", obstacle->what);
	return !failed;
}

static void check_machine(void)
{
	struct el0pmu_pmu perf, device;
	bool has_device = !el0pmu_device_get(&device), loaded, may_use_perf = false;
	const struct el0pmu_pmu *pmu = has_device ? &device : &perf;

	if (!check_process(has_device))
		return;

	loaded = el0pmu_obstacle_find() || check_module(&perf);
	if (loaded)
		check_device(has_device);
	if (!el0pmu_obstacle_find())
		may_use_perf = check_paranoid(&perf, has_device);

	if (loaded && (has_device || may_use_perf) && check_permission(pmu) &&
	    check_hypervisor(pmu)) {
		check_free_counters(pmu);
		if (!failed)
			check_counting(may_use_perf);
	} else {
		if (!loaded && !el0pmu_pmu_find_kernel_at_el0(&perf))
			check_hypervisor(&perf);
		report_fallback();
	}
}

int cmd_doctor(int argc, char **argv)
{
	static const struct option options[] = { { "json", no_argument, NULL, 'J' }, { 0 } };

	while (next_option(argc, argv, "", options, usage) != -1)
		json = true;
	if (optind < argc)
		die("unexpected '%s'; see 'el0pmu doctor --help'", argv[optind]);

	fputs(json ? "{\"checks\": [" : "", stdout);
	check_machine();

	if (json)
		printf("\n], \"ok\": %s}\n", failed ? "false" : "true");
	else
		printf("\nEL0 reads through el0pmu %s.\n", failed ? "do NOT work" : "work");
	finish_output(stdout);
	return failed;
}
