# SPDX-License-Identifier: GPL-2.0-only
#
# "make selftests" installs the kselftests in $(O)/selftests. On an arm64
# machine, "make run-selftests" builds the module too and runs them as root.
# SELFTEST_ARGS goes to run.sh, as in SELFTEST_ARGS="--pmu armv8_pmuv3_0".

# Where the kselftest harness is. By default Debian's kernel source is fetched.
KSELFTEST_DIR ?= $(shell tools/testing/vm/build --source)/tools/testing/selftests

.PHONY: selftests run-selftests
selftests:
	$(MAKE) -C tools/testing/selftests/el0pmu KSELFTEST_DIR=$(abspath $(KSELFTEST_DIR)) \
		OUTPUT=$(abspath $(O)/obj/selftests) INSTALL_PATH=$(abspath $(O)/selftests) install

run-selftests: modules selftests
	$(if $(filter 0,$(shell id -u)),,sudo) $(O)/selftests/run.sh --module el0pmu.ko $(SELFTEST_ARGS)
