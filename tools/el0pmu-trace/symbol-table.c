// SPDX-License-Identifier: MIT
#include "symbol-table.h"

/* By address, and among aliases first the name that perf would choose. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: b->sized - a->sized ?: b->strength - a->strength ?:
	       COMPARE(strspn(a->name, "_"), strspn(b->name, "_")) ?:
	       COMPARE(strlen(b->name), strlen(a->name)) ?: strcmp(a->name, b->name);
}

void symbol_table_sort(struct symbols *symbols)
{
	struct symbol *all = symbols->sorted.items;
	size_t kept = 0;

	array_sort(&symbols->sorted, sizeof(*all), compare_symbols);
	for (size_t i = 0; i < symbols->sorted.count; i++) {
		const struct symbol *last = kept ? &all[kept - 1] : NULL;
		const u64 reach = all[i].sized ? all[i].end : all[i].start + 1;

		if (!last || (all[i].start != last->start && !(last->sized && reach <= last->end)))
			all[kept++] = all[i];
	}
	symbols->sorted.count = kept;
}

struct symbol *symbol_table_find(const struct symbols *symbols, u64 address)
{
	struct symbol *symbol = array_floor(&symbols->sorted, sizeof(*symbol), address);

	return symbol && address < symbol->end ? symbol : NULL;
}

void symbol_table_set_base(struct symbols *symbols, u64 base)
{
	struct segment everything = { .size = UINT64_MAX, .address = base };

	ARRAY_APPEND(&symbols->segments, everything);
}
