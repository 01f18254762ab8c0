// SPDX-License-Identifier: MIT
#include "spe-record.h"

/* How far to look for the first two records of a fragment. */
#define PROBE_BYTES 512

static bool is_filler(enum spe_kind kind)
{
	return kind == SPE_PADDING || kind == SPE_ALIGNMENT;
}

static bool is_unknown(enum spe_kind kind)
{
	return kind == SPE_UNKNOWN || kind == SPE_OTHER_ADDRESS || kind == SPE_OTHER_COUNTER;
}

/* What one record looks like when it is decoded from some byte on. */
struct probe {
	u32 present;
	unsigned int packets;
	unsigned int unknown;
	unsigned int impossible;
	bool pc_first;
	bool ended;
};

static struct probe probe_record(const u8 *bytes, size_t size, size_t *at, u64 position)
{
	struct probe probe = {};

	while (*at < size && !probe.ended) {
		struct spe_packet packet = spe_packet_decode(bytes + *at, size - *at,
							     position + *at);

		*at += packet.length;
		if (is_filler(packet.kind) || packet.kind == SPE_CUT)
			continue;
		if (!probe.packets++)
			probe.pc_first = packet.kind == SPE_PC;
		probe.unknown += is_unknown(packet.kind);
		probe.impossible += packet.kind == SPE_INVALID ||
				    (packet.kind < SPE_FIELDS && probe.present & BIT(packet.kind));
		probe.present |= BIT(packet.kind);
		probe.ended = spe_ends_record(packet.kind);
	}
	return probe;
}

/*
 * A snapshot or a bare buffer can start inside a packet, and the format has no
 * marker to find the next one by. Returns the number of bytes to set aside so
 * that the first two records make the most sense.
 */
static size_t find_first_packet(const u8 *bytes, size_t size, u64 position)
{
	unsigned int fewest = UINT_MAX;
	size_t best = 0;

	size = MIN(size, PROBE_BYTES);
	for (size_t skip = 0; skip < MIN(size, SPE_MAX_PACKET) && fewest; skip++) {
		size_t at = skip;
		struct probe first = probe_record(bytes, size, &at, position), second;
		unsigned int oddities;

		if (!skip && first.pc_first && first.present & BIT(SPE_OPERATION) &&
		    !first.impossible)
			return 0;

		second = probe_record(bytes, size, &at, position);
		oddities = first.unknown + second.unknown +
			   2 * (first.impossible + second.impossible);
		if (second.ended && !(second.present & BIT(SPE_PC)))
			oddities += 2;
		/* The remains of a timestamp, taken for fields of the next record. */
		if (first.present & BIT(SPE_PC) && !first.pc_first && second.pc_first)
			oddities += 2;
		if (oddities < fewest) {
			fewest = oddities;
			best = skip;
		}
	}
	return best;
}

static void close_record(struct spe_decoder *decoder, u32 flaws)
{
	struct spe_record *record = &decoder->record;
	struct spe_counts *counts = &decoder->counts;

	record->flaws |= flaws;
	if (!spe_has(record, SPE_PC) && (decoder->first_record || !(flaws & SPE_NO_END)))
		record->flaws |= decoder->first_record ? SPE_NO_START : SPE_DAMAGED;

	counts->records++;
	counts->with_pc += spe_has(record, SPE_PC) && !(record->flaws & SPE_DAMAGED);
	if (!(record->flaws & SPE_DAMAGED))
		counts->partial += !!record->flaws;
	else if (!counts->damaged++)
		counts->first_damage = record->offset;
	decoder->on_record(decoder->context, record);

	record->present = 0;
	record->flaws = 0;
	record->extra_count = 0;
	decoder->record_open = false;
	decoder->first_record = false;
}

static inline void open_record(struct spe_decoder *decoder, u64 offset)
{
	if (!decoder->record_open)
		decoder->record.offset = offset;
	decoder->record_open = true;
}

static void add_extra(struct spe_decoder *decoder, struct spe_packet packet,
		      const u8 *bytes, u64 offset)
{
	struct spe_record *record = &decoder->record;
	struct spe_extra *extra;

	if (record->extra_count == SPE_MAX_EXTRA)
		close_record(decoder, SPE_DAMAGED);
	open_record(decoder, offset);

	extra = &record->extra[record->extra_count++];
	extra->length = packet.length;
	memcpy(extra->bytes, bytes, packet.length);
	if (is_unknown(packet.kind))
		decoder->counts.unknown_packets++;
	else if (packet.kind != SPE_CUT)
		record->flaws |= SPE_DAMAGED;
}

