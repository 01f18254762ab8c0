// SPDX-License-Identifier: MIT
/*
 * perf records no unmapping, and none is needed: code that ran at some time
 * lay in the newest map of its address by then. A fork counts as a map of
 * everything, which stands for the parent's maps at that time.
 */
#include "maps.h"

struct process {
	struct array maps;		/* a timeline */
	struct span_index index;	/* of @maps */
};

/* A process, as it was when it forked. */
struct ancestor {
	struct stamp fork;
	s32 pid;
};

void maps_add(struct maps *maps, s32 pid, struct map map)
{
	struct process *process = table_get(&maps->processes, 0, pid, sizeof(*process));

	if (!process->maps.count && pid != KERNEL_PID) {
		maps->user_processes++;
		maps->last_user_pid = pid;
	}
	ARRAY_APPEND(&process->maps, map);
}

void maps_add_fork(struct maps *maps, struct stamp stamp, s32 pid, s32 parent_pid)
{
	struct ancestor *parent = pool_alloc(sizeof(*parent));

	*parent = (struct ancestor){ stamp, parent_pid };
	maps_add(maps, pid, (struct map){ stamp, { 0, UINT64_MAX }, .inherited = parent });
}

/* A damaged file can make a process its own ancestor, but not an older one. */
static bool goes_further_back(const struct map *map, const struct ancestor *ancestor)
{
	return map->inherited && compare_stamps(&map->inherited->fork, &ancestor->fork) < 0;
}

/* Passes over parents that had mapped nothing themselves, so that chains stay short. */
static void skip_bare_parents(const struct maps *maps, struct array *ancestors)
{
	array_sort(ancestors, sizeof(struct ancestor *), compare_stamp_pointers);
	for (size_t i = 0; i < ancestors->count; i++) {
		struct ancestor *ancestor = ((struct ancestor **)ancestors->items)[i];
		const struct process *parent = table_find(&maps->processes, 0, ancestor->pid);
		const struct map *latest;

		latest = parent ? array_floor(&parent->maps, sizeof(*latest), ancestor->fork.time) :
				  NULL;
		if (latest && goes_further_back(latest, ancestor))
			*ancestor = *latest->inherited;
	}
}

void maps_finish(struct maps *maps)
{
	struct array ancestors = {};
	struct process *process;

	for (size_t cursor = 0; (process = table_next(&maps->processes, &cursor));) {
		struct map *all = process->maps.items;

		array_sort(&process->maps, sizeof(*all), compare_stamps);
		for (size_t i = 0; i < process->maps.count; i++) {
			if (all[i].inherited)
				ARRAY_APPEND(&ancestors, all[i].inherited);
			else if (all[i].file && all[i].file->same_as)
				all[i].file = all[i].file->same_as;
		}
	}
	skip_bare_parents(maps, &ancestors);
	maps->answers = pool_alloc(sizeof(*maps->answers) << MAP_ANSWER_BITS);
}

/* Finds the newest map of one process, and narrows the two bounds. */
static const struct map *newest_map(const struct maps *maps, s32 pid, u64 address, u64 time,
				    struct bounds *addresses, struct bounds *times)
{
	struct process *process = table_find(&maps->processes, 0, pid);
	const struct map *all;
	struct span_hit hit;

	if (!process)
		return NULL;
	all = process->maps.items;
	if (!process->index.edges.count)
		process->index = span_index_build(&all->span, process->maps.count, sizeof(*all));

	hit = span_index_find(&process->index, address,
			      array_rank(&process->maps, sizeof(*all), time));
	narrow(addresses, hit.first, hit.last);
	narrow(times, hit.top == NO_SPAN ? 0 : all[hit.top].stamp.time,
	       hit.next == NO_SPAN ? UINT64_MAX : all[hit.next].stamp.time - 1);
	return hit.top == NO_SPAN ? NULL : &all[hit.top];
}

struct map_answer maps_search(const struct maps *maps, s32 pid, u64 address, u64 time)
{
	struct map_answer answer = {
		.addresses = UNBOUNDED, .times = UNBOUNDED, .pid = pid, .valid = true,
	};
	const struct map *map = newest_map(maps, pid, address, time, &answer.addresses,
					   &answer.times);
	const struct ancestor *ancestor = map ? map->inherited : NULL;

	/* What an ancestor mapped after the fork is nothing to this process. */
	while (ancestor) {
		map = newest_map(maps, ancestor->pid, address, ancestor->fork.time,
				 &answer.addresses, &UNBOUNDED);
		ancestor = map && goes_further_back(map, ancestor) ? map->inherited : NULL;
	}
	if (map && map->file) {
		answer.file = map->file;
		answer.bias = map->span.start - map->file_offset;
	}
	return answer;
}
