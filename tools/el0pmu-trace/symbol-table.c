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
	symbols->ranks.count = 0;
}

/* Every sampled instruction is looked up, so a search should start near its goal. */
static void index_symbols(struct symbols *symbols)
{
	const struct symbol *all = symbols->sorted.items;
	const size_t count = symbols->sorted.count;

	symbols->shift = 0;
	while ((all[count - 1].start - all->start) >> symbols->shift >= 2 * count)
		symbols->shift++;
	for (u32 i = 0; i < count; i++) {
		while (symbols->ranks.count <= (all[i].start - all->start) >> symbols->shift)
			ARRAY_APPEND(&symbols->ranks, i);
	}
	ARRAY_APPEND(&symbols->ranks, (u32)count);
}

struct symbol *symbol_table_find(struct symbols *symbols, u64 address)
{
	struct symbol *all = symbols->sorted.items, *symbol;
	struct array nearby;
	const u32 *rank;

	if (!symbols->sorted.count || address < all->start)
		return NULL;
	if (!symbols->ranks.count)
		index_symbols(symbols);

	rank = (u32 *)symbols->ranks.items +
	       MIN((address - all->start) >> symbols->shift, symbols->ranks.count - 2);
	nearby = (struct array){ all + rank[0], rank[1] - rank[0] };
	symbol = all + rank[0] + array_rank(&nearby, sizeof(*all), address) - 1;
	return address < symbol->end ? symbol : NULL;
}

void symbol_table_set_base(struct symbols *symbols, u64 base)
{
	struct segment everything = { .size = UINT64_MAX, .address = base };

	ARRAY_APPEND(&symbols->segments, everything);
}
