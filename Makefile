# SPDX-License-Identifier: GPL-2.0-only
#
# The commands that people type. Kbuild describes the module itself, and each
# part of the project adds its targets in a targets.mk of its own.

VERSION := $(file <VERSION)
KDIR ?= /lib/modules/$(shell uname -r)/build
# Everything but the module is built here.
O ?= build

# Kbuild gives these two names other meanings.
unexport VERSION O
MAKEOVERRIDES := $(filter-out O=%,$(MAKEOVERRIDES))

.PHONY: modules clean
modules:
	$(if $(wildcard $(KDIR)/Makefile),,$(error no kernel headers in $(KDIR): install \
		linux-headers-$(shell uname -r) or set KDIR; "make demo" needs neither))
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

clean:
	$(RM) -r $(O)
	if [ -d $(KDIR) ]; then $(MAKE) -C $(KDIR) M=$(CURDIR) clean; fi

include $(sort $(wildcard */targets.mk tools/*/targets.mk tools/testing/*/targets.mk))
