// SPDX-License-Identifier: MIT
#include "spe-layout.h"

static bool describe(struct spe_layout *layout, const u8 *bytes)
{
	struct spe_packet packet;

	*layout = (struct spe_layout){};
	do {
		const unsigned int at = layout->length;
		unsigned int header;

		if (at == SPE_LAYOUT_BYTES)
			return false;
		/* Only an alignment packet depends on its position, and it has no layout. */
		packet = spe_packet_decode(bytes + at, SPE_LAYOUT_BYTES - at, 0);
		if (packet.kind > SPE_PADDING || layout->present & BIT(packet.kind))
			return false;

		header = packet.length - packet.size;
		memcpy(layout->pattern + at, bytes + at, header);
		memset(layout->fixed + at, 0xff, header);
		layout->length += packet.length;
		if (packet.kind < SPE_FIELDS) {
			layout->present |= BIT(packet.kind);
			layout->payload_mask[packet.kind] = UINT64_MAX >> (64 - 8 * packet.size);
			layout->payload_offset[packet.kind] = at + header;
			layout->size[packet.kind] = packet.size;
			layout->index[packet.kind] = packet.index;
		}
	} while (!spe_ends_record(packet.kind));
	return true;
}

static bool matches(const struct spe_layout *layout, const u8 *bytes)
{
	u64 differences = 0;

	for (size_t at = 0; at < SPE_LAYOUT_BYTES; at += sizeof(u64))
		differences |= (load64(bytes + at) & load64(layout->fixed + at)) ^
			       load64(layout->pattern + at);
	return !differences;
}

/* Follows the forks that stand before @limit. Returns the link at which it stops. */
static u8 *descend(struct spe_layouts *known, const u8 *bytes, unsigned int limit)
{
	u8 *link = &known->root;

	while (*link >= SPE_FORK && known->forks[*link - SPE_FORK].position < limit) {
		struct spe_fork *fork = &known->forks[*link - SPE_FORK];

		link = &fork->next[bytes[fork->position]];
	}
	return link;
}

/* Puts the newest layout into the tree, in which its @bytes lead to @nearest. */
static void add_to_tree(struct spe_layouts *known, const u8 *bytes,
			const struct spe_layout *nearest)
{
	unsigned int position = 0;
	u8 *link;

	while ((bytes[position] & nearest->fixed[position]) == nearest->pattern[position])
		position++;

	link = descend(known, bytes, position);
	if (*link < SPE_FORK || known->forks[*link - SPE_FORK].position != position) {
		struct spe_fork *fork = &known->forks[known->count];

		/* Any other byte may lead anywhere, since the leaf is checked. */
		fork->position = position;
		memset(fork->next, *link, sizeof(fork->next));
		*link = SPE_FORK + known->count;
	}
	known->forks[*link - SPE_FORK].next[bytes[position]] = known->count;
}

static __attribute__((noinline))
const struct spe_layout *learn(struct spe_layouts *known, const u8 *bytes,
			       const struct spe_layout *nearest)
{
	struct spe_layout layout;

	if (!describe(&layout, bytes))
		return NULL;
	if (known->count == SPE_MAX_LAYOUTS) {
		known->count = 0;
		known->root = 0;
	}
	if (known->count)
		add_to_tree(known, bytes, nearest);
	known->layouts[known->count] = layout;
	return &known->layouts[known->count++];
}

const struct spe_layout *spe_layout_of(struct spe_layouts *known, const u8 *bytes)
{
	const struct spe_layout *nearest = &known->layouts[*descend(known, bytes, UINT_MAX)];

	return known->count && matches(nearest, bytes) ? nearest : learn(known, bytes, nearest);
}
