// SPDX-License-Identifier: MIT
/*
 * A header's top bits give the packet's shape, so that even a packet from a
 * later architecture can be skipped:
 *
 *	0x00-0x1f	no payload
 *	0x20-0x3f	the first byte of an extended header
 *	0x40-0xff	a payload follows
 */
#include "spe-packet.h"

/* Longer runs are split, to keep a packet's listing on one line. */
#define MAX_PADDING 32

static u8 short_kinds[256];

static bool is_extended(u8 header)
{
	return (header & 0xe0) == 0x20;
}

static bool has_payload(u8 header)
{
	return header >= 0x40;
}

/* Addresses and counters are the only packets that both headers can start. */
static enum spe_kind indexed_kind(u8 header, unsigned int index)
{
	if ((header & 0xf8) == 0xb0)
		return index <= SPE_PREVIOUS_TARGET - SPE_PC ? SPE_PC + index : SPE_OTHER_ADDRESS;
	if ((header & 0xf8) == 0x98)
		return index <= SPE_TRANSLATION_LATENCY - SPE_TOTAL_LATENCY ?
		       SPE_TOTAL_LATENCY + index : SPE_OTHER_COUNTER;
	return SPE_UNKNOWN;
}

static enum spe_kind short_kind(u8 header)
{
	switch (header) {
	case 0x00:
		return SPE_PADDING;
	case 0x01:
		return SPE_END;
	case 0x42: case 0x52: case 0x62: case 0x72:
		return SPE_EVENTS;
	case 0x43: case 0x53: case 0x63: case 0x73:
		return SPE_DATA_SOURCE;
	case 0x48 ... 0x4b:
		return SPE_OPERATION;
	case 0x64:
		return SPE_CONTEXT_EL1;
	case 0x65:
		return SPE_CONTEXT_EL2;
	case 0x71:
		return SPE_TIMESTAMP;
	default:
		return indexed_kind(header, header & 7);
	}
}

void spe_packet_init(void)
{
	for (size_t header = 0; header < ARRAY_SIZE(short_kinds); header++)
		short_kinds[header] = short_kind(header);
}

static void decode_extended(struct spe_packet *packet, u8 first, u8 second, u64 position)
{
	packet->length = 2;
	packet->kind = SPE_UNKNOWN;

	if (is_extended(second)) {
		packet->kind = SPE_INVALID;
		packet->length = 1;
	} else if (first <= 0x23 && !second) {
		/* Only early versions of the architecture have these. */
		unsigned int alignment = 2U << (first & 3);

		packet->kind = SPE_ALIGNMENT;
		packet->length += -(position + 2) & (alignment - 1);
	} else if (first <= 0x23) {
		packet->index = (first & 3) << 3 | (second & 7);
		packet->kind = indexed_kind(second, packet->index);
	}
}

struct spe_packet spe_packet_decode(const u8 *bytes, size_t available, u64 position)
{
	const struct spe_packet cut = { .kind = SPE_CUT, .length = available };
	struct spe_packet packet = { .kind = short_kinds[*bytes], .length = 1 };
	u8 header = *bytes;

	if (packet.kind == SPE_PADDING) {
		packet.length = spe_padding_length(bytes, MIN(available, MAX_PADDING));
		return packet;
	}

	if (is_extended(header)) {
		if (available < 2)
			return cut;
		header = bytes[1];
		decode_extended(&packet, *bytes, header, position);
	} else {
		packet.index = header & 7;
	}

	packet.size = has_payload(header) ? spe_payload_size(header) : 0;
	packet.length += packet.size;
	if (packet.length > available)
		return cut;
	for (unsigned int i = 1; i <= packet.size; i++)
		packet.payload = packet.payload << 8 | bytes[packet.length - i];
	return packet;
}
