/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef SELFTESTS_EL0PMU_KVM_GUEST_H
#define SELFTESTS_EL0PMU_KVM_GUEST_H

/* The code in kvm_guest.S. */
extern const char guest_start[], guest_end[];

#endif
