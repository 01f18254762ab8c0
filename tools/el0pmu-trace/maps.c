// SPDX-License-Identifier: MIT
/*
 * perf records no unmapping, and none is needed: code that ran at some time
 * lay in the newest map of its address by then. A fork counts as a map of
 * everything, which stands for the parent's maps at that time.
 */
#include "maps.h"

#define MAX_ANCESTORS	64
#define PAGE_BITS	12
#define PAGE_BYTES	BIT(PAGE_BITS)
#define SMALL_MAP	(16 * PAGE_BYTES)

static const struct build_id no_build_id;

/* An answer of maps_find(), with the bounds within which it holds. */
struct answer {
	const struct map *map;
	size_t maps_known;
	u64 first_address, last_address;
	u64 first_time, last_time;
};

struct process {
	s32 pid;
	size_t count;
	struct array large_maps;	/* pointers */
	const struct answer *last_answer;
};

static u64 hash_bytes(const void *data, size_t size)
{
	u64 hash = UINT64_C(0xcbf29ce484222325);	/* FNV-1a */

	for (const u8 *byte = data; size--; byte++)
		hash = (hash ^ *byte) * UINT64_C(0x100000001b3);
	return hash;
}

static u64 hash_path(const char *path)
{
	return hash_bytes(path, strlen(path));
}

static struct mapped_file *get_file(struct maps *maps, const char *path,
				    const struct build_id *build_id)
{
	struct mapped_file *file = table_get(&maps->files, hash_path(path),
					     hash_bytes(build_id, sizeof(*build_id)),
					     sizeof(*file));

	if (!file->path) {
		file->path = pool_printf("%s", path);
		file->build_id = *build_id;
		if (!strncmp(path, KERNEL_NAME, strlen(KERNEL_NAME))) {
			file->base_symbol = file->path + strlen(KERNEL_NAME);
			file->path = KERNEL_NAME;
		}
	}
	return file;
}

static void append(struct array *list, const struct map *map)
{
	const struct map **slot = array_push(list, sizeof(*slot));

	*slot = map;
}

static void add_map(struct maps *maps, s32 pid, const struct map *given)
{
	struct process *process = table_get(&maps->processes, 0, pid, sizeof(*process));
	struct map *map = memcpy(pool_alloc(sizeof(*map)), given, sizeof(*map));

	if (!process->count && pid != KERNEL_PID) {
		maps->user_processes++;
		maps->last_user_pid = pid;
	}
	process->pid = pid;
	map->serial = process->count++;

	/* perf inject --jit makes a map of each function: too many to search in turn. */
	if (map->end - map->start > SMALL_MAP || !((map->start | map->end) % PAGE_BYTES)) {
		append(&process->large_maps, map);
		return;
	}
	for (u64 page = map->start >> PAGE_BITS; page <= map->end >> PAGE_BITS; page++)
		append(table_get(&maps->small_maps, pid, page, sizeof(struct array)), map);
}

void maps_add(struct maps *maps, s32 pid, struct map map, const char *path,
	      const struct build_id *build_id)
{
	if (*path && strcmp(path, "//anon"))
		map.file = get_file(maps, path, build_id ?: &no_build_id);
	/* In place of an offset, the kernel's map has its base symbol's address. */
	if (map.file && map.file->base_symbol)
		map.file_offset = map.start - map.file_offset;
	add_map(maps, pid, &map);
}

void maps_add_fork(struct maps *maps, u64 time, s32 pid, s32 parent_pid)
{
	add_map(maps, pid, &(struct map){
		.time = time, .end = UINT64_MAX, .is_fork = true, .parent_pid = parent_pid,
	});
}

void maps_add_build_id(struct maps *maps, const char *path, const struct build_id *build_id)
{
	struct build_id *known = table_get(&maps->build_ids, 0, hash_path(path), sizeof(*known));

	*known = *build_id;
}

const struct build_id *maps_build_id(const struct maps *maps, const struct mapped_file *file)
{
	if (memcmp(&file->build_id, &no_build_id, sizeof(no_build_id)))
		return &file->build_id;
	return table_find(&maps->build_ids, 0, hash_path(file->path));
}

static bool is_newer(const struct map *a, const struct map *b)
{
	return !b || a->time > b->time || (a->time == b->time && a->serial > b->serial);
}

static void narrow(struct answer *answer, u64 first_address, u64 last_address)
{
	answer->first_address = MAX(answer->first_address, first_address);
	answer->last_address = MIN(answer->last_address, last_address);
}

static void search_list(const struct array *list, u64 address, u64 time, struct answer *answer)
{
	const struct map *const *all = list->items;

	for (size_t i = 0; i < list->count; i++) {
		const struct map *map = all[i];

		if (map->end <= address) {
			narrow(answer, map->end, UINT64_MAX);
		} else if (map->start > address) {
			narrow(answer, 0, map->start - 1);
		} else {
			narrow(answer, map->start, map->end - 1);
			if (map->time > time)
				answer->last_time = MIN(answer->last_time, map->time - 1);
			else if (is_newer(map, answer->map))
				answer->map = map;
		}
	}
}

/* Finds the newest map of one process, and narrows the bounds of @answer. */
static const struct map *newest_map(const struct maps *maps, const struct process *process,
				    u64 address, u64 time, struct answer *answer)
{
	const struct array *small = table_find(&maps->small_maps, process->pid,
					       address >> PAGE_BITS);

	answer->map = NULL;
	search_list(&process->large_maps, address, time, answer);
	if (small)
		search_list(small, address, time, answer);
	if (process->count > process->large_maps.count)
		narrow(answer, address & -PAGE_BYTES, address | (PAGE_BYTES - 1));
	return answer->map;
}

static struct answer search(const struct maps *maps, const struct process *process,
			    u64 address, u64 time)
{
	struct answer answer = {
		.maps_known = process->count,
		.last_address = UINT64_MAX,
		.last_time = UINT64_MAX,
	};
	const struct map *map = newest_map(maps, process, address, time, &answer);
	u64 last_time = answer.last_time;

	answer.first_time = map ? map->time : 0;
	for (int depth = 0; map && map->is_fork && depth < MAX_ANCESTORS; depth++) {
		process = table_find(&maps->processes, 0, map->parent_pid);
		map = process ? newest_map(maps, process, address, map->time, &answer) : NULL;
	}
	/* What an ancestor mapped after the fork is nothing to this process. */
	answer.last_time = last_time;
	answer.map = map && map->file ? map : NULL;
	return answer;
}

static bool holds(const struct answer *answer, const struct process *process, u64 address,
		  u64 time)
{
	return answer->maps_known == process->count &&
	       address >= answer->first_address && address <= answer->last_address &&
	       time >= answer->first_time && time <= answer->last_time;
}

const struct map *maps_find(struct maps *maps, s32 pid, u64 address, u64 time)
{
	struct process *process = table_find(&maps->processes, 0, pid);
	struct answer *answer;

	if (!process)
		return NULL;
	if (process->last_answer && holds(process->last_answer, process, address, time))
		return process->last_answer->map;

	answer = table_get(&maps->answers, pid, address >> PAGE_BITS, sizeof(*answer));
	if (!holds(answer, process, address, time))
		*answer = search(maps, process, address, time);
	process->last_answer = answer;
	return answer->map;
}
