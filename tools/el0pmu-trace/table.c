// SPDX-License-Identifier: MIT
#include "table.h"

static void grow(struct table *table)
{
	struct table old = *table;

	table->capacity = MAX(8, 2 * old.capacity);
	table->slots = pool_alloc(table->capacity * sizeof(*table->slots));
	for (size_t i = 0; i < old.capacity; i++) {
		const struct table_slot *slot = &old.slots[i];

		if (slot->object)
			*table_probe(table, slot->key[0], slot->key[1]) = *slot;
	}
}

void *table_add(struct table *table, u64 a, u64 b, size_t size)
{
	void *object = pool_alloc(size);

	if (4 * table->count >= 3 * table->capacity)
		grow(table);
	*table_probe(table, a, b) = (struct table_slot){ { a, b }, object };
	table->count++;
	return object;
}

void *table_next(const struct table *table, size_t *cursor)
{
	while (*cursor < table->capacity) {
		void *object = table->slots[(*cursor)++].object;

		if (object)
			return object;
	}
	return NULL;
}
