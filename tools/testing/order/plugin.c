// SPDX-License-Identifier: GPL-2.0-only
/*
 * A QEMU plugin that holds a guest to the rules that QEMU forgives, on any
 * number of CPUs. Load it with out=FILE.
 *
 * The PMU's state is read from QEMU at each access and not tracked, so an access
 * that traps, or a CPU that is reset, cannot put the checker out of step.
 */

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "../vm/qemu-api.h"
#include "rules.h"

/* The encodings are those of the Arm Architecture Reference Manual, chapter C5. */
#define ISB_ANY_OPTION	0xd5033fdfu
#define ERET		0xd69f03e0u
#define ZERO_REGISTER	31

#define VECTOR_SIZE	0x80
#define VECTORS_SIZE	(16 * VECTOR_SIZE)

/* After x0 to x30. A CPU with no EL2, or with no PMU, lacks some. */
enum { PSTATE = ZERO_REGISTER + 1, DFR0, PMCR, ENABLED, PMSELR, MDCR, VBAR1, VBAR2, NR_REGISTERS };

static const char *const names[NR_REGISTERS] = {
	[PSTATE] = "cpsr", [DFR0] = "ID_AA64DFR0_EL1", [PMCR] = "PMCR_EL0",
	[ENABLED] = "PMCNTENSET_EL0", [PMSELR] = "PMSELR_EL0", [MDCR] = "MDCR_EL2",
	[VBAR1] = "VBAR", [VBAR2] = "VBAR_EL2",
};

static struct cpu {
	const void *in_qemu;
	const struct qemu_register *registers[NR_REGISTERS];
	struct g_array *bytes;
	struct history history;
} *cpus, *cpus_end;

int qemu_plugin_version = QEMU_API_VERSION;

/* The vcpu argument of an instruction's callback cannot be trusted; see current_cpu. */
static struct cpu *this_cpu(void)
{
	for (struct cpu *cpu = cpus; cpu < cpus_end; cpu++)
		if (cpu->in_qemu == current_cpu)
			return cpu;
	errx(EXIT_FAILURE, "order: a CPU runs that QEMU has not announced");
}

/* One that the CPU lacks reads as 0, as the zero register does. */
static uint64_t read_register(struct cpu *cpu, unsigned int which)
{
	uint64_t value = 0;

	if (!cpu->registers[which])
		return 0;
	g_byte_array_set_size(cpu->bytes, 0);
	qemu_plugin_read_register(cpu->registers[which]->handle, cpu->bytes);
	memcpy(&value, cpu->bytes->data, cpu->bytes->length);
	return value;
}

static struct pmu read_pmu(struct cpu *cpu)
{
	uint64_t pmcr = read_register(cpu, PMCR);
	unsigned int event_counters = FIELD(pmcr, 11, 5);

	/* Below EL2, only the counters that the hypervisor leaves exist. */
	if (cpu->registers[MDCR] && FIELD(read_register(cpu, PSTATE), 2, 2) < 2)
		event_counters = FIELD(read_register(cpu, MDCR), 0, 5);
	return (struct pmu) {
		.version = FIELD(read_register(cpu, DFR0), 8, 4),
		.counters = ((1u << event_counters) - 1) | 1u << (NR_COUNTERS - 1),
		.enabled = read_register(cpu, ENABLED),
		.started = FIELD(pmcr, 0, 1),
		.selected = FIELD(read_register(cpu, PMSELR), 0, 5),
	};
}

static void on_access(unsigned int vcpu, void *data)
{
	const struct site *site = data;
	struct cpu *cpu = this_cpu();
	uint64_t value = read_register(cpu, FIELD(site->code[CONTEXT], 0, 5));
	struct pmu pmu = read_pmu(cpu);

	rules_access(&cpu->history, &pmu, site, value);
}

static void on_isb(unsigned int vcpu, void *site)
{
	log_ran(site);
	rules_synchronise(&this_cpu()->history, site);
}

static void on_return(unsigned int vcpu, void *unused)
{
	rules_synchronise(&this_cpu()->history, NULL);
}

/* QEMU 10.0 does not report an exception's entry, but the next block is then a vector. */
static void on_possible_vector(unsigned int vcpu, void *data)
{
	uint64_t address = (uintptr_t)data;
	struct cpu *cpu = this_cpu();

	if (rules_are_settled(&cpu->history))
		return;
	if (address - read_register(cpu, VBAR1) < VECTORS_SIZE ||
	    address - read_register(cpu, VBAR2) < VECTORS_SIZE)
		rules_synchronise(&cpu->history, NULL);
}

/* Word by word, since the next page may not be mapped. */
static struct site *site_at(uint64_t address, uint32_t opcode)
{
	static _Thread_local struct g_array *bytes;
	struct site site = { .address = address };

	bytes = bytes ?: g_byte_array_new();
	for (int i = -CONTEXT; i <= CONTEXT; i++)
		if (qemu_plugin_read_memory_vaddr(address + 4 * i, bytes, sizeof(opcode)))
			memcpy(&site.code[CONTEXT + i], bytes->data, sizeof(opcode));
	site.code[CONTEXT] = opcode;
	return log_site(&site);
}

static void instrument(void *insn, bool starts_block)
{
	uint64_t address = qemu_plugin_insn_vaddr(insn);
	uint32_t opcode = 0;

	qemu_plugin_insn_data(insn, &opcode, sizeof(opcode));
	if (starts_block && !(address % VECTOR_SIZE))
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_possible_vector, QEMU_CB_NO_REGS,
						       (void *)address);
	if ((opcode | 0xf00) == ISB_ANY_OPTION)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_isb, QEMU_CB_NO_REGS,
						       site_at(address, opcode));
	else if (opcode == ERET)
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_return, QEMU_CB_NO_REGS, NULL);
	else if (is_pmu_access(opcode))
		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_access, QEMU_CB_READS_REGS,
						       site_at(address, opcode));
}

static void on_translation(uint64_t id, void *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++)
		instrument(qemu_plugin_tb_get_insn(block, i), !i);
}

static void on_new_cpu(uint64_t id, unsigned int vcpu)
{
	struct g_array *all = qemu_plugin_get_registers();
	const struct qemu_register *each = all->data;
	struct cpu *cpu = &cpus[vcpu];

	cpu->in_qemu = current_cpu;
	cpu->bytes = g_byte_array_new();
	for (unsigned int left = all->length; left; left--, each++) {
		if (each->name[0] == 'x')
			cpu->registers[atoi(each->name + 1) % ZERO_REGISTER] = each;
		for (unsigned int which = PSTATE; which < NR_REGISTERS; which++)
			if (!strcmp(each->name, names[which]))
				cpu->registers[which] = each;
	}
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
	if (argc != 1 || strncmp(argv[0], "out=", 4))
		errx(EXIT_FAILURE, "order: needs out=FILE");
	cpus = calloc(info->max_vcpus, sizeof(*cpus));
	if (!cpus || !log_open(argv[0] + 4))
		err(EXIT_FAILURE, "order: %s", argv[0] + 4);
	cpus_end = cpus + info->max_vcpus;

	qemu_plugin_register_vcpu_init_cb(id, on_new_cpu);
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	return 0;
}
