/* SPDX-License-Identifier: MIT */
/* The records around a trace, which say whose it is. */
#ifndef TRACE_SIDEBAND_H
#define TRACE_SIDEBAND_H

#include "recording.h"

#define FEATURE_BUILD_ID	2
#define FEATURE_OSRELEASE	4
#define FEATURE_CPUID		9

/* @attr has at least PERF_ATTR_SIZE_VER0 bytes. */
void sideband_add_event(struct recording *recording, const u8 *attr);
/* @ids belong to the event that was added last. */
void sideband_add_ids(struct recording *recording, const u8 *ids, size_t count);
void sideband_add_feature(struct recording *recording, u64 feature, const u8 *body, size_t size);
/* Learns from a record that has no payload after it, or reports an error. */
bool sideband_add_record(struct recording *recording, const struct record *record);
/* Puts all that was learnt in the order of time. */
void sideband_finish(struct recording *recording);

#endif
