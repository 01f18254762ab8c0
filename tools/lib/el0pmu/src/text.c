// SPDX-License-Identifier: MIT
/* Output in which a user's text stays text, whatever the program's locale. */
#include <math.h>
#include <string.h>

#include "util.h"

#define BAR_WIDTH 30

enum style { PLAIN, CSV, JSON };

/*
 * Decodes one character of UTF-8, and returns its length, or 0 if it is malformed.
 * mbrtowc() would need a UTF-8 locale, which a library cannot count on.
 */
static int decode(const unsigned char *text, uint32_t *code)
{
	static const uint32_t least[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	int length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;

	*code = *text;
	if (*text < 0xc0)
		return *text < 0x80;
	*code &= 0xff >> length;
	for (int i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* Controls, line separators, and the marks that reorder the text round them. */
static bool is_control(uint32_t code)
{
	return code < ' ' || (code >= 0x7f && code <= 0x9f) ||
	       code == 0x061c || code == 0x200e || code == 0x200f ||
	       (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

/* A @separator in the text is escaped too. JSON has no way to hold bytes that are not UTF-8. */
static void put_escaped(FILE *out, const char *text, enum style style, char separator)
{
	while (*text) {
		uint32_t code;
		int length = decode((const unsigned char *)text, &code);

		if (length && is_control(code) && style == JSON) {
			fprintf(out, "\\u%04x", code);
		} else if (!length || is_control(code) || *text == separator) {
			fprintf(out, style == JSON ? "\\\\x%02x" : "\\x%02x", (unsigned char)*text);
			length = 1;
		} else {
			if (style == JSON && (code == '"' || code == '\\'))
				fputc('\\', out);
			if (style == CSV && code == '"')
				fputc('"', out);
			fwrite(text, 1, length, out);
		}
		text += length;
	}
}

void el0pmu_put_json(FILE *out, const char *text)
{
	fputc('"', out);
	put_escaped(out, text, JSON, 0);
	fputc('"', out);
}

void el0pmu_put_csv_list(FILE *out, const char * const *texts, unsigned int count, char separator)
{
	char first = texts[0][strspn(texts[0], " ")];

	/* A spreadsheet runs a field that starts like a formula, even in quotes. */
	fputs(first && strchr("=+-@", first) ? "\"'" : "\"", out);
	for (unsigned int i = 0; i < count; i++) {
		put_escaped(out, texts[i], CSV, separator);
		fputc(i + 1 < count ? separator : '"', out);
	}
}

void el0pmu_put_csv(FILE *out, const char *text)
{
	el0pmu_put_csv_list(out, &text, 1, 0);
}

void el0pmu_put_plain(FILE *out, const char *text)
{
	put_escaped(out, text, PLAIN, 0);
}

void el0pmu_put_message(const char *program, const char *format, va_list args)
{
	char message[1024];

	vsnprintf(message, sizeof(message), format, args);
	fprintf(stderr, "%s: ", program);
	el0pmu_put_plain(stderr, message);
	fputc('\n', stderr);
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

const char *el0pmu_write_decimal(char text[static 32], double value, int places)
{
	static const unsigned long long scales[] = { 1, 10, 100, 1000, 10000, 100000, 1000000 };
	unsigned long long scale = scales[places], units = MIN(fabs(value) * scale + 0.5, 1e19);

	snprintf(text, 32, "%s%llu.%0*llu", value < 0 && units ? "-" : "", units / scale, places,
		 units % scale);
	return text;
}
