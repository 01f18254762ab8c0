/* SPDX-License-Identifier: MIT */
/*
 * From the trace buffers of a recording to fragments that can be decoded.
 *
 * The records that explain a buffer (maps, switches, trace IDs, the bounds of
 * its fragments) can come anywhere in the file: perf inject puts most of them
 * after the last buffer. So buffers are only listed until all has been read.
 */
#ifndef TRACE_AUX_AREA_H
#define TRACE_AUX_AREA_H

#include <linux/perf_event.h>

#include "input.h"
#include "table.h"
#include "timeline.h"

/* perf pads each buffer to a multiple of this. */
#define AUX_BUFFER_ALIGNMENT 8

/* Bytes that the hardware wrote without a break. */
struct fragment {
	struct input *input;
	u64 left;
	u64 aux_offset;		/* of the next byte, in the kernel's buffer */
	s32 cpu;
	s32 tid;		/* if the buffer belongs to one thread */
	u64 flags;		/* PERF_AUX_FLAG_* */
	u64 time;		/* of its end, or 0 */
	bool announced;		/* by a PERF_RECORD_AUX; otherwise usually padding */
};

/* Returns the next bytes. They are the last if *@size is fragment->left. */
const u8 *fragment_peek(struct fragment *fragment, size_t *size);
void fragment_consume(struct fragment *fragment, size_t size);

/* A range of the kernel's buffer, as a PERF_RECORD_AUX announces it. */
struct aux_range {
	u64 offset;
	u64 size;
	u64 flags;
	s32 cpu;
	s32 tid;
	struct stamp stamp;
};

/* A copy of such a range, as it follows a PERF_RECORD_AUXTRACE. */
struct aux_buffer {
	u64 offset;
	u64 size;
	u64 file_offset;
	s32 cpu;
	s32 tid;
	bool unplaced;		/* the ranges that describe it cannot be told from others */
};

/* The trace of one CPU or, in a per-thread recording, of one thread. */
struct aux_stream {
	struct array ranges;	/* by offset */
	struct array buffers;	/* pointers, in the order of the file */
};

struct aux_losses {
	u64 truncated;		/* counts of PERF_RECORD_AUX with each flag */
	u64 partial;
	u64 collided;
	u64 missing_bytes;	/* announced, but in no buffer */
};

struct aux_area {
	struct aux_losses losses;
	u64 payload_bytes;
	bool per_thread;

	struct input *input;
	struct array ranges;
	struct array buffers;
	struct table streams;
	u64 format_flags;
};

void aux_announce(struct aux_area *aux, struct aux_range range);
void aux_add_buffer(struct aux_area *aux, struct aux_buffer buffer);
/* Comes after the last of those. Notes what was lost. */
void aux_finish(struct aux_area *aux, struct input *input);

/* Passes on the whole trace, in the order of the file. */
void aux_decode(struct aux_area *aux, void (*decode)(void *context, struct fragment *fragment),
		void *context);
/* Passes on a little of it, from all over the file. */
void aux_probe(struct aux_area *aux, void (*decode)(void *context, struct fragment *fragment),
	       void *context);

#endif
