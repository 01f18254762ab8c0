/* SPDX-License-Identifier: MIT */
/* The three views of an SPE recording: a summary, rows and packets. */
#ifndef TRACE_SPE_H
#define TRACE_SPE_H

#include "commands.h"
#include "recording.h"
#include "spe-record.h"

/* A record, with what the rest of the recording says about it. */
struct spe_sample {
	const struct spe_record *record;
	s32 cpu;
	u64 midr;
	u64 time;
	struct task task;
};

struct spe_summary *spe_summary_new(struct maps *maps, const struct options *options);
void spe_summary_add(struct spe_summary *summary, const struct spe_sample *sample);
void spe_summary_print(struct spe_summary *summary, const struct spe_counts *counts);

struct spe_rows {
	struct output *output;
	bool json;
	bool started;
};

void spe_rows_add(struct spe_rows *rows, const struct spe_sample *sample);
void spe_rows_finish(struct spe_rows *rows);

void spe_list_fragment(struct output *output, const struct fragment *fragment);
void spe_list_packet(struct output *output, struct spe_packet packet, const u8 *bytes,
		     u64 offset);

#endif
