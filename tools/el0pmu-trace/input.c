// SPDX-License-Identifier: MIT
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "diag.h"
#include "input.h"
#include "text.h"

/* /tmp is often in memory, which a recording may not fit. */
static const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : "/var/tmp";
}

static const char *cannot_copy(void)
{
	const int error = errno;

	return pool_printf("cannot keep a copy of the pipe in %s: %s; set TMPDIR, or name a file",
			   text_escape(temporary_folder(), FORMAT_TABLE), strerror(error));
}

void input_open(struct input *input, int fd, bool goes_back)
{
	struct stat status;

	*input = (struct input){ .file = -1, .pipe = fd, .buffer = pool_alloc(INPUT_WINDOW) };
	input->next = input->buffer;
	/* Standard input may be a file of which somebody has read the start. */
	if (!fstat(fd, &status) && S_ISREG(status.st_mode) && !lseek(fd, 0, SEEK_CUR)) {
		input->file = fd;
		input->pipe = -1;
		input->size = status.st_size;
	} else if (goes_back) {
		char *path = pool_printf("%s/el0pmu-trace-XXXXXX", temporary_folder());

		input->file = mkstemp(path);
		if (input->file < 0)
			errx(EXIT_FAILURE, "%s", cannot_copy());
		unlink(path);
	}
}

/* Returns 0 at the end or on an error. */
static size_t read_pipe(struct input *input, u8 *out, size_t size)
{
	ssize_t got = input->pipe < 0 ? 0 : read(input->pipe, out, size), kept = 0;

	if (got < 0)
		diag_error(input->size, "cannot read: %s", strerror(errno));
	if (got <= 0)
		input->pipe = -1;

	while (kept < got) {
		ssize_t more = input->file < 0 ? got : write(input->file, out + kept, got - kept);

		if (more <= 0) {
			diag_error(input->size + kept, "%s", cannot_copy());
			input->pipe = -1;
			break;
		}
		kept += more;
	}
	input->size += kept;
	diag_progress(input->size);
	return kept;
}

/* Reads what follows the buffered bytes. Returns 0 at the end or on an error. */
static size_t read_more(struct input *input)
{
	const u64 offset = input->offset + input->buffered;
	const size_t room = INPUT_WINDOW - input->buffered;
	u8 *out = input->buffer + input->buffered;
	ssize_t got;

	if (offset >= input->size)
		return read_pipe(input, out, room);

	got = pread(input->file, out, MIN(room, input->size - offset), offset);
	if (got <= 0) {
		diag_error(offset, "cannot read: %s", got ? strerror(errno) : "the file has shrunk");
		input->size = offset;
	}
	return MAX(got, 0);
}

size_t input_peek(struct input *input, size_t size)
{
	if (input->buffered < size)
		input->next = memmove(input->buffer, input->next, input->buffered);
	while (input->buffered < size) {
		size_t got = read_more(input);

		if (!got)
			break;
		input->buffered += got;
	}
	return MIN(size, input->buffered);
}

bool input_reaches(struct input *input, u64 offset)
{
	u8 passed[INPUT_WINDOW];

	while (input->size < offset && input->pipe >= 0)
		read_pipe(input, passed, sizeof(passed));
	return input->size >= offset;
}

bool input_seek(struct input *input, u64 offset)
{
	if (offset - input->offset <= input->buffered) {
		input_consume(input, offset - input->offset);
	} else {
		input->offset = input_reaches(input, offset) ? offset : input->size;
		input->buffered = 0;
	}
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
