// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "util.h"

#define FIRST_BLOCK	(256 << 10)
#define HUGE_PAGE	(2 << 20)

/* Sanitized builds set this, so that each object has bounds of its own. */
#ifndef POOL_SEPARATE
#define POOL_SEPARATE 0
#endif

struct block {
	struct block *next;
	u64 memory[];
};

static struct block *blocks;
static char *spare;
static size_t spare_size;

u64 hash_bytes(const void *data, size_t size)
{
	u64 hash = UINT64_C(0xcbf29ce484222325);	/* FNV-1a */

	for (const u8 *byte = data; size--; byte++)
		hash = (hash ^ *byte) * UINT64_C(0x100000001b3);
	return hash;
}

u64 hash_string(const char *text)
{
	return hash_bytes(text, strlen(text));
}

void *must_have(void *allocation)
{
	if (!allocation)
		errx(EXIT_FAILURE, "out of memory");
	return allocation;
}

static void *new_block(size_t size)
{
	struct block *block = must_have(calloc(1, sizeof(*block) + size));

	block->next = blocks;
	blocks = block;
	return block->memory;
}

/* With small pages, faults would take a quarter of the time of a summary. */
static void *new_huge_pages(size_t size)
{
	char *start = new_block(size + HUGE_PAGE);

	start += -(uintptr_t)start % HUGE_PAGE;
	madvise(start, size, MADV_HUGEPAGE);
	return start;
}

void *pool_alloc(size_t size)
{
	if (POOL_SEPARATE)
		return new_block(size);

	size = roundup(size, sizeof(u64));
	if (!blocks) {
		spare_size = FIRST_BLOCK;
		spare = new_block(spare_size);
	}
	if (size > spare_size) {
		/* What is never touched costs nothing. */
		spare_size = roundup(size, 16 * HUGE_PAGE);
		spare = new_huge_pages(spare_size);
	}
	spare_size -= size;
	spare += size;
	return spare - size;
}

char *pool_strndup(const void *text, size_t limit)
{
	size_t length = strnlen(text, limit);

	return memcpy(pool_alloc(length + 1), text, length);
}

char *pool_strdup(const char *text)
{
	return pool_strndup(text, strlen(text));
}

char *pool_vprintf(const char *format, va_list args)
{
	char *text, *copy;

	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	copy = pool_strdup(must_have(text));
	free(text);
	return copy;
}

char *pool_printf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = pool_vprintf(format, args);
	va_end(args);
	return text;
}

void pool_release(void)
{
	while (blocks) {
		struct block *next = blocks->next;

		free(blocks);
		blocks = next;
	}
}

void *array_push(struct array *array, size_t size)
{
	if (array->count == array->capacity) {
		void *items;

		array->capacity = MAX(2, 2 * array->capacity);
		items = pool_alloc(array->capacity * size);
		if (array->count)
			memcpy(items, array->items, array->count * size);
		array->items = items;
	}
	return memset((char *)array->items + array->count++ * size, 0, size);
}

void array_sort(struct array *array, size_t size, int (*compare)(const void *a, const void *b))
{
	const char *items = array->items;

	/* Most arrays are in order already. */
	for (size_t i = 1; i < array->count; i++) {
		if (compare(items + (i - 1) * size, items + i * size) > 0) {
			qsort(array->items, array->count, size, compare);
			return;
		}
	}
}
