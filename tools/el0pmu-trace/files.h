/* SPDX-License-Identifier: MIT */
/* The files that a recording mentions, each once. */
#ifndef TRACE_FILES_H
#define TRACE_FILES_H

#include "table.h"

/* perf's name for the kernel's image. */
#define KERNEL_NAME	"[kernel.kallsyms]"

/* Shorter IDs are padded with zeros. All zeros means none. */
struct build_id {
	u8 bytes[20];
};

enum file_kind {
	FILE_USER,		/* a program, a library or the vDSO */
	FILE_KERNEL,		/* offsets count from its base symbol */
	FILE_MODULE,		/* offsets count from the start of its code */
	FILE_JIT,		/* /tmp/perf-PID.map; offsets are addresses */
	FILE_ONE_FUNCTION,	/* a BPF program or the like, which @path names */
};

struct mapped_file {
	const char *path;
	enum file_kind kind;
	struct build_id build_id;
	/* For the kernel and its modules, the address at which offset 0 ran. */
	u64 base;
	const char *base_symbol;
	struct mapped_file *same_as;	/* set by files_finish() */
	struct symbols *symbols;	/* loaded on first use */
};

struct files {
	struct table by_identity;
	struct table build_ids;		/* by path */
	struct mapped_file *kernel;	/* or NULL */
	const char *kernel_image;	/* the vmlinux that the recorder found, or NULL */
	const char *kernel_release;	/* or NULL */
};

bool build_id_known(const struct build_id *id);
/* An order that is the same in every run. NULL comes last. */
int files_compare(const struct mapped_file *a, const struct mapped_file *b);

struct mapped_file *files_get(struct files *files, enum file_kind kind, const char *path,
			      const struct build_id *build_id);
void files_add_build_id(struct files *files, const char *path, const struct build_id *build_id);
/* Gives each file the build ID that the recording lists for its path. */
void files_finish(struct files *files);

#endif
