// SPDX-License-Identifier: GPL-2.0-only
/* /dev/el0pmu: checking what callers ask for. The uapi header describes it. */

#include <linux/compat.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "../access/permission.h"
#include "../counters/global.h"
#include "../fault.h"
#include "device.h"
#include "request.h"

#define ALL_MODES	(EL0PMU_COUNT_USER | EL0PMU_COUNT_KERNEL)

static int give_info(struct el0pmu_info __user *argument)
{
	const struct el0pmu_caps *caps = &el0pmu_machine.every;
	struct el0pmu_info info = {
		.counters = el0pmu_caps_event_counters(caps),
		.flags = (caps->avoid_cycle_counter ? 0 : EL0PMU_INFO_CYCLE_COUNTER) |
			 (el0pmu_global_enabled() ? EL0PMU_INFO_GLOBAL_CYCLES : 0) |
			 (el0pmu_machine.kvm_guest ? EL0PMU_INFO_KVM_GUEST : 0),
		.event_max = caps->event_max,
		.events = { caps->events[0], caps->events[1] },
	};

	return copy_to_user(argument, &info, sizeof(info)) ? -EFAULT : 0;
}

/* An event means what a perf event with the same number and modes would. */
static int decode(u32 number, unsigned long modes, struct el0pmu_config *config)
{
	const struct el0pmu_caps *caps = &el0pmu_machine.every;
	struct perf_event_attr attr = {
		.exclude_user = !(modes & EL0PMU_COUNT_USER),
		.exclude_kernel = !(modes & EL0PMU_COUNT_KERNEL),
		.exclude_hv = 1,
	};
	int err;

	if (!modes || (modes & ~ALL_MODES))
		return -EINVAL;

	err = el0pmu_config_decode(&attr, number, caps, el0pmu_machine.vhe, config);
	if (err)
		return err;

	/* A set counts wherever its thread goes. */
	return el0pmu_caps_can_count(caps, &el0pmu_machine, config->type, false) ? 0 : -ENOENT;
}

static int check_permission(u32 roles, unsigned long modes)
{
	if (!el0pmu_access_permitted(roles))
		return -EACCES;

	return modes & EL0PMU_COUNT_KERNEL ? el0pmu_perf_allow_kernel() : 0;
}

static int open_set(const struct el0pmu_request __user *argument)
{
	struct el0pmu_config configs[EL0PMU_MAX_COUNTERS];
	u32 free = el0pmu_machine.every.counters;
	struct el0pmu_request request;
	unsigned int i, modes = 0;
	bool fits = true;
	int err;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (!request.size || (request.flags & ~EL0PMU_WATCH_SWITCHES))
		return -EINVAL;
	if (request.size > EL0PMU_MAX_COUNTERS)
		return -E2BIG;

	if (el0pmu_global_enabled())
		free &= ~EL0PMU_CYCLE_BIT;
	for (i = 0; i < request.size; i++) {
		err = decode(request.events[i].number, request.events[i].modes, &configs[i]);
		if (err)
			return err;
		modes |= request.events[i].modes;
		fits &= el0pmu_policy_take(&free, configs[i].roles, &el0pmu_machine.every) >= 0;
	}

	return check_permission(EL0PMU_READER, modes) ?: !fits ? -E2BIG :
	       el0pmu_request_open(untagged_addr(request.view), configs, request.size,
				   request.flags & EL0PMU_WATCH_SWITCHES);
}

static int lend(struct el0pmu_account *account, enum el0pmu_loan_kind kind, unsigned long modes)
{
	u32 roles = EL0PMU_READER | (kind == EL0PMU_LOAN_OF_PMU ? EL0PMU_OWNER : 0);
	struct el0pmu_loan loan = { .kind = kind, .lost_time = &account->lost_time };
	struct el0pmu_config config;
	int err = decode(EL0PMU_EVENT_CYCLES, modes, &config) ?: check_permission(roles, modes);

	if (err)
		return err;

	loan.type = config.type;
	return el0pmu_request_loan(&loan);
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct el0pmu_account *account = file->private_data;

	switch (command) {
	case EL0PMU_IOC_INFO:
		return give_info((void __user *)argument);
	case EL0PMU_IOC_OPEN:
		return open_set((void __user *)argument);
	case EL0PMU_IOC_CLOSE:
		return el0pmu_request_close(untagged_addr(argument));
	case EL0PMU_IOC_RESUME:
		return el0pmu_request_resume(untagged_addr(argument));
	case EL0PMU_IOC_BARE_CYCLES:
		return lend(account, EL0PMU_LOAN_OF_CYCLES, argument);
	case EL0PMU_IOC_OWN_PMU:
		return lend(account, EL0PMU_LOAN_OF_PMU, argument);
	case EL0PMU_IOC_LOST_TIME:
		return put_user(atomic64_read(&account->lost_time), (u64 __user *)argument);
	}
	return -ENOTTY;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct el0pmu_account *account = kzalloc(sizeof(*account), GFP_KERNEL_ACCOUNT);

	if (!account)
		return -ENOMEM;

	refcount_set(&account->users, 1);
	file->private_data = account;
	return 0;
}

static int device_release(struct inode *inode, struct file *file)
{
	el0pmu_account_put(file->private_data);
	return 0;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	/* The structures have one layout for 32-bit and 64-bit callers. */
	.compat_ioctl = compat_ptr_ioctl,
};

/* Each request checks its caller, so a container needs nothing but the node. */
static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = EL0PMU_NAME,
	.fops = &device_operations,
	.mode = 0666,
};

int el0pmu_device_register(void)
{
	return el0pmu_injected_error() ?: misc_register(&device);
}

/**
 * el0pmu_device_unregister() - remove the device, and all that threads have left behind
 */
void el0pmu_device_unregister(void)
{
	misc_deregister(&device);
	el0pmu_threads_exit();
}
