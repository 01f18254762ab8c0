// SPDX-License-Identifier: MIT
/*
 * /dev/el0pmu, through the one descriptor that a process's sets share.
 *
 * A program may close any descriptor, and get its number back for a file of its
 * own. Sets do not end with the descriptor, so that does no harm, provided that
 * we close only what still answers as the device.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "device.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_int descriptor = -1;
static unsigned int users;

static void lock_device(void)
{
	pthread_mutex_lock(&lock);
}

static void unlock_device(void)
{
	pthread_mutex_unlock(&lock);
}

/* A thread that does not live on in a child must not leave the lock taken there. */
static __attribute__((constructor(101))) void guard_forks(void)
{
	pthread_atfork(lock_device, unlock_device, unlock_device);
}

static int open_device(void)
{
	return open(EL0PMU_DEVICE, O_RDONLY | O_CLOEXEC);
}

static bool answers(struct el0pmu_info *info)
{
	return descriptor >= 0 && !ioctl(descriptor, EL0PMU_IOC_INFO, info);
}

int el0pmu_device_get(struct el0pmu_pmu *pmu)
{
	int err = 0, cancel_state;

	*pmu = (struct el0pmu_pmu){ .is_el0pmu = true, .is_device = true };
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	lock_device();
	if (!answers(&pmu->info)) {
		descriptor = open_device();
		if (!answers(&pmu->info))
			err = errno;
		if (err && descriptor >= 0)
			close(atomic_exchange(&descriptor, -1));
	}
	users += !err;
	unlock_device();
	pthread_setcancelstate(cancel_state, NULL);

	if (!err)
		return 0;
	errno = err;
	return el0pmu_fail(err == EMFILE || err == ENFILE || err == ENOMEM ? err : ENODEV,
			   "cannot open " EL0PMU_DEVICE ": %m");
}

/* An open descriptor would keep the module from being unloaded. */
void el0pmu_device_put(void)
{
	struct el0pmu_info info;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	lock_device();
	if (!--users) {
		if (answers(&info))
			close(descriptor);
		descriptor = -1;
	}
	unlock_device();
	pthread_setcancelstate(cancel_state, NULL);
}

int el0pmu_device_call(unsigned long request, uintptr_t argument)
{
	int saved_errno = errno, err = ioctl(descriptor, request, argument) ? errno : 0;

	if (err == EBADF || err == ENOTTY) {
		int borrowed = open_device();

		err = borrowed < 0 || ioctl(borrowed, request, argument) ? errno : 0;
		if (borrowed >= 0)
			close(borrowed);
		/* That error from the ioctl would mean that there is no such set. */
		if (borrowed < 0 && err == ENOENT)
			err = ENODEV;
	}
	errno = saved_errno;
	return -err;
}

int el0pmu_device_refusal(bool counts_kernel)
{
	return el0pmu_fail(EACCES, "%sEL0 reads need CAP_PERFMON or the module's access_gid group; see 'el0pmu doctor'",
			   counts_kernel ? EL0PMU_KERNEL_MODE_RULE ", and " : "");
}

int el0pmu_device_open_set(const struct el0pmu_pmu *pmu, struct el0pmu_set_view *view,
			   const struct el0pmu_event *events, unsigned int size,
			   unsigned int flags)
{
	struct el0pmu_request request = { .view = (uintptr_t)view, .size = size, .flags = flags };
	bool counts_kernel = false;
	int err;

	for (unsigned int i = 0; i < size; i++) {
		int number = el0pmu_pmu_resolve(pmu, &events[i]);

		if (number < 0)
			return number;
		request.events[i].number = number;
		request.events[i].modes = (events[i].user ? EL0PMU_COUNT_USER : 0) |
					  (events[i].kernel ? EL0PMU_COUNT_KERNEL : 0);
		counts_kernel |= events[i].kernel;
	}

	err = el0pmu_device_call(EL0PMU_IOC_OPEN, (uintptr_t)&request);
	switch (-err) {
	case 0:
		return 0;
	case EACCES:
		return el0pmu_device_refusal(counts_kernel);
	case EBUSY:
		return el0pmu_fail_static(EBUSY, EL0PMU_COUNTERS_HELD);
	case EALREADY:
		return el0pmu_fail_static(EBUSY, EL0PMU_THREAD_OWNS_PMU);
	case ENOENT:
		return el0pmu_fail(ENOENT, "one of the set's events is counted by only some of this machine's CPUs");
	case E2BIG:
		if (el0pmu_pmu_check_size(pmu, events, size))
			return err;
	}
	errno = -err;
	return el0pmu_fail(-err, EL0PMU_DEVICE " refused the set: %m");
}
