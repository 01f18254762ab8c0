# SPDX-License-Identifier: GPL-2.0-only
#
# These fetch and install what they need. TESTS chooses suites or jobs, as in
# "make test TESTS=kunit", and FILES what to lint.

HARNESS = EL0PMU_OUT=$(O) tools/testing

.PHONY: demo test test-all lint
demo:
	@$(HARNESS)/vm/demo

test:
	@$(HARNESS)/vm/test $(TESTS)

test-all:
	@$(HARNESS)/vm/test --all $(TESTS)

lint:
	@$(HARNESS)/lint $(FILES)

$(O)/vm/workload: tools/testing/vm/guest/workload.c $(SELFTEST_LIB)/spin.h $(LIBEL0PMU_STATIC)
	$(tools_link)
