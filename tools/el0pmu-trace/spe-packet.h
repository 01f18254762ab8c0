/* SPDX-License-Identifier: MIT */
/* The packets of the Statistical Profiling Extension. */
#ifndef TRACE_SPE_PACKET_H
#define TRACE_SPE_PACKET_H

#include "util.h"

/* An extended header and a doubleword. */
#define SPE_MAX_PACKET 10

enum spe_kind {
	/* The fields of a record, of which it has at most one each. */
	SPE_PC,			/* addresses, in the order of their indices */
	SPE_TARGET,
	SPE_DATA_VA,
	SPE_DATA_PA,
	SPE_PREVIOUS_TARGET,
	SPE_TOTAL_LATENCY,	/* counters, likewise */
	SPE_ISSUE_LATENCY,
	SPE_TRANSLATION_LATENCY,
	SPE_CONTEXT_EL1,
	SPE_CONTEXT_EL2,
	SPE_OPERATION,
	SPE_EVENTS,
	SPE_DATA_SOURCE,
	SPE_TIMESTAMP,		/* ends a record */
	SPE_FIELDS,

	SPE_END = SPE_FIELDS,
	SPE_PADDING,
	SPE_ALIGNMENT,
	SPE_OTHER_ADDRESS,	/* with an index that has no field */
	SPE_OTHER_COUNTER,
	SPE_UNKNOWN,
	SPE_INVALID,		/* a byte that cannot start a packet */
	SPE_CUT,		/* what the edge of a buffer left of a packet */
	SPE_KINDS,
};

/* The operation's class is in the header, and its subclass is the payload. */
enum spe_class {
	SPE_CLASS_OTHER,
	SPE_CLASS_MEMORY,
	SPE_CLASS_BRANCH,
};

enum spe_event {
	SPE_L1D_ACCESS	= 2,
	SPE_L1D_REFILL	= 3,
	SPE_TLB_ACCESS	= 4,
	SPE_TLB_WALK	= 5,
	SPE_MISPREDICTED = 7,
	SPE_LLC_ACCESS	= 8,
	SPE_LLC_MISS	= 9,
	SPE_REMOTE_ACCESS = 10,
	SPE_L2D_ACCESS	= 19,
	SPE_L2D_MISS	= 20,
	SPE_SNOOPED	= 23,
};

struct spe_packet {
	enum spe_kind kind;
	unsigned int length;	/* of the whole packet */
	unsigned int size;	/* of its payload */
	unsigned int index;	/* of an address or counter; an operation's class */
	u64 payload;
};

/* @header is the second byte of an extended header. */
static inline unsigned int spe_payload_size(u8 header)
{
	return 1U << (header >> 4 & 3);
}

static inline bool spe_ends_record(enum spe_kind kind)
{
	return kind == SPE_TIMESTAMP || kind == SPE_END;
}

void spe_packet_init(void);

/* The number of padding bytes among the first @limit. */
static inline size_t spe_padding_length(const u8 *bytes, size_t limit)
{
	size_t length = 0;

	for (; length + sizeof(u64) <= limit; length += sizeof(u64)) {
		u64 word = load64(bytes + length);

		if (word)
			return length + __builtin_ctzll(word) / 8;
	}
	while (length < limit && !bytes[length])
		length++;
	return length;
}

/*
 * Decodes any packet. @position is that of @bytes in the kernel's buffer. A
 * packet that needs more than the @available bytes is SPE_CUT, and takes them all.
 */
struct spe_packet spe_packet_decode(const u8 *bytes, size_t available, u64 position);

/* An address payload has 56 bits of address, and attributes or a tag above. */
static inline u64 spe_virtual_address(u64 payload)
{
	return payload & BIT(55) ? payload | ~(BIT(56) - 1) : payload & (BIT(56) - 1);
}

static inline u64 spe_physical_address(u64 payload)
{
	return payload & (BIT(56) - 1);
}

static inline unsigned int spe_exception_level(u64 payload)
{
	return payload >> 61 & 3;
}

#endif
