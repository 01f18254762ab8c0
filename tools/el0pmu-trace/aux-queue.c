// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "aux-queue.h"
#include "diag.h"
#include "tasks.h"

/*
 * A file is read again when a buffer's turn comes, but a pipe's buffers wait
 * in memory. Past this much, the oldest are decoded early.
 */
#define MAX_HELD_MEMORY (32 << 20)

#define FORMAT_FLAGS 0xff00

struct held_buffer {
	STAILQ_ENTRY(held_buffer) link;
	struct aux_range range;
	u64 file_offset;
	u64 round;
	size_t memory;
	u8 bytes[];
};

/* The buffers of one CPU or, in a per-thread recording, of one thread. */
struct stream {
	struct array announced;
	size_t first;		/* the first range that is not yet decoded */
	u64 decoded_until;
};

const u8 *fragment_peek(struct fragment *fragment, size_t *size)
{
	size_t wanted = MIN(fragment->left, INPUT_WINDOW);

	*size = input_peek(fragment->input, wanted);
	if (*size < wanted)
		fragment->left = *size;
	return fragment->input->next;
}

void fragment_consume(struct fragment *fragment, size_t size)
{
	input_consume(fragment->input, size);
	fragment->left -= size;
	fragment->aux_offset += size;
	diag_progress(fragment->input->offset);
}

void aux_queue_init(struct aux_queue *queue, const struct input *input,
		    void (*decode)(void *context, struct fragment *fragment), void *context)
{
	*queue = (struct aux_queue){ .decode = decode, .context = context };
	STAILQ_INIT(&queue->held);
	if (input->seekable)
		input_from_fd(&queue->rereader, input->fd);
}

void aux_queue_announce(struct aux_queue *queue, struct aux_range range)
{
	queue->losses.truncated += !!(range.flags & PERF_AUX_FLAG_TRUNCATED);
	queue->losses.partial += !!(range.flags & PERF_AUX_FLAG_PARTIAL);
	queue->losses.collided += !!(range.flags & PERF_AUX_FLAG_COLLISION);
	queue->format_flags = range.flags & FORMAT_FLAGS;

	/* In snapshot mode the offset is that of the end. */
	if (range.flags & PERF_AUX_FLAG_OVERWRITE) {
		range.size = MIN(range.size, range.offset);
		range.offset -= range.size;
	}
	range.size = MIN(range.size, UINT64_MAX - range.offset);
	if (range.size)
		memcpy(array_push(&queue->unsorted, sizeof(range)), &range, sizeof(range));
}

static s32 owner_of(const struct aux_queue *queue, const struct aux_range *range)
{
	return queue->per_thread ? range->tid : range->cpu;
}

static struct stream *get_stream(struct aux_queue *queue, const struct aux_range *range)
{
	return table_get(&queue->streams, 0, owner_of(queue, range), sizeof(struct stream));
}

/* Only a buffer shows whether the recording is per thread or per CPU. */
static void sort_into_streams(struct aux_queue *queue)
{
	const struct aux_range *ranges = queue->unsorted.items;

	for (size_t i = 0; i < queue->unsorted.count; i++) {
		struct stream *stream = get_stream(queue, &ranges[i]);

		/* With no owner it matches no buffer, but is missing if there are none. */
		if (owner_of(queue, &ranges[i]) != UNKNOWN_ID || !queue->has_buffers)
			memcpy(array_push(&stream->announced, sizeof(*ranges)), &ranges[i],
			       sizeof(*ranges));
	}
	queue->unsorted.count = 0;
}

/* Counts the part of @range before @offset, if no buffer has held it. */
static void count_missing(struct aux_queue *queue, const struct stream *stream,
			  const struct aux_range *range, u64 offset)
{
	u64 start = MAX(range->offset, stream->decoded_until);
	u64 end = MIN(range->offset + range->size, offset);

	if (start < end && !(range->flags & PERF_AUX_FLAG_OVERWRITE))
		queue->losses.missing_bytes += end - start;
}

/* Returns the first announced range that reaches past @offset, or NULL. */
static const struct aux_range *next_range(struct aux_queue *queue, struct stream *stream,
					  u64 offset)
{
	struct aux_range *ranges = stream->announced.items;

	if (stream->first && 2 * stream->first >= stream->announced.count) {
		stream->announced.count -= stream->first;
		memmove(ranges, ranges + stream->first, stream->announced.count * sizeof(*ranges));
		stream->first = 0;
	}
	for (; stream->first < stream->announced.count; stream->first++) {
		const struct aux_range *range = &ranges[stream->first];

		count_missing(queue, stream, range, offset);
		if (range->offset + range->size > offset)
			return range;
	}
	return NULL;
}

