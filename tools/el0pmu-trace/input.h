/* SPDX-License-Identifier: MIT */
/* A window that slides over a file or a pipe. */
#ifndef TRACE_INPUT_H
#define TRACE_INPUT_H

#include "util.h"

/* The most that can be peeked at. Any perf record fits. */
#define INPUT_WINDOW (1 << 16)

struct input {
	int file;		/* the regular file, the copy of a pipe, or -1 */
	int pipe;		/* -1 once it has ended, or if there is none */
	u64 size;		/* of @file so far */
	u64 offset;		/* of @next in the file */
	const u8 *next;
	size_t buffered;
	u8 *buffer;
};

/* If the reader @goes_back, what comes through a pipe is kept in a temporary file. */
void input_open(struct input *input, int fd, bool goes_back);

/* Makes @size bytes readable at input->next, and returns how many there are. */
size_t input_peek(struct input *input, size_t size);

static inline void input_consume(struct input *input, size_t size)
{
	input->next += size;
	input->buffered -= size;
	input->offset += size;
}

/* These two need an input that goes back. A seek past the end fails, and stops there. */
bool input_reaches(struct input *input, u64 offset);
bool input_seek(struct input *input, u64 offset);

bool input_starts_with(struct input *input, const char *magic);
/* Returns whether it reported one of these. */
bool input_refuse_empty_or_compressed(struct input *input);

#endif
