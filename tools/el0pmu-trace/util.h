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

/* Returns @allocation, or ends the program if it is NULL. */
void *must_have(void *allocation);

/*
 * Nearly all that is learnt from a recording is needed until the report is
 * printed, so it comes from one pool, zeroed, and is released in one go.
 */
void *pool_alloc(size_t size);
char *pool_strndup(const void *text, size_t limit);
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

/*
 * For items of @size bytes that start with a u64 and are sorted by it: the last
 * that is at most @key, or NULL.
 */
static inline void *array_floor(const struct array *array, size_t size, u64 key)
{
	size_t low = 0, high = array->count;
	char *items = array->items;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (*(u64 *)(items + middle * size) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? items + (low - 1) * size : NULL;
}

#endif
