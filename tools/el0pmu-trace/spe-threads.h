/* SPDX-License-Identifier: MIT */
/* Which thread an SPE record belongs to. */
#ifndef TRACE_SPE_THREADS_H
#define TRACE_SPE_THREADS_H

#include "recording.h"
#include "spe-record.h"

struct spe_threads {
	const struct recording *recording;
	/* The context packets hold the thread IDs of another PID namespace. */
	bool foreign;

	/* Of the fragment that is being decoded. */
	s32 cpu;
	s32 owner;

	/* The last answer, which holds for this clue at these times. */
	struct task task;
	s32 clue;
	struct bounds times;
	bool valid;
};

/* Reads a little of the trace, to see whether its context packets can be believed. */
void spe_threads_init(struct spe_threads *threads, struct recording *recording);
void spe_threads_begin_fragment(struct spe_threads *threads, const struct fragment *fragment);
struct task spe_threads_find(struct spe_threads *threads, const struct spe_record *record,
			     u64 time);

static inline u64 spe_time(const struct recording *recording, const struct spe_record *record)
{
	return spe_has(record, SPE_TIMESTAMP) ?
	       recording_time(recording, record->payload[SPE_TIMESTAMP]) : UNKNOWN_TIME;
}

#endif
