/* SPDX-License-Identifier: GPL-2.0-only */
/* What our plugins use of QEMU 10.0's interface, for which Debian has no header. */
#ifndef VM_QEMU_API_H
#define VM_QEMU_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define QEMU_API_VERSION	4
#define QEMU_CB_NO_REGS		0
#define QEMU_CB_READS_REGS	1

struct qemu_info {
	const char *target;
	int oldest_version, version;
	bool system_emulation;
	int vcpus, max_vcpus;
};

struct qemu_register {
	void *handle;
	const char *name, *feature;
};

/* The public fields of GLib's GArray and GByteArray. QEMU has loaded that library. */
struct g_array {
	void *data;
	unsigned int length;
};

struct g_array *g_byte_array_new(void);
struct g_array *g_byte_array_set_size(struct g_array *bytes, unsigned int length);

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv);

void qemu_plugin_reset(uint64_t id, void (*done)(uint64_t id));
void qemu_plugin_register_vcpu_init_cb(uint64_t id, void (*call)(uint64_t id, unsigned int vcpu));
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(uint64_t id, void *block));
void qemu_plugin_register_vcpu_insn_exec_cb(void *insn, void (*call)(unsigned int vcpu, void *data),
					    int flags, void *data);
size_t qemu_plugin_tb_n_insns(const void *block);
void *qemu_plugin_tb_get_insn(const void *block, size_t index);
size_t qemu_plugin_insn_data(const void *insn, void *buffer, size_t size);
uint64_t qemu_plugin_insn_vaddr(const void *insn);

/*
 * This is not part of the interface, but Debian's QEMU exports it. When CPUs take
 * turns on one thread, as with -icount, QEMU 10.0 gives an instruction's callback
 * the number of the CPU that translated it. This is the one that runs it.
 */
extern _Thread_local void *current_cpu;

/* These act on the CPU whose callback is running. The first gives struct qemu_register. */
struct g_array *qemu_plugin_get_registers(void);
int qemu_plugin_read_register(void *handle, struct g_array *bytes);
bool qemu_plugin_read_memory_vaddr(uint64_t address, struct g_array *bytes, size_t length);

#endif /* VM_QEMU_API_H */
