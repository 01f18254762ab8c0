/* SPDX-License-Identifier: MIT */
/* Where the files of a recording may lie on this machine. */
#ifndef TRACE_SEARCH_H
#define TRACE_SEARCH_H

#include "files.h"

/* From the command line. All but @root may be NULL. */
struct search_paths {
	const char *root;	/* absolute or empty; put before each recorded path */
	const char *cache;	/* perf's build-ID cache */
	const char *vmlinux;
	const char *kallsyms;
	const char *recording;	/* if it is a directory */
};

struct search {
	const struct search_paths *paths;
	const struct files *files;
	struct symbols *kallsyms;	/* loaded on first use */
	char *debuginfo_path;		/* for libdwfl; likewise */
};

/* These return paths to try, the best first. */
struct array search_for_elf(const struct search *search, const struct mapped_file *file,
			    const struct build_id *id);
struct array search_for_kallsyms(const struct search *search);

/* Opens @path if it is a regular file. If that fails, it sets *@why_not. */
int search_open(const char *path, const char **why_not);

#endif
