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

u32 text_quads[TEXT_QUAD];

static void fill_quads(void)
{
	for (u32 value = 0; value < TEXT_QUAD; value++)
		text_quads[value] = text_quads[value / 10] >> 8 | value % 10 << 24;
}

struct output *output_new(void)
{
	struct output *output = pool_alloc(sizeof(*output));

	output->end = output->buffer;
	fill_quads();
	return output;
}

void output_flush(struct output *output)
{
	size_t size = output->end - output->buffer;

	if (fwrite(output->buffer, 1, size, stdout) != size)
		err(EXIT_FAILURE, "cannot write the output");
	output->end = output->buffer;
}

static void store_characters(char *out, u64 characters)
{
	characters = htole64(characters);
	memcpy(out, &characters, sizeof(characters));
}

#define EACH_BYTE UINT64_C(0x0101010101010101)

char *put_long_decimal(char *out, u64 value)
{
	return put_quad(put_decimal(out, value / TEXT_QUAD), value % TEXT_QUAD, 0);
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
