/* SPDX-License-Identifier: MIT */
/* CoreSight instruction trace: its units, and the threads found in it. */
#ifndef TRACE_ETM_H
#define TRACE_ETM_H

#include "commands.h"
#include "recording.h"

enum etm_protocol {
	ETM_V3,
	ETM_PTM,
	ETM_V4,
	ETM_ETE,
};

enum etm_pid_register {
	ETM_PID_NONE,
	ETM_PID_EL1,
	ETM_PID_EL2,
};

/* The trace unit of one CPU. */
struct etm_unit {
	s32 cpu;
	enum etm_protocol protocol;
	u32 config;		/* ETMCR or TRCCONFIGR */
	u32 ccer, idr;		/* of ETMv3 and PTM */
	u32 idr0, idr1, idr2, idr8;
	u64 request;		/* the event's attr.config */

	u8 trace_id;		/* 0 if it has none */
	u32 sink;

	/* What its trace showed. */
	bool el1_filled, el2_filled;
	bool formatted;
	u64 bytes;
};

/* A thread's trace on one CPU. */
struct etm_share {
	s32 tid;
	const struct etm_unit *unit;
	u64 bytes;
};

struct etm_counts {
	u64 idle;		/* bytes of runs in which no instruction was traced */
	u64 unsynced;		/* bytes before a synchronisation packet */
	u64 damaged;		/* bytes from a bad packet to the next such packet */
	u64 first_damage;	/* the offset of the first bad packet */
	u64 strange;		/* bytes of no unit that the metadata lists */
	u64 no_context;		/* bytes of a unit that traces the PID, but had not yet */
	u64 zero_context;	/* bytes under a PID of 0 */
	u64 overflows;
};

struct etm {
	struct recording recording;
	unsigned int version;
	bool snapshot;
	struct array units;		/* pointers, in the order of the metadata */
	struct table units_by_cpu;
	struct table units_by_id;	/* pointers, by sink and trace ID */
	struct array hardware_ids;	/* a timeline */
	size_t hardware_ids_used;

	struct table decoders;
	struct fragment *fragment;	/* the one being decoded */
	struct table shares;
	struct etm_counts counts;
};

/* etm-metadata.c */
bool etm_read_metadata(void *etm, const u8 *words, size_t count, u64 offset);
void etm_read_hardware_id(void *etm, struct stamp stamp, s32 cpu, u64 id, u64 offset);
/* Gives each unit its first trace ID, once all records have been read. */
void etm_assign_first_ids(struct etm *etm);
/* Moves the trace IDs on to @time, and returns whether any has changed. */
bool etm_update_ids(struct etm *etm, u64 time);
struct etm_unit *etm_unit_of(const struct etm *etm, s32 cpu);
/*
 * Older per-thread recordings do not say on which CPU the thread ran, and
 * unformatted trace does not either. Returns NULL if there are no units.
 */
struct etm_unit *etm_add_unit_of_unknown_cpu(struct etm *etm);
/* Whether perf can ask the unit to trace the PID. */
bool etm_can_trace_pid(const struct etm_unit *unit);
/* The one place that decides which register holds the PID. */
enum etm_pid_register etm_pid_register(const struct etm_unit *unit);

/* etm-decode.c */
void etm_decode(void *etm, struct fragment *fragment);
void etm_release_decoders(struct etm *etm);

#endif
