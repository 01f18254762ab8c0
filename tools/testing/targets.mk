# SPDX-License-Identifier: GPL-2.0-only
#
# These fetch and install what they need. TESTS chooses suites or jobs, as in
# "make test TESTS=kunit", KERNEL a kernel of your own, and FILES what to lint.

HARNESS = EL0PMU_OUT=$(O) tools/testing
# Only from the command line: the builds of some boards export a KERNEL of their own.
TEST_ARGS = $(if $(filter command,$(origin KERNEL)),--kernel '$(KERNEL)') $(TESTS)

.PHONY: demo test test-all lint report
demo:
	@$(HARNESS)/vm/demo

test:
	@$(HARNESS)/vm/test $(TEST_ARGS)

test-all:
	@$(HARNESS)/vm/test --all $(TEST_ARGS)

lint:
	@$(HARNESS)/lint $(FILES)

# On a board: one file to attach to a bug report.
report: modules tools selftests bench-board
	$(if $(filter 0,$(shell id -u)),,sudo) tools/testing/report.sh $(O) el0pmu.ko >$(O)/el0pmu-report.txt; \
		status=$$?; echo "The report is in $(O)/el0pmu-report.txt"; exit $$status

$(O)/vm/exec-race: tools/testing/vm/guest/exec-race.c
	$(tools_link)

$(O)/vm/workload: tools/testing/vm/guest/workload.c $(SELFTEST_LIB)/spin.h $(LIBEL0PMU_STATIC)
	$(tools_link)