/* Cuts @buffer, whose bytes are next in @input, at the announced bounds. */
static void decode_buffer(struct aux_queue *queue, struct input *input,
			  const struct aux_range *buffer)
{
	const u64 start = input->offset;
	struct stream *stream;

	queue->has_buffers = true;
	queue->per_thread = buffer->cpu == UNKNOWN_ID;
	sort_into_streams(queue);
	stream = get_stream(queue, buffer);

	for (u64 done = 0; done < buffer->size && input->offset == start + done;) {
		const u64 offset = buffer->offset + done;
		const struct aux_range *range = next_range(queue, stream, offset);
		struct fragment fragment = {
			.input = input,
			.left = buffer->size - done,
			.aux_offset = offset,
			.cpu = buffer->cpu,
			.tid = queue->per_thread ? buffer->tid : UNKNOWN_ID,
			.flags = queue->format_flags,
		};

		/* perf pads a buffer to 8 bytes, so its end overlaps the next one's start. */
		if (range && done && fragment.left < 8 && range->size > fragment.left)
			range = NULL;

		if (range && range->offset <= offset) {
			fragment.left = MIN(fragment.left, range->offset + range->size - offset);
			fragment.cpu = range->cpu;
			fragment.flags = range->flags;
			fragment.announced = true;
		} else if (range) {
			fragment.left = MIN(fragment.left, range->offset - offset);
		}
		done += fragment.left;
		stream->decoded_until = offset + fragment.left;
		queue->decode(queue->context, &fragment);
	}
	queue->payload_bytes += input->offset - start;
}

static void decode_oldest(struct aux_queue *queue)
{
	struct held_buffer *held = STAILQ_FIRST(&queue->held);
	struct input copy, *input = &queue->rereader;

	if (input->seekable) {
		input_seek(input, held->file_offset);
	} else {
		input = &copy;
		input_from_memory(input, held->bytes, held->range.size, held->file_offset);
	}
	decode_buffer(queue, input, &held->range);

	STAILQ_REMOVE_HEAD(&queue->held, link);
	queue->held_memory -= held->memory;
	free(held);
}

bool aux_queue_add(struct aux_queue *queue, struct input *input, struct aux_range range)
{
	const u64 start = input->offset, end = start + range.size;
	const u64 memory = sizeof(struct held_buffer) + (input->seekable ? 0 : range.size);
	struct held_buffer *held;

	while (!STAILQ_EMPTY(&queue->held) && queue->held_memory + memory > MAX_HELD_MEMORY)
		decode_oldest(queue);
	if (memory > MAX_HELD_MEMORY) {
		decode_buffer(queue, input, &range);
		return input->offset == end;
	}

	held = must_have(malloc(memory));
	if (input->seekable)
		input_seek(input, end);
	else
		input_read(input, held->bytes, range.size);
	held->range = range;
	held->range.size = input->offset - start;
	held->file_offset = start;
	held->round = queue->round;
	held->memory = memory;
	STAILQ_INSERT_TAIL(&queue->held, held, link);
	queue->held_memory += memory;
	return input->offset == end;
}

void aux_queue_end_round(struct aux_queue *queue)
{
	while (!STAILQ_EMPTY(&queue->held) && STAILQ_FIRST(&queue->held)->round < queue->round)
		decode_oldest(queue);
	queue->round++;
}

void aux_queue_finish(struct aux_queue *queue)
{
	const struct aux_losses *losses = &queue->losses;
	struct stream *stream;

	while (!STAILQ_EMPTY(&queue->held))
		decode_oldest(queue);

	sort_into_streams(queue);
	for (size_t cursor = 0; (stream = table_next(&queue->streams, &cursor));)
		next_range(queue, stream, UINT64_MAX);

	if (losses->truncated)
		diag_note("trace was truncated %" PRIu64 " time(s) because a buffer was full; record with a larger one (perf record -m,SIZE)",
			  losses->truncated);
	if (losses->partial)
		diag_note("the hardware lost part of %" PRIu64 " fragment(s)", losses->partial);
	if (losses->collided)
		diag_note("the hardware reported collisions, and so dropped data, in %" PRIu64 " fragment(s)",
			  losses->collided);
	if (losses->missing_bytes)
		diag_note("%" PRIu64 " bytes of trace are missing: the kernel announced them, but the file does not hold them",
			  losses->missing_bytes);
}
