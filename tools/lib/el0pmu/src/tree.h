/* SPDX-License-Identifier: MIT */
/*
 * What one thread has recorded: a node for each path of regions that it has been down.
 *
 * Only that thread writes a tree. A report may read it meanwhile, so nodes are complete
 * before they are linked in, and are never moved or freed.
 */
#ifndef EL0PMU_TREE_H
#define EL0PMU_TREE_H

#include "lanes.h"

#define EL0PMU_REGION_NAME_MAX	255

/* Beyond a user's regions come those in which the overhead is measured. */
enum { EL0PMU_PROBE_OUTER = EL0PMU_MAX_REGIONS, EL0PMU_PROBE_INNER, EL0PMU_REGION_SLOTS };

struct el0pmu_region {
	/* The profile's number, which unlike its address is never used again. */
	uint64_t profile_id;
	uint64_t index;
	struct el0pmu_profile *profile;
	uint64_t failed;		/* atomic: a thread may have no tree */
	char name[];
};

/* One event of a node, but for the part in its lanes. Sums may wrap below 0 on the way. */
struct el0pmu_tally {
	struct el0pmu_histogram histogram;
	/* The spans that outlived the one round them, which the lane's total leaves out. */
	uint64_t outlived;
	/* The node's self is its total less its children's, and this, which recursion changes. */
	uint64_t self_change;
	/* The part of the total that another node of the same region holds too. */
	uint64_t twice;
	/* The overhead that was measured as it arose, and not taken as a constant. */
	uint64_t excused;
};

struct el0pmu_node {
	/* First, since the instruction that loads four vectors takes no offset. */
	struct el0pmu_lanes lanes[el0pmu_groups(EL0PMU_MAX_EVENTS)];
	/* NULL in the root. */
	struct el0pmu_region *region;
	/* By a region's index. Never one whose region is on this path already. */
	struct el0pmu_node **child;
	struct el0pmu_node *parent, *first_child, *sibling, *same_region;
	uint64_t multiplexed, failed, preempted, migrated;
	/* Spans that the one round them left behind, and those inside another of this node. */
	uint64_t unfinished, recursive;
	/* Whether a span of a node that is not its child has begun in it. */
	bool has_strays;
	unsigned int depth;
	struct el0pmu_tally tally[];
};

struct el0pmu_tree {
	struct el0pmu_arena arena;
	unsigned int events, nodes, height;
	struct el0pmu_node *root;
	/* By a region's index, the list of its nodes. */
	struct el0pmu_node **of_region;
};

int el0pmu_tree_init(struct el0pmu_tree *tree, unsigned int events);
void el0pmu_tree_free(struct el0pmu_tree *tree);

/* The node on the path to @node, itself included, that has @region; or NULL. */
struct el0pmu_node *el0pmu_node_above(struct el0pmu_node *node, const struct el0pmu_region *region);

/* Finds or makes a child of @parent, or of the root once the tree is full. NULL: no memory. */
struct el0pmu_node *el0pmu_node_child(struct el0pmu_tree *tree, struct el0pmu_node *parent,
				      struct el0pmu_region *region);

/* Adds a value for each event to the histograms, and not to the totals. */
int el0pmu_node_add(struct el0pmu_tree *tree, struct el0pmu_node *node, const uint64_t *values);

static inline uint64_t *el0pmu_node_total(struct el0pmu_node *node, unsigned int event)
{
	return &node->lanes[event / EL0PMU_LANES].total[event % EL0PMU_LANES];
}

/* Makes the node's next span unusual, whatever it counts. */
static inline void el0pmu_node_distrust(struct el0pmu_node *node)
{
	node->lanes->width[0] = 0;
}

/* Follows a link that the tree's thread may be setting. */
static inline struct el0pmu_node *el0pmu_follow(struct el0pmu_node * const *link)
{
	return __atomic_load_n(link, __ATOMIC_ACQUIRE);
}

#endif
