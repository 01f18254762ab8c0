// SPDX-License-Identifier: GPL-2.0-only
/*
 * Moving a whole PMU's state in and out of the registers.
 *
 * EL0 with write access reaches every register but the interrupt enables. So
 * all interrupts are masked while an image is loaded, and nothing that its
 * thread wrote is left behind.
 */

#include "image.h"
#include "regs.h"

/**
 * el0pmu_image_init() - describe a PMU on which only the cycle counter runs
 * @image: zeroed
 * @cycles_type: the cycle counter's filter
 */
void el0pmu_image_init(struct el0pmu_image *image, u64 cycles_type)
{
	image->pmcr = ARMV8_PMU_PMCR_E | ARMV8_PMU_PMCR_LC;
	image->enabled = EL0PMU_CYCLE_BIT;
	image->type[EL0PMU_CYCLE_COUNTER] = cycles_type;
}

static void save_controls(struct el0pmu_image *image)
{
	image->pmcr = read_sysreg(pmcr_el0);
	image->enabled = read_sysreg(pmcntenset_el0);
	image->selected = read_sysreg(pmselr_el0);
}

static void save_counters(struct el0pmu_image *image, u32 counters)
{
	unsigned int counter;

	image->overflowed = read_sysreg(pmovsset_el0);
	el0pmu_drain_counters(counter, counters) {
		image->type[counter] = el0pmu_hw_read_type(counter);
		image->value[counter] = el0pmu_hw_read_value(counter);
	}
}

/**
 * el0pmu_image_copy_live() - copy the loaded image, and leave it running
 * @hw: this CPU's
 * @image: receives the copy
 */
void el0pmu_image_copy_live(const struct el0pmu_hw *hw, struct el0pmu_image *image)
{
	save_controls(image);
	save_counters(image, hw->caps.counters);
}

/**
 * el0pmu_image_load() - give every register its value from an image
 * @hw: this CPU's, held, with every counter free
 * @image: the image
 */
void el0pmu_image_load(struct el0pmu_hw *hw, const struct el0pmu_image *image)
{
	u32 counters = hw->caps.counters, left = counters;
	unsigned int counter;

	el0pmu_hw_quiesce(counters);
	/* Whatever an NMI put off belonged to events that are gone. */
	hw->masked = 0;

	el0pmu_drain_counters(counter, left) {
		el0pmu_hw_write_type(counter, image->type[counter]);
		el0pmu_hw_write_value(counter, image->value[counter]);
	}
	write_sysreg(image->overflowed & counters, pmovsset_el0);
	write_sysreg(image->selected, pmselr_el0);
	/* The bits that reset counters read as 0, and the read-only ones ignore the write. */
	write_sysreg(image->pmcr, pmcr_el0);
	/* No counter may start with its old type or value. */
	isb();
	write_sysreg(image->enabled & counters, pmcntenset_el0);
}

/**
 * el0pmu_image_unload() - save the loaded image, and bring the PMU to rest
 * @hw: this CPU's, held
 * @image: the image that was loaded
 */
void el0pmu_image_unload(struct el0pmu_hw *hw, struct el0pmu_image *image)
{
	save_controls(image);
	write_sysreg(hw->regs.pmcr, pmcr_el0);
	/* The counters must have stopped before they are saved. */
	isb();
	save_counters(image, hw->caps.counters);

	/* A reader that was preempted after selecting a counter needs a valid selector. */
	write_sysreg(0, pmselr_el0);
	el0pmu_hw_quiesce(hw->caps.counters);
	el0pmu_regs_forget_all(&hw->regs);
}
