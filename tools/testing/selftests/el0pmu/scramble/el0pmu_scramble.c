// SPDX-License-Identifier: GPL-2.0-only
/*
 * Makes a core lose its PMU registers when it powers down, as silicon may and
 * QEMU does not. Build it with: make -C $KDIR M=$PWD modules
 */
#include <linux/bitfield.h>
#include <linux/cpu_pm.h>
#include <linux/irqflags.h>
#include <linux/module.h>
#include <linux/notifier.h>

#include <asm/barrier.h>
#include <asm/sysreg.h>

#define PMCR_COUNTERS	GENMASK(15, 11)
#define PMCR_DIVIDE	BIT(3)
#define NOT_AT_EL0	BIT(30)
#define JUNK		0xdeadbeefdeadbeefULL

static unsigned long scrambles;
module_param(scrambles, ulong, 0444);
MODULE_PARM_DESC(scrambles, "About how many times the registers have been scrambled");

/* The architecture resets PMCR_EL0.E, and leaves the rest of this unknown. */
static void scramble(void)
{
	unsigned int counters = FIELD_GET(PMCR_COUNTERS, read_sysreg(pmcr_el0));
	unsigned int n;

	write_sysreg(PMCR_DIVIDE, pmcr_el0);
	write_sysreg(U32_MAX, pmintenclr_el1);
	isb();
	for (n = 0; n < counters; n++) {
		write_sysreg(n, pmselr_el0);
		isb();
		write_sysreg(NOT_AT_EL0, pmxevtyper_el0);
		write_sysreg(JUNK, pmxevcntr_el0);
	}
	write_sysreg(NOT_AT_EL0, pmccfiltr_el0);
	write_sysreg(JUNK, pmccntr_el0);
	write_sysreg(U32_MAX, pmcntenclr_el0);
	isb();
	write_sysreg(JUNK & U32_MAX, pmcntenset_el0);
	write_sysreg(JUNK & U32_MAX, pmovsset_el0);
	/* The kernel clears this one itself, on its way back from the firmware. */
	write_sysreg(0, pmuserenr_el0);
	isb();
	WRITE_ONCE(scrambles, READ_ONCE(scrambles) + 1);
}

static int scramble_notify(struct notifier_block *block, unsigned long action, void *unused)
{
	if (action == CPU_PM_ENTER)
		scramble();
	return NOTIFY_OK;
}

/* Last, after every driver has saved what it needs. */
static struct notifier_block scramble_block = {
	.notifier_call = scramble_notify,
	.priority = INT_MIN,
};

static int power_cycle(const char *value, const struct kernel_param *param)
{
	unsigned long flags;
	int error;

	local_irq_save(flags);
	error = cpu_pm_enter();
	if (!error)
		error = cpu_pm_exit();
	local_irq_restore(flags);
	return error;
}

module_param_call(power_cycle, power_cycle, NULL, NULL, 0200);
MODULE_PARM_DESC(power_cycle, "A write takes the writer's CPU through a power cycle");

static int __init scramble_init(void)
{
	return cpu_pm_register_notifier(&scramble_block);
}
module_init(scramble_init);

static void __exit scramble_exit(void)
{
	cpu_pm_unregister_notifier(&scramble_block);
}
module_exit(scramble_exit);

MODULE_DESCRIPTION("Scrambles the PMU's registers in deep idle, to test el0pmu");
MODULE_LICENSE("GPL");
