# SPDX-License-Identifier: GPL-2.0-only
#
# Outside a kernel tree, set KSELFTEST_DIR to a tree's tools/testing/selftests.

KSELFTEST_DIR ?= ..
OUTPUT ?= $(CURDIR)

ifneq ($(filter aarch64 arm64,$(ARCH) $(shell $(CROSS_COMPILE)gcc -dumpmachine | cut -d- -f1)),)
TEST_GEN_PROGS := $(basename $(sort $(wildcard *_test.c)))
TEST_PROGS_EXTENDED := run.sh
endif

# After the system's headers, because a kernel tree keeps unexported ones there too.
CFLAGS += -std=gnu11 -O2 -Wall -Wno-override-init -D_GNU_SOURCE= -pthread \
	  -I$(KSELFTEST_DIR) $(KHDR_INCLUDES) -idirafter ../../../../include/uapi
# Lazy binding would add to the instructions that a case counts.
override LDFLAGS += -Wl,-z,now

LOCAL_HDRS += $(wildcard *.h lib/*.h ../../../../include/uapi/linux/el0pmu*.h)
HELPERS := $(patsubst lib/%.c,$(OUTPUT)/%.o,$(wildcard lib/*.c))
EXTRA_CLEAN := $(HELPERS)

ifeq ($(wildcard $(KSELFTEST_DIR)/lib.mk),)
$(error Set KSELFTEST_DIR to tools/testing/selftests in the source of Linux 6.6 or later)
endif
include $(KSELFTEST_DIR)/lib.mk

$(TEST_GEN_PROGS): $(HELPERS)
$(OUTPUT)/differential_test: $(filter-out %_test.c,$(wildcard differential_*.c))
$(OUTPUT)/kvm_test: kvm_guest.S
$(OUTPUT)/stress_test: $(filter-out %_test.c,$(wildcard stress_*.c))

$(HELPERS): $(OUTPUT)/%.o: lib/%.c $(LOCAL_HDRS)
	@mkdir -p $(@D)
	$(Q)$(COMPILE.c) $< -o $@
