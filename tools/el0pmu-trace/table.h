/* SPDX-License-Identifier: MIT */
/* A hash table from a pair of integers to objects of one size, in the pool. */
#ifndef TRACE_TABLE_H
#define TRACE_TABLE_H

#include "util.h"

struct table_slot {
	u32 hash;
	u32 number;		/* of the entry, from 1; 0 if the slot is free */
};

struct table_entry {
	u64 key[2];
	u64 object[];
};

/* All zeros is an empty table. Objects never move. */
struct table {
	struct table_slot *slots;
	size_t capacity;
	size_t count;
	size_t entry_size;
	char *blocks[32];	/* block n starts with entry 2^n */
};

static inline u32 table_hash(u64 a, u64 b)
{
	const u64 golden = UINT64_C(0x9e3779b97f4a7c15);

	return (a * golden + b) * golden >> 32;
}

static inline struct table_slot *table_home(const struct table *table, u32 hash)
{
	return &table->slots[hash * (u64)table->capacity >> 32];
}

static inline struct table_slot *table_after(const struct table *table,
					     const struct table_slot *slot)
{
	return &table->slots[(slot - table->slots + 1) & (table->capacity - 1)];
}

static inline struct table_entry *table_entry(const struct table *table, u32 number)
{
	const unsigned int block = 31 - __builtin_clz(number);

	return (void *)(table->blocks[block] + (number - BIT(block)) * table->entry_size);
}

static inline void *table_find(const struct table *table, u64 a, u64 b)
{
	const u32 hash = table_hash(a, b);

	if (!table->count)
		return NULL;
	for (const struct table_slot *slot = table_home(table, hash); slot->number;
	     slot = table_after(table, slot)) {
		struct table_entry *entry = table_entry(table, slot->number);

		if (slot->hash == hash && entry->key[0] == a && entry->key[1] == b)
			return entry->object;
	}
	return NULL;
}

/*
 * A lookup in a large table misses the cache twice: for the slot, then for the
 * entry. A caller with many keys can start the two fetches ahead, in this order.
 * They must be inlined, or gcc drops the calls as having no effect.
 */
static __always_inline void table_prefetch_slot(const struct table *table, u64 a, u64 b)
{
	if (table->count)
		__builtin_prefetch(table_home(table, table_hash(a, b)));
}

static __always_inline void table_prefetch_entry(const struct table *table, u64 a, u64 b)
{
	const char *entry;

	if (!table->count)
		return;
	entry = (char *)table_entry(table, MAX(table_home(table, table_hash(a, b))->number, 1));
	__builtin_prefetch(entry);
	__builtin_prefetch(entry + table->entry_size - 1);
}

/* Adds a zeroed object of @size bytes under a key that is not in use. */
void *table_add(struct table *table, u64 a, u64 b, size_t size);

static inline void *table_get(struct table *table, u64 a, u64 b, size_t size)
{
	return table_find(table, a, b) ?: table_add(table, a, b, size);
}

static inline const u64 *table_key(const void *object)
{
	return ((const struct table_entry *)object - 1)->key;
}

/* Visits the objects in the order in which they were added. *@cursor starts at 0. */
static inline void *table_next(const struct table *table, size_t *cursor)
{
	return *cursor < table->count ? table_entry(table, ++*cursor)->object : NULL;
}

#endif
