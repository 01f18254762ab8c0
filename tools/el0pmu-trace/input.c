// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "diag.h"
#include "input.h"

void input_from_fd(struct input *input, int fd)
{
	struct stat status;

	*input = (struct input){ .fd = fd, .buffer = pool_alloc(INPUT_WINDOW) };
	input->next = input->buffer;
	/* Standard input may be a file of which somebody has read the start. */
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && !lseek(fd, 0, SEEK_CUR)) {
		input->seekable = true;
		input->size = status.st_size;
	}
}

void input_from_memory(struct input *input, const u8 *bytes, size_t size, u64 offset)
{
	*input = (struct input){
		.fd = -1,
		.ended = true,
		.size = offset + size,
		.offset = offset,
		.next = bytes,
		.buffered = size,
		.memory_offset = offset,
	};
}

/* Reads what follows the buffered bytes. Returns 0 at the end or on an error. */
static size_t read_more(struct input *input, u8 *out, size_t size)
{
	u64 offset = input->offset + input->buffered;
	ssize_t got;

	if (input->ended)
		return 0;

	got = input->seekable ? pread(input->fd, out, size, offset) : read(input->fd, out, size);
	if (got < 0)
		diag_error(offset, "cannot read: %s", strerror(errno));
	input->ended = got <= 0;
	return MAX(got, 0);
}

size_t input_peek(struct input *input, size_t size)
{
	if (input->buffered < size && !input->ended) {
		input->next = memmove(input->buffer, input->next, input->buffered);
		while (input->buffered < size && !input->ended)
			input->buffered += read_more(input, input->buffer + input->buffered,
						     INPUT_WINDOW - input->buffered);
	}
	return MIN(size, input->buffered);
}

size_t input_read(struct input *input, u8 *out, size_t size)
{
	size_t done = MIN(size, input->buffered);

	memcpy(out, input->next, done);
	input_consume(input, done);
	while (done < size && !input->ended) {
		size_t got = read_more(input, out + done, size - done);

		done += got;
		input->offset += got;
	}
	return done;
}

bool input_seek(struct input *input, u64 offset)
{
	if (input->fd < 0 && offset < input->offset && offset >= input->memory_offset) {
		input->next -= input->offset - offset;
		input->buffered += input->offset - offset;
		input->offset = offset;
	} else if (input->seekable && offset - input->offset > input->buffered) {
		input->offset = MIN(offset, input->size);
		input->buffered = 0;
		input->ended = false;
	}
	while (input->offset < offset && input_peek(input, 1))
		input_consume(input, MIN(input->buffered, offset - input->offset));
	return input->offset == offset;
}

static bool has_magic(struct input *input, size_t at, const char *magic)
{
	size_t end = at + strlen(magic);

	return input_peek(input, end) == end && !memcmp(input->next + at, magic, end - at);
}

bool input_starts_with(struct input *input, const char *magic)
{
	return has_magic(input, 0, magic);
}

bool input_refuse_empty_or_compressed(struct input *input)
{
	static const struct {
		const char *magic, *tool;
		size_t at;
	} kinds[] = {
		{ "\x1f\x8b\x08", "gzip" },
		{ "\x28\xb5\x2f\xfd", "zstd" },
		{ "\xfd\x37zXZ", "xz" },
		{ "1AY&SY", "bzip2", 4 },	/* after the level, which varies */
		{ "\x04\x22\x4d\x18", "lz4" },
		{ "PK\x03\x04", "unzip" },
	};

	if (!input_peek(input, 1)) {
		if (!diag_failed())
			diag_error(0, "the file is empty");
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (has_magic(input, kinds[i].at, kinds[i].magic)) {
			diag_error(input->offset,
				   "the file is compressed; unpack it with %s, into a file or a pipe",
				   kinds[i].tool);
			return true;
		}
	}
	return false;
}
