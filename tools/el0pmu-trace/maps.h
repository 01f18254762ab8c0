/* SPDX-License-Identifier: MIT */
/* Which file was mapped at an address, in which process and when. */
#ifndef TRACE_MAPS_H
#define TRACE_MAPS_H

#include "files.h"
#include "spans.h"
#include "timeline.h"

/* perf files the kernel's maps under this process ID. */
#define KERNEL_PID	(-1)

struct map {
	struct stamp stamp;
	struct span span;
	u64 file_offset;
	struct mapped_file *file;	/* NULL if the map only hides older ones */
	struct ancestor *inherited;	/* in place of a file, for a fork */
};

/* What lies at an address, and how far that holds. */
struct map_answer {
	struct mapped_file *file;	/* or NULL */
	u64 bias;			/* an address, less its offset in the file */
	struct bounds addresses;
	struct bounds times;
	s32 pid;
	bool valid;
};

#define MAP_ANSWER_BITS 10

struct maps {
	struct table processes;
	size_t user_processes;
	s32 last_user_pid;
	struct map_answer *answers;	/* a cache, by process and address */
};

/* Records may be added in any order. */
void maps_add(struct maps *maps, s32 pid, struct map map);
void maps_add_fork(struct maps *maps, struct stamp stamp, s32 pid, s32 parent_pid);
/* Comes after the last of those and files_finish(), and before the first lookup. */
void maps_finish(struct maps *maps);

struct map_answer maps_search(const struct maps *maps, s32 pid, u64 address, u64 time);

/* As maps_search(), but quick for an address near an earlier one. */
static inline const struct map_answer *maps_find(struct maps *maps, s32 pid, u64 address,
						 u64 time)
{
	struct map_answer *answer = &maps->answers[table_hash(pid, address >> 16) >>
						   (32 - MAP_ANSWER_BITS)];

	if (!answer->valid || answer->pid != pid || !within(answer->addresses, address) ||
	    !within(answer->times, time))
		*answer = maps_search(maps, pid, address, time);
	return answer;
}

#endif
