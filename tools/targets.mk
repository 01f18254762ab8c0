# SPDX-License-Identifier: MIT
#
# "make tools" builds $(O)/bin/el0pmu, and libel0pmu in $(O)/lib. It honours
# CROSS_COMPILE, CC, CPPFLAGS, CFLAGS and LDFLAGS. STATIC=1 links programs statically.

TOOLS_CC := $(if $(filter default,$(origin CC)),$(CROSS_COMPILE)gcc,$(CC))
TOOLS_CXX := $(if $(filter default,$(origin CXX)),$(CROSS_COMPILE)g++,$(CXX))
TOOLS_AR := $(if $(filter default,$(origin AR)),$(CROSS_COMPILE)ar,$(AR))
TOOLS_CFLAGS := -O2 -g -pthread -Wall -Wextra -Wno-unused-parameter -Itools/lib/el0pmu \
	$(CPPFLAGS) $(CFLAGS)
TOOLS_LDFLAGS := -pthread $(LDFLAGS)
TOOLS_STATIC := $(if $(filter 1,$(STATIC)),-static)
# What the library, the command and their tests need, and a user's program does not.
TOOLS_PRIVATE := -std=gnu11 -D_GNU_SOURCE -DEL0PMU_VERSION='"$(VERSION)"' -Iinclude/uapi \
	-Itools/lib/el0pmu/src -Wmissing-prototypes -fPIC -fno-semantic-interposition

# The tests share a few helpers with the selftests.
SELFTEST_LIB := tools/testing/selftests/el0pmu/lib

