// SPDX-License-Identifier: MIT
/* Users' text in each kind of output. */
#include <locale.h>
#include <wchar.h>

#include "../harness.h"

static const char *through(void (*put)(FILE *, const char *), const char *text)
{
	put(capture(), text);
	return captured();
}

TEST(json_strings)
{
	ASSERT_STREQ(through(el0pmu_put_json, "a\"b\\c\n\x7f"), "\"a\\\"b\\\\c\\u000a\\u007f\"");
	ASSERT_STREQ(through(el0pmu_put_json, "größe 排序 🙂"), "\"größe 排序 🙂\"");
	ASSERT_STREQ(through(el0pmu_put_json, "caf\xe9"), "\"caf\\\\xe9\"");
	ASSERT_STREQ(through(el0pmu_put_json, "\xc2\x9b"), "\"\\u009b\"");
}

TEST(text_cannot_reorder_or_break_its_line)
{
	/* U+202E, which turns what follows round, and U+202C, which ends that. */
	const char *turned = "a\xe2\x80\xaez\xe2\x80\xac";

	ASSERT_STREQ(through(el0pmu_put_plain, turned), "a\\xe2\\x80\\xaez\\xe2\\x80\\xac");
	ASSERT_STREQ(through(el0pmu_put_csv, turned), "\"a\\xe2\\x80\\xaez\\xe2\\x80\\xac\"");
	ASSERT_STREQ(through(el0pmu_put_json, turned), "\"a\\u202ez\\u202c\"");
	ASSERT_STREQ(through(el0pmu_put_plain, "\xe2\x80\xa8"), "\\xe2\\x80\\xa8");
	ASSERT_STREQ(through(el0pmu_put_plain, "מיון"), "מיון");
}

TEST(a_list_has_its_separator_only_between_texts)
{
	el0pmu_put_csv_list(capture(), (const char *[]){ "-a", "b;c", "\"" }, 3, ';');
	ASSERT_STREQ(captured(), "\"'-a;b\\x3bc;\"\"\"");
}

TEST(csv_fields_are_never_formulas)
{
	ASSERT_STREQ(through(el0pmu_put_csv, "a,\"b\""), "\"a,\"\"b\"\"\"");
	ASSERT_STREQ(through(el0pmu_put_csv, "=1+1"), "\"'=1+1\"");
	ASSERT_STREQ(through(el0pmu_put_csv, " @x"), "\"' @x\"");
	ASSERT_STREQ(through(el0pmu_put_csv, "\t=1"), "\"\\x09=1\"");
	ASSERT_STREQ(through(el0pmu_put_csv, ""), "\"\"");
}

TEST(any_bytes_become_utf8_with_no_controls)
{
	ASSERT_TRUE(setlocale(LC_CTYPE, "C.UTF-8"));
	ASSERT_STREQ(through(el0pmu_put_plain, "\033[2J\xc2\x9b"), "\\x1b[2J\\xc2\\x9b");
	for (int round = 0; round < 20000; round++) {
		/* Mostly a lead byte and its continuations, where the mistakes would be. */
		uint64_t bits = (random_bits() >> 8 & ~0x40404000ULL) |
				(round % 4 ? 0x808080c0 : 0);
		wchar_t wide[64];
		size_t length = mbstowcs(wide, through(el0pmu_put_plain, (char *)&bits), 64);

		ASSERT_TRUE(length < 64);
		while (length--)
			ASSERT_TRUE(wide[length] >= ' ' && wide[length] <= 0x10ffff &&
				    (wide[length] < 0x7f || wide[length] >= 0xa0));
	}
}

TEST(digits_are_grouped)
{
	ASSERT_STREQ(el0pmu_grouped(0), "0");
	ASSERT_STREQ(el0pmu_grouped(999), "999");
	ASSERT_STREQ(el0pmu_grouped(1000), "1,000");
	ASSERT_STREQ(el0pmu_grouped(UINT64_MAX), "18,446,744,073,709,551,615");
}

TEST(decimals_are_rounded)
{
	ASSERT_STREQ(el0pmu_decimal(0.99996, 4), "1.0000");
	ASSERT_STREQ(el0pmu_decimal(12.034, 2), "12.03");
	ASSERT_STREQ(el0pmu_decimal(-0.004, 4), "-0.0040");
	ASSERT_STREQ(el0pmu_decimal(-0.004, 1), "0.0");
}

static size_t bar_length(double share)
{
	const char *bar;

	el0pmu_put_bar(capture(), share);
	bar = captured();
	REQUIRE(strlen(bar) == 32);
	return strspn(bar + 1, "#");
}

TEST(bars_stay_in_their_frame)
{
	ASSERT_EQ(bar_length(-3), 0);
	ASSERT_EQ(bar_length(0), 0);
	ASSERT_EQ(bar_length(0.000001), 1);
	ASSERT_EQ(bar_length(0.5), 15);
	ASSERT_EQ(bar_length(1e30), 30);
}
