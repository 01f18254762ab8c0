// SPDX-License-Identifier: MIT
#include <sys/wait.h>

#include "test.h"

static FILE *stream;
static char *stream_text;

bool in_range(__int128_t value, __int128_t low, __int128_t high)
{
	if (value >= low && value <= high)
		return true;
	note("%lld is outside %lld to %lld", (long long)value, (long long)low, (long long)high);
	return false;
}

bool contains(const char *text, const char *part)
{
	if (strstr(text, part))
		return true;
	fputs("# wanted '", stderr);
	el0pmu_put_plain(stderr, part);
	fputs("' in '", stderr);
	el0pmu_put_plain(stderr, text);
	fputs("'\n", stderr);
	return false;
}

bool succeeds(int status)
{
	if (status)
		note("status %d; the library's last error: %s", status, el0pmu_error());
	return !status;
}

bool fails_with(int status, int err, const char *part_of_message)
{
	if (status != -err)
		note("status %d, not %d; the last error: %s", status, -err, el0pmu_error());
	return status == -err && contains(el0pmu_error(), part_of_message);
}

uint64_t random_bits(void)
{
	static unsigned short seed[3] = { 1, 2, 3 };
	uint64_t high = (uint32_t)jrand48(seed);

	return high << 32 | (uint32_t)jrand48(seed);
}

uint64_t random_size(void)
{
	unsigned int shift = random_bits() >> 58;

	return random_bits() >> shift;
}

static int compare(const void *a, const void *b)
{
	uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;

	return (x > y) - (x < y);
}

void sort_numbers(uint64_t *numbers, size_t count)
{
	qsort(numbers, count, sizeof(*numbers), compare);
}

FILE *capture(void)
{
	static size_t size;

	free(stream_text);
	stream = open_memstream(&stream_text, &size);
	return stream;
}

const char *captured(void)
{
	fclose(stream);
	return stream_text;
}

int in_child(void (*function)(void))
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		function();
		exit(0);
	}
	REQUIRE(waitpid(pid, &status, 0) == pid);
	return status;
}