tools_objects = $(patsubst %,$(O)/obj/%.o,$(basename $(1)))
TOOLS_HEADERS := $(wildcard include/uapi/linux/*.h tools/el0pmu/*.h tools/lib/el0pmu/*.h \
	tools/lib/el0pmu/*/*.h $(SELFTEST_LIB)/*.h)

LIBEL0PMU_SONAME := libel0pmu.so.0
LIBEL0PMU_STATIC := $(O)/lib/libel0pmu.a
LIBEL0PMU_SHARED := $(O)/lib/libel0pmu.so.$(VERSION)
LIBEL0PMU_MAP := tools/lib/el0pmu/libel0pmu.map
LIBEL0PMU_OBJECTS := $(call tools_objects,$(wildcard tools/lib/el0pmu/src/*.[cS]))
COMMAND_OBJECTS := $(call tools_objects,$(wildcard tools/el0pmu/*.c))
EXAMPLES := $(addprefix $(O)/,$(basename $(wildcard examples/*.c examples/*.cc)))

.PHONY: tools examples
tools: $(O)/bin/el0pmu $(LIBEL0PMU_STATIC) $(LIBEL0PMU_SHARED)
examples: $(EXAMPLES)

# A change of compiler or flags rebuilds everything, so that no build mixes two targets.
TOOLS_STAMP := $(O)/obj/tools.flags
TOOLS_SETTINGS := $(TOOLS_CC) $(TOOLS_CFLAGS) $(TOOLS_LDFLAGS) $(TOOLS_STATIC) $(VERSION)
ifneq ($(strip $(TOOLS_SETTINGS)),$(file <$(TOOLS_STAMP)))
.PHONY: $(TOOLS_STAMP)
endif
$(TOOLS_STAMP): export SETTINGS := $(strip $(TOOLS_SETTINGS))
$(TOOLS_STAMP):
	@mkdir -p $(@D)
	@printf '%s\n' "$$SETTINGS" >$@

define tools_compile
@mkdir -p $(@D)
$(TOOLS_CC) $(TOOLS_PRIVATE) $(TOOLS_CFLAGS) -c -o $@ $<
endef

define tools_link
@mkdir -p $(@D)
$(TOOLS_CC) $(TOOLS_CFLAGS) $(TOOLS_LDFLAGS) $(TOOLS_STATIC) -o $@ $(filter %.c %.o,$^) \
	$(LIBEL0PMU_STATIC) -lm
endef

$(O)/obj/tools/%.o: tools/%.c $(TOOLS_HEADERS) $(TOOLS_STAMP)
	$(tools_compile)

$(O)/obj/tools/%.o: tools/%.S $(TOOLS_HEADERS) $(TOOLS_STAMP)
	$(tools_compile)

# Counts arrive in general registers, and gathering a few into vectors costs more than it saves.
$(addprefix $(O)/obj/tools/lib/el0pmu/src/,span.o view.o): private TOOLS_CFLAGS += -fno-tree-vectorize

$(LIBEL0PMU_STATIC): $(LIBEL0PMU_OBJECTS)
	@mkdir -p $(@D)
	$(RM) $@
	$(TOOLS_AR) rcsD $@ $^

# nodelete: its thread-exit, fork and signal handlers must outlive dlclose().
# It calls a region's begin and end through the PLT, to measure the overhead that a program has.
$(LIBEL0PMU_SHARED): $(LIBEL0PMU_OBJECTS) $(LIBEL0PMU_MAP)
	@mkdir -p $(@D)
	$(TOOLS_CC) $(TOOLS_CFLAGS) $(TOOLS_LDFLAGS) -shared -o $@ $(LIBEL0PMU_OBJECTS) \
		-Wl,-soname,$(LIBEL0PMU_SONAME),--version-script,$(LIBEL0PMU_MAP) \
		-Wl,-z,defs,-z,nodelete,-z,now,-Bsymbolic-functions \
		-Wl,--export-dynamic-symbol=el0pmu_region_begin,--export-dynamic-symbol=el0pmu_region_end
	ln -sf $(@F) $(@D)/$(LIBEL0PMU_SONAME)
	ln -sf $(LIBEL0PMU_SONAME) $(@D)/libel0pmu.so

$(O)/bin/el0pmu: $(COMMAND_OBJECTS) $(LIBEL0PMU_STATIC)
	$(tools_link)

$(O)/examples/%: examples/%.c $(LIBEL0PMU_STATIC)
	$(tools_link)

$(O)/examples/%: examples/%.cc $(LIBEL0PMU_STATIC)
	@mkdir -p $(@D)
	$(TOOLS_CXX) $(TOOLS_CFLAGS) $(TOOLS_LDFLAGS) $(TOOLS_STATIC) -o $@ $^

# Test programs, for tools/testing/vm/suites/{library,command}.py. Each file in a folder of
# tests is one program, and $(O)/library-tests/FOLDER stands for them all.
LIB_TESTS := tools/lib/el0pmu/tests
TEST_FOLDERS := unit exact kvm live slow
TEST_HELPERS := $(call tools_objects,$(LIB_TESTS)/test.c $(LIB_TESTS)/guest.c $(SELFTEST_LIB)/util.c)
test_programs = $(patsubst $(LIB_TESTS)/%.c,$(O)/library-tests/%,$(wildcard $(LIB_TESTS)/$(1)/*.c))
TEST_PROGRAMS := $(foreach folder,$(TEST_FOLDERS),$(call test_programs,$(folder)))

$(foreach folder,$(TEST_FOLDERS),\
	$(eval $(O)/library-tests/$(folder): $(call test_programs,$(folder))))

# The harness gives fixtures no prototypes, and compares its arguments as they come.
$(O)/obj/$(LIB_TESTS)/%.o: private TOOLS_CFLAGS += -isystem $(KSELFTEST_DIR) -Wno-missing-prototypes \
	-Wno-sign-compare
$(O)/library-tests/unit/topdown: $(O)/obj/tools/el0pmu/stat_print.o
$(O)/library-tests/unit/doctor: $(call tools_objects,\
	$(addprefix tools/el0pmu/,child.c command.c diagnose.c doctor_count.c))
MOCKED_PROGRAMS := $(addprefix $(O)/library-tests/unit/,doctor regions)
$(MOCKED_PROGRAMS): $(O)/obj/$(LIB_TESTS)/mock.o
$(MOCKED_PROGRAMS): private TOOLS_LDFLAGS += \
	$(foreach name,open open_events close backend read_slow_ arena_alloc,-Wl,--wrap=el0pmu_$(name))

$(TEST_PROGRAMS): $(O)/library-tests/%: $(O)/obj/$(LIB_TESTS)/%.o $(TEST_HELPERS) $(LIBEL0PMU_STATIC)
	$(tools_link)

$(O)/tests/actor: $(O)/obj/tools/el0pmu/tests/actor.o $(TEST_HELPERS) $(LIBEL0PMU_STATIC)
	$(tools_link)

$(O)/tests/launcher: $(O)/obj/tools/el0pmu/tests/launcher.o $(LIBEL0PMU_STATIC)
	$(tools_link)

$(O)/tests/oracle: $(O)/obj/$(LIB_TESTS)/oracle.o $(LIBEL0PMU_STATIC)
	$(tools_link)
