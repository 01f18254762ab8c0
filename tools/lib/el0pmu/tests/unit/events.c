// SPDX-License-Identifier: MIT
/* The parser of event names. */
#include <ctype.h>

#include "../harness.h"
#include "cores.h"

static struct el0pmu_events events;

static int parse(const char *list)
{
	el0pmu_cores_pretend(NULL);
	events.count = 0;
	return el0pmu_events_parse(&events, list);
}

static unsigned int number_of(const char *name)
{
	REQUIRE(succeeds(parse(name)));
	REQUIRE(events.count == 1);
	return events.event[0].number;
}

TEST(names_have_their_numbers)
{
	ASSERT_EQ(number_of("cycles"), 0x11);
	ASSERT_EQ(number_of("cpu-cycles"), 0x11);
	ASSERT_EQ(number_of("bus-cycles"), 0x1d);
	ASSERT_EQ(number_of("instructions"), 0x08);
	ASSERT_EQ(number_of("L1-dcache-load-misses"), 0x03);
	ASSERT_EQ(number_of("LLC-loads"), 0x36);
	ASSERT_EQ(number_of("STALL_FRONTEND_FLUSH"), 0x8162);
	ASSERT_EQ(number_of("el0_op_spec"), 0x3b);
	ASSERT_EQ(number_of("rc_ld_spec"), 0x90);
	ASSERT_EQ(number_of("branches"), 0x21);
	ASSERT_EQ(events.event[0].fallback, 0x0c);
}

TEST(every_name_parses_in_any_case)
{
	for (unsigned int i = 0; i < el0pmu_nr_names; i++) {
		char *name = strdup(el0pmu_names[i].name);

		for (char *c = name; *c; c++)
			*c = random_bits() & 256 ? toupper(*c) : tolower(*c);
		ASSERT_EQ(number_of(name), el0pmu_names[i].number);
		ASSERT_STREQ(events.event[0].name, name);
		ASSERT_TRUE(!events.event[0].raw);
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
		ASSERT_OK(parse(text));
		ASSERT_EQ(events.count, 4);
		for (int i = 0; i < 4; i++)
			ASSERT_TRUE(events.event[i].number == number && events.event[i].raw);
	}
	ASSERT_EQ(number_of("8"), 8);
}

TEST(bad_numbers_are_refused)
{
	ASSERT_FAILS(parse("r10000"), EINVAL, "above the last");
	ASSERT_FAILS(parse("0x10000000000000011"), EINVAL, "above the last");
	ASSERT_FAILS(parse("r1e"), EINVAL, "CHAIN");
	ASSERT_FAILS(parse("17"), EINVAL, "decimal or hexadecimal");
	ASSERT_FAILS(parse("0x"), EINVAL, "unknown event");
	ASSERT_FAILS(parse("r"), EINVAL, "unknown event");
	ASSERT_FAILS(parse("r-1"), EINVAL, "unknown event");
}

TEST(modifiers_choose_the_modes)
{
	static const bool user[] = { 1, 1, 0, 1, 1 }, kernel[] = { 0, 0, 1, 1, 1 };

	ASSERT_OK(parse("cycles,cycles:u,cycles:k,cycles:uk,CYCLES:KU"));
	for (int i = 0; i < 5; i++)
		ASSERT_TRUE(events.event[i].user == user[i] && events.event[i].kernel == kernel[i]);
	ASSERT_FAILS(parse("cycles:p"), EINVAL, "modifiers");
	ASSERT_FAILS(parse("cycles:"), EINVAL, "modifiers");
}

TEST(lists_may_be_untidy)
{
	ASSERT_OK(parse(" cycles, instructions ,\tr3,\r\n"));
	ASSERT_EQ(events.count, 3);
	ASSERT_STREQ(events.event[1].name, "instructions");
	ASSERT_FAILS(parse(" , "), EINVAL, "no events");
	ASSERT_FAILS(parse(NULL), EINVAL, "no events");
}

TEST(limits_are_exact)
{
	char text[200] = "";

	for (int i = 0; i < EL0PMU_MAX_EVENTS; i++)
		memcpy(text + 3 * i, "r8,", 3);
	ASSERT_OK(parse(text));
	ASSERT_FAILS(el0pmu_events_parse(&events, "r8"), E2BIG, "more than 32");

	memset(text, 'x', EL0PMU_NAME_SIZE);
	text[EL0PMU_NAME_SIZE] = '\0';
	ASSERT_FAILS(parse(text), EINVAL, "longer than");
	ASSERT_FAILS(parse(text + 1), EINVAL, "unknown event");
}

TEST(a_typo_gets_a_hint)
{
	ASSERT_FAILS(parse("cylces"), EINVAL, "unknown event 'cylces'; did you mean 'cycles'?");
	ASSERT_FAILS(parse("INST_RETIRD:u"), EINVAL, "'inst_retired'?");
	ASSERT_FAILS(parse("branch-miss"), EINVAL, "'branch-misses'?");
	ASSERT_FAILS(parse("page-faults"), EINVAL, "software event");

	for (unsigned int i = 0; i < el0pmu_nr_names; i++) {
		const char *name = el0pmu_names[i].name;
		int cut = random_bits() % strlen(name);
		char typo[64], hint[64];

		if (el0pmu_names[i].kind == EL0PMU_NAME_ALIAS)
			continue;
		snprintf(typo, sizeof(typo), "%.*s#%s", cut, name, name + cut);
		ASSERT_FAILS(parse(typo), EINVAL, "did you mean");
		snprintf(hint, sizeof(hint), "%s", strstr(el0pmu_error(), "mean '") + 6);
		*strchr(hint, '\'') = '\0';
		ASSERT_EQ(number_of(hint), el0pmu_names[i].number);
	}
}

TEST(noise_gives_events_or_a_printable_message)
{
	static const char * const pieces[] = {
		"cycles", "r", "0x", "1", "f", ":", "u", "k", ",", " ", "el0_", "\033", "\xff", "%s",
		"/", "el0pmu/", "event=", "arm_", "::", "_st", "{",
	};

	for (int round = 0; round < 2000; round++) {
		char text[128] = "", *end = text;

		for (int count = random_bits() % 12; count; count--)
			end = stpcpy(end, pieces[random_bits() % ARRAY_SIZE(pieces)]);
		if (!parse(text))
			ASSERT_TRUE(events.count &&
				    (events.event[0].user || events.event[0].kernel));
		for (const char *c = el0pmu_error(); *c; c++)
			ASSERT_RANGE(*c, ' ', '~');
	}
}
