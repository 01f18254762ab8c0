// SPDX-License-Identifier: GPL-2.0-only
/*
 * For an emulated hypervisor: makes a KVM guest's EL0 counter reads trap to KVM.
 *
 * KVM runs its guests with every bit of PMUSERENR_EL0 set, and relies on
 * MDCR_EL2.TPM. QEMU ignores TPM for a read that the CR or ER bit allows, so
 * any task in the guest would read the hypervisor's counters. The EN bit alone
 * allows just as much, and with it QEMU traps as silicon does.
 */
#include <linux/module.h>
#include <linux/perf/arm_pmuv3.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

static struct tracepoint *kvm_entry;

static void enter_guest(void *unused, unsigned long pc)
{
	write_pmuserenr(ARMV8_PMU_USERENR_EN);
}

static void find_kvm_entry(struct tracepoint *tracepoint, void *unused)
{
	if (!strcmp(tracepoint->name, "kvm_entry"))
		kvm_entry = tracepoint;
}

static int __init kvm_traps_init(void)
{
	for_each_kernel_tracepoint(find_kvm_entry, NULL);
	return kvm_entry ? tracepoint_probe_register(kvm_entry, enter_guest, NULL) : -ENODEV;
}
module_init(kvm_traps_init);

MODULE_DESCRIPTION("Makes QEMU trap a KVM guest's EL0 counter reads");
MODULE_LICENSE("GPL");
