// SPDX-License-Identifier: MIT
/*
 * OpenCSD splits the trace into packets, which needs no binaries. Each packet's
 * bytes then go to the thread that the unit's last context packet named.
 */
#include "diag.h"
#include "etm-library.h"
#include "etm.h"

#define AUX_FLAG_UNFORMATTED	0x100
/* TRBE's driver fills the gaps in its buffer with these. */
#define IGNORE_PACKET		0x70

/*
 * ETE's instrumentation packet, which the TRCIT instruction makes. OpenCSD knows
 * it only from 1.4 on. Before that it takes the header for a bad packet and the
 * payload for further ones, so we stop it there and keep the payload from it.
 */
#define INSTRUMENTATION_HEADER	0x09
#define INSTRUMENTATION_PAYLOAD	9

/* The packets of one unit. */
struct channel {
	struct etm *etm;
	struct etm_unit *unit;
	dcd_tree_handle_t tree;	/* if it has one to itself */
	u32 to_skip;		/* bytes of an instrumentation packet */
	bool damaged;		/* since the last synchronisation packet */
	bool executed;		/* in this run, which may otherwise be filtered out */
	bool has_thread;
	s32 tid;
	/* Bytes not yet booked. Those that precede the first context are its. */
	u64 bytes;
};

/* An OpenCSD tree: for all units of a sink, or for one unformatted stream. */
struct decoder {
	dcd_tree_handle_t tree;
	struct channel *channel;	/* any one, or NULL */
	struct array relayed;		/* the trees that its channels have to themselves */
	unsigned char any_id;
};

/* What a packet of any protocol means here. */
struct meaning {
	bool unsynced, sync, bad, overflow, executed;
	bool has_el1, has_el2;
	u32 el1, el2;
};

static void book(struct channel *channel)
{
	struct etm *etm = channel->etm;
	s32 tid = channel->has_thread ? channel->tid : UNKNOWN_ID;
	struct etm_share *share;

	if (!channel->has_thread && !channel->executed) {
		etm->counts.idle += channel->bytes;
		channel->bytes = 0;
	}
	if (!channel->bytes)
		return;

	/* A per-thread buffer needs no PID in the trace, and perf asks for none. */
	if (tid <= 0 && etm->fragment->tid != UNKNOWN_ID)
		tid = etm->fragment->tid;
	else if (!tid)
		etm->counts.zero_context += channel->bytes;
	else if (tid == UNKNOWN_ID && etm_pid_register(channel->unit) != ETM_PID_NONE)
		etm->counts.no_context += channel->bytes;

	share = table_get(&etm->shares, tid, channel->unit->cpu, sizeof(*share));
	share->tid = tid;
	share->unit = channel->unit;
	share->bytes += channel->bytes;
	channel->unit->bytes += channel->bytes;
	channel->unit->formatted = !(etm->fragment->flags & AUX_FLAG_UNFORMATTED);
	channel->bytes = 0;
}

static void forget_thread(struct channel *channel)
{
	book(channel);
	channel->has_thread = false;
	channel->executed = false;
}

static void follow_context(struct channel *channel, const struct meaning *packet)
{
	struct etm_unit *unit = channel->unit;
	enum etm_pid_register pid_register;
	s32 tid;

	unit->el1_filled |= packet->has_el1 && packet->el1;
	unit->el2_filled |= packet->has_el2 && packet->el2;
	pid_register = etm_pid_register(unit);
	if (pid_register == ETM_PID_EL1 && packet->has_el1)
		tid = packet->el1;
	else if (pid_register == ETM_PID_EL2 && packet->has_el2)
		tid = packet->el2;
	else
		return;

	if (channel->has_thread && channel->tid != tid)
		book(channel);
	channel->has_thread = true;
	channel->tid = tid;
}

