/* SPDX-License-Identifier: MIT */
#ifndef TRACE_AUX_SNAPSHOT_H
#define TRACE_AUX_SNAPSHOT_H

#include "aux-area.h"

/*
 * Gives the ranges and buffers of a stream in snapshot mode offsets that only
 * grow, as those of any other stream do. Takes off each buffer what those
 * before it already hold, and returns how many bytes that is.
 */
u64 aux_straighten_snapshots(struct aux_stream *stream, struct input *input);

#endif
