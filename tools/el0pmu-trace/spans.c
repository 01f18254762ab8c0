// SPDX-License-Identifier: MIT
/*
 * Node 1 is the root, node n has the children 2n and 2n + 1, and the leaves come
 * last. A span is listed in the fewest nodes whose leaves make it up, so the
 * spans that cover a leaf are those listed on the way from it to the root.
 */
#include "spans.h"

static const struct span *span_at(const struct span *spans, size_t number, size_t stride)
{
	return (const void *)((const char *)spans + number * stride);
}

static size_t leaf_of(const struct span_index *index, u64 address)
{
	return array_rank(&index->edges, sizeof(u64), address) - 1;
}

static int compare_edges(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

static struct array sorted_edges(const struct span *spans, size_t count, size_t stride)
{
	struct array all = { pool_alloc((2 * count + 1) * sizeof(u64)), 2 * count + 1 };
	u64 *edges = all.items;
	size_t kept = 1;

	for (size_t i = 0; i < count; i++) {
		edges[2 * i + 1] = span_at(spans, i, stride)->start;
		edges[2 * i + 2] = span_at(spans, i, stride)->end;
	}
	array_sort(&all, sizeof(u64), compare_edges);
	for (size_t i = 1; i < all.count; i++) {
		if (edges[i] != edges[kept - 1])
			edges[kept++] = edges[i];
	}
	return (struct array){ edges, kept };
}

/* Before there is room for the lists, this only counts. Then it fills them from the end. */
static void list_in_node(struct span_index *index, size_t node, u32 number)
{
	if (index->numbers)
		index->numbers[--index->node_starts[node]] = number;
	else
		index->node_starts[node]++;
}

static void list_all(struct span_index *index, const struct span *spans, size_t count,
		     size_t stride)
{
	while (count--) {
		const struct span *span = span_at(spans, count, stride);
		size_t low = index->edges.count + leaf_of(index, span->start);
		size_t high = index->edges.count + leaf_of(index, span->end);

		for (; low < high; low /= 2, high /= 2) {
			if (low % 2)
				list_in_node(index, low++, count);
			if (high % 2)
				list_in_node(index, --high, count);
		}
	}
}

struct span_index span_index_build(const struct span *spans, size_t count, size_t stride)
{
	struct span_index index = { .edges = sorted_edges(spans, count, stride) };
	const size_t nodes = 2 * index.edges.count;

	index.node_starts = pool_alloc((nodes + 1) * sizeof(*index.node_starts));
	list_all(&index, spans, count, stride);
	for (size_t node = 1; node <= nodes; node++)
		index.node_starts[node] += index.node_starts[node - 1];
	index.numbers = pool_alloc(index.node_starts[nodes] * sizeof(*index.numbers));
	list_all(&index, spans, count, stride);
	return index;
}

struct span_hit span_index_find(const struct span_index *index, u64 address, size_t laid)
{
	const size_t leaf = leaf_of(index, address), leaves = index->edges.count;
	const u64 *edges = index->edges.items;
	struct span_hit hit = {
		.top = NO_SPAN,
		.next = NO_SPAN,
		.first = edges[leaf],
		.last = leaf + 1 < leaves ? edges[leaf + 1] - 1 : UINT64_MAX,
	};

	for (size_t node = leaves + leaf; node; node /= 2) {
		const size_t start = index->node_starts[node], end = index->node_starts[node + 1];
		size_t low = start, high = end;

		while (low < high) {
			size_t middle = (low + high) / 2;

			if (index->numbers[middle] < laid)
				low = middle + 1;
			else
				high = middle;
		}
		if (low > start && (hit.top == NO_SPAN || index->numbers[low - 1] > hit.top))
			hit.top = index->numbers[low - 1];
		if (low < end)
			hit.next = MIN(hit.next, index->numbers[low]);
	}
	return hit;
}