static void add_packet(struct spe_decoder *decoder, struct spe_packet packet,
		       const u8 *bytes, u64 offset)
{
	struct spe_record *record = &decoder->record;

	if (packet.kind == SPE_PC && decoder->record_open) {
		if (record->flaws == SPE_NO_START && !record->present)
			close_record(decoder, 0);	/* the tail of a timestamp */
		else if (spe_has(record, SPE_PC))
			close_record(decoder, SPE_DAMAGED);
	}

	if (packet.kind < SPE_FIELDS && !spe_has(record, packet.kind)) {
		open_record(decoder, offset);
		record->payload[packet.kind] = packet.payload;
		record->size[packet.kind] = packet.size;
		record->index[packet.kind] = packet.index;
		record->present |= BIT(packet.kind);
	} else if (packet.kind == SPE_END) {
		open_record(decoder, offset);
	} else if (!is_filler(packet.kind)) {
		add_extra(decoder, packet, bytes, offset);
	}

	if (spe_ends_record(packet.kind))
		close_record(decoder, 0);
}

/* Takes the records from @at on that have a layout. Returns where it stopped. */
static size_t add_plain_records(struct spe_decoder *decoder, const u8 *bytes, size_t at,
				size_t size, u64 offset)
{
	struct spe_record *record = &decoder->record;

	while (size - at >= SPE_LAYOUT_REACH) {
		const struct spe_layout *layout;

		if (!bytes[at]) {
			at += spe_padding_length(bytes + at, size - at);
			continue;
		}
		layout = spe_layout_of(decoder->layouts, bytes + at);
		if (!layout)
			break;

#pragma GCC unroll 16
		for (int field = 0; field < SPE_FIELDS; field++)
			record->payload[field] = layout->payload_mask[field] &
						 load64(bytes + at + layout->payload_offset[field]);
		memcpy(record->size, layout->size, sizeof(record->size));
		memcpy(record->index, layout->index, sizeof(record->index));
		record->present = layout->present;
		record->offset = offset + at;
		at += layout->length;
		close_record(decoder, 0);
	}
	return at;
}

/* Returns how many bytes it used. Unless @last, a cut packet is left for later. */
static size_t decode_bytes(struct spe_decoder *decoder, const struct fragment *fragment,
			   const u8 *bytes, size_t size, bool last)
{
	const u64 offset = fragment->input->offset, position = fragment->aux_offset;
	size_t at = 0;

	while (at < size) {
		struct spe_packet packet;

		if (!decoder->record_open && !decoder->on_packet)
			at = add_plain_records(decoder, bytes, at, size, offset);
		if (at == size)
			break;

		packet = spe_packet_decode(bytes + at, size - at, position + at);
		if (packet.kind == SPE_CUT && !last)
			break;
		if (decoder->on_packet)
			decoder->on_packet(decoder->context, packet, bytes + at, offset + at);
		add_packet(decoder, packet, bytes + at, offset + at);
		at += packet.length;
	}
	return at;
}

void spe_decode(struct spe_decoder *decoder, struct fragment *fragment)
{
	struct spe_packet head = { .kind = SPE_CUT };
	size_t size;
	const u8 *bytes = fragment_peek(fragment, &size);

	decoder->layouts = decoder->layouts ?: pool_alloc(sizeof(*decoder->layouts));
	decoder->first_record = true;
	head.length = find_first_packet(bytes, size, fragment->aux_offset);
	if (head.length) {
		if (decoder->on_packet)
			decoder->on_packet(decoder->context, head, bytes, fragment->input->offset);
		add_extra(decoder, head, bytes, fragment->input->offset);
		decoder->record.flaws = SPE_NO_START;
		fragment_consume(fragment, head.length);
	}

	while (fragment->left) {
		bytes = fragment_peek(fragment, &size);
		fragment_consume(fragment, decode_bytes(decoder, fragment, bytes, size,
							size == fragment->left));
	}
	if (decoder->record_open)
		close_record(decoder, SPE_NO_END);
}
