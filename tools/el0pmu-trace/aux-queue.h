/* SPDX-License-Identifier: MIT */
/*
 * From the trace buffers of a recording to fragments that can be decoded.
 *
 * perf drains one CPU after another, in rounds, so the records that explain a
 * buffer (maps, switches, trace IDs, the bounds of its fragments) can come as
 * late as the next round. The queue holds each buffer back until then.
 */
#ifndef TRACE_AUX_QUEUE_H
#define TRACE_AUX_QUEUE_H

#include <linux/perf_event.h>
#include <sys/queue.h>

#include "input.h"
#include "table.h"

/* Bytes that the hardware wrote without a break. */
struct fragment {
	struct input *input;
	u64 left;
	u64 aux_offset;		/* of the next byte, in the kernel's buffer */
	s32 cpu;
	s32 tid;		/* if the buffer belongs to one thread */
	u64 flags;		/* PERF_AUX_FLAG_* */
	bool announced;		/* by a PERF_RECORD_AUX; otherwise usually padding */
};

/* Returns the next bytes. They are the last if *@size is fragment->left. */
const u8 *fragment_peek(struct fragment *fragment, size_t *size);
void fragment_consume(struct fragment *fragment, size_t size);

/* A range of the kernel's buffer, as a PERF_RECORD_AUX or AUXTRACE gives it. */
struct aux_range {
	u64 offset;
	u64 size;
	u64 flags;
	s32 cpu;
	s32 tid;
};

struct aux_losses {
	u64 truncated;		/* counts of PERF_RECORD_AUX with each flag */
	u64 partial;
	u64 collided;
	u64 missing_bytes;	/* announced, but in no buffer */
};

struct aux_queue {
	void (*decode)(void *context, struct fragment *fragment);
	void *context;
	struct aux_losses losses;
	u64 payload_bytes;

	STAILQ_HEAD(, held_buffer) held;
	size_t held_memory;
	u64 round;
	struct input rereader;
	struct array unsorted;
	struct table streams;
	bool has_buffers;
	bool per_thread;
	u64 format_flags;
};

void aux_queue_init(struct aux_queue *queue, const struct input *input,
		    void (*decode)(void *context, struct fragment *fragment), void *context);
void aux_queue_announce(struct aux_queue *queue, struct aux_range range);
/* Takes a buffer whose bytes are next in @input. Fails if they end early. */
bool aux_queue_add(struct aux_queue *queue, struct input *input, struct aux_range range);
void aux_queue_end_round(struct aux_queue *queue);
/* Decodes whatever is still held, and notes what was lost. */
void aux_queue_finish(struct aux_queue *queue);

#endif
