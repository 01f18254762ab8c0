/* SPDX-License-Identifier: MIT */
/* From a fragment's packets to records, one for each sampled operation. */
#ifndef TRACE_SPE_RECORD_H
#define TRACE_SPE_RECORD_H

#include "aux-area.h"
#include "spe-layout.h"

#define SPE_MAX_EXTRA 32

enum spe_flaw {
	SPE_NO_START	= 1 << 0,
	SPE_NO_END	= 1 << 1,
	SPE_DAMAGED	= 1 << 2,	/* in a way that no buffer's edge explains */
};

struct spe_record {
	u64 offset;		/* in the file */
	u32 present;		/* a bit for each field */
	u32 flaws;
	u64 payload[SPE_FIELDS];
	u8 size[SPE_FIELDS];
	u8 index[SPE_FIELDS];

	/* Packets that no field holds, as they were. */
	unsigned int extra_count;
	struct spe_extra {
		u8 length;
		u8 bytes[16];	/* a cut alignment packet is the longest */
	} extra[SPE_MAX_EXTRA];
};

static inline bool spe_has(const struct spe_record *record, enum spe_kind field)
{
	return record->present & BIT(field);
}

/* The payload of a field, or 0 if the record lacks it. */
static inline u64 spe_field(const struct spe_record *record, enum spe_kind field)
{
	return record->payload[field] & -(u64)spe_has(record, field);
}

struct spe_counts {
	u64 records;
	u64 partial;
	u64 damaged;
	u64 first_damage;	/* its offset */
	u64 with_pc;
	u64 unknown_packets;
};

struct spe_decoder {
	void (*on_record)(void *context, const struct spe_record *record);
	/* Optional. Sees each packet before the record that holds it. */
	void (*on_packet)(void *context, struct spe_packet packet, const u8 *bytes,
			  u64 offset);
	void *context;
	struct spe_counts counts;

	struct spe_record record;
	bool record_open;
	bool first_record;
	struct spe_layouts *layouts;	/* made on first use */
};

void spe_decode(struct spe_decoder *decoder, struct fragment *fragment);

#endif
