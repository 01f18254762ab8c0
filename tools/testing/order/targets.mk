# SPDX-License-Identifier: GPL-2.0-only
#
# The QEMU plugin that checks the order of accesses to the PMU's registers.

$(O)/order/order.so: $(wildcard tools/testing/order/*.[ch]) tools/testing/vm/qemu-api.h
	@mkdir -p $(@D)
	gcc -O2 -g -Wall -Wextra -Wno-unused-parameter -D_GNU_SOURCE -shared -fPIC -pthread \
		-o $@ $(filter %.c,$^)
