/* SPDX-License-Identifier: MIT */
/* Source lines and inlined calls, from DWARF. */
#ifndef TRACE_LINES_H
#define TRACE_LINES_H

#include "symbols.h"

/* A line of a function. Equal frames are the same object. */
struct frame {
	const char *function;		/* or NULL */
	const char *source;		/* or NULL */
	u32 line;			/* or 0 */
	u32 number;			/* tells frames apart */
	const struct frame *caller;	/* the line that this function was inlined into */
};

/* An instruction. */
struct place {
	struct mapped_file *file;	/* or NULL */
	u64 offset;			/* in the file; with none, the address */
	const struct frame *frame;	/* the innermost, or NULL */
};

/* Fills in the frames of an array of pointers to places, which it sorts. */
void lines_resolve(struct search *search, struct array *places);

/* The innermost function at @place, whose @symbol may be NULL; or NULL. */
const char *place_function(const struct place *place, struct symbol *symbol);
/* "function (file.c:12)". @brief leaves out the file's folder. */
const char *frame_describe(const struct frame *frame, bool brief);

#endif
