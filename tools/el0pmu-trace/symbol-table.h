/* SPDX-License-Identifier: MIT */
/* The symbols of one file, and the three formats that they are read from. */
#ifndef TRACE_SYMBOL_TABLE_H
#define TRACE_SYMBOL_TABLE_H

#include <stdio.h>

#include "files.h"

struct symbol {
	u64 start;
	u64 end;		/* of its section, if it has no size */
	u64 entry;		/* where offsets count from; @start, unless it is partly hidden */
	const char *name;
	bool demangled;
	bool is_code;
	bool sized;
	u8 strength;		/* among aliases: weak, local, global */
};

/* A part of a file, and the address that the symbols give it. */
struct segment {
	u64 offset;
	u64 size;
	u64 address;
};

struct symbols {
	struct array sorted;	/* struct symbol */
	/* For each stretch of 2^@shift bytes from the first symbol, how many start before it. */
	struct array ranks;	/* u32 */
	unsigned int shift;
	struct array segments;	/* those of code */
	const char *why_none;	/* if the file could not be used */
	bool from_elf;
	/* A kallsyms of the same boot, so that its modules are where they were. */
	bool has_modules;
};

/* Sorts, and drops aliases and the labels inside functions. */
void symbol_table_sort(struct symbols *symbols);
/* Returns NULL unless a symbol covers @address. */
struct symbol *symbol_table_find(struct symbols *symbols, u64 address);
/* Makes every offset an address, counting from @base. */
void symbol_table_set_base(struct symbols *symbols, u64 base);

/* symbols-elf.c */
struct object;
void symbols_read_elf(struct symbols *symbols, const struct object *object,
		      const struct mapped_file *file);

/* symbols-text.c. @kernel may be NULL. */
void symbols_read_kallsyms(struct symbols *symbols, FILE *list, const struct mapped_file *kernel);
void symbols_read_perf_map(struct symbols *symbols, FILE *list);

#endif