static inline void on_packet(struct channel *channel, struct meaning packet, u32 size,
			     ocsd_trc_index_t index)
{
	struct etm_counts *counts = &channel->etm->counts;

	if (packet.unsynced) {
		counts->unsynced += size;
		return;
	}

	/* OpenCSD carries on after a bad packet, and may make up contexts. */
	if (packet.bad && !channel->damaged) {
		forget_thread(channel);
		if (!counts->damaged) {
			u64 offset = channel->etm->fragment->input->offset;

			/* The index is the low bits of an offset near that one. */
			counts->first_damage = offset + (s32)(index - offset);
		}
	}
	channel->damaged = packet.bad || (channel->damaged && !packet.sync);
	if (channel->damaged) {
		counts->damaged += size;
		return;
	}

	if (packet.has_el1 || packet.has_el2)
		follow_context(channel, &packet);
	counts->overflows += packet.overflow;
	channel->executed |= packet.executed;
	channel->bytes += size;
}

static bool is_packet(struct channel *channel, ocsd_datapath_op_t operation)
{
	/* The sink marks a gap in the trace with a barrier, which resets the tree. */
	if (operation == OCSD_OP_RESET) {
		forget_thread(channel);
		channel->damaged = false;
		channel->to_skip = 0;
	}
	return operation == OCSD_OP_DATA;
}

static void on_etmv4(const void *context, const ocsd_datapath_op_t operation,
		     const ocsd_trc_index_t index, const void *data, const uint32_t size,
		     const uint8_t *bytes)
{
	struct channel *channel = (void *)context;
	const ocsd_etmv4_i_pkt *packet = data;

	if (!is_packet(channel, operation))
		return;
	if (packet->type == ETM4_PKT_I_RESERVED && *bytes == INSTRUMENTATION_HEADER &&
	    channel->unit->protocol == ETM_ETE) {
		channel->to_skip = INSTRUMENTATION_PAYLOAD;
		on_packet(channel, (struct meaning){ .executed = true }, size, index);
		return;
	}
	on_packet(channel, (struct meaning){
		.unsynced = packet->type == ETM4_PKT_I_NOTSYNC ||
			    (packet->type == ETM4_PKT_I_INCOMPLETE_EOT && !channel->bytes),
		.sync = packet->type == ETM4_PKT_I_ASYNC,
		.bad = packet->type >= ETM4_PKT_I_BAD_SEQUENCE &&
		       packet->type <= ETM4_PKT_I_RESERVED_CFG,
		.overflow = packet->type == ETM4_PKT_I_OVERFLOW,
		.executed = (packet->type >= ETM4_PKT_I_Q && packet->type < ETM4_PKT_I_ASYNC) ||
			    packet->type == ETM4_PKT_I_TRACE_ON ||
			    packet->type == ETM4_PKT_I_EXCEPT,
		.has_el1 = packet->context.updated_c,
		.has_el2 = packet->context.updated_v,
		.el1 = packet->context.ctxtID,
		.el2 = packet->context.VMID,
	}, size, index);
}

static void on_etmv3(const void *context, const ocsd_datapath_op_t operation,
		     const ocsd_trc_index_t index, const void *data, const uint32_t size,
		     const uint8_t *bytes)
{
	struct channel *channel = (void *)context;
	const ocsd_etmv3_pkt *packet = data;

	if (!is_packet(channel, operation))
		return;
	on_packet(channel, (struct meaning){
		.unsynced = packet->type == ETM3_PKT_NOTSYNC,
		.sync = packet->type == ETM3_PKT_A_SYNC,
		.bad = packet->type >= ETM3_PKT_BAD_SEQUENCE,
		.overflow = (packet->type == ETM3_PKT_I_SYNC ||
			     packet->type == ETM3_PKT_I_SYNC_CYCLE) &&
			    packet->isync_info.reason == iSync_TraceRestartAfterOverflow,
		.executed = packet->type == ETM3_PKT_P_HDR ||
			    packet->type == ETM3_PKT_BRANCH_ADDRESS,
		.has_el1 = packet->context.updated_c,
		.el1 = packet->context.ctxtID,
	}, size, index);
}

