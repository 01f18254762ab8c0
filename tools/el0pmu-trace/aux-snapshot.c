// SPDX-License-Identifier: MIT
/*
 * In snapshot mode the hardware goes round and round its ring, and perf copies
 * the ring when it is told to. SPE's driver then announces places in the ring,
 * which repeat with every lap. Only the last lap before a snapshot describes
 * it: the bounds of any other would cut its records in two.
 */
#include "aux-snapshot.h"

/* The driver pads less than this. A longer gap means that announcements were lost. */
#define MAX_PADDING	4096
/* No ring is this large. */
#define MAX_RING	BIT(40)

/* The ranges that end at one place of the ring. */
struct ending {
	size_t count;
	u64 lap_start;		/* of the last of them */
};

static int compare_times(const void *left, const void *right)
{
	const struct aux_range *a = left, *b = right;

	return compare_stamps(&a->stamp, &b->stamp);
}

/* Returns the ring's size, or 0 if the offsets are not places in a ring. */
static u64 ring_size(const struct aux_stream *stream)
{
	struct aux_buffer *const *buffers = stream->buffers.items;
	const struct aux_range *ranges = stream->ranges.items;
	u64 highest = 0, ring = 1;
	bool wrapped = false;

	for (size_t i = 0; i < stream->ranges.count; i++) {
		wrapped |= ranges[i].offset < highest;
		highest = MAX(highest, ranges[i].offset + ranges[i].size);
	}
	if (highest > MAX_RING)
		return 0;

	/* The size is a power of two, and the driver uses both halves. */
	while (ring < highest)
		ring *= 2;
	/* perf takes a ring that is nearly full for one that has wrapped. */
	for (size_t i = 0; i < stream->buffers.count; i++)
		wrapped |= buffers[i]->size == ring && buffers[i]->offset == highest;
	return wrapped ? ring : 0;
}

static void count_laps(struct aux_stream *stream, u64 ring, struct table *endings)
{
	struct aux_range *ranges = stream->ranges.items;
	/* A snapshot reaches one lap back, so the first lap must not start at 0. */
	u64 lap_start = ring, previous_end = 0;

	for (size_t i = 0; i < stream->ranges.count; i++) {
		const u64 start = ranges[i].offset, end = start + ranges[i].size;
		struct ending *ending = table_get(endings, 0, end % ring, sizeof(*ending));

		if (start < previous_end)
			lap_start += ring;
		/* Whole laps may then be missing, so keep what went before out of reach. */
		if ((start - previous_end) % ring > MAX_PADDING)
			lap_start += ring;
		ranges[i].offset += lap_start;
		previous_end = end;

		ending->count++;
		ending->lap_start = lap_start + end / ring * ring;
	}
}

/* perf stops the event for a snapshot, so a buffer ends where some range does. */
static void place(struct aux_buffer *buffer, u64 ring, const struct table *endings)
{
	const u64 most_padding = buffer->size == ring ? 0 : AUX_BUFFER_ALIGNMENT - 1;
	size_t candidates = 0;
	u64 offset = 0;

	for (u64 padding = 0; padding <= most_padding; padding++) {
		const u64 end = (buffer->offset + buffer->size - padding) % ring;
		const struct ending *ending = table_find(endings, 0, end);

		if (ending) {
			candidates += ending->count;
			offset = ending->lap_start + end + padding - buffer->size;
		}
	}
	buffer->unplaced = candidates != 1;
	if (!buffer->unplaced)
		buffer->offset = offset;
}

/* Returns how many of the @size bytes at two places of the file are the same. */
static u64 common_length(struct input *input, u64 first, u64 second, u64 size)
{
	u8 copy[INPUT_WINDOW];
	u64 done = 0;

	while (done < size) {
		size_t length = MIN(size - done, sizeof(copy)), same = 0;

		input_seek(input, first + done);
		length = input_peek(input, length);
		memcpy(copy, input->next, length);
		input_seek(input, second + done);
		length = input_peek(input, length);

		while (same < length && copy[same] == input->next[same])
			same++;
		done += same;
		if (same < sizeof(copy))
			break;
	}
	return done;
}

/* Until the ring wraps, a snapshot has only what came since the one before. */
static bool continues(const struct aux_buffer *newer, const struct aux_buffer *older, u64 ring)
{
	return newer->size < ring &&
	       older->offset + older->size - newer->offset < AUX_BUFFER_ALIGNMENT;
}

/*
 * After that it is the whole ring, even if little is new. Only the bytes can tell
 * whether a lap has passed. Returns how many of buffer @index the earlier ones hold.
 */
static u64 repeated_length(struct input *input, struct aux_buffer *const *buffers, size_t index,
			   u64 ring)
{
	const struct aux_buffer *newer = buffers[index];
	size_t i = index - 1;
	u64 done = 0;

	if (!index || continues(newer, buffers[i], ring))
		return 0;
	while (i && (newer->offset - buffers[i]->offset) % ring >= buffers[i]->size &&
	       continues(buffers[i], buffers[i - 1], ring))
		i--;

	for (; i < index && done < newer->size; i++) {
		const u64 advance = (newer->offset + done - buffers[i]->offset) % ring;
		u64 overlap, same;

		if (advance > buffers[i]->size)
			return 0;
		overlap = MIN(buffers[i]->size - advance, newer->size - done);
		same = common_length(input, buffers[i]->file_offset + advance,
				     newer->file_offset + done, overlap);
		if (overlap - same >= AUX_BUFFER_ALIGNMENT)
			return 0;
		done += same;
	}
	/* So few can agree by chance. */
	return done < AUX_BUFFER_ALIGNMENT ? 0 : done;
}

u64 aux_straighten_snapshots(struct aux_stream *stream, struct input *input)
{
	struct aux_buffer **buffers = stream->buffers.items;
	struct table endings = {};
	u64 ring, repeated = 0;

	array_sort(&stream->ranges, sizeof(struct aux_range), compare_times);
	ring = ring_size(stream);
	if (!ring)
		return 0;

	count_laps(stream, ring, &endings);
	/* Backwards, so that each buffer is compared with the whole of those before. */
	for (size_t i = stream->buffers.count; i--;) {
		const u64 same = repeated_length(input, buffers, i, ring);

		place(buffers[i], ring, &endings);
		buffers[i]->offset += same;
		buffers[i]->file_offset += same;
		buffers[i]->size -= same;
		repeated += same;
	}
	return repeated;
}
