// SPDX-License-Identifier: GPL-2.0-only
/*
 * A set from the device, which a program's thread has from time to time in the run
 * with the module. Its perf events must see no difference while there are counters
 * enough, and the set must count the thread's work whatever those events do.
 */
#include <errno.h>

#include "differential.h"
#include "lib/device.h"

/* More than any step runs at EL0 outside spin(). */
#define GLUE_PER_STEP	20000

static struct thread_set set;
/* Since the open. */
static u64 least, most, opened_ns;
static bool was_contested;

unsigned int set_size(void)
{
	return set.view ? set.request.size : 0;
}

void set_close(void)
{
	if (set.view)
		thread_set_close(&set);
	set.view = NULL;
}

void set_open(unsigned int size)
{
	if (!file_exists(EL0PMU_DEVICE))
		return;
	least = 0;
	most = 0;
	was_contested = false;
	opened_ns = now_ns();
	set = thread_set_prepare(size);
	set.request.events[size - 1].number = size > 1 ? CYCLES : machine.work;
	/* If it is refused, its view stays empty, as that of a lost set does. */
	errno = thread_set_try(&set);
	REQUIRE(!errno || errno == EBUSY);
}

enum set_verdict set_check(u64 work, bool contested)
{
	u64 counts[EL0PMU_MAX_COUNTERS];

	if (!set.view)
		return SET_ABSENT;
	least += work;
	most += work + GLUE_PER_STEP;
	was_contested |= contested;
	if (!thread_set_read(&set, counts)) {
		device_try(EL0PMU_IOC_CLOSE, set.request.view);
		set.view = NULL;
		return was_contested ? SET_ABSENT : SET_LOST;
	}

	/* With several CPUs, QEMU adds the others' instructions. */
	if (!machine_has(NEED_EXACT))
		most = now_ns() - opened_ns;
	for (unsigned int i = 0; i < set.request.size; i++)
		if (counts[i] < least || counts[i] > most)
			return SET_WRONG;
	return SET_RIGHT;
}
