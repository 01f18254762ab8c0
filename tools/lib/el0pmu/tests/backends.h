/* SPDX-License-Identifier: MIT */
/*
 * The fixtures of tests that use a PMU. Each is a choice of back ends, with a variant
 * for each. Prepare the machine for one, and name it: "PROGRAM -v el0pmu".
 */
#ifndef EL0PMU_BACKENDS_H
#define EL0PMU_BACKENDS_H

#include "guest.h"
#include "harness.h"

#define BACKENDS(fixture)							\
	FIXTURE(fixture) {};							\
	FIXTURE_VARIANT(fixture) { unsigned int backend; };			\
	FIXTURE_SETUP(fixture) { backend = variant->backend; }			\
	FIXTURE_TEARDOWN(fixture) {}						\
	struct fixture##_takes_a_semicolon {}

BACKENDS(any);
FIXTURE_VARIANT_ADD(any, el0pmu) { EL0PMU_BACKEND_EL0PMU };
FIXTURE_VARIANT_ADD(any, kernel) { EL0PMU_BACKEND_KERNEL };
FIXTURE_VARIANT_ADD(any, syscall) { EL0PMU_BACKEND_SYSCALL };

BACKENDS(at_el0);
FIXTURE_VARIANT_ADD(at_el0, el0pmu) { EL0PMU_BACKEND_EL0PMU };
FIXTURE_VARIANT_ADD(at_el0, kernel) { EL0PMU_BACKEND_KERNEL };

BACKENDS(on_el0pmu);
FIXTURE_VARIANT_ADD(on_el0pmu, el0pmu) { EL0PMU_BACKEND_EL0PMU };

/* Its variant has another name, so that "-v el0pmu" can also be run without the device. */
BACKENDS(on_device);
FIXTURE_VARIANT_ADD(on_device, device) { EL0PMU_BACKEND_EL0PMU };

BACKENDS(on_kernel);
FIXTURE_VARIANT_ADD(on_kernel, kernel) { EL0PMU_BACKEND_KERNEL };

BACKENDS(not_kernel);
FIXTURE_VARIANT_ADD(not_kernel, el0pmu) { EL0PMU_BACKEND_EL0PMU };
FIXTURE_VARIANT_ADD(not_kernel, syscall) { EL0PMU_BACKEND_SYSCALL };

#endif
