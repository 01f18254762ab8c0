// SPDX-License-Identifier: MIT
/* el0pmu-trace spe: gives each record its CPU, time and thread, and shows it. */
#include "diag.h"
#include "sideband.h"
#include "spe-threads.h"
#include "spe.h"

/* What is counted of the samples, apart from any view. */
struct sample_counts {
	u64 excluded;
	u64 threadless;
	u64 strangers;
	u64 unknown_sources;
};

struct spe {
	const struct options *options;
	struct input *input;
	struct recording recording;
	struct report report;
	struct spe_decoder decoder;
	struct spe_threads threads;
	struct table midr_by_cpu;
	struct sample_counts counts;

	/* Of the fragment that is being decoded. */
	struct spe_sample sample;
	bool loses_sources;

	/* At most one of the three is in use. */
	struct spe_summary *summary;
	struct spe_cache *cache;
	struct spe_rows *rows;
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

static bool passes_hardware_filters(const struct filter *filter, const struct spe_sample *sample)
{
	return filter_has_id(&filter->cpus, sample->cpu) &&
	       (!filter->operations || filter->operations & BIT(spe_operation_of(sample->record)));
}

static bool passes_task_filters(const struct filter *filter, struct task task)
{
	return filter_has_id(&filter->pids, task.pid) && filter_has_id(&filter->tids, task.tid);
}

static void on_record(void *context, const struct spe_record *record)
{
	const bool usable = spe_has(record, SPE_PC) && !(record->flaws & SPE_DAMAGED);
	struct spe *spe = context;
	const struct filter *filter = &spe->options->filter;
	struct spe_sample *sample = &spe->sample;

	sample->record = record;
	if (filter->active && !passes_hardware_filters(filter, sample)) {
		spe->counts.excluded++;
		return;
	}

	sample->time = spe_time(&spe->recording, record);
	sample->task = spe_threads_find(&spe->threads, record, sample->time);
	/* These count even if a filter drops them, since it may be wrong to. */
	if (sample->task.pid == UNKNOWN_ID && usable) {
		spe->counts.threadless += sample->task.tid == UNKNOWN_ID;
		spe->counts.strangers += task_is_stranger(sample->task);
	}
	if (filter->active && !passes_task_filters(filter, sample->task)) {
		spe->counts.excluded++;
		return;
	}

	if (spe->loses_sources && spe_has(record, SPE_DATA_SOURCE))
		spe->counts.unknown_sources += spe_operation_of(record) == SPE_OPERATION_LOAD;
	if (spe->summary && usable)
		spe_summary_add(spe->summary, sample);
	else if (spe->cache && usable)
		spe_cache_add(spe->cache, sample);
	else if (spe->rows)
		spe_rows_add(spe->rows, sample);
}

static void ignore_record(void *context, const struct spe_record *record)
{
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
	spe->loses_sources = !spe->summary && !spe->options->raw &&
			     !spe_knows_sources(spe->sample.midr);
	spe_threads_begin_fragment(&spe->threads, fragment);
	if (spe->decoder.on_packet)
		spe_list_fragment(spe->output, fragment);

	spe_decode(&spe->decoder, fragment);
}

static bool open_raw(struct spe *spe)
{
	if (input_refuse_empty_or_compressed(spe->input))
		return false;
	if (input_starts_with(spe->input, PERF_MAGIC)) {
		diag_error(0, "this is a perf.data file; leave out --raw");
		return false;
	}
	sideband_finish(&spe->recording);
	return true;
}

static void decode_all(struct spe *spe)
{
	struct input *input = spe->input;
	struct fragment whole = {
		.input = input, .left = UINT64_MAX, .cpu = UNKNOWN_ID, .tid = UNKNOWN_ID,
	};

	spe->decoder.counts = (struct spe_counts){};
	spe->counts = (struct sample_counts){};
	if (!spe->options->raw) {
		aux_decode(&spe->recording.aux, on_fragment, spe);
		return;
	}

	input_seek(input, 0);
	diag_begin_pass(input->pipe < 0 ? input->size : 0);
	on_fragment(spe, &whole);
	diag_end_pass();
}

static void explain_threads(struct spe *spe)
{
	struct gaps *gaps = &spe->report.gaps;

	if (!spe->options->raw) {
		gaps_add(gaps, GAP_THREAD,
			 "that takes context packets (record as root), or timestamps and switch events",
			 spe->counts.threadless);
		gaps_add(gaps, GAP_THREAD,
			 "the recording does not describe the one in their context packet; if perf ran in a container, record with timestamps and switch events",
			 spe->counts.strangers);
	} else if (spe->options->view != VIEW_RECORDS) {
		gaps_add(gaps, GAP_THREAD, "a bare buffer has only its context packets to go by",
			 spe->counts.threadless);
	}
}

static void explain(struct spe *spe)
{
	const struct spe_counts *counts = &spe->decoder.counts;
	const struct options *options = spe->options;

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
	if (counts->records && spe->counts.excluded == counts->records)
		diag_note("the filters let no record through");
	if (spe->counts.unknown_sources)
		diag_note("the data sources of %" PRIu64 " load(s) have no names, as the CPU's model is not a known one; perf inject -o - overwrites it with its own",
			  spe->counts.unknown_sources);
	explain_threads(spe);
}

static void set_up_view(struct spe *spe)
{
	const struct options *options = spe->options;
	struct recording *recording = &spe->recording;

	spe->report = (struct report){
		options, recording, { &options->paths, &recording->files },
		.gaps.bare_buffer = options->raw,
	};
	if (options->view == VIEW_CACHE_LINE) {
		spe->cache = spe_cache_new(&spe->report);
	} else if (options->view != VIEW_RECORDS) {
		spe->summary = spe_summary_new(&spe->report);
	} else if (options->format != FORMAT_PACKETS) {
		spe->rows = spe_rows_new(spe->output, options->format == FORMAT_JSON);
	} else {
		spe->decoder.on_packet = on_packet;
		spe->decoder.on_record = ignore_record;
	}

	recording->wants_maps = spe->report.gaps.deepest >= GAP_FILE;
	recording->wants_shared_data = spe->cache;
	recording->wants_switches = !spe->decoder.on_packet;
	/* The user's word stands in for a map of the kernel. */
	if (options->paths.vmlinux || options->paths.kallsyms)
		recording->files.kernel = files_get(&recording->files, FILE_KERNEL, KERNEL_NAME,
						    &(struct build_id){});
}

void spe_command(struct input *input, const struct options *options)
{
	static const struct trace_reader reader = { .kind = TRACE_SPE, .metadata = on_metadata };
	struct spe spe = {
		.options = options,
		.input = input,
		.recording = { &reader, .context = &spe, .tasks.format = options->format },
		.decoder = { .on_record = on_record, .context = &spe },
		.output = output_new(),
	};

	spe_packet_init();
	set_up_view(&spe);
	if (!(options->raw ? open_raw(&spe) : recording_read(&spe.recording, input)))
		return;

	spe_threads_init(&spe.threads, &spe.recording);
	decode_all(&spe);
	if (spe.cache) {
		spe_cache_choose(spe.cache);
		decode_all(&spe);
	}
	if (spe.rows)
		spe_rows_finish(spe.rows);
	output_flush(spe.output);
	explain(&spe);

	spe.report.records = spe.decoder.counts.records;
	spe.report.excluded = spe.counts.excluded;
	if (spe.cache) {
		spe_cache_print(spe.cache);
	} else if (spe.summary) {
		spe_summary_print(spe.summary);
	} else {
		gaps_explain(&spe.report.gaps);
		diag_print_notes(stderr);
	}
}
