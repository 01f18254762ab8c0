/* SPDX-License-Identifier: MIT */
/* A hash table from a pair of integers to an object in the pool. */
#ifndef TRACE_TABLE_H
#define TRACE_TABLE_H

#include "util.h"

struct table_slot {
	u64 key[2];
	void *object;
};

/* All zeros is an empty table. Objects never move. */
struct table {
	struct table_slot *slots;
	size_t capacity;
	size_t count;
};

static inline size_t table_hash(const struct table *table, u64 a, u64 b)
{
	const u64 golden = UINT64_C(0x9e3779b97f4a7c15);

	return ((a * golden + b) * golden) >> (64 - __builtin_ctzl(table->capacity));
}

/* Says that a key will soon be looked up. */
static inline void table_prefetch(const struct table *table, u64 a, u64 b)
{
	if (table->count)
		__builtin_prefetch(&table->slots[table_hash(table, a, b)]);
}

static inline struct table_slot *table_probe(const struct table *table, u64 a, u64 b)
{
	for (size_t at = table_hash(table, a, b);; at = (at + 1) & (table->capacity - 1)) {
		struct table_slot *slot = &table->slots[at];

		if (!slot->object || (slot->key[0] == a && slot->key[1] == b))
			return slot;
	}
}

static inline void *table_find(const struct table *table, u64 a, u64 b)
{
	return table->count ? table_probe(table, a, b)->object : NULL;
}

/* Adds a zeroed object of @size bytes under a key that is not in use. */
void *table_add(struct table *table, u64 a, u64 b, size_t size);

static inline void *table_get(struct table *table, u64 a, u64 b, size_t size)
{
	return table_find(table, a, b) ?: table_add(table, a, b, size);
}

/* Visits each object in no particular order. *@cursor starts at 0. */
void *table_next(const struct table *table, size_t *cursor);

#endif
