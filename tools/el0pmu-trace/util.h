/* SPDX-License-Identifier: MIT */
/* Integer types, little-endian loads, and memory that lasts for one run. */
#ifndef TRACE_UTIL_H
#define TRACE_UTIL_H

#include <endian.h>
#include <inttypes.h>
#include <linux/types.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/param.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int32_t s32;

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define BIT(n)			(UINT64_C(1) << (n))
/* Less than, equal to or greater than 0, as qsort() wants. */
#define COMPARE(a, b)		(((a) > (b)) - ((a) < (b)))
#define __printf(a, b)		__attribute__((__format__(__printf__, a, b)))

static inline u16 load16(const u8 *bytes)
{
	u16 value;

	memcpy(&value, bytes, sizeof(value));
	return le16toh(value);
}

static inline u32 load32(const u8 *bytes)
{
	u32 value;

	memcpy(&value, bytes, sizeof(value));
	return le32toh(value);
}

static inline u64 load64(const u8 *bytes)
{
	u64 value;

	memcpy(&value, bytes, sizeof(value));
	return le64toh(value);
}

static inline bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

u64 hash_bytes(const void *data, size_t size);
u64 hash_string(const char *text);

/* Returns @allocation, or ends the program if it is NULL. */
void *must_have(void *allocation);

/*
 * Nearly all that is learnt from a recording is needed until the report is
 * printed, so it comes from one pool, zeroed, and is released in one go.
 */
void *pool_alloc(size_t size);
char *pool_strndup(const void *text, size_t limit);
char *pool_strdup(const char *text);
char *pool_vprintf(const char *format, va_list args);
__printf(1, 2) char *pool_printf(const char *format, ...);
void pool_release(void);

/* A growing array in the pool. All zeros is an empty one. */
struct array {
	void *items;
	size_t count;
	size_t capacity;
};

/* Appends a zeroed item of @size bytes. Earlier items may move. */
void *array_push(struct array *array, size_t size);

#define ARRAY_APPEND(array, item) ({				\
	__auto_type appended = (item);				\
	memcpy(array_push(array, sizeof(appended)), &appended, sizeof(appended)); })

void array_sort(struct array *array, size_t size, int (*compare)(const void *a, const void *b));

/* For items of @size bytes that start with a u64 and are sorted by it: how many are <= @key. */
static inline size_t array_rank(const struct array *array, size_t size, u64 key)
{
	const char *items = array->items;
	size_t low = 0, left = array->count;

	if (!left)
		return 0;
	/* This form compiles without a branch on the comparison. */
	for (; left > 1; left -= left / 2)
		low += *(const u64 *)(items + (low + left / 2) * size) <= key ? left / 2 : 0;
	return low + (*(const u64 *)(items + low * size) <= key);
}

/* Likewise, the last item that is at most @key, or NULL. */
static inline void *array_floor(const struct array *array, size_t size, u64 key)
{
	const size_t rank = array_rank(array, size, key);

	return rank ? (char *)array->items + (rank - 1) * size : NULL;
}

#endif
