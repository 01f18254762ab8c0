// SPDX-License-Identifier: GPL-2.0-only
/*
 * The meter: a QEMU plugin that counts every instruction that one emulated CPU
 * starts between two marks, at any exception level. Load it with out=FILE.
 *
 * Each report is a line of JSON: a list of [address, kind, times executed].
 */

#include <errno.h>
#include <inttypes.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../vm/qemu-api.h"
#include "marks.h"

#define MAX_ROUNDS	64

/* The encodings are those of the Arm Architecture Reference Manual, chapter C5. */
#define FIELD(opcode, low, bits)	(((opcode) >> (low)) & ((1u << (bits)) - 1))
#define HINT(number)			(0xd503201fu | (number) << 5)
#define ISB_ANY_OPTION			0xd5033fdfu
#define ERET				0xd69f03e0u

/* An instruction in memory. Processes can have different ones at one address. */
struct site {
	uint64_t address;
	uint32_t opcode;
	/* In the round that is open. */
	uint64_t hits;
	struct site *next_hit;
};

struct round {
	uint64_t instructions;
	size_t nr_sites;
	struct site *sites;
};

int qemu_plugin_version = QEMU_API_VERSION;

static uint64_t plugin;
static FILE *out;
static void *all_sites;
static struct site *hit_sites;
static struct round rounds[MAX_ROUNDS];
static unsigned int nr_rounds;
static bool instrumenting, counting;

static void *need(void *pointer, const char *what)
{
	if (!pointer) {
		fprintf(stderr, "meter: %s: %s\n", what, strerror(errno));
		exit(1);
	}
	return pointer;
}

static bool is_pmu_access(uint32_t opcode)
{
	unsigned int op1 = FIELD(opcode, 16, 3), crn = FIELD(opcode, 12, 4);
	unsigned int crm = FIELD(opcode, 8, 4);
	bool moves_register = FIELD(opcode, 22, 10) == 0x354 && FIELD(opcode, 19, 2) == 3;

	if (!moves_register)
		return false;
	/* PMCR_EL0 to PMOVSSET_EL0, and the instruction counter. The rest of CRn 9 is SPE's. */
	if (crn == 9)
		return op1 == 3 || (op1 == 0 && crm == 14);
	/* PMEVCNTR<n>_EL0 and PMEVTYPER<n>_EL0 come after the timers. */
	return crn == 14 && op1 == 3 && crm >= 8;
}

static const char *kind_of(uint32_t opcode)
{
	if ((opcode | 0xf00) == ISB_ANY_OPTION)
		return "isb";
	if (opcode == ERET)
		return "eret";
	return is_pmu_access(opcode) ? "pmu" : "";
}

static void on_instruction(unsigned int vcpu, void *data)
{
	struct site *site = data;

	if (counting && !site->hits++) {
		site->next_hit = hit_sites;
		hit_sites = site;
	}
}

static void open_round(void)
{
	for (; hit_sites; hit_sites = hit_sites->next_hit)
		hit_sites->hits = 0;
	counting = true;
}

static void close_round(void)
{
	struct round round = {};
	struct site *site;
	size_t i = 0;

	if (!counting || nr_rounds == MAX_ROUNDS) {
		fprintf(stderr, "meter: a round that is not open, or over %d rounds\n", MAX_ROUNDS);
		exit(1);
	}
	counting = false;

	for (site = hit_sites; site; site = site->next_hit) {
		round.instructions += site->hits;
		round.nr_sites++;
	}
	round.sites = need(calloc(round.nr_sites + 1, sizeof(*site)), "a round");
	for (site = hit_sites; site; site = site->next_hit)
		round.sites[i++] = *site;
	rounds[nr_rounds++] = round;
}

static int compare_rounds(const void *left, const void *right)
{
	const struct round *a = left, *b = right;

	return (a->instructions > b->instructions) - (a->instructions < b->instructions);
}

/* The median leaves out the rounds with a tick, a page fault or a cold start in them. */
static void write_median(void)
{
	const struct round *median = &rounds[nr_rounds / 2];

	if (!nr_rounds) {
		fputs("meter: a report with no rounds\n", stderr);
		exit(1);
	}
	qsort(rounds, nr_rounds, sizeof(*rounds), compare_rounds);
	fputc('[', out);
	for (size_t i = 0; i < median->nr_sites; i++) {
		const struct site *site = &median->sites[i];

		fprintf(out, "%s[%" PRIu64 ",\"%s\",%" PRIu64 "]", i ? "," : "", site->address,
			kind_of(site->opcode), site->hits);
	}
	fputs("]\n", out);
	need(fflush(out) ? NULL : out, "the report");
}

static void on_translation(uint64_t id, void *block);

static void on_reset(uint64_t id)
{
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
}

/* Other code, such as the boot, runs at full speed. A reset has QEMU translate anew. */
static void set_instrumenting(bool on)
{
	if (instrumenting != on)
		qemu_plugin_reset(plugin, on_reset);
	instrumenting = on;
}

static void start(void)
{
	while (nr_rounds)
		free(rounds[--nr_rounds].sites);
	counting = false;
	set_instrumenting(true);
}

static void on_mark(unsigned int vcpu, void *data)
{
	switch ((enum mark)(uintptr_t)data) {
	case MARK_START:
		return start();
	case MARK_OPEN:
		return open_round();
	case MARK_CLOSE:
		return close_round();
	case MARK_REPORT:
		return write_median();
	case MARK_REST:
		return set_instrumenting(false);
	}
}

static int compare_sites(const void *left, const void *right)
{
	const struct site *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (a->opcode > b->opcode) - (a->opcode < b->opcode);
}

static struct site *site_for(uint64_t address, uint32_t opcode)
{
	struct site key = { .address = address, .opcode = opcode };
	struct site **slot = need(tsearch(&key, &all_sites, compare_sites), "a site");

	if (*slot == &key)
		*slot = memcpy(need(malloc(sizeof(key)), "a site"), &key, sizeof(key));
	return *slot;
}

static void instrument(void *insn)
{
	uint32_t opcode = 0;
	uintptr_t hint;

	qemu_plugin_insn_data(insn, &opcode, sizeof(opcode));
	hint = FIELD(opcode, 5, 7);
	if (opcode == HINT(hint) && hint >= MARK_START && hint <= MARK_REST) {
		if (instrumenting || hint == MARK_START)
			qemu_plugin_register_vcpu_insn_exec_cb(insn, on_mark, QEMU_CB_NO_REGS,
							       (void *)hint);
	} else if (instrumenting) {
		struct site *site = site_for(qemu_plugin_insn_vaddr(insn), opcode);

		qemu_plugin_register_vcpu_insn_exec_cb(insn, on_instruction, QEMU_CB_NO_REGS, site);
	}
}

/* Counting whole blocks would be faster, but an exception can leave one half way. */
static void on_translation(uint64_t id, void *block)
{
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++)
		instrument(qemu_plugin_tb_get_insn(block, i));
}

int qemu_plugin_install(uint64_t id, const struct qemu_info *info, int argc, char **argv)
{
	if (argc != 1 || strncmp(argv[0], "out=", 4) || info->max_vcpus != 1) {
		fputs("meter: needs out=FILE, and a machine with one CPU\n", stderr);
		return 1;
	}
	out = need(fopen(argv[0] + 4, "w"), argv[0] + 4);
	plugin = id;
	qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
	return 0;
}
