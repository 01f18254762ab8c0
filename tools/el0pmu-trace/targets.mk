# SPDX-License-Identifier: MIT
#
# "make trace" builds $(O)/bin/el0pmu-trace, for any Linux host. It honours
# CROSS_COMPILE, CC, CPPFLAGS, CFLAGS and LDFLAGS.

TRACE := tools/el0pmu-trace
TRACE_SOURCES := $(wildcard $(TRACE)/*.c)
TRACE_INPUTS := $(TRACE_SOURCES) $(wildcard $(TRACE)/*.h) $(TRACE)/targets.mk VERSION
TRACE_CC := $(if $(filter default,$(origin CC)),$(CROSS_COMPILE)gcc,$(CC))
TRACE_CFLAGS := -std=gnu11 -g -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DVERSION='"$(VERSION)"' \
	-Wall -Wextra -Wmissing-prototypes -Wno-unused-parameter -Wno-missing-field-initializers
# The program loads OpenCSD itself. It is listed so that a build without it fails,
# and for ASan, which has to find the C++ runtime at the start.
TRACE_LIBS := -lopencsd_c_api -ldl -ldw -lelf -liberty -lzstd
TRACE_SANITIZE := -O1 -DPOOL_SEPARATE=1 -fsanitize=address,undefined -fno-sanitize-recover=all \
	-Wl,--no-as-needed
TRACE_BUILD := $(TRACE_CC) $(TRACE_CFLAGS) -O2 -flto=auto -Wl,--as-needed \
	$(CPPFLAGS) $(CFLAGS) $(LDFLAGS)

.PHONY: trace install-trace uninstall-trace bench-trace fuzz-trace trace-always
trace: $(O)/bin/el0pmu-trace

# Changes, and so rebuilds the program, only when the compiler or its flags do.
$(O)/trace/command: export COMMAND := $(TRACE_BUILD)
$(O)/trace/command: trace-always
	@mkdir -p $(@D)
	@printf '%s\n' "$$COMMAND" | cmp -s - $@ || printf '%s\n' "$$COMMAND" >$@

$(O)/bin/el0pmu-trace: $(TRACE_INPUTS) $(O)/trace/command
	@mkdir -p $(@D)
	$(TRACE_BUILD) -o $@ $(TRACE_SOURCES) $(TRACE_LIBS)

$(O)/trace/el0pmu-trace-sanitized: $(TRACE_INPUTS)
	@mkdir -p $(@D)
	gcc $(TRACE_CFLAGS) $(TRACE_SANITIZE) -o $@ $(TRACE_SOURCES) $(TRACE_LIBS)

$(O)/trace/fuzz: $(TRACE)/testing/fuzz.c $(TRACE_INPUTS)
	@mkdir -p $(@D)
	clang $(TRACE_CFLAGS) $(TRACE_SANITIZE) -fsanitize=fuzzer -Wno-missing-prototypes \
		-I$(TRACE) -o $@ $< $(filter-out %/main.c,$(TRACE_SOURCES)) $(TRACE_LIBS)

TRACE_ROOT = $(DESTDIR)$(or $(PREFIX),/usr/local)
TRACE_PROGRAM = $(TRACE_ROOT)/bin/el0pmu-trace
TRACE_MAN = $(TRACE_ROOT)/share/man/man1/el0pmu-trace.1
TRACE_COMPLETION = $(TRACE_ROOT)/share/bash-completion/completions/el0pmu-trace

install-trace: trace
	install -D $(O)/bin/el0pmu-trace "$(TRACE_PROGRAM)"
	install -D -m 644 $(TRACE)/el0pmu-trace.1 "$(TRACE_MAN)"
	install -D -m 644 $(TRACE)/el0pmu-trace.bash "$(TRACE_COMPLETION)"

uninstall-trace:
	$(RM) "$(TRACE_PROGRAM)" "$(TRACE_MAN)" "$(TRACE_COMPLETION)"

# The script installs what the program needs, and only then builds it.
# TRACE_BENCH holds its arguments.
bench: bench-trace
bench-trace:
	@EL0PMU_OUT=$(O) $(TRACE)/testing/bench.py $(TRACE_BENCH)

FUZZ_SECONDS ?= 60

fuzz-trace: $(O)/trace/fuzz
	$(TRACE)/testing/generate.py seeds $(O)/trace/corpus
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=60 -close_fd_mask=3 \
		-artifact_prefix=$(O)/trace/ $(O)/trace/corpus
