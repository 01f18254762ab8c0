/* SPDX-License-Identifier: MIT */
/* A perf.data file, or perf's pipe format, that holds a hardware trace. */
#ifndef TRACE_RECORDING_H
#define TRACE_RECORDING_H

#include "aux-area.h"
#include "maps.h"
#include "tasks.h"

#define PERF_MAGIC "PERFILE2"

/* Records that perf itself writes. The kernel's are in its header. */
enum {
	RECORD_HEADER_ATTR	= 64,
	RECORD_TRACING_DATA	= 66,
	RECORD_BUILD_ID		= 67,
	RECORD_AUXTRACE_INFO	= 70,
	RECORD_AUXTRACE		= 71,
	RECORD_TIME_CONV	= 79,
	RECORD_FEATURE		= 80,
	RECORD_COMPRESSED	= 81,
	RECORD_COMPRESSED2	= 83,
};

enum trace_kind {
	TRACE_ETM = 3,
	TRACE_SPE = 4,
};

struct record {
	u32 type;
	u16 misc;
	u64 offset;		/* in the file */
	const u8 *body;		/* what follows the header */
	size_t size;		/* of the body */
};

/* What the reader of one kind of trace provides. */
struct trace_reader {
	enum trace_kind kind;
	/* Takes the 64-bit words of AUXTRACE_INFO, or reports an error. */
	bool (*metadata)(void *context, const u8 *words, size_t count, u64 offset);
	/* Optional. */
	void (*hardware_id)(void *context, struct stamp stamp, s32 cpu, u64 id, u64 offset);
};

struct event {
	u32 type;
	u64 config;
	u64 sample_type;	/* 0 if records do not end in a sample ID */
};

/* From the hardware's timestamps to perf's nanoseconds. */
struct clock {
	u64 shift, multiplier, zero;
	u64 epoch, mask;
	bool foreign;		/* perf record -k: records use another clock */
};

struct recording {
	const struct trace_reader *reader;
	void *context;
	/* A reader that has no use for these saves their memory. */
	bool wants_maps;
	bool wants_shared_data;
	bool wants_switches;

	bool has_metadata;
	struct array events;
	struct table events_by_id;
	struct clock clock;
	u64 midr;		/* of the recording machine, or 0 */
	u64 lost_records;
	u64 records_read;
	bool has_switches;
	struct tasks tasks;
	struct files files;
	struct maps maps;	/* of code */
	struct maps shared_data;
	struct aux_area aux;
};

/*
 * Reads all of @input but its trace, which aux_decode() can then pass on. Faults
 * go to diag_error(). Returns whether there is a result, if only a partial one.
 */
bool recording_read(struct recording *recording, struct input *input);

static inline u64 recording_time(const struct recording *recording, u64 timestamp)
{
	const struct clock *clock = &recording->clock;

	if (!clock->multiplier || clock->foreign)
		return UNKNOWN_TIME;
	timestamp = clock->epoch + ((timestamp - clock->epoch) & clock->mask);
	return clock->zero + (timestamp >> clock->shift) * clock->multiplier +
	       ((timestamp & (BIT(clock->shift) - 1)) * clock->multiplier >> clock->shift);
}

#endif
