/* SPDX-License-Identifier: MIT */
/* Which file was mapped at an address, in which process and when. */
#ifndef TRACE_MAPS_H
#define TRACE_MAPS_H

#include "table.h"

/* perf files the kernel's maps under this process ID, and its image by this name. */
#define KERNEL_PID	(-1)
#define KERNEL_NAME	"[kernel.kallsyms]"

/* Shorter IDs are padded with zeros. All zeros means none. */
struct build_id {
	u8 bytes[20];
};

struct mapped_file {
	const char *path;
	struct build_id build_id;
	/* For the kernel, the symbol from which offsets count. */
	const char *base_symbol;
	struct symbols *symbols;	/* loaded on first use */
};

struct map {
	u64 time;
	u64 start;
	u64 end;
	u64 file_offset;
	struct mapped_file *file;	/* NULL for anonymous memory */
	size_t serial;			/* orders maps of the same time */
	bool is_fork;
	s32 parent_pid;
};

struct maps {
	struct table processes;
	struct table files;
	struct table build_ids;
	struct table small_maps;	/* by process and page */
	struct table answers;		/* likewise */
	size_t user_processes;
	s32 last_user_pid;
};

/* Adds @map, whose file is @path. @build_id may be NULL. */
void maps_add(struct maps *maps, s32 pid, struct map map, const char *path,
	      const struct build_id *build_id);
void maps_add_fork(struct maps *maps, u64 time, s32 pid, s32 parent_pid);
void maps_add_build_id(struct maps *maps, const char *path, const struct build_id *build_id);

/* Returns NULL unless a file was mapped there. */
const struct map *maps_find(struct maps *maps, s32 pid, u64 address, u64 time);
/* Returns NULL if the recording has none for @file. */
const struct build_id *maps_build_id(const struct maps *maps, const struct mapped_file *file);

#endif
