/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Changes to the machine. They are undone before the next case and at exit,
 * however the case that made them ended.
 */
#ifndef SELFTESTS_EL0PMU_SETTINGS_H
#define SELFTESTS_EL0PMU_SETTINGS_H

#include "util.h"

void settings_init(void);
void settings_restore(void);
void setting_change(const char *path, s64 value);

void cpu_set_online(int cpu, bool online);

bool module_is_loaded(void);
int module_try_load(const char *parameters);
void module_load(const char *parameters);
int module_try_unload(void);
void module_unload(void);

#endif
