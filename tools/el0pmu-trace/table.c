// SPDX-License-Identifier: MIT
#include "table.h"

static void insert(struct table *table, struct table_slot new)
{
	struct table_slot *slot = table_home(table, new.hash);

	while (slot->number)
		slot = table_after(table, slot);
	*slot = new;
}

static void grow(struct table *table)
{
	struct table_slot *old = table->slots;
	size_t count = 0;

	/* Half of the slots are in use, so a branch on that would mostly be mispredicted. */
	for (size_t i = 0; i < table->capacity; i++) {
		old[count] = old[i];
		count += !!old[count].number;
	}

	table->capacity = MAX(8, 2 * table->capacity);
	table->slots = pool_alloc(table->capacity * sizeof(*table->slots));
	for (size_t i = 0; i < count; i++)
		insert(table, old[i]);
}

void *table_add(struct table *table, u64 a, u64 b, size_t size)
{
	const u32 number = ++table->count;
	struct table_entry *entry;

	if (number > INT32_MAX)
		must_have(NULL);
	if (2 * table->count > table->capacity)
		grow(table);
	insert(table, (struct table_slot){ table_hash(a, b), number });

	table->entry_size = sizeof(*entry) + roundup(size, sizeof(u64));
	if (powerof2(number))
		table->blocks[__builtin_ctz(number)] = pool_alloc(number * table->entry_size);
	entry = table_entry(table, number);
	entry->key[0] = a;
	entry->key[1] = b;
	return entry->object;
}
