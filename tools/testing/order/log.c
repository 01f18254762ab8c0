// SPDX-License-Identifier: GPL-2.0-only
/*
 * The log has a line of JSON for each fact, written when it is first seen, so
 * that a guest which is killed loses nothing. vm/vmtest/order.py reads it.
 */

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <search.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "log.h"

struct hazard {
	const char *rule;
	const struct site *first, *isb, *second;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FILE *out;
static void *sites, *hazards;

bool log_open(const char *path)
{
	out = fopen(path, "w");
	return out && !setvbuf(out, NULL, _IOLBF, 0);
}

static int compare_sites(const void *left, const void *right)
{
	return memcmp(left, right, offsetof(struct site, number));
}

static int compare_hazards(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct hazard));
}

/* Returns the tree's copy of @key, and says whether that is new. */
static void *intern(void **tree, const void *key, size_t size,
		    int (*compare)(const void *, const void *), bool *is_new)
{
	void **slot = tsearch(key, tree, compare);

	*is_new = slot && *slot == key;
	if (*is_new)
		*slot = malloc(size);
	if (!slot || !*slot)
		errx(EXIT_FAILURE, "order: out of memory");
	return *is_new ? memcpy(*slot, key, size) : *slot;
}

struct site *log_site(const struct site *site)
{
	static unsigned int count;
	struct site *kept;
	bool is_new;

	pthread_mutex_lock(&lock);
	kept = intern(&sites, site, sizeof(*site), compare_sites, &is_new);
	if (is_new) {
		kept->number = ++count;
		fprintf(out, "[\"site\", %u, %" PRIu64, kept->number, kept->address);
		for (unsigned int i = 0; i <= 2 * CONTEXT; i++)
			fprintf(out, ", %" PRIu32, kept->code[i]);
		fputs("]\n", out);
	}
	pthread_mutex_unlock(&lock);
	return kept;
}

void log_ran(struct site *isb)
{
	if (isb->ran || atomic_exchange(&isb->ran, true))
		return;
	pthread_mutex_lock(&lock);
	fprintf(out, "[\"ran\", %u]\n", isb->number);
	pthread_mutex_unlock(&lock);
}

void log_hazard(const char *rule, const struct site *first, const struct site *isb,
		const struct site *second)
{
	struct hazard hazard = { rule, first, isb, second };
	bool is_new;

	pthread_mutex_lock(&lock);
	intern(&hazards, &hazard, sizeof(hazard), compare_hazards, &is_new);
	if (is_new)
		fprintf(out, "[\"hazard\", \"%s\", %u, %u, %u]\n", rule, first->number,
			isb ? isb->number : 0, second->number);
	pthread_mutex_unlock(&lock);
}
