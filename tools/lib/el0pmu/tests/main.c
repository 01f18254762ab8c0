// SPDX-License-Identifier: MIT
/* Usage: PROGRAM [BACKEND [TEST]] */
#include <sys/wait.h>

#include "test.h"

static struct test *tests, **last = &tests;

void test_register(struct test *test)
{
	*last = test;
	last = &test->next;
}

int main(int argc, char **argv)
{
	int count = 0, failures = 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	while (argc > 1 && strcmp(argv[1], el0pmu_backend_name(backend))) {
		backend <<= 1;
		CHECK(backend & EL0PMU_BACKENDS);
	}
	for (struct test *test = tests; test; test = test->next) {
		int status;

		if (!(test->backends & backend) || (argc > 2 && strcmp(argv[2], test->name)))
			continue;
		status = in_child(test->run);
		if (WIFSIGNALED(status))
			printf("# %s\n", strsignal(WTERMSIG(status)));
		printf("%sok %d %s%s%s\n", status ? "not " : "", ++count, argc > 1 ? argv[1] : "",
		       argc > 1 ? ": " : "", test->name);
		failures += !!status;
	}
	printf("1..%d\n", count);
	return failures || !count;
}
