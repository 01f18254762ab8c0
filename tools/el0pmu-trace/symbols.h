/* SPDX-License-Identifier: MIT */
/* Function names, from the ELF files that a recording refers to. */
#ifndef TRACE_SYMBOLS_H
#define TRACE_SYMBOLS_H

#include "maps.h"

struct symbol_paths {
	const char *root;	/* put before each recorded path */
	const char *vmlinux;	/* or NULL */
};

/*
 * Returns "function+0x10" for @offset in @file, or NULL. A file that is not
 * the one that was recorded is left unused, and a note says so.
 */
const char *symbols_describe(const struct symbol_paths *paths, struct mapped_file *file,
			     u64 offset);

#endif
