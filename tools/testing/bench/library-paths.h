/* SPDX-License-Identifier: GPL-2.0-only */
/* The paths of el0pmu-bench that are libel0pmu's own work. paths.c lists them. */
#ifndef LIBRARY_PATHS_H
#define LIBRARY_PATHS_H

#include "bench.h"

void path_read_ordered(const struct trial *trial);
void path_read_unordered(const struct trial *trial);
void path_read_symbol(const struct trial *trial);
void path_span(const struct trial *trial);
void path_region(const struct trial *trial);
void path_region_nested(const struct trial *trial);
void path_region_recursive(const struct trial *trial);
void path_region_stats(const struct trial *trial);
void path_scope(const struct trial *trial);
void path_scope_off(const struct trial *trial);
void path_open_library_set(const struct trial *trial);
void path_open_library_profile(const struct trial *trial);
void path_server(const struct trial *trial);

#endif /* LIBRARY_PATHS_H */
