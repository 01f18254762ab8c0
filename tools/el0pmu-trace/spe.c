// SPDX-License-Identifier: MIT
/* el0pmu-trace spe: gives each record its CPU, time and thread, and shows it. */
#include "diag.h"
#include "spe-threads.h"
#include "spe.h"

struct spe {
	struct recording recording;
	struct spe_decoder decoder;
	struct table midr_by_cpu;
	struct spe_threads threads;
	u64 threadless;
	u64 strangers;

	/* Of the fragment that is being decoded. */
	struct spe_sample sample;

	struct spe_summary *summary;
	struct spe_rows rows;
	struct output *output;
};

/*
 * Version 1 is two words that say nothing of use. Version 2 is: version, header
 * words, PMU type, CPUs; then for each CPU: magic, CPU, count, MIDR, and more.
 */
static bool on_metadata(void *context, const u8 *words, size_t count, u64 offset)
{
	struct spe *spe = context;
	u64 at, cpus;

	if (count <= 2)
		return true;
	if (count < 4)
		goto damaged;

	at = load64(words + 8);
	for (cpus = load64(words + 24); cpus; cpus--) {
		const u8 *block;
		u64 *midr, parameters;

		if (at > count - 4)
			goto damaged;
		block = words + 8 * at;
		parameters = load64(block + 16);
		if (!parameters || parameters > count - at - 3)
			goto damaged;
		midr = table_get(&spe->midr_by_cpu, 0, load64(block + 8), sizeof(*midr));
		*midr = load64(block + 24);
		at += 3 + parameters;
	}
	return true;

damaged:
	/* The records can do without it. */
	diag_error(offset, "damaged: the description of the CPUs is incomplete");
	return true;
}

static void on_record(void *context, const struct spe_record *record)
{
	struct spe *spe = context;
	struct spe_sample *sample = &spe->sample;

	if (!spe->summary && !spe->rows.output)
		return;

	sample->record = record;
	sample->time = spe_time(&spe->recording, record);
	sample->task = spe_threads_find(&spe->threads, record, sample->time);
	if (sample->task.pid == UNKNOWN_ID && !record->flaws) {
		spe->threadless += sample->task.tid == UNKNOWN_ID;
		spe->strangers += task_is_stranger(sample->task);
	}

	if (spe->summary)
		spe_summary_add(spe->summary, sample);
	else
		spe_rows_add(&spe->rows, sample);
}

static void on_packet(void *context, struct spe_packet packet, const u8 *bytes, u64 offset)
{
	struct spe *spe = context;

	spe_list_packet(spe->output, packet, bytes, offset);
}

static void on_fragment(void *context, struct fragment *fragment)
{
	struct spe *spe = context;
	const u64 *midr = table_find(&spe->midr_by_cpu, 0, fragment->cpu);

	spe->sample.cpu = fragment->cpu;
	spe->sample.midr = midr ? *midr : spe->recording.midr;
	spe_threads_begin_fragment(&spe->threads, fragment);
	if (spe->decoder.on_packet)
		spe_list_fragment(spe->output, fragment);

	spe_decode(&spe->decoder, fragment);
}

static bool read_raw(struct spe *spe, struct input *input)
{
	struct fragment whole = {
		.input = input, .left = UINT64_MAX, .cpu = UNKNOWN_ID, .tid = UNKNOWN_ID,
	};

	if (input_refuse_empty_or_compressed(input))
		return false;
	if (input_starts_with(input, PERF_MAGIC)) {
		diag_error(0, "this is a perf.data file; leave out --raw");
		return false;
	}
	maps_finish(&spe->recording.maps);
	spe_threads_init(&spe->threads, &spe->recording);
	diag_begin_pass(input->pipe < 0 ? input->size : 0);
	on_fragment(spe, &whole);
	diag_end_pass();
	return true;
}

static bool read_recording(struct spe *spe, struct input *input)
{
	if (!recording_read(&spe->recording, input))
		return false;
	spe_threads_init(&spe->threads, &spe->recording);
	aux_decode(&spe->recording.aux, on_fragment, spe);
	return true;
}

static void explain(const struct spe *spe, const struct options *options)
{
	const struct spe_counts *counts = &spe->decoder.counts;

	/* Almost any bytes can be split into packets, but not into records with a PC. */
	if (options->raw && counts->records && counts->with_pc <= counts->damaged &&
	    (!counts->with_pc || counts->unknown_packets))
		diag_error(counts->first_damage, "this does not look like an SPE buffer");
	else if (counts->damaged)
		diag_error(counts->first_damage,
			   "damaged: %" PRIu64 " SPE record(s), starting with this one, are malformed",
			   counts->damaged);

	if (!counts->records)
		diag_note("there are no SPE records");
	if (counts->partial)
		diag_note("%" PRIu64 " record(s) are partial, cut off by the edge of a buffer",
			  counts->partial);
	if (counts->unknown_packets)
		diag_note("%" PRIu64 " unknown packet(s) were skipped; rows keep them under \"extra\"",
			  counts->unknown_packets);
	if (spe->threadless && !options->raw)
		diag_doubt("%" PRIu64 " record(s) have no thread; that takes context packets (record as root), or timestamps and switch events",
			   spe->threadless);
	if (spe->strangers && !options->raw)
		diag_doubt("%" PRIu64 " record(s) are from threads that the recording does not describe; if perf ran in a container, record with timestamps and switch events",
			   spe->strangers);
}

void spe_command(struct input *input, const struct options *options)
{
	static const struct trace_reader reader = {
		.kind = TRACE_SPE, .metadata = on_metadata,
	};
	struct spe spe = {
		.recording = {
			.reader = &reader,
			.context = &spe,
			.wants_maps = options->format == FORMAT_TABLE,
			.wants_switches = options->format != FORMAT_PACKETS,
			.tasks.format = options->format,
		},
		.decoder = { .on_record = on_record, .context = &spe },
		.output = output_new(),
	};

	spe_packet_init();
	if (options->format == FORMAT_TABLE)
		spe.summary = spe_summary_new(&spe.recording.maps, options);
	else if (options->format == FORMAT_PACKETS)
		spe.decoder.on_packet = on_packet;
	else
		spe.rows = (struct spe_rows){ spe.output, options->format == FORMAT_JSON };

	if (!(options->raw ? read_raw(&spe, input) : read_recording(&spe, input)))
		return;

	if (spe.rows.output)
		spe_rows_finish(&spe.rows);
	output_flush(spe.output);
	explain(&spe, options);
	if (spe.summary)
		spe_summary_print(spe.summary, &spe.decoder.counts);
	diag_print_notes(spe.summary ? stdout : stderr);
}