static void on_ptm(const void *context, const ocsd_datapath_op_t operation,
		   const ocsd_trc_index_t index, const void *data, const uint32_t size,
		   const uint8_t *bytes)
{
	struct channel *channel = (void *)context;
	const ocsd_ptm_pkt *packet = data;

	if (!is_packet(channel, operation))
		return;
	on_packet(channel, (struct meaning){
		.unsynced = packet->type == PTM_PKT_NOTSYNC,
		.sync = packet->type == PTM_PKT_A_SYNC,
		.bad = packet->type >= PTM_PKT_BAD_SEQUENCE,
		.overflow = packet->type == PTM_PKT_I_SYNC &&
			    packet->i_sync_reason == iSync_TraceRestartAfterOverflow,
		.executed = packet->type == PTM_PKT_ATOM || packet->type == PTM_PKT_BRANCH_ADDRESS,
		.has_el1 = packet->context.updated_c,
		.el1 = packet->context.ctxtID,
	}, size, index);
}

/* Only this callback, which follows on_etmv4(), can stop OpenCSD. */
static ocsd_datapath_resp_t pause_for_skip(const void *context, const ocsd_datapath_op_t operation,
					   const ocsd_trc_index_t index, const void *packet)
{
	const struct channel *channel = context;

	return channel->to_skip ? OCSD_RESP_WAIT : OCSD_RESP_CONT;
}

/* Feeds a channel's own tree. Returns how many bytes were used, or 0 on an error. */
static u32 feed_channel(struct channel *channel, ocsd_trc_index_t index, const u8 *bytes, u32 size)
{
	u32 used = MIN(size, channel->to_skip);

	channel->to_skip -= used;
	if (used)
		on_packet(channel, (struct meaning){}, used, index);
	else
		ocsd.dt_process_data(channel->tree, OCSD_OP_DATA, index, size, bytes, &used);
	return used;
}

/*
 * No bytes can be kept from a unit in the middle of a sink's frames. So for ETE,
 * the sink's tree only passes the unit's bytes on to the channel's own tree.
 */
static void relay(const void *context, const ocsd_datapath_op_t operation,
		  const ocsd_trc_index_t index, const void *packet, const uint32_t size,
		  const uint8_t *bytes)
{
	struct channel *channel = (void *)context;

	if (operation != OCSD_OP_DATA) {
		ocsd.dt_process_data(channel->tree, operation, index, 0, NULL, NULL);
		return;
	}
	for (u32 done = 0; done < size;)
		done += feed_channel(channel, index + done, bytes + done, size - done) ?: 1;
}

/* Makes @tree split the bytes of @id for @channel, or only pass them on to it. */
static ocsd_err_t attach(dcd_tree_handle_t tree, struct channel *channel, u8 id,
			 unsigned char *handle)
{
	const struct etm_unit *unit = channel->unit;
	const ocsd_etmv3_cfg etmv3 = {
		.reg_idr = unit->idr, .reg_ctrl = unit->config, .reg_ccer = unit->ccer,
		.reg_trc_id = id, .arch_ver = ARCH_V7, .core_prof = profile_CortexA,
	};
	const ocsd_ptm_cfg ptm = {
		.reg_idr = unit->idr, .reg_ctrl = unit->config, .reg_ccer = unit->ccer,
		.reg_trc_id = id, .arch_ver = ARCH_V7, .core_prof = profile_CortexA,
	};
	const ocsd_etmv4_cfg etmv4 = {
		.reg_idr0 = unit->idr0, .reg_idr1 = unit->idr1, .reg_idr2 = unit->idr2,
		.reg_idr8 = unit->idr8, .reg_configr = unit->config, .reg_traceidr = id,
		.arch_ver = ARCH_AA64, .core_prof = profile_CortexA,
	};
	const struct {
		const char *name;
		const void *config;
		FnDefPktDataMon monitor;
	} protocols[] = {
		[ETM_V3] = { OCSD_BUILTIN_DCD_ETMV3, &etmv3, on_etmv3 },
		[ETM_PTM] = { OCSD_BUILTIN_DCD_PTM, &ptm, on_ptm },
		[ETM_V4] = { OCSD_BUILTIN_DCD_ETMV4I, &etmv4, on_etmv4 },
		/* One packet processor does both, and 1.3's C interface lacks ETE's name. */
		[ETM_ETE] = { OCSD_BUILTIN_DCD_ETMV4I, &etmv4, on_etmv4 },
	}, *protocol = &protocols[unit->protocol];
	const bool own = tree == channel->tree, relayed = channel->tree && !own;
	ocsd_err_t error;

	error = ocsd.dt_create_decoder(tree, protocol->name, OCSD_CREATE_FLG_PACKET_PROC,
				       protocol->config, handle) ?:
		ocsd.dt_attach_packet_callback(tree, *handle, OCSD_C_API_CB_PKT_MON,
					       relayed ? relay : protocol->monitor, channel);
	if (error || !own || unit->protocol != ETM_ETE)
		return error;
	return ocsd.dt_attach_packet_callback(tree, *handle, OCSD_C_API_CB_PKT_SINK,
					      pause_for_skip, channel);
}

