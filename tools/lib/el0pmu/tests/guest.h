/* SPDX-License-Identifier: MIT */
/* For tests that use a PMU. They run as root, in QEMU, on six event counters. */
#ifndef EL0PMU_GUEST_H
#define EL0PMU_GUEST_H

#include "test.h"
#include "../../../testing/selftests/el0pmu/lib/spin.h"

#define AT_EL0 (EL0PMU_BACKEND_EL0PMU | EL0PMU_BACKEND_KERNEL)

/* Sets that need five and all seven counters. */
#define FIVE	"cycles,cycles,cycles,cycles,cycles"
#define SEVEN	FIVE ",cycles,cycles"

/* The back end under test. */
extern unsigned int backend;

/* Opens a set on the back end under test. */
struct el0pmu_set *open_set(const char *events, unsigned int flags);

/* Reads the whole set, and checks each count against read(2) before and after. */
int read_between_syscalls(struct el0pmu_set *set, uint64_t *counts);

/* A pinned CPU-wide cycles event on the driver under test. */
int hold_counter(int cpu);

void in_thread(void *(*function)(void *), void *argument);
void move_to_cpu(int cpu);
void write_file(const char *path, const char *text);
int open_descriptors(void);
long mapped_pages(void);

/* False where the el0pmu back end has to make do with perf events. */
bool uses_device(void);

#endif
