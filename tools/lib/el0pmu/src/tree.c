// SPDX-License-Identifier: MIT
/* Growing a thread's tree of regions. */
#include "tree.h"

#define TABLE_SIZE (EL0PMU_REGION_SLOTS * sizeof(struct el0pmu_node *))

/* Leaves share this, so that a span's begin need not ask whether there is a table. */
static struct el0pmu_node *no_children[EL0PMU_REGION_SLOTS];

static struct el0pmu_node *new_node(struct el0pmu_tree *tree)
{
	struct el0pmu_node *node;

	node = el0pmu_arena_alloc(&tree->arena,
				  sizeof(*node) + tree->events * sizeof(*node->tally));
	if (!node)
		return NULL;
	node->child = no_children;
	for (unsigned int i = tree->events; i % EL0PMU_LANES; i++)
		node->lanes[i / EL0PMU_LANES].width[i % EL0PMU_LANES] = EL0PMU_SPARE_WIDTH;
	return node;
}

int el0pmu_tree_init(struct el0pmu_tree *tree, unsigned int events)
{
	*tree = (struct el0pmu_tree){ .events = events };
	tree->root = new_node(tree);
	tree->of_region = el0pmu_arena_alloc(&tree->arena, TABLE_SIZE);
	return tree->root && tree->of_region ? 0 : -ENOMEM;
}

void el0pmu_tree_free(struct el0pmu_tree *tree)
{
	el0pmu_arena_free(&tree->arena);
}

struct el0pmu_node *el0pmu_node_above(struct el0pmu_node *node, const struct el0pmu_region *region)
{
	while (node && node->region != region)
		node = node->parent;
	return node;
}

struct el0pmu_node *el0pmu_node_child(struct el0pmu_tree *tree, struct el0pmu_node *parent,
				      struct el0pmu_region *region)
{
	bool probe = region->index >= EL0PMU_MAX_REGIONS;
	struct el0pmu_node *node;

	if (!parent->child[region->index] && tree->nodes >= EL0PMU_MAX_PATHS && !probe)
		parent = tree->root;
	if (parent->child[region->index])
		return parent->child[region->index];

	if (parent->child == no_children) {
		struct el0pmu_node **table = el0pmu_arena_alloc(&tree->arena, TABLE_SIZE);

		if (!table)
			return NULL;
		parent->child = table;
	}
	node = new_node(tree);
	if (!node)
		return NULL;
	node->region = region;
	node->parent = parent;
	node->depth = parent->depth + 1;
	tree->height = MAX(tree->height, node->depth);
	parent->child[region->index] = node;
	if (probe)
		return node;

	/* Reports come by these two lists, and so never see a probe. */
	node->sibling = parent->first_child;
	node->same_region = tree->of_region[region->index];
	__atomic_store_n(&parent->first_child, node, __ATOMIC_RELEASE);
	__atomic_store_n(&tree->of_region[region->index], node, __ATOMIC_RELEASE);
	tree->nodes++;
	return node;
}

int el0pmu_node_add(struct el0pmu_tree *tree, struct el0pmu_node *node, const uint64_t *values)
{
	for (unsigned int i = 0; i < tree->events; i++) {
		int err = el0pmu_histogram_reserve(&node->tally[i].histogram, values[i],
						   &tree->arena);

		if (err) {
			/* The lanes may point into windows that have just been replaced. */
			el0pmu_node_distrust(node);
			return err;
		}
	}
	for (unsigned int i = 0; i < tree->events; i++) {
		struct el0pmu_histogram *histogram = &node->tally[i].histogram;

		el0pmu_histogram_add(histogram, values[i]);
		el0pmu_lane_follow(&node->lanes[i / EL0PMU_LANES], i % EL0PMU_LANES, histogram);
	}
	return 0;
}
