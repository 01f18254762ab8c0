// SPDX-License-Identifier: GPL-2.0-only
/* A KVM host: its guests' PMUs, the guest filters, and access around a vCPU thread. */
#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>

#include "kvm_guest.h"
#include "lib/suite.h"

#define NEEDS		(NEED_KVM | NEED_COUNTERS)
#define GUEST_WORK	(20 * WORK)
#define TOLERANCE	if_lean(GUEST_WORK / 50, GUEST_WORK / 10)
/* The host's ticks and KVM's set-up. On a debug kernel they take up to twice the tolerance. */
#define KERNEL_WORK	if_lean(0, TOLERANCE)
#define GUEST_MEMORY	0x10000
#define CORE_REGISTER(field)						\
	(KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | KVM_REG_ARM_CORE_REG(regs.field))

enum level { EL0, EL1 };

struct guest {
	int vcpu;
	struct kvm_run *run;
};

static void set_register(struct guest *guest, u64 id, u64 value)
{
	struct kvm_one_reg reg = { .id = id, .addr = (u64)&value };

	REQUIRE(!ioctl(guest->vcpu, KVM_SET_ONE_REG, &reg));
}

static struct guest guest_create(enum level level)
{
	struct kvm_userspace_memory_region memory = {
		.memory_size = GUEST_MEMORY,
		.userspace_addr = (u64)shared_alloc(GUEST_MEMORY),
	};
	struct kvm_device_attr start_pmu = {
		.group = KVM_ARM_VCPU_PMU_V3_CTRL,
		.attr = KVM_ARM_VCPU_PMU_V3_INIT,
	};
	int kvm = open("/dev/kvm", O_RDWR);
	int address_bits = ioctl(kvm, KVM_CHECK_EXTENSION, KVM_CAP_ARM_VM_IPA_SIZE);
	int vm = ioctl(kvm, KVM_CREATE_VM, address_bits < 40 ? address_bits : 0);
	struct kvm_vcpu_init init;
	struct guest guest;

	REQUIRE(vm >= 0);
	memcpy((void *)memory.userspace_addr, guest_start, guest_end - guest_start);
	REQUIRE(!ioctl(vm, KVM_SET_USER_MEMORY_REGION, &memory));

	guest.vcpu = ioctl(vm, KVM_CREATE_VCPU, 0);
	REQUIRE(!ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init));
	init.features[0] |= BIT(KVM_ARM_VCPU_PMU_V3);
	REQUIRE(!ioctl(guest.vcpu, KVM_ARM_VCPU_INIT, &init));
	REQUIRE(!ioctl(guest.vcpu, KVM_SET_DEVICE_ATTR, &start_pmu));
	guest.run = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, guest.vcpu, 0);
	REQUIRE(guest.run != MAP_FAILED);
	close(vm);
	close(kvm);

	set_register(&guest, CORE_REGISTER(pc), 0);
	set_register(&guest, CORE_REGISTER(regs[0]), GUEST_MEMORY);
	set_register(&guest, CORE_REGISTER(regs[1]), GUEST_WORK);
	set_register(&guest, CORE_REGISTER(regs[2]), level);
	return guest;
}

/* Until then, the guest's counter is a pinned event on this thread. */
static void guest_destroy(struct guest *guest)
{
	REQUIRE(!munmap(guest->run, getpagesize()) && !close(guest->vcpu));
}

/* Runs GUEST_WORK, and returns the guest's own count of it. */
static u64 guest_run(struct guest *guest)
{
	u64 count;

	REQUIRE(!TEMP_FAILURE_RETRY(ioctl(guest->vcpu, KVM_RUN, 0)));
	REQUIRE(guest->run->exit_reason == KVM_EXIT_MMIO);
	memcpy(&count, guest->run->mmio.data, sizeof(count));
	return count;
}

/* Each switch between host and guest lets a little of one be counted as the other. */
static bool is_about(u64 count, u64 instructions)
{
	bool close = (u64)llabs(count - instructions) < TOLERANCE;

	if (!close)
		note("counted %llu, which is not about %llu", count, instructions);
	return close;
}

CASE(guests_pmu_counts, NEEDS)
{
	for (enum level level = EL0; level <= EL1; level++) {
		struct guest guest = guest_create(level);

		EXPECT_TRUE(is_about(guest_run(&guest), GUEST_WORK));
		guest_destroy(&guest);
	}
}

/* KVM's events are pinned, so ours must give way. */
CASE(guests_pmu_counts_when_we_want_every_counter, NEEDS)
{
	for (enum scope scope = THIS_TASK; scope <= THIS_CPU; scope++) {
		struct guest guest = guest_create(scope == THIS_TASK ? EL0 : EL1);
		struct counter_set set;

		counter_set_open(&set, ATTR(0, .config1 = scope == THIS_TASK ? EL0PMU_RDPMC : 0),
				 scope, SEPARATE);
		for (int run = 0; run < 2; run++) {
			EXPECT_TRUE(is_about(guest_run(&guest), GUEST_WORK));
			sleep_ms(1);
		}
		counter_set_close(&set);
		guest_destroy(&guest);
	}
}

