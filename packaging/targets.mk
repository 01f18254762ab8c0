# SPDX-License-Identifier: GPL-2.0-only
#
# Installation, Debian packages and the manual. See Documentation/install.rst.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib

installer = DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' LIBDIR='$(LIBDIR)' O='$(O)' packaging/installer

# "make install" takes in these parts only when it has what they are built with.
links_with = $(shell echo 'int main(void) { }' | \
	$(TRACE_CC) $(LDFLAGS) -xc - -o /dev/null $(1) 2>/dev/null && echo y)
have_diff_libraries = $(call links_with,$(DIFF_LIBS))
have_trace_libraries = $(call links_with,$(TRACE_LIBS))
have_kselftest = $(filter command environment,$(origin KSELFTEST_DIR))
left_out = echo 'Left out $(1): "make install-$(1)" needs $(2).'

.PHONY: install install-dkms install-tools install-diff install-selftests
install:
	@$(installer) check dkms tools
	@$(MAKE) --no-print-directory O='$(O)' install-tools install-dkms \
		$(if $(have_diff_libraries),install-diff) \
		$(if $(have_trace_libraries),install-trace) $(if $(have_kselftest),install-selftests)
	@$(if $(have_diff_libraries),,$(call left_out,diff,Jansson and libcsv))
	@$(if $(have_trace_libraries),,$(call left_out,trace,OpenCSD with libdw and libiberty and zstd))
	@$(if $(have_kselftest),,$(call left_out,selftests,the source of Linux))

install-tools: tools
install-diff: diff
install-selftests: selftests
install-dkms install-tools install-diff install-selftests:
	@$(installer) install $(@:install-%=%)

.PHONY: uninstall uninstall-dkms uninstall-tools uninstall-diff uninstall-selftests
uninstall: uninstall-dkms uninstall-tools uninstall-diff uninstall-selftests uninstall-trace
uninstall-dkms uninstall-tools uninstall-diff uninstall-selftests:
	@$(installer) uninstall $(@:uninstall-%=%)

# dpkg-buildpackage writes into the source and beside it, so it gets a copy.
DEB_TREE = $(O)/deb/el0pmu-$(VERSION)
DEB_SOURCES = $(wildcard CHANGELOG Documentation Kbuild Kconfig LICENSES Makefile README.md \
	VERSION debian drivers examples include packaging tools)

.PHONY: deb
deb:
	$(RM) -r $(O)/deb
	mkdir -p $(DEB_TREE)
	cp -R $(DEB_SOURCES) $(DEB_TREE)
	cd $(DEB_TREE) && env -u MAKEFLAGS -u CROSS_COMPILE dpkg-buildpackage --build=binary --no-sign \
		$(if $(CROSS_COMPILE),--host-type=$(shell $(CROSS_COMPILE)gcc -dumpmachine)) $(DEB_FLAGS)
	$(RM) -r $(DEB_TREE)

.PHONY: docs
docs:
	sphinx-build -q -W --keep-going -d $(O)/obj/doctrees Documentation $(O)/docs
