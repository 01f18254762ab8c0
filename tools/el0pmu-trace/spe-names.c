// SPDX-License-Identifier: MIT
#include "spe-names.h"

#define ATOMIC_MASK	0xe6
#define ATOMIC_VALUE	0x06

const struct word spe_operation_names[SPE_OPERATION_NONE] = {
	WORD("load"), WORD("store"), WORD("branch"), WORD("other"), WORD("reserved"),
};

bool spe_writes(u8 subclass)
{
	return subclass & 1 || (subclass & ATOMIC_MASK) == ATOMIC_VALUE;
}

/* A name applies if the subclass has @value in the bits of @mask. */
static const struct detail {
	u8 class, mask, value;
	const char *name;
} details[] = {
	{ SPE_CLASS_OTHER, 0xf9, 0x01, "conditional" },
	{ SPE_CLASS_OTHER, 0xfc, 0x04, "simd" },
	{ SPE_CLASS_OTHER, 0xfa, 0x02, "fp" },
	{ SPE_CLASS_OTHER, 0x89, 0x08, "sve" },
	{ SPE_CLASS_OTHER, 0x89, 0x88, "sme" },
	{ SPE_CLASS_OTHER, 0x0b, 0x0a, "fp" },
	{ SPE_CLASS_OTHER, 0x8d, 0x0c, "predicated" },

	{ SPE_CLASS_MEMORY, 0xfe, 0x00, "gp" },
	{ SPE_CLASS_MEMORY, 0xfe, 0x04, "simd-fp" },
	{ SPE_CLASS_MEMORY, 0xfe, 0x10, "unspecified" },
	{ SPE_CLASS_MEMORY, 0xfe, 0x14, "tag" },
	{ SPE_CLASS_MEMORY, 0xfe, 0x20, "memcpy" },
	{ SPE_CLASS_MEMORY, 0xff, 0x25, "memset" },
	{ SPE_CLASS_MEMORY, 0xfe, 0x30, "sysreg" },
	{ SPE_CLASS_MEMORY, 0xfa, 0x40, "gcs" },
	{ SPE_CLASS_MEMORY, ATOMIC_MASK, ATOMIC_VALUE, "atomic" },
	{ SPE_CLASS_MEMORY, 0xea, 0x0a, "exclusive" },
	{ SPE_CLASS_MEMORY, 0xf2, 0x12, "acquire-release" },
	{ SPE_CLASS_MEMORY, 0x0a, 0x08, "sve" },
	{ SPE_CLASS_MEMORY, 0x0e, 0x0c, "predicated" },
	{ SPE_CLASS_MEMORY, 0x8a, 0x88, "gather-scatter" },

	{ SPE_CLASS_BRANCH, 0x01, 0x01, "conditional" },
	{ SPE_CLASS_BRANCH, 0x02, 0x02, "indirect" },
	{ SPE_CLASS_BRANCH, 0x04, 0x04, "gcs" },
	{ SPE_CLASS_BRANCH, 0x18, 0x08, "call" },
	{ SPE_CLASS_BRANCH, 0x18, 0x10, "return" },
};

char *spe_put_operation_details(char *out, unsigned int class, u8 subclass)
{
	/* Few subclasses occur, so each is spelt out once. */
	static struct spelling {
		char text[46];
		u8 length;
		bool ready;
	} spellings[4][256];
	struct spelling *spelling = &spellings[class][subclass];

	if (!spelling->ready) {
		char *end = spelling->text;

		for (size_t i = 0; i < ARRAY_SIZE(details); i++) {
			if (details[i].class != class ||
			    (subclass & details[i].mask) != details[i].value)
				continue;
			if (end != spelling->text)
				*end++ = ' ';
			end = put_string(end, details[i].name);
		}
		spelling->length = end - spelling->text;
		spelling->ready = true;
	}
	memcpy(out, spelling->text, sizeof(spelling->text));
	return out + spelling->length;
}

