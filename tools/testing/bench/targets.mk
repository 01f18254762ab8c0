# SPDX-License-Identifier: GPL-2.0-only
#
# "make bench" counts in QEMU, and "make bench-page" also rewrites the manual's
# tables and chart. "make bench-board" builds the program that times a real CPU.
# BENCH holds arguments for either of the first two.

BENCH_DIR := tools/testing/bench
BENCH_CFLAGS := -Wno-missing-field-initializers
BENCH_CORE := $(call tools_objects,$(addprefix $(BENCH_DIR)/,main.c measure.c group.c server.c))

.PHONY: bench bench-driver bench-page bench-board
bench: bench-driver
bench-driver:
	@EL0PMU_OUT=$(O) $(BENCH_DIR)/run.py $(BENCH)

bench-page:
	@EL0PMU_OUT=$(O) $(BENCH_DIR)/run.py --page $(BENCH)

bench-board: $(O)/bench/el0pmu-bench

BENCH_LIBRARY := $(O)/obj/$(BENCH_DIR)/library.o $(BENCH_CORE) $(LIBEL0PMU_STATIC)

$(O)/bench/el0pmu-bench: $(addprefix $(O)/obj/$(BENCH_DIR)/,paths.o library-paths.o) $(BENCH_LIBRARY)
	$(tools_link)

$(O)/bench/el0pmu-bench-languages: $(O)/obj/$(BENCH_DIR)/languages.o $(BENCH_LIBRARY)
	$(tools_link)

$(O)/bench/known-costs: $(O)/obj/$(BENCH_DIR)/known-costs.o $(BENCH_CORE) $(LIBEL0PMU_STATIC)
	$(tools_link)

# The peers. PEER_CFLAGS and PEER_LIBS say where a peer is, if it is not installed.
BENCH_LIBS_libperf := -lperf
BENCH_LIBS_papi := -lpapi

$(O)/bench/el0pmu-bench-%: $(BENCH_DIR)/%.c $(BENCH_CORE)
	@mkdir -p $(@D)
	$(TOOLS_CC) $(TOOLS_PRIVATE) $(TOOLS_CFLAGS) $(BENCH_CFLAGS) $(PEER_CFLAGS) -no-pie \
		$(TOOLS_LDFLAGS) -o $@ $^ $(or $(PEER_LIBS),$(BENCH_LIBS_$*))

$(O)/bench/meter.so: $(addprefix $(BENCH_DIR)/,meter.c marks.h ../vm/qemu-api.h)
	@mkdir -p $(@D)
	gcc -O2 -g -Wall -Wextra -Wno-unused-parameter -shared -fPIC -o $@ $<

$(O)/obj/$(BENCH_DIR)/%.o: TOOLS_PRIVATE += $(BENCH_CFLAGS)

-include $(wildcard $(O)/obj/$(BENCH_DIR)/*.d)
