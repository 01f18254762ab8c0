// SPDX-License-Identifier: MIT
/* Output in which a user's text stays text, whatever the program's locale. */
#include <string.h>

#include "util.h"

#define BAR_WIDTH 30

/* The length of the printable UTF-8 character at @text, or 0. */
static int printable_length(const unsigned char *text)
{
	static const uint32_t least[] = { [2] = 0xa0, [3] = 0x800, [4] = 0x10000 };
	int length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	uint32_t code = *text & (0xff >> length);

	if (*text < 0xc0)
		return *text >= ' ' && *text <= '~';
	for (int i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
		return 0;
	return length;
}

/* Other bytes go through @escape, and a quote or backslash becomes the string given. */
static void put_escaped(FILE *out, const char *text, const char *escape, const char *quote,
			const char *backslash)
{
	while (*text) {
		int length = printable_length((const unsigned char *)text);

		if (!length)
			fprintf(out, "%s%02x", escape, (unsigned char)*text);
		else if (*text == '"' || *text == '\\')
			fputs(*text == '"' ? quote : backslash, out);
		else
			fwrite(text, 1, length, out);
		text += length ?: 1;
	}
}

void el0pmu_put_json(FILE *out, const char *text)
{
	fputc('"', out);
	put_escaped(out, text, "\\u00", "\\\"", "\\\\");
	fputc('"', out);
}

void el0pmu_put_csv(FILE *out, const char *text)
{
	char first = text[strspn(text, " ")];

	/* A spreadsheet runs a field that starts like a formula, even in quotes. */
	fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
	put_escaped(out, text, "\\x", "\"\"", "\\");
	fputc('"', out);
}

void el0pmu_put_plain(FILE *out, const char *text)
{
	put_escaped(out, text, "\\x", "\"", "\\");
}

void el0pmu_put_bar(FILE *out, double share)
{
	/* Anything above nothing shows. */
	int filled = share > 0 ? MAX(1, (int)(MIN(share, 1) * BAR_WIDTH + 0.5)) : 0;

	fputc('|', out);
	for (int i = 0; i < BAR_WIDTH; i++)
		fputc(i < filled ? '#' : ' ', out);
	fputc('|', out);
}

const char *el0pmu_group_digits(char text[static 27], uint64_t number)
{
	char *at = text + 26;
	int digits = 0;

	*at = '\0';
	do {
		if (digits && digits % 3 == 0)
			*--at = ',';
		*--at = '0' + number % 10;
		digits++;
		number /= 10;
	} while (number);
	return at;
}
