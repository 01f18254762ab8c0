/* SPDX-License-Identifier: GPL-2.0-only */
/* Builds the driver as for a kernel whose own PMU driver is configured out. */
#undef CONFIG_ARM_PMU
#undef CONFIG_ARM_PMUV3
#undef CONFIG_HW_PERF_EVENTS
