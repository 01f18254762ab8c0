/* SPDX-License-Identifier: MIT */
/* The names of functions and variables, from the files that a recording refers to. */
#ifndef TRACE_SYMBOLS_H
#define TRACE_SYMBOLS_H

#include "maps.h"
#include "search.h"

struct symbol_hit {
	struct symbol *symbol;	/* or NULL */
	u64 offset;		/* into it */
};

/* A file that is not the one that was recorded gives no symbols. */
struct symbol_hit symbols_find_function(struct search *search, struct mapped_file *file,
					u64 offset);
/* Says why symbols_find_function() found nothing in @file. */
const char *symbols_why_none(const struct mapped_file *file);

/* The global or static variable that a process had at @address. */
struct symbol_hit symbols_find_variable(struct search *search, const struct maps *maps, s32 pid,
					u64 address, u64 time);

/* Turns an @offset in a file's code into the address that its ELF file gives it. */
bool symbols_elf_address(struct search *search, struct mapped_file *file, u64 offset,
			 u64 *address);

/* These return a name as its programmer wrote it. */
const char *symbol_name(struct symbol *symbol);
const char *demangle(const char *name);
/* "name+0x10", or NULL. */
const char *symbol_describe(struct symbol_hit hit);

#endif
