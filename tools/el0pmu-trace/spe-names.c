// SPDX-License-Identifier: MIT
#include "spe-names.h"

bool spe_is_load(unsigned int class, u8 subclass)
{
	return class == SPE_CLASS_MEMORY && !(subclass & 1);
}

const struct word *spe_operation_name(unsigned int class, u8 subclass)
{
	static const struct word names[][2] = {
		{ WORD("other"), WORD("other") },
		{ WORD("load"), WORD("store") },
		{ WORD("branch"), WORD("branch") },
		{ WORD("reserved"), WORD("reserved") },
	};

	return &names[class][subclass & 1];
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
	{ SPE_CLASS_MEMORY, 0xe6, 0x06, "atomic" },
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
		[10]			= WORD("remote-access "),
		[11]			= WORD("misaligned "),
		[16]			= WORD("transactional "),
		[17]			= WORD("partial-predicate "),
		[18]			= WORD("empty-predicate "),
		[19]			= WORD("l2d-access "),
		[20]			= WORD("l2d-miss "),
		[21]			= WORD("modified "),
		[22]			= WORD("recently-fetched "),
		[23]			= WORD("snooped "),
		[24]			= WORD("streaming-sve "),
		[25]			= WORD("smcu "),
	};
	const char *start = out;

	for (events &= BIT(ARRAY_SIZE(names)) - 1; events; events &= events - 1)
		out = put_word(out, &names[__builtin_ctzll(events)]);
	return out - (out != start);
}

const char *spe_source_name(u64 midr, u64 source)
{
	static const char *const arm[16] = {
		[0x0] = "l1d", [0x8] = "l2", [0x9] = "peer-core", [0xa] = "local-cluster",
		[0xb] = "system-cache", [0xc] = "peer-cluster", [0xd] = "remote", [0xe] = "dram",
	}, *const ampere[16] = {
		[0x0] = "chip-cache-or-device", [0x3] = "system-cache", [0x5] = "remote",
		[0x7] = "dram", [0x8] = "l1d", [0x9] = "l2",
	};

	if (source >= ARRAY_SIZE(arm))
		return NULL;

	/* The implementer and the part number. */
	switch ((midr >> 12 & 0xff000) | (midr >> 4 & 0xfff)) {
	case 0x41d0c: case 0x41d49:			/* Neoverse N1, N2 */
	case 0x41d40: case 0x41d4f: case 0x41d84:	/* Neoverse V1, V2, V3 */
	case 0x41d4b: case 0x41d4d:			/* Cortex-A78C, A715 */
	case 0x41d81: case 0x41d89: case 0x41d87:	/* Cortex-A720, A720AE, A725 */
	case 0x41d44: case 0x41d4c: case 0x41d4e:	/* Cortex-X1, X1C, X3 */
	case 0x41d82: case 0x41d85:			/* Cortex-X4, X925 */
		return arm[source];
	case 0xc0ac4:					/* AmpereOne AC04 */
		return ampere[source];
	default:
		return NULL;
	}
}