static void add_channel(struct etm *etm, struct decoder *decoder, struct etm_unit *unit, u8 id,
			bool formatted)
{
	struct channel *channel = pool_alloc(sizeof(*channel));
	ocsd_err_t error = OCSD_OK;
	unsigned char handle;

	*channel = (struct channel){ etm, unit, formatted ? NULL : decoder->tree };
	if (formatted && unit->protocol == ETM_ETE) {
		channel->tree = must_have(ocsd.create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0));
		ARRAY_APPEND(&decoder->relayed, channel->tree);
		error = attach(channel->tree, channel, id, &handle);
	}
	error = error ?: attach(decoder->tree, channel, id, &handle);
	if (error) {
		char reason[128];

		ocsd.err_str(error, reason, sizeof(reason));
		diag_error(etm->fragment->input->offset, "OpenCSD cannot decode CPU %" PRId32 ": %s",
			   unit->cpu, reason);
		return;
	}
	decoder->any_id = handle;
	decoder->channel = channel;
}

static struct decoder *formatted_decoder(struct etm *etm, u32 sink)
{
	struct decoder *decoder = table_get(&etm->decoders, true, sink, sizeof(*decoder));
	struct etm_unit **units = etm->units.items;
	bool taken[128] = {};

	if (decoder->tree)
		return decoder;

	decoder->tree = must_have(ocsd.create_dcd_tree(OCSD_TRC_SRC_FRAME_FORMATTED,
						       OCSD_DFRMTR_FRAME_MEM_ALIGN |
						       OCSD_DFRMTR_RESET_ON_4X_FSYNC));
	for (size_t i = 0; i < etm->units.count; i++) {
		u8 id = units[i]->trace_id;

		if (units[i]->sink != sink || !OCSD_IS_VALID_CS_SRC_ID(id))
			continue;
		if (taken[id])
			diag_error(etm->fragment->input->offset,
				   "damaged: CPU %" PRId32 " has another CPU's trace ID, %#x",
				   units[i]->cpu, id);
		else
			add_channel(etm, decoder, units[i], id, true);
		taken[id] = true;
	}
	return decoder;
}

static struct decoder *unformatted_decoder(struct etm *etm, struct etm_unit *unit)
{
	struct decoder *decoder = table_get(&etm->decoders, false, unit->cpu, sizeof(*decoder));

	if (!decoder->tree) {
		decoder->tree = must_have(ocsd.create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0));
		/* The stream has no IDs, but OpenCSD wants a valid one. */
		add_channel(etm, decoder, unit, 1, false);
	}
	return decoder;
}

