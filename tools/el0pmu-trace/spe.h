/* SPDX-License-Identifier: MIT */
/* The views of an SPE recording: summaries, cache lines, rows and packets. */
#ifndef TRACE_SPE_H
#define TRACE_SPE_H

#include "report.h"

/* A record, with what the rest of the recording says about it. */
struct spe_sample {
	const struct spe_record *record;
	s32 cpu;
	u64 midr;
	u64 time;
	struct task task;
};

/* Whose address space the sample ran in, or UNKNOWN_ID. */
static inline s32 spe_process_of(const struct spe_sample *sample, const struct maps *maps)
{
	return sample->task.pid == UNKNOWN_ID && maps->user_processes == 1 ? maps->last_user_pid :
									      sample->task.pid;
}

/*
 * An instruction as a key for a table. In a file it is the same instruction in
 * every process that maps the file; elsewhere it belongs to one process.
 */
struct spe_place_key {
	u64 owner;		/* a pointer to the file, or the process made odd */
	u64 offset;
};

static inline u64 spe_process_key(s32 pid)
{
	return (u64)(u32)pid << 1 | 1;
}

static inline struct spe_place_key spe_place_key_of(const struct spe_sample *sample,
						    struct maps *maps)
{
	const u64 payload = sample->record->payload[SPE_PC], pc = spe_virtual_address(payload);
	const bool kernel = spe_exception_level(payload);
	const s32 pid = kernel ? KERNEL_PID : spe_process_of(sample, maps);
	const struct map_answer *map = maps_find(maps, pid, pc, sample->time);

	if (map->file && (kernel || pid != UNKNOWN_ID))
		return (struct spe_place_key){ (uintptr_t)map->file, pc - map->bias };
	return (struct spe_place_key){ spe_process_key(pid), pc };
}

/* *@pid is set only for a place in no file. */
static inline struct place spe_place_from_key(const u64 *key, s32 *pid)
{
	*pid = key[0] & 1 ? (s32)(key[0] >> 1) : UNKNOWN_ID;
	return (struct place){ key[0] & 1 ? NULL : (void *)(uintptr_t)key[0], key[1] };
}

/* These two kinds of view take only samples that have a PC and are not damaged. */
struct spe_summary *spe_summary_new(struct report *report);
void spe_summary_add(struct spe_summary *summary, const struct spe_sample *sample);
void spe_summary_print(struct spe_summary *summary);

/* This one must be given all samples again after spe_cache_choose(). */
struct spe_cache *spe_cache_new(struct report *report);
void spe_cache_add(struct spe_cache *cache, const struct spe_sample *sample);
void spe_cache_choose(struct spe_cache *cache);
void spe_cache_print(struct spe_cache *cache);

struct spe_rows *spe_rows_new(struct output *output, bool json);
void spe_rows_add(struct spe_rows *rows, const struct spe_sample *sample);
void spe_rows_finish(struct spe_rows *rows);

void spe_list_fragment(struct output *output, const struct fragment *fragment);
void spe_list_packet(struct output *output, struct spe_packet packet, const u8 *bytes,
		     u64 offset);

#endif
