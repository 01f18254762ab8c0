/* SPDX-License-Identifier: MIT */
/* Finds the ELF file that a recording means, and opens it with libdwfl. */
#ifndef TRACE_OBJECTS_H
#define TRACE_OBJECTS_H

#include <elfutils/libdwfl.h>

#include "search.h"

struct object {
	Dwfl *dwfl;
	Dwfl_Module *module;
	Elf *elf;
	u64 base;		/* 0 leaves the file at its own addresses */

	/* For the search for its debug file, which libdwfl starts when it needs one. */
	const char *recorded_path;
	struct array candidates;
};

/* On failure, *@why_not says what was wrong with the file. */
bool object_open(struct object *object, struct search *search, const struct mapped_file *file,
		 const char **why_not);
void object_close(struct object *object);

/* Returns the section called @name and fills in its @header, or returns NULL. */
Elf_Scn *object_section(const struct object *object, const char *name, GElf_Shdr *header);

#endif