void etm_release_decoders(struct etm *etm)
{
	struct decoder *decoder;

	for (size_t cursor = 0; (decoder = table_next(&etm->decoders, &cursor));) {
		ocsd_decode_stats_t *statistics;

		if (!decoder->tree)
			continue;
		if (decoder->channel &&
		    !ocsd.dt_get_decode_stats(decoder->tree, decoder->any_id, &statistics)) {
			etm->counts.strange += statistics->demux.no_id_bytes;
			etm->counts.unsynced += statistics->demux.unknown_id_bytes;
		}
		ocsd.destroy_dcd_tree(decoder->tree);
		for (size_t i = 0; i < decoder->relayed.count; i++)
			ocsd.destroy_dcd_tree(((dcd_tree_handle_t *)decoder->relayed.items)[i]);
		*decoder = (struct decoder){};
	}
}

/* Ends a run of trace. What follows needs a new synchronisation packet. */
static void end_run(struct decoder *decoder)
{
	ocsd.dt_process_data(decoder->tree, OCSD_OP_EOT, 0, 0, NULL, NULL);
	ocsd.dt_process_data(decoder->tree, OCSD_OP_RESET, 0, 0, NULL, NULL);
}

/* Returns how many bytes to move on by, a multiple of @step. */
static size_t feed(struct etm *etm, struct decoder *decoder, const u8 *bytes, size_t size,
		   size_t step)
{
	const u64 offset = etm->fragment->input->offset;
	ocsd_datapath_resp_t response = OCSD_RESP_CONT;
	u32 used = 0;

	if (decoder->tree == decoder->channel->tree)
		used = feed_channel(decoder->channel, offset, bytes, size);
	else
		response = ocsd.dt_process_data(decoder->tree, OCSD_OP_DATA, offset, size, bytes,
						&used);
	if (OCSD_DATA_RESP_IS_CONT(response) && used)
		return used;

	/* Drop the frame or byte that it stopped at, and start afresh. */
	used = MIN(used / step * step, size - step);
	if (!etm->counts.damaged)
		etm->counts.first_damage = offset + used;
	etm->counts.damaged += step;
	end_run(decoder);
	return used + step;
}

/* Moves past the padding that starts a gap between unformatted fragments. */
static void skip_padding(struct fragment *fragment)
{
	size_t size, at;

	do {
		const u8 *bytes = fragment_peek(fragment, &size);

		for (at = 0; at < size && bytes[at] == IGNORE_PACKET;)
			at++;
		/* perf itself pads a buffer to 8 bytes. */
		if (size == fragment->left && size - at < AUX_BUFFER_ALIGNMENT)
			at = size;
		fragment_consume(fragment, at);
	} while (at == size && fragment->left);
}

void etm_decode(void *context, struct fragment *fragment)
{
	const bool formatted = !(fragment->flags & AUX_FLAG_UNFORMATTED);
	const size_t step = formatted ? OCSD_DFRMTR_FRAME_SIZE : 1;
	struct etm *etm = context;
	struct etm_unit *unit = etm_unit_of(etm, fragment->cpu);
	struct decoder *decoder = NULL;

	etm->fragment = fragment;
	if (etm_update_ids(etm, fragment->time))
		etm_release_decoders(etm);
	if (!formatted && !fragment->announced)
		skip_padding(fragment);

	if (!unit && !formatted && fragment->cpu == UNKNOWN_ID)
		unit = etm_add_unit_of_unknown_cpu(etm);
	if (formatted)
		decoder = formatted_decoder(etm, unit ? unit->sink : 0);
	else if (unit)
		decoder = unformatted_decoder(etm, unit);

	while (fragment->left) {
		size_t size;
		const u8 *bytes = fragment_peek(fragment, &size);

		if (!decoder || !decoder->channel)
			etm->counts.strange += size;
		else if (size >= step)
			size = feed(etm, decoder, bytes, size / step * step, step);
		fragment_consume(fragment, size);
	}
	if (decoder)
		end_run(decoder);
}
