/* SPDX-License-Identifier: GPL-2.0-only */
/* Counting through the raw ABI of /dev/el0pmu. */
#ifndef SELFTESTS_EL0PMU_DEVICE_H
#define SELFTESTS_EL0PMU_DEVICE_H

#include "machine.h"

/* A set of the calling thread's. Its view has a page to itself. */
struct thread_set {
	struct el0pmu_request request;
	volatile struct el0pmu_set_view *view;
};

int device_open(void);

/* A request through a descriptor that is closed again at once. Returns 0 or an errno. */
int device_try(unsigned long request, unsigned long argument);

/* Describes @size events in user mode: machine.work, and cycles on the cycle counter. */
struct thread_set thread_set_prepare(unsigned int size);
int thread_set_try(struct thread_set *set);
struct thread_set thread_set_open(unsigned int size);
void thread_set_close(struct thread_set *set);
int thread_set_resume(struct thread_set *set);

/* The protocol that the uapi header describes. False if the set has been lost. */
bool thread_set_read(struct thread_set *set, u64 *counts);

/* Each of these explains itself in the log when it returns false. */
bool thread_set_has_counted(struct thread_set *set, u64 instructions);
bool thread_set_keeps_counting(struct thread_set *set);

/* Asks for EL0PMU_IOC_BARE_CYCLES or EL0PMU_IOC_OWN_PMU. Returns the descriptor. */
int loan_take(unsigned long request);
u64 loan_lost_time(int fd);

#endif
