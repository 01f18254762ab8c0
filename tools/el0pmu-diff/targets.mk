# SPDX-License-Identifier: MIT
#
# "make diff" builds $(O)/bin/el0pmu-diff, for any Linux host. It honours
# CROSS_COMPILE, CC, CPPFLAGS, CFLAGS and LDFLAGS.

# Of the library it takes only event names and escaping, which need no PMU.
DIFF_SOURCES := $(wildcard tools/el0pmu-diff/*.c) $(addprefix tools/lib/el0pmu/src/,\
	cores.c error.c events.c hint.c lookup.c machine.c names.c sysfs.c text.c)
DIFF_HEADERS := $(wildcard tools/el0pmu-diff/*.h tools/lib/el0pmu/*.h tools/lib/el0pmu/src/*.h \
	include/uapi/linux/*.h)
DIFF_LIBS := -ljansson -lcsv

.PHONY: diff
diff: $(O)/bin/el0pmu-diff

# tools/targets.mk is read after this file. The last input is its TOOLS_STAMP.
$(O)/bin/el0pmu-diff: $(DIFF_SOURCES) $(DIFF_HEADERS) $(O)/obj/tools.flags
	@mkdir -p $(@D)
	$(TOOLS_CC) $(TOOLS_PRIVATE) $(TOOLS_CFLAGS) $(TOOLS_LDFLAGS) $(TOOLS_STATIC) \
		-D_FILE_OFFSET_BITS=64 -o $@ $(DIFF_SOURCES) $(DIFF_LIBS)

# Writes reports for the tests to compare.
$(O)/tests/sample: tools/el0pmu-diff/testing/sample.c $(O)/lib/libel0pmu.a
	$(tools_link)
