# SPDX-License-Identifier: GPL-2.0-only
#
# These fetch and install what they need. TESTS chooses suites or jobs, as in
# "make test TESTS=kunit", and FILES what to lint.

HARNESS = EL0PMU_OUT=$(O) tools/testing

.PHONY: test test-all
test:
	@$(HARNESS)/vm/test $(TESTS)

test-all:
	@$(HARNESS)/vm/test --all $(TESTS)