char *spe_put_events(char *out, u64 events)
{
	/* The bits with no name here are for the implementation to define. */
	static const struct word names[] = {
		[0]			= WORD("exception "),
		[1]			= WORD("retired "),
		[SPE_L1D_ACCESS]	= WORD("l1d-access "),
		[SPE_L1D_REFILL]	= WORD("l1d-refill "),
		[SPE_TLB_ACCESS]	= WORD("tlb-access "),
		[SPE_TLB_WALK]		= WORD("tlb-walk "),
		[6]			= WORD("not-taken "),
		[SPE_MISPREDICTED]	= WORD("mispredicted "),
		[SPE_LLC_ACCESS]	= WORD("llc-access "),
		[SPE_LLC_MISS]		= WORD("llc-miss "),
		[SPE_REMOTE_ACCESS]	= WORD("remote-access "),
		[11]			= WORD("misaligned "),
		[16]			= WORD("transactional "),
		[17]			= WORD("partial-predicate "),
		[18]			= WORD("empty-predicate "),
		[SPE_L2D_ACCESS]	= WORD("l2d-access "),
		[SPE_L2D_MISS]		= WORD("l2d-miss "),
		[21]			= WORD("modified "),
		[22]			= WORD("recently-fetched "),
		[SPE_SNOOPED]		= WORD("snooped "),
		[24]			= WORD("streaming-sve "),
		[25]			= WORD("smcu "),
	};
	const char *start = out;

	for (events &= BIT(ARRAY_SIZE(names)) - 1; events; events &= events - 1)
		out = put_word(out, &names[__builtin_ctzll(events)]);
	return out - (out != start);
}

#define SOURCES 16

struct source {
	const char *name;
	enum spe_level level;
};

static const struct source *sources_of(u64 midr)
{
	static const struct source arm[SOURCES] = {
		[0x0] = { "l1d", SPE_LEVEL_L1D },
		[0x8] = { "l2", SPE_LEVEL_L2 },
		[0x9] = { "peer-core", SPE_LEVEL_PEER },
		[0xa] = { "local-cluster", SPE_LEVEL_PEER },
		[0xb] = { "system-cache", SPE_LEVEL_LLC },
		[0xc] = { "peer-cluster", SPE_LEVEL_PEER },
		[0xd] = { "remote", SPE_LEVEL_REMOTE },
		[0xe] = { "dram", SPE_LEVEL_DRAM },
	}, ampere[SOURCES] = {
		[0x0] = { "chip-cache-or-device", SPE_LEVEL_PEER },
		[0x3] = { "system-cache", SPE_LEVEL_LLC },
		[0x5] = { "remote", SPE_LEVEL_REMOTE },
		[0x7] = { "dram", SPE_LEVEL_DRAM },
		[0x8] = { "l1d", SPE_LEVEL_L1D },
		[0x9] = { "l2", SPE_LEVEL_L2 },
	};

	/* The implementer and the part number. */
	switch ((midr >> 12 & 0xff000) | (midr >> 4 & 0xfff)) {
	case 0x41d0c: case 0x41d49:			/* Neoverse N1, N2 */
	case 0x41d40: case 0x41d4f: case 0x41d84:	/* Neoverse V1, V2, V3 */
	case 0x41d4b: case 0x41d4d:			/* Cortex-A78C, A715 */
	case 0x41d81: case 0x41d89: case 0x41d87:	/* Cortex-A720, A720AE, A725 */
	case 0x41d44: case 0x41d4c: case 0x41d4e:	/* Cortex-X1, X1C, X3 */
	case 0x41d82: case 0x41d85:			/* Cortex-X4, X925 */
		return arm;
	case 0xc0ac4:					/* AmpereOne AC04 */
		return ampere;
	default:
		return NULL;
	}
}

bool spe_knows_sources(u64 midr)
{
	return sources_of(midr);
}

const char *spe_source_name(u64 midr, u64 source)
{
	return source < SOURCES && sources_of(midr) ? sources_of(midr)[source].name : NULL;
}

enum spe_level spe_level_of(const struct spe_record *load, u64 midr)
{
	const u64 source = spe_field(load, SPE_DATA_SOURCE), events = spe_field(load, SPE_EVENTS);

	if (spe_has(load, SPE_DATA_SOURCE) && spe_source_name(midr, source))
		return sources_of(midr)[source].level;

	/* The architected events say less, but on any CPU. */
	if (events & BIT(SPE_REMOTE_ACCESS))
		return SPE_LEVEL_REMOTE;
	if (events & BIT(SPE_SNOOPED))
		return SPE_LEVEL_PEER;
	if (events & BIT(SPE_LLC_MISS))
		return SPE_LEVEL_DRAM;
	if (events & BIT(SPE_LLC_ACCESS))
		return SPE_LEVEL_LLC;
	if (events & BIT(SPE_L2D_ACCESS) && !(events & BIT(SPE_L2D_MISS)))
		return SPE_LEVEL_L2;
	if (events & BIT(SPE_L1D_ACCESS) && !(events & BIT(SPE_L1D_REFILL)))
		return SPE_LEVEL_L1D;
	return SPE_LEVEL_UNKNOWN;
}