static void expect_filtered(METADATA, struct perf_event_attr *attr, u64 expected)
{
	for (int choice = 0; choice < 4; choice++) {
		enum level level = choice & 1;
		enum scope scope = choice >> 1;
		struct guest guest = guest_create(level);
		struct bystander *preempter = NULL;
		struct counter counter;

		/* A count of the host's kernel would include the work of being preempted. */
		if (attr->exclude_kernel || attr->exclude_host)
			preempter = bystander_start(ACCESS_NONE);
		attr->config1 = scope == THIS_TASK ? EL0PMU_RDPMC : 0;
		counter = counter_open_in(attr, scope, -1);
		spin(GUEST_WORK);
		guest_run(&guest);
		spin(GUEST_WORK);
		EXPECT_TRUE(is_about(counter.page ? el0_read(&counter) : sys_read(&counter),
				     expected))
			TH_LOG("with the guest at EL%d and scope %d", level, scope);
		counter_close(&counter);
		EXPECT_TRUE(!preempter || bystander_finish(preempter));
		guest_destroy(&guest);
	}
}

CASE(exclude_guest, NEEDS)
{
	expect_filtered(_metadata, ATTR(INSTRUCTIONS, .exclude_guest = 1), 2 * GUEST_WORK);
}

CASE(exclude_guest_with_the_kernel_included, NEEDS | NEED_EXACT)
{
	expect_filtered(_metadata, ATTR(CYCLES, .exclude_guest = 1, .exclude_kernel = 0),
			2 * GUEST_WORK + KERNEL_WORK);
}

CASE(exclude_host, NEEDS)
{
	expect_filtered(_metadata, ATTR(INSTRUCTIONS, .exclude_host = 1, .exclude_kernel = 0),
			GUEST_WORK);
}

CASE(exclude_neither, NEEDS | NEED_EXACT)
{
	expect_filtered(_metadata, ATTR(INSTRUCTIONS, .exclude_kernel = 0),
			3 * GUEST_WORK + KERNEL_WORK);
}

/* KVM remembers which counters to stop for a guest, and must forget ours in time. */
CASE(filter_does_not_stick_to_the_counter, NEEDS)
{
	struct guest guest = guest_create(EL0);
	struct counter counter = counter_open(ATTR(INSTRUCTIONS, .exclude_guest = 1));

	guest_run(&guest);
	counter_close(&counter);
	counter = counter_open(ATTR(INSTRUCTIONS));
	guest_run(&guest);
	EXPECT_TRUE(is_about(el0_read(&counter), GUEST_WORK));
}

/*
 * KVM puts back, after perf has switched a vCPU thread out, the access that it
 * saved when the thread came in.
 */
static void expect_access_stays_put(METADATA, int own, int others)
{
	struct bystander *bystander = bystander_start(others);
	struct guest guest = guest_create(EL1);

	for (int run = 0; run < 2; run++) {
		EXPECT_TRUE(is_about(guest_run(&guest), GUEST_WORK));
		EXPECT_EQ(own, el0_access());
	}
	EXPECT_TRUE(bystander_finish(bystander));
}

CASE(vcpu_thread_keeps_its_access_to_itself, NEEDS)
{
	struct counter counter = counter_open(ATTR(INSTRUCTIONS, .exclude_guest = 1));

	expect_access_stays_put(_metadata, ACCESS_READ, ACCESS_NONE);
	EXPECT_TRUE(keeps_counting(&counter));
}

CASE(vcpu_thread_with_a_set, NEEDS | NEED_EL0PMU)
{
	struct thread_set set = thread_set_open(2);

	expect_access_stays_put(_metadata, ACCESS_READ, ACCESS_NONE);
	EXPECT_TRUE(thread_set_keeps_counting(&set));
	EXPECT_EQ(0, set.view->losses);
}

CASE(vcpu_thread_with_perf_record_too, NEEDS | NEED_HOST | NEED_SAMPLING)
{
	counter_open(ATTR(INSTRUCTIONS));
	counter_open(HOST_ATTR(CYCLES, .sample_period = PERIOD, .exclude_kernel = 0));
	expect_access_stays_put(_metadata, ACCESS_READ, ACCESS_NONE);
}

CASE(vcpu_thread_with_a_per_cpu_event, NEEDS | NEED_EL0PMU)
{
	counter_open_in(ATTR(INSTRUCTIONS), THIS_CPU, -1);
	expect_access_stays_put(_metadata, ACCESS_READ, ACCESS_NONE);
}

CASE(vcpu_thread_with_global_cycles, NEEDS | NEED_EL0PMU)
{
	setting_change(PARAMETERS "/global_cycles", 1);
	expect_access_stays_put(_metadata, ACCESS_CYCLES, ACCESS_CYCLES);
}

/* Here it is the task that preempts the vCPU thread that has access, and must keep it. */
CASE(reader_beside_a_vcpu_thread, NEEDS)
{
	struct counter counter = counter_open(ATTR(INSTRUCTIONS));
	pid_t pid = child_fork();

	if (!pid) {
		struct guest guest = guest_create(EL1);

		for (int run = 0; run < 2; run++) {
			REQUIRE(is_about(guest_run(&guest), GUEST_WORK));
			REQUIRE(el0_access() == ACCESS_NONE);
		}
		_exit(0);
	}
	for (int nap = 0; nap < 100; nap++) {
		sleep_ms(2);
		ASSERT_TRUE(reads_agree(&counter));
	}
	EXPECT_EQ(0, child_status(pid));
}
