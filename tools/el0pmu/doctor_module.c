// SPDX-License-Identifier: MIT
/* Why el0pmu is not loaded: the hardware, the kernel's policy, or just nobody has. */
#include <fcntl.h>
#include <linux/el0pmu.h>
#include <stdlib.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "doctor.h"

#define LINE_SIZE 256

#define FIX_LOAD "sudo modprobe el0pmu; or in the source tree, make && sudo insmod el0pmu.ko"
#define FIX_SIGN "install with DKMS, which signs the module; then enrol its key with 'sudo mokutil --import /var/lib/dkms/mok.pub', and reboot"
#define FIX_PMU	 "give the VM a PMU (QEMU: -cpu host,pmu=on; libvirt: <pmu state='on'/>), or choose an instance type that has one"

/* The last line of each kind in the kernel's log, where this user may read it. */
struct log {
	char from_module[LINE_SIZE], refusal[LINE_SIZE];
	bool locked_down;
};

static void scan_line(struct log *log, int priority, const char *line)
{
	if (priority <= LOG_ERR && !strncmp(line, EL0PMU_NAME ": ", strlen(EL0PMU_NAME ": ")))
		snprintf(log->from_module, LINE_SIZE, "%s", line);
	if (strstr(line, "unsigned module loading is restricted") ||
	    (!strncmp(line, "Loading of ", 11) && strstr(line, " is rejected")))
		snprintf(log->refusal, LINE_SIZE, "%s", line);
	log->locked_down |= !!strstr(line, "Kernel is locked down");
}

static void scan_log(struct log *log)
{
	int kmsg = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char record[8192];

	if (kmsg < 0)
		return;
	for (;;) {
		ssize_t length = read(kmsg, record, sizeof(record) - 1);
		char *text;

		/* EPIPE only says that old records were overwritten. */
		if (length < 0 && errno == EPIPE)
			continue;
		if (length <= 0)
			break;
		record[length] = '\0';
		record[strcspn(record, "\n")] = '\0';
		text = strchr(record, ';');
		if (text)
			scan_line(log, LOG_PRI(atoi(record)), text + 1);
	}
	close(kmsg);
}

static bool said_no_pmu(const struct log *log)
{
	return strstr(log->from_module, "no CPU has a PMUv3");
}

/* The module tries the PMU as it loads. Its only other line with this word names a driver. */
static bool said_pmu_is_fake(const struct log *log)
{
	return strstr(log->from_module, "PMUv3") && !strstr(log->from_module, "PMUv3 driver") &&
	       !said_no_pmu(log);
}

static bool under_xen(void)
{
	char type[8];

	return el0pmu_read_text(type, sizeof(type), "/sys/hypervisor/type") && !strcmp(type, "xen");
}

static void diagnose_hardware(const struct log *log)
{
	struct el0pmu_pmu kernel;

#ifndef __aarch64__
	finding("pmu", VERDICT_FAIL, "run an arm64 build on an arm64 machine",
		"this is not an arm64 program");
	return;
#endif
	if (said_pmu_is_fake(log))
		finding("pmu", VERDICT_FAIL, FIX_PMU,
			"the CPU advertises a PMU, but %s does not provide one",
			under_xen() ? "Xen" : "the hypervisor or the firmware");
	else if (!el0pmu_pmu_find_kernel(&kernel))
		finding("pmu", VERDICT_OK, NULL, "the kernel's driver has found %s",
			kernel.cluster[0].name);
	else if (said_no_pmu(log))
		finding("pmu", VERDICT_FAIL, FIX_PMU, "this machine has no PMU");
	else if (under_xen())
		finding("pmu", VERDICT_FAIL, FIX_PMU, "Xen gives this domain no PMU");
	else
		finding("pmu", VERDICT_FAIL,
			"on a board, load el0pmu, which needs no firmware description; otherwise "
			FIX_PMU,
			"the kernel has found no PMU: this is a VM with none, or the firmware does not describe it");
}

static const char *why_signatures_are_needed(const struct log *log)
{
	char text[4096];

	if (el0pmu_read_text(text, sizeof(text), "/sys/kernel/security/lockdown") ?
	    !strstr(text, "[none]") : log->locked_down)
		return "is in lockdown, as under Secure Boot";
	if (el0pmu_read_text(text, sizeof(text), "/sys/module/module/parameters/sig_enforce") &&
	    *text == 'Y')
		return "enforces signatures";
	return *log->refusal ? "checks signatures" : NULL;
}

/* A policy that has refused nothing yet only warns: the module may well be signed. */
static void diagnose_signing(const struct log *log)
{
	const char *why = why_signatures_are_needed(log);

	if (el0pmu_read_number(0, EL0PMU_SYSCTL "/modules_disabled"))
		finding("signing", VERDICT_FAIL,
			"reboot, and load el0pmu from /etc/modules-load.d before it is set",
			"kernel.modules_disabled is set, so no module can be loaded");
	else if (*log->refusal)
		finding("signing", VERDICT_FAIL, FIX_SIGN,
			"the kernel %s, and refused a module with no trusted signature: \"%s\"",
			why, log->refusal);
	else if (why)
		finding("signing", VERDICT_WARN, FIX_SIGN,
			"the kernel %s, and loads only modules with a trusted signature", why);
	else
		finding("signing", VERDICT_OK, NULL, "no sign that the kernel refuses unsigned modules");
}

void diagnose_missing_module(void)
{
	struct log log = { 0 };

	scan_log(&log);
	if (*log.from_module)
		finding("module", VERDICT_FAIL,
			said_no_pmu(&log) || said_pmu_is_fake(&log) ?
			"it cannot load until the machine has a PMU" : "mend that, and load it again",
			"el0pmu is not loaded; it last said \"%s\"", log.from_module);
	else
		finding("module", VERDICT_FAIL, FIX_LOAD, "el0pmu is not loaded");
	diagnose_signing(&log);
	diagnose_hardware(&log);
}
