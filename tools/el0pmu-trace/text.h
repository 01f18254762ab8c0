/* SPDX-License-Identifier: MIT */
/* Output: names made safe for each format, and numbers faster than printf. */
#ifndef TRACE_TEXT_H
#define TRACE_TEXT_H

#include "util.h"

enum format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_PACKETS,
};

/*
 * Returns @text as a CSV field or a JSON string, quotes included, or else as
 * text for a terminal. LC_CTYPE must be UTF-8.
 */
const char *text_escape(const char *text, enum format format);
/* The same, to standard output. */
void text_print(const char *text, enum format format);
/* Adds spaces to escaped @text until it fills @columns of a terminal. */
const char *text_pad(const char *text, int columns);

/* A bar for a fraction from 0 to 1, padded to a fixed width. */
#define TEXT_BAR_WIDTH 10
const char *text_bar(double fraction);

/* Collects lines for standard output. */
struct output {
	char *end;
	char buffer[1 << 16];
};

struct output *output_new(void);
void output_flush(struct output *output);

/* Returns room for @size bytes. The caller sets output->end after them. */
static inline char *output_reserve(struct output *output, size_t size)
{
	if (output->end - output->buffer + size > sizeof(output->buffer))
		output_flush(output);
	return output->end;
}

/*
 * The put functions return the end of what they wrote. They may also write to
 * the few dozen bytes after it, since copies of a fixed size are the fast ones.
 */
static inline char *put_string(char *out, const char *text)
{
	return mempcpy(out, text, strlen(text));
}

struct word {
	char text[23];
	u8 length;
};

#define WORD(literal) { literal, sizeof(literal) - 1 }

static inline char *put_word(char *out, const struct word *word)
{
	memcpy(out, word, sizeof(*word));
	return out + word->length;
}

char *put_decimal(char *out, u64 value);
/* The low @digits digits of @value, from 1 to 16, with no prefix. */
char *put_hex_digits(char *out, u64 value, unsigned int digits);

/* "0x", then two digits for each of @size bytes. */
static inline char *put_hex_sized(char *out, u64 value, unsigned int size)
{
	return put_hex_digits(put_string(out, "0x"), value, 2 * size);
}

/* "0x", then no leading zeros. */
static inline char *put_hex(char *out, u64 value)
{
	return put_hex_digits(put_string(out, "0x"), value, 16 - __builtin_clzll(value | 1) / 4);
}

char *put_hex_bytes(char *out, const u8 *bytes, size_t count);

#endif
