// SPDX-License-Identifier: MIT
/* el0pmu-trace spe: gives each record its CPU, time and thread, and shows it. */
#include "diag.h"
#include "spe.h"

struct spe {
	struct recording recording;
	struct spe_decoder decoder;
	struct table midr_by_cpu;
	u64 threadless;

	/* Of the fragment that is being decoded. */
	struct spe_sample sample;
	s32 owner;
	u64 latest_time;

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

static s32 thread_of(const struct spe *spe, const struct spe_record *record)
{
	const struct spe_sample *sample = &spe->sample;

	/* With both, EL2 has the host's thread and EL1 a guest's. */
	if (spe_has(record, SPE_CONTEXT_EL2) && record->payload[SPE_CONTEXT_EL2])
		return record->payload[SPE_CONTEXT_EL2];
	if (spe_has(record, SPE_CONTEXT_EL1) && record->payload[SPE_CONTEXT_EL1])
		return record->payload[SPE_CONTEXT_EL1];

	/* Zero is the idle thread, but also a kernel that does not fill the register. */
	if (spe->owner != UNKNOWN_ID)
		return spe->owner;
	if (!spe_has(record, SPE_CONTEXT_EL1) && !spe_has(record, SPE_CONTEXT_EL2))
		return tasks_running(&spe->recording.tasks, sample->cpu, sample->time);
	if (spe_has(record, SPE_PC) && !spe_exception_level(record->payload[SPE_PC]))
		return tasks_running(&spe->recording.tasks, sample->cpu, sample->time);
	return 0;
}

static void on_record(void *context, const struct spe_record *record)
{
	struct spe *spe = context;
	struct spe_sample *sample = &spe->sample;

	if (!spe->summary && !spe->rows.output)
		return;

	sample->record = record;
	sample->time = UNKNOWN_TIME;
	if (spe_has(record, SPE_TIMESTAMP))
		sample->time = recording_time(&spe->recording, record->payload[SPE_TIMESTAMP]);
	if (!record->flaws)
		spe->latest_time = sample->time;
	sample->task = tasks_identify(&spe->recording.tasks, thread_of(spe, record), sample->time);
	spe->threadless += sample->task.tid == UNKNOWN_ID && !record->flaws;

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
	spe->owner = fragment->tid;
	spe->latest_time = 0;
	if (spe->decoder.on_packet)
		spe_list_fragment(spe->output, fragment);

	spe_decode(&spe->decoder, fragment);
	tasks_advance(&spe->recording.tasks, fragment->cpu, spe->latest_time);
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
	on_fragment(spe, &whole);
	diag_clear_progress();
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
		diag_note("%" PRIu64 " record(s) have no thread; that takes context packets (record as root), or timestamps and switch events",
			  spe->threadless);
}

void spe_command(struct input *input, const struct options *options)
{
	static const struct trace_reader reader = {
		.kind = TRACE_SPE, .metadata = on_metadata, .decode = on_fragment,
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

	if (!(options->raw ? read_raw(&spe, input) : recording_read(&spe.recording, input)))
		return;

	if (spe.rows.output)
		spe_rows_finish(&spe.rows);
	output_flush(spe.output);
	explain(&spe, options);
	if (spe.summary)
		spe_summary_print(spe.summary, &spe.decoder.counts);
	diag_print_notes(spe.summary ? stdout : stderr);
}
