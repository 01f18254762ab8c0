# SPDX-License-Identifier: GPL-2.0-only
#
# The programs of ../vm/suites/clients.py, which sets O, CROSS_COMPILE and these:
#   SDK    an arm64 root with the clients' headers and libraries
#   LINUX  a kernel source tree, for libperf

CC = $(CROSS_COMPILE)gcc
CPPFLAGS = -D_GNU_SOURCE -idirafter $(SDK)/usr/include
CFLAGS = -O2 -Wall -pthread
# The libraries want the guest's C library, which is newer than the compiler's.
LDFLAGS = -Wl,--allow-shlib-undefined
LIBDIR = $(SDK)/usr/lib/aarch64-linux-gnu

DPDK_FLAGS = -isystem $(SDK)/usr/include/dpdk -isystem $(SDK)/usr/include/aarch64-linux-gnu/dpdk \
	     -include rte_config.h

SPIN = ../selftests/el0pmu/lib/spin.h
PROGRAMS = $(addprefix $(O)/bin/,bystander cpucycles dpdk-pmu dpdk-rdtsc own-pmu papi)

.PHONY: all without-sdk
all: $(PROGRAMS) without-sdk
without-sdk: $(addprefix $(O)/bin/,bystander own-pmu test-evsel)

$(O)/bin/cpucycles: LDLIBS = $(LIBDIR)/libcpucycles.so
$(O)/bin/dpdk-pmu: LDLIBS = $(LIBDIR)/librte_pmu.so $(LIBDIR)/librte_eal.so
$(O)/bin/dpdk-%: CPPFLAGS += $(DPDK_FLAGS)
$(O)/bin/papi: LDLIBS = $(LIBDIR)/libpapi.so

$(PROGRAMS): $(O)/bin/%: %.c client.c client.h $(SPIN) Makefile $(SDK) | $(O)/bin
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $< client.c $(LDLIBS)

LIBPERF = $(LINUX)/tools/lib/perf
# The test looks into libperf's structures, so it must have the same perf_event_attr.
LIBPERF_FLAGS = $(addprefix -I$(LINUX)/tools/,lib/perf lib/perf/include include \
		arch/arm64/include/uapi include/uapi)
LIBPERF_ARCHIVES = $(O)/libperf/libperf.a $(O)/libapi/libapi.a

$(O)/libperf/libperf.a: TREE = $(LIBPERF)
$(O)/libapi/libapi.a: TREE = $(LINUX)/tools/lib/api
$(LIBPERF_ARCHIVES):
	mkdir -p $(@D)
	$(MAKE) -C $(TREE) ARCH=arm64 O=$(@D) $@

$(O)/bin/test-evsel: test-evsel.c $(LIBPERF)/tests/test-evsel.c $(LIBPERF_ARCHIVES) | $(O)/bin
	$(CC) $(CFLAGS) $(LIBPERF_FLAGS) -o $@ $^

$(O)/bin:
	mkdir -p $@
