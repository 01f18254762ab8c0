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

/* Decimal numbers are written four digits at a time, from a table that output_new() fills. */
#define TEXT_QUAD 10000
extern u32 text_quads[TEXT_QUAD];	/* a digit in each byte, the first in the low one */

static inline char *put_quad(char *out, u32 value, unsigned int skipped)
{
	const u32 characters = htole32((text_quads[value] | 0x30303030) >> 8 * skipped);

	memcpy(out, &characters, sizeof(characters));
	return out + 4 - skipped;
}

char *put_long_decimal(char *out, u64 value);

static inline char *put_decimal(char *out, u64 value)
{
	if (value >= TEXT_QUAD)
		return put_long_decimal(out, value);
	return put_quad(out, value, __builtin_ctz(text_quads[value] | 1 << 24) / 8);
}

/* All but the last four digits of the previous number in a series. All zeros is none. */
struct decimal_start {
	u64 value;
	struct word digits;
};

/* As put_decimal(), but quick for numbers that change slowly, as times and IDs do. */
static inline char *put_decimal_like(char *out, u64 value, struct decimal_start *start)
{
	if (value < TEXT_QUAD)
		return put_decimal(out, value);
	if (start->value != value / TEXT_QUAD) {
		start->value = value / TEXT_QUAD;
		start->digits.length = put_decimal(start->digits.text, start->value) -
				       start->digits.text;
	}
	return put_quad(put_word(out, &start->digits), value % TEXT_QUAD, 0);
}

/* The low @digits digits of @value, from 1 to 16, with no prefix. */
char *put_hex_digits(char *out, u64 value, unsigned int digits);

static inline char *put_hex_bytes(char *out, const u8 *bytes, size_t count)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < count; i++) {
		*out++ = digits[bytes[i] >> 4];
		*out++ = digits[bytes[i] & 0xf];
	}
	return out;
}

/* "0x", then two digits for each of @size bytes. */
static inline char *put_hex_sized(char *out, u64 value, unsigned int size)
{
	out = put_string(out, "0x");
	return size == 1 ? put_hex_bytes(out, &(u8){ value }, 1) :
			   put_hex_digits(out, value, 2 * size);
}

/* "0x", then no leading zeros. */
static inline char *put_hex(char *out, u64 value)
{
	return put_hex_digits(put_string(out, "0x"), value, 16 - __builtin_clzll(value | 1) / 4);
}

#endif
