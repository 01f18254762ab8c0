// SPDX-License-Identifier: MIT
#include <sys/wait.h>

#include "test.h"

unsigned int backend = EL0PMU_BACKEND_EL0PMU;

static FILE *stream;
static char *stream_text;

static _Noreturn void fail(void)
{
	printf("# last error: %s\n", el0pmu_error());
	_exit(1);
}

void check_range(const char *where, const char *what, __int128_t value, __int128_t low,
		 __int128_t high)
{
	if (value >= low && value <= high)
		return;
	printf("# %s: %s gave %lld, outside %lld to %lld\n", where, what, (long long)value,
	       (long long)low, (long long)high);
	fail();
}

void check_equal(const char *where, const char *what, __int128_t value, __int128_t expected)
{
	check_range(where, what, value, expected, expected);
}

void check_text(const char *where, const char *text, const char *expected, bool whole)
{
	if (whole ? !strcmp(text, expected) : !!strstr(text, expected))
		return;
	printf("# %s: wanted '", where);
	el0pmu_put_plain(stdout, expected);
	fputs("' in '", stdout);
	el0pmu_put_plain(stdout, text);
	puts("'");
	fail();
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
	CHECK_EQ(waitpid(pid, &status, 0), pid);
	return status;
}
