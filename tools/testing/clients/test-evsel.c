// SPDX-License-Identifier: GPL-2.0-only
/* Runs libperf's test-evsel.c alone. Its own main() needs three other tests to pass first. */
#include <internal/tests.h>

#include "tests/tests.h"

int tests_failed;
int tests_verbose;

int main(int argc, char **argv)
{
	return !!test_evsel(argc, argv);
}
