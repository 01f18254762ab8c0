/* SPDX-License-Identifier: MIT */
/*
 * A CPU writes its records in only a few layouts: the same headers at the same
 * places. A record that matches a known layout need not be split into packets.
 */
#ifndef TRACE_SPE_LAYOUT_H
#define TRACE_SPE_LAYOUT_H

#include "spe-packet.h"

#define SPE_LAYOUT_BYTES	96
/* How many bytes must be readable from the start of a record. */
#define SPE_LAYOUT_REACH	(SPE_LAYOUT_BYTES + sizeof(u64))
#define SPE_MAX_LAYOUTS		127

/* Of a whole record that has only padding and fields, each at most once. */
struct spe_layout {
	/* The record's headers and padding. @fixed is all ones there, and 0 elsewhere. */
	u8 pattern[SPE_LAYOUT_BYTES];
	u8 fixed[SPE_LAYOUT_BYTES];
	unsigned int length;

	u32 present;
	u64 payload_mask[SPE_FIELDS];
	u8 payload_offset[SPE_FIELDS];
	u8 size[SPE_FIELDS];
	u8 index[SPE_FIELDS];
};

/*
 * The known layouts are the leaves of a tree. A fork stands at the first byte in
 * which those below it differ, which is a header or padding in all of them.
 */
struct spe_fork {
	u8 position;
	u8 next[256];		/* by that byte: a layout's number, or SPE_FORK plus a fork's */
};

#define SPE_FORK (SPE_MAX_LAYOUTS + 1)

/* All zeros knows none. */
struct spe_layouts {
	unsigned int count;
	u8 root;
	struct spe_layout layouts[SPE_MAX_LAYOUTS];
	struct spe_fork forks[SPE_MAX_LAYOUTS];
};

/* Returns the layout of the record at @bytes, or NULL if it is too odd to have one. */
const struct spe_layout *spe_layout_of(struct spe_layouts *known, const u8 *bytes);

#endif
