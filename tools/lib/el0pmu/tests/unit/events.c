// SPDX-License-Identifier: MIT
/* The parser of event names. */
#include <ctype.h>

#include "../test.h"

static struct el0pmu_events events;

static int parse(const char *list)
{
	events.count = 0;
	return el0pmu_events_parse(&events, list);
}

static unsigned int number_of(const char *name)
{
	CHECK_OK(parse(name));
	CHECK_EQ(events.count, 1);
	return events.event[0].number;
}

TEST(names_have_their_numbers)
{
	CHECK_EQ(number_of("cycles"), 0x11);
	CHECK_EQ(number_of("cpu-cycles"), 0x11);
	CHECK_EQ(number_of("bus-cycles"), 0x1d);
	CHECK_EQ(number_of("instructions"), 0x08);
	CHECK_EQ(number_of("L1-dcache-load-misses"), 0x03);
	CHECK_EQ(number_of("LLC-loads"), 0x36);
	CHECK_EQ(number_of("STALL_FRONTEND_FLUSH"), 0x8162);
	CHECK_EQ(number_of("el0_op_spec"), 0x3b);
	CHECK_EQ(number_of("rc_ld_spec"), 0x90);
	CHECK_EQ(number_of("branches"), 0x21);
	CHECK_EQ(events.event[0].fallback, 0x0c);
}

TEST(every_name_parses_in_any_case)
{
	for (unsigned int i = 0; i < el0pmu_nr_names; i++) {
		char *name = strdup(el0pmu_names[i].name);

		for (char *c = name; *c; c++)
			*c = random_bits() & 256 ? toupper(*c) : tolower(*c);
		CHECK_EQ(number_of(name), el0pmu_names[i].number);
		CHECK_TEXT(events.event[0].name, name);
		CHECK(!events.event[0].raw);
		free(name);
	}
}

TEST(numbers_round_trip)
{
	for (unsigned int number = 0; number <= 0xffff; number += 1 + random_bits() % 16) {
		char text[64];

		if (number == 0x1e)
			continue;
		snprintf(text, sizeof(text), "r%x,0x%X,R%04x:k,r0x%x",
			 number, number, number, number);
		CHECK_OK(parse(text));
		CHECK_EQ(events.count, 4);
		for (int i = 0; i < 4; i++)
			CHECK(events.event[i].number == number && events.event[i].raw);
	}
	CHECK_EQ(number_of("8"), 8);
}

TEST(bad_numbers_are_refused)
{
	CHECK_FAILS(parse("r10000"), EINVAL, "above the last");
	CHECK_FAILS(parse("0x10000000000000011"), EINVAL, "above the last");
	CHECK_FAILS(parse("r1e"), EINVAL, "CHAIN");
	CHECK_FAILS(parse("17"), EINVAL, "decimal or hexadecimal");
	CHECK_FAILS(parse("0x"), EINVAL, "unknown event");
	CHECK_FAILS(parse("r"), EINVAL, "unknown event");
	CHECK_FAILS(parse("r-1"), EINVAL, "unknown event");
}

TEST(modifiers_choose_the_modes)
{
	static const bool user[] = { 1, 1, 0, 1, 1 }, kernel[] = { 0, 0, 1, 1, 1 };

	CHECK_OK(parse("cycles,cycles:u,cycles:k,cycles:uk,CYCLES:KU"));
	for (int i = 0; i < 5; i++)
		CHECK(events.event[i].user == user[i] && events.event[i].kernel == kernel[i]);
	CHECK_FAILS(parse("cycles:p"), EINVAL, "modifiers");
	CHECK_FAILS(parse("cycles:"), EINVAL, "modifiers");
}

TEST(lists_may_be_untidy)
{
	CHECK_OK(parse(" cycles, instructions ,\tr3,\r\n"));
	CHECK_EQ(events.count, 3);
	CHECK_TEXT(events.event[1].name, "instructions");
	CHECK_FAILS(parse(" , "), EINVAL, "no events");
	CHECK_FAILS(parse(NULL), EINVAL, "no events");
}

TEST(limits_are_exact)
{
	char text[200] = "";

	for (int i = 0; i < EL0PMU_MAX_EVENTS; i++)
		memcpy(text + 3 * i, "r8,", 3);
	CHECK_OK(parse(text));
	CHECK_FAILS(el0pmu_events_parse(&events, "r8"), E2BIG, "more than 32");

	memset(text, 'x', EL0PMU_NAME_SIZE);
	text[EL0PMU_NAME_SIZE] = '\0';
	CHECK_FAILS(parse(text), EINVAL, "longer than");
	CHECK_FAILS(parse(text + 1), EINVAL, "unknown event");
}

TEST(a_typo_suggests_the_nearest)
{
	CHECK_FAILS(parse("cylces"), EINVAL, "unknown event 'cylces'; did you mean 'cycles'?");
	CHECK_FAILS(parse("INST_RETIRD:u"), EINVAL, "'inst_retired'?");
	CHECK_FAILS(parse("branch-miss"), EINVAL, "'branch-misses'?");
	CHECK_FAILS(parse("page-faults"), EINVAL, "software event");

	for (unsigned int i = 0; i < el0pmu_nr_names; i++) {
		const char *name = el0pmu_names[i].name;
		int cut = random_bits() % strlen(name);
		char typo[64], suggestion[64];

		snprintf(typo, sizeof(typo), "%.*s#%s", cut, name, name + cut);
		snprintf(suggestion, sizeof(suggestion), "did you mean '%s'?", name);
		CHECK_FAILS(parse(typo), EINVAL, suggestion);
	}
}

TEST(noise_gives_events_or_a_printable_message)
{
	static const char * const pieces[] = {
		"cycles", "r", "0x", "1", "f", ":", "u", "k", ",", " ", "el0_", "\033", "\xff", "%s",
	};

	for (int round = 0; round < 2000; round++) {
		char text[128] = "", *end = text;

		for (int count = random_bits() % 12; count; count--)
			end = stpcpy(end, pieces[random_bits() % ARRAY_SIZE(pieces)]);
		if (!parse(text))
			CHECK(events.count && (events.event[0].user || events.event[0].kernel));
		for (const char *c = el0pmu_error(); *c; c++)
			CHECK_RANGE(*c, ' ', '~');
	}
}
