/* SPDX-License-Identifier: MIT */
/* A window that slides over a file, a pipe or a block of memory. */
#ifndef TRACE_INPUT_H
#define TRACE_INPUT_H

#include "util.h"

/* The most that can be peeked at. Any perf record fits. */
#define INPUT_WINDOW (1 << 16)

struct input {
	int fd;			/* -1 for memory */
	bool seekable;		/* a regular file */
	bool ended;
	u64 size;		/* 0 for a pipe */
	u64 offset;		/* of @next in the file */
	const u8 *next;
	size_t buffered;
	u8 *buffer;
	u64 memory_offset;	/* of the first byte in memory */
};

/* Several inputs may share a seekable @fd, each at its own offset. */
void input_from_fd(struct input *input, int fd);
/* @bytes are those that the file held at @offset. */
void input_from_memory(struct input *input, const u8 *bytes, size_t size, u64 offset);

/* Makes @size bytes readable at input->next, and returns how many there are. */
size_t input_peek(struct input *input, size_t size);

static inline void input_consume(struct input *input, size_t size)
{
	input->next += size;
	input->buffered -= size;
	input->offset += size;
}

/* Copies up to @size bytes to @out, and returns how many there were. */
size_t input_read(struct input *input, u8 *out, size_t size);

/* Fails past the end, where it then stays, and when going back in a pipe. */
bool input_seek(struct input *input, u64 offset);

bool input_starts_with(struct input *input, const char *magic);
/* Returns whether it reported one of these. */
bool input_refuse_empty_or_compressed(struct input *input);

#endif
