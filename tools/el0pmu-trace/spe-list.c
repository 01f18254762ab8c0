// SPDX-License-Identifier: MIT
/* --packets: a line for each packet, with its offset, bytes and meaning. */
#include "spe-names.h"
#include "spe.h"

#define MAX_LINE	(256 + SPE_NAMES_SIZE)
#define BYTES_COLUMN	12
#define NAME_COLUMN	(BYTES_COLUMN + 2 * SPE_MAX_PACKET + 2)

static const struct word kind_names[SPE_KINDS] = {
	[SPE_PC]			= WORD("pc"),
	[SPE_TARGET]			= WORD("target"),
	[SPE_DATA_VA]			= WORD("data-va"),
	[SPE_DATA_PA]			= WORD("data-pa"),
	[SPE_PREVIOUS_TARGET]		= WORD("prev-target"),
	[SPE_TOTAL_LATENCY]		= WORD("total-lat"),
	[SPE_ISSUE_LATENCY]		= WORD("issue-lat"),
	[SPE_TRANSLATION_LATENCY]	= WORD("xlat-lat"),
	[SPE_CONTEXT_EL1]		= WORD("context-el1"),
	[SPE_CONTEXT_EL2]		= WORD("context-el2"),
	[SPE_OPERATION]			= WORD("op"),
	[SPE_EVENTS]			= WORD("events"),
	[SPE_DATA_SOURCE]		= WORD("source"),
	[SPE_TIMESTAMP]			= WORD("timestamp"),
	[SPE_END]			= WORD("end"),
	[SPE_PADDING]			= WORD("padding"),
	[SPE_ALIGNMENT]			= WORD("alignment"),
	[SPE_OTHER_ADDRESS]		= WORD("address"),
	[SPE_OTHER_COUNTER]		= WORD("counter"),
	[SPE_UNKNOWN]			= WORD("unknown"),
	[SPE_INVALID]			= WORD("invalid"),
	[SPE_CUT]			= WORD("cut"),
};

void spe_list_fragment(struct output *output, const struct fragment *fragment)
{
	char *out = put_string(output_reserve(output, MAX_LINE), "# buffer");

	if (fragment->cpu != UNKNOWN_ID)
		out = put_decimal(put_string(out, " cpu="), (u32)fragment->cpu);
	if (fragment->tid != UNKNOWN_ID)
		out = put_decimal(put_string(out, " tid="), (u32)fragment->tid);
	output->end = put_string(out, "\n");
}

static char *put_meaning(char *out, struct spe_packet packet)
{
	const u64 payload = packet.payload;

	switch (packet.kind) {
	case SPE_PC:
	case SPE_TARGET:
	case SPE_PREVIOUS_TARGET:
		out = put_hex(out, spe_virtual_address(payload));
		out = put_decimal(put_string(out, " el="), spe_exception_level(payload));
		return put_decimal(put_string(out, " ns="), payload >> 63);
	case SPE_DATA_VA:
		out = put_hex(out, spe_virtual_address(payload));
		return put_hex_sized(put_string(out, " tag="), payload >> 56, 1);
	case SPE_DATA_PA:
		out = put_hex(out, spe_physical_address(payload));
		return put_decimal(put_string(out, " ns="), payload >> 63);
	case SPE_OPERATION:
		out = put_word(out, &spe_operation_names[spe_operation(packet.index, payload)]);
		return spe_put_operation_details(put_string(out, " "), packet.index, payload);
	case SPE_EVENTS:
		out = put_hex_sized(out, payload, packet.size);
		return spe_put_events(put_string(out, " "), payload);
	case SPE_DATA_SOURCE:
		return put_hex_sized(out, payload, packet.size);
	case SPE_OTHER_ADDRESS:
		return put_decimal(put_string(put_hex(out, payload), " index="), packet.index);
	case SPE_OTHER_COUNTER:
		return put_decimal(put_string(put_decimal(out, payload), " index="), packet.index);
	case SPE_PADDING:
	case SPE_ALIGNMENT:
		return put_decimal(out, packet.length);
	default:
		return packet.kind < SPE_FIELDS ? put_decimal(out, payload) : out;
	}
}

void spe_list_packet(struct output *output, struct spe_packet packet, const u8 *bytes,
		     u64 offset)
{
	char *line = output_reserve(output, MAX_LINE), *out = put_decimal(line, offset);

	memset(out, ' ', NAME_COLUMN);
	out = put_hex_bytes(MAX(out + 1, line + BYTES_COLUMN), bytes,
			    packet.kind == SPE_PADDING ? 1 : packet.length);
	*out++ = ' ';
	out = put_word(MAX(out, line + NAME_COLUMN), &kind_names[packet.kind]);
	out = put_meaning(put_string(out, " "), packet);
	output->end = put_string(out - (out[-1] == ' '), "\n");
}
