/* SPDX-License-Identifier: GPL-2.0-only */
/* What the meter uses of QEMU 10.0's plugin interface, for which Debian has no header. */
#ifndef BENCH_QEMU_API_H
#define BENCH_QEMU_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QEMU_API_VERSION	4
#define QEMU_CB_NO_REGS		0

struct qemu_info {
	const char *target;
	int oldest_version, version;
	bool system_emulation;
	int vcpus, max_vcpus;
};

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv);

void qemu_plugin_reset(uint64_t id, void (*done)(uint64_t id));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(uint64_t id, void *block));
void qemu_plugin_register_vcpu_insn_exec_cb(void *insn, void (*call)(unsigned int vcpu, void *data),
					    int flags, void *data);
size_t qemu_plugin_tb_n_insns(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
size_t qemu_plugin_insn_data(const void *insn, void *buffer, size_t size);
uint64_t qemu_plugin_insn_vaddr(const void *insn);

#endif /* BENCH_QEMU_API_H */
