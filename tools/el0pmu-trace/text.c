// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

#include "text.h"

static bool changes_direction(wchar_t wide)
{
	return wide == 0x061c || wide == 0x200e || wide == 0x200f ||
	       (wide >= 0x202a && wide <= 0x202e) || (wide >= 0x2066 && wide <= 0x2069);
}

static char *put_json_escape(char *out, unsigned int code)
{
	if (code > 0xffff) {
		out = put_json_escape(out, 0xd800 | (code - 0x10000) >> 10);
		code = 0xdc00 | (code & 0x3ff);
	}
	return out + sprintf(out, "\\u%04x", code);
}

static size_t escaped_size(const char *text)
{
	return 6 * strlen(text) + sizeof("\"'\"");
}

static char *escape(char *escaped, const char *text, enum format format)
{
	const bool json = format == FORMAT_JSON, csv = format == FORMAT_CSV;
	const char *end = text + strlen(text);
	char *out = escaped;

	if (json || csv)
		*out++ = '"';
	/* A spreadsheet would run these as formulas, quoted or not. */
	if (csv && strspn(text + strspn(text, " "), "=+-@"))
		*out++ = '\'';

	while (text < end) {
		mbstate_t state = {};
		wchar_t wide;
		ssize_t length = mbrtowc(&wide, text, end - text, &state);
		bool valid = length > 0 && wide <= 0x10ffff;
		bool harmless = valid && iswprint(wide) && !changes_direction(wide);

		if (!harmless && valid && json) {
			out = put_json_escape(out, wide);
			text += length;
		} else if (!harmless) {
			out += sprintf(out, json ? "\\\\x%02x" : "\\x%02x", (u8)*text++);
		} else {
			if (json && (wide == '"' || wide == '\\'))
				*out++ = '\\';
			if (csv && wide == '"')
				*out++ = '"';
			out = mempcpy(out, text, length);
			text += length;
		}
	}

	if (json || csv)
		*out++ = '"';
	*out = '\0';
	return escaped;
}

const char *text_escape(const char *text, enum format format)
{
	return escape(pool_alloc(escaped_size(text)), text, format);
}

void text_print(const char *text, enum format format)
{
	char *escaped = must_have(malloc(escaped_size(text)));

	fputs(escape(escaped, text, format), stdout);
	free(escaped);
}

const char *text_pad(const char *text, int columns)
{
	const size_t size = strlen(text) + 1;
	wchar_t *wide = pool_alloc(size * sizeof(*wide));

	mbstowcs(wide, text, size);
	return pool_printf("%s%*s", text, MAX(columns - wcswidth(wide, size), 0), "");
}

const char *text_bar(double fraction)
{
	static const char strip[2 * TEXT_BAR_WIDTH] = "##########          ";
	int filled = fraction * TEXT_BAR_WIDTH + 0.5;

	return pool_strndup(strip + TEXT_BAR_WIDTH - filled, TEXT_BAR_WIDTH);
}

struct output *output_new(void)
{
	struct output *output = pool_alloc(sizeof(*output));

	output->end = output->buffer;
	return output;
}

void output_flush(struct output *output)
{
	size_t size = output->end - output->buffer;

	if (fwrite(output->buffer, 1, size, stdout) != size)
		err(EXIT_FAILURE, "cannot write the output");
	output->end = output->buffer;
}

/* The digits of a number below 10^8, one to a byte, the first in the low byte. */
static u64 decimal_digits(u32 value)
{
	u64 fours = value / 10000 | (u64)(value % 10000) << 32;
	u64 hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
	u64 twos = hundreds | (fours - 100 * hundreds) << 16;
	u64 tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);

	return tens | (twos - 10 * tens) << 8;
}

static void store_characters(char *out, u64 characters)
{
	characters = htole64(characters);
	memcpy(out, &characters, sizeof(characters));
}

#define EACH_BYTE UINT64_C(0x0101010101010101)

char *put_decimal(char *out, u64 value)
{
	const u32 limit = 100000000;
	unsigned int zeros = 0;
	u64 digits;

	/* Most numbers are latencies and the like. */
	if (value < 100) {
		unsigned int tens = value / 10;

		*out = '0' + tens;
		out += !!tens;
		*out = '0' + value % 10;
		return out + 1;
	}

	digits = decimal_digits(value % limit);
	if (value >= limit)
		out = put_decimal(out, value / limit);
	else
		zeros = __builtin_ctzll(digits) / 8;
	store_characters(out, (digits + '0' * EACH_BYTE) >> 8 * zeros);
	return out + 8 - zeros;
}

static u64 hex_characters(u32 value)
{
	u64 digits = value;

	digits = (digits | digits << 16) & UINT64_C(0x0000ffff0000ffff);
	digits = (digits | digits << 8) & UINT64_C(0x00ff00ff00ff00ff);
	digits = (digits | digits << 4) & 0x0f * EACH_BYTE;
	/* Adding 6 carries out of the digits that are letters. */
	digits += ((digits + 6 * EACH_BYTE) >> 4 & EACH_BYTE) * ('a' - '0' - 10);
	return __builtin_bswap64(digits + '0' * EACH_BYTE);
}

char *put_hex_digits(char *out, u64 value, unsigned int digits)
{
	value <<= 64 - 4 * digits;
	store_characters(out, hex_characters(value >> 32));
	if (digits > 8)
		store_characters(out + 8, hex_characters(value));
	return out + digits;
}

char *put_hex_bytes(char *out, const u8 *bytes, size_t count)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < count; i++) {
		*out++ = digits[bytes[i] >> 4];
		*out++ = digits[bytes[i] & 0xf];
	}
	return out;
}
