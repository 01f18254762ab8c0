// SPDX-License-Identifier: MIT
/*
 * Guessing which event a misspelt name meant.
 *
 * The nearest name is no guide: l1d_cache_rd is one letter from the events of another cache,
 * and two from the writes. So a hint may differ only in punctuation, in a plural, or by one
 * slip inside a word, where neither form of that word could be an abbreviation.
 */
#include <string.h>

#include "cores.h"
#include "events.h"

#define LETTERS	"abcdefghijklmnopqrstuvwxyz"

/* Shorter words are abbreviations, in which each letter has a meaning. */
#define SHORTEST_WORD 5

struct guess {
	const char *typed, *name;
	unsigned int number;
	bool ambiguous;
};

static void keep_letters_and_digits(char *to, const char *from)
{
	for (; *from; from++)
		if (strchr(LETTERS "0123456789", *from))
			*to++ = *from;
	*to = '\0';
}

static bool differ_in_punctuation(const char *typed, const char *name)
{
	char bare_typed[EL0PMU_NAME_SIZE], bare_name[EL0PMU_NAME_SIZE];

	keep_letters_and_digits(bare_typed, typed);
	keep_letters_and_digits(bare_name, name);
	return !strcmp(bare_typed, bare_name);
}

/* Both start where two names first differ. */
static bool differ_by_plural(const char *longer, const char *shorter)
{
	return (!*shorter || *shorter == '_') &&
	       ((*longer == 's' && !strcmp(longer + 1, shorter)) ||
		(!strncmp(longer, "es", 2) && !strcmp(longer + 2, shorter)));
}

/* A letter added, dropped, replaced, or swapped with the next. */
static bool differ_by_slip(const char *a, const char *b)
{
	if ((*a && !strcmp(a + 1, b)) || (*b && !strcmp(a, b + 1)))
		return true;
	return *a && *b &&
	       (!strcmp(a + 1, b + 1) || (a[0] == b[1] && a[1] == b[0] && !strcmp(a + 2, b + 2)));
}

static bool is_spelt_out(const char *word)
{
	size_t length = strcspn(word, "_");

	return length >= SHORTEST_WORD && strspn(word, LETTERS) == length;
}

static bool is_typo_of(const char *typed, const char *name)
{
	size_t same = 0, word = 0;

	while (typed[same] && typed[same] == name[same])
		if (typed[same++] == '_')
			word = same;
	/* A word's first letter tells itlb from dtlb, and hwprf from swprf. */
	if (same == word)
		return false;
	if (same - word >= SHORTEST_WORD - 1 &&
	    (differ_by_plural(typed + same, name + same) ||
	     differ_by_plural(name + same, typed + same)))
		return true;
	return is_spelt_out(name + word) && strcspn(typed + word, "_") >= SHORTEST_WORD - 1 &&
	       !strchr("0123456789", typed[same] ?: '_') &&
	       differ_by_slip(typed + same, name + same);
}

static void consider(struct guess *guess, const char *name, unsigned int number)
{
	char folded[EL0PMU_NAME_SIZE];

	el0pmu_fold_name(folded, name);
	if (!differ_in_punctuation(guess->typed, folded) && !is_typo_of(guess->typed, folded))
		return;
	if (guess->name) {
		guess->ambiguous |= number != guess->number;
	} else {
		guess->name = name;
		guess->number = number;
	}
}

const char *el0pmu_name_hint(const char *folded)
{
	struct guess guess = { .typed = folded };
	uint32_t cores = el0pmu_cores();

	for (unsigned int i = 0; i < el0pmu_nr_names; i++)
		consider(&guess, el0pmu_names[i].name, el0pmu_names[i].number);
	for (unsigned int i = 0; i < el0pmu_nr_core_events; i++)
		if (el0pmu_core_events[i].cores & cores)
			consider(&guess, el0pmu_core_events[i].name, el0pmu_core_events[i].number);
	return guess.ambiguous ? NULL : guess.name;
}
