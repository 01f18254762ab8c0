// SPDX-License-Identifier: MIT
#include "aux-area.h"
#include "aux-snapshot.h"
#include "diag.h"

#define FORMAT_FLAGS	0xff00

#define PROBED_BUFFERS	64
#define PROBED_BYTES	4096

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

void aux_announce(struct aux_area *aux, struct aux_range range)
{
	aux->losses.truncated += !!(range.flags & PERF_AUX_FLAG_TRUNCATED);
	aux->losses.partial += !!(range.flags & PERF_AUX_FLAG_PARTIAL);
	aux->losses.collided += !!(range.flags & PERF_AUX_FLAG_COLLISION);
	aux->format_flags |= range.flags & FORMAT_FLAGS;

	/* In snapshot mode the offset is that of the end. */
	if (range.flags & PERF_AUX_FLAG_OVERWRITE) {
		range.size = MIN(range.size, range.offset);
		range.offset -= range.size;
	}
	range.size = MIN(range.size, UINT64_MAX - range.offset);
	if (range.size)
		ARRAY_APPEND(&aux->ranges, range);
}

void aux_add_buffer(struct aux_area *aux, struct aux_buffer buffer)
{
	aux->per_thread = buffer.cpu == UNKNOWN_ID;
	aux->payload_bytes += buffer.size;
	ARRAY_APPEND(&aux->buffers, buffer);
}

static struct aux_stream *stream_of(struct aux_area *aux, s32 cpu, s32 tid)
{
	return table_get(&aux->streams, 0, aux->per_thread ? tid : cpu, sizeof(struct aux_stream));
}

/* Only a buffer shows whether the recording is per thread or per CPU. */
static void sort_into_streams(struct aux_area *aux)
{
	const struct aux_range *ranges = aux->ranges.items;
	struct aux_buffer *buffers = aux->buffers.items;

	for (size_t i = 0; i < aux->ranges.count; i++) {
		const struct aux_range *range = &ranges[i];

		/* With no owner it matches no buffer, but is missing if there are none. */
		if ((aux->per_thread ? range->tid : range->cpu) != UNKNOWN_ID ||
		    !aux->buffers.count)
			ARRAY_APPEND(&stream_of(aux, range->cpu, range->tid)->ranges, *range);
	}
	for (size_t i = 0; i < aux->buffers.count; i++)
		ARRAY_APPEND(&stream_of(aux, buffers[i].cpu, buffers[i].tid)->buffers, &buffers[i]);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct aux_range *a = left, *b = right;

	return COMPARE(a->offset, b->offset) ?: compare_stamps(&a->stamp, &b->stamp);
}

/* Returns how many announced bytes no buffer holds. */
static u64 count_missing(const struct aux_stream *stream)
{
	struct aux_buffer *const *buffers = stream->buffers.items;
	const struct aux_range *ranges = stream->ranges.items;
	u64 missing = 0, at = 0;
	size_t next = 0;

	for (size_t i = 0; i < stream->ranges.count; i++) {
		const u64 end = ranges[i].offset + ranges[i].size;

		for (at = MAX(at, ranges[i].offset); at < end;) {
			const struct aux_buffer *buffer =
				next < stream->buffers.count ? buffers[next] : NULL;

			if (!buffer || buffer->offset > at) {
				u64 gap = (buffer ? MIN(buffer->offset, end) : end) - at;

				missing += gap;
				at += gap;
			} else if (buffer->offset + buffer->size > at) {
				at = MIN(buffer->offset + buffer->size, end);
			} else {
				next++;
			}
		}
	}
	return missing;
}

static void note_losses(const struct aux_losses *losses)
{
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

void aux_finish(struct aux_area *aux, struct input *input)
{
	struct aux_stream *stream;
	u64 repeated = 0;

	aux->input = input;
	sort_into_streams(aux);
	for (size_t cursor = 0; (stream = table_next(&aux->streams, &cursor));) {
		const struct aux_range *first = stream->ranges.items;
		const bool snapshot = first && first->flags & PERF_AUX_FLAG_OVERWRITE;

		if (snapshot)
			repeated += aux_straighten_snapshots(stream, input);
		array_sort(&stream->ranges, sizeof(*first), compare_ranges);
		/* Snapshots are meant to leave trace out. */
		if (!snapshot)
			aux->losses.missing_bytes += count_missing(stream);
	}

	note_losses(&aux->losses);
	if (repeated)
		diag_note("%" PRIu64 " bytes are in more than one snapshot, and count once",
			  repeated);
}

/* Returns the first announced range that reaches past @offset, or NULL. */
static const struct aux_range *next_range(const struct aux_stream *stream, u64 offset)
{
	const struct aux_range *ranges = stream->ranges.items;
	size_t rank = array_rank(&stream->ranges, sizeof(*ranges), offset);

	if (rank && offset - ranges[rank - 1].offset < ranges[rank - 1].size)
		rank--;
	return rank < stream->ranges.count ? &ranges[rank] : NULL;
}

/* Cuts the first @size bytes of @buffer at the announced bounds. */
static void decode_buffer(struct aux_area *aux, const struct aux_buffer *buffer, u64 size,
			  void (*decode)(void *context, struct fragment *fragment), void *context)
{
	const struct aux_stream *stream = stream_of(aux, buffer->cpu, buffer->tid);
	const struct aux_range *first = stream->ranges.items;
	struct input *input = aux->input;

	input_seek(input, buffer->file_offset);
	for (u64 done = 0; done < size && input->offset == buffer->file_offset + done;) {
		const u64 offset = buffer->offset + done;
		const struct aux_range *range = buffer->unplaced ? NULL :
								   next_range(stream, offset);
		struct fragment fragment = {
			.input = input,
			.left = size - done,
			.aux_offset = offset,
			.cpu = buffer->cpu,
			.tid = aux->per_thread ? buffer->tid : UNKNOWN_ID,
			.flags = first ? first->flags & FORMAT_FLAGS : aux->format_flags,
		};

		/* A buffer's padding overlaps the start of the next one. */
		if (range && done && fragment.left < AUX_BUFFER_ALIGNMENT &&
		    range->size > fragment.left)
			range = NULL;

		if (range && range->offset <= offset) {
			fragment.left = MIN(fragment.left, range->size - (offset - range->offset));
			fragment.cpu = range->cpu;
			fragment.flags = range->flags;
			fragment.time = range->stamp.time;
			fragment.announced = true;
		} else if (range) {
			fragment.left = MIN(fragment.left, range->offset - offset);
		}
		done += fragment.left;
		decode(context, &fragment);
	}
}

void aux_decode(struct aux_area *aux, void (*decode)(void *context, struct fragment *fragment),
		void *context)
{
	const struct aux_buffer *buffers = aux->buffers.items;

	diag_begin_pass(aux->input->size);
	for (size_t i = 0; i < aux->buffers.count; i++)
		decode_buffer(aux, &buffers[i], buffers[i].size, decode, context);
	diag_end_pass();
}

void aux_probe(struct aux_area *aux, void (*decode)(void *context, struct fragment *fragment),
	       void *context)
{
	const struct aux_buffer *buffers = aux->buffers.items;

	for (size_t i = 0; i < aux->buffers.count; i += howmany(aux->buffers.count, PROBED_BUFFERS))
		decode_buffer(aux, &buffers[i], MIN(buffers[i].size, PROBED_BYTES), decode,
			      context);
}
