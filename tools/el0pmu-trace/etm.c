// SPDX-License-Identifier: MIT
/* el0pmu-trace etm: which thread ran where, as a table, CSV or JSON. */
#include <stdlib.h>

#include "diag.h"
#include "etm-library.h"
#include "etm.h"

static const char *const protocol_names[] = {
	[ETM_V3] = "ETMv3", [ETM_PTM] = "PTM", [ETM_V4] = "ETMv4", [ETM_ETE] = "ETE",
};

static const char *const register_names[] = {
	[ETM_PID_NONE] = "none",
	[ETM_PID_EL1] = "CONTEXTIDR_EL1",
	[ETM_PID_EL2] = "CONTEXTIDR_EL2",
};

struct thread {
	struct task task;
	u64 bytes;
	const struct etm_share *shares;		/* by CPU */
	size_t share_count;
};

struct report {
	const struct etm *etm;
	struct etm_unit *const *units;
	size_t unit_count;
	struct thread *threads;			/* the largest first */
	size_t thread_count;
	u64 bytes;
};

static int compare_shares(const void *left, const void *right)
{
	const struct etm_share *a = left, *b = right;

	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	return a->unit->cpu < b->unit->cpu ? -1 : a->unit->cpu > b->unit->cpu;
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread *a = left, *b = right;

	if (a->bytes != b->bytes)
		return a->bytes > b->bytes ? -1 : 1;
	return compare_shares(a->shares, b->shares);
}

static struct report gather(const struct etm *etm)
{
	const size_t count = etm->shares.count;
	struct etm_share *shares = pool_alloc(count * sizeof(*shares));
	struct report report = {
		.etm = etm,
		.units = etm->units.items,
		.unit_count = etm->units.count,
		.threads = pool_alloc(count * sizeof(*report.threads)),
	};
	struct thread *thread = NULL;

	for (size_t i = 0, cursor = 0; i < count; i++)
		shares[i] = *(struct etm_share *)table_next(&etm->shares, &cursor);
	qsort(shares, count, sizeof(*shares), compare_shares);

	for (size_t i = 0; i < count; i++) {
		if (!thread || thread->task.tid != shares[i].tid) {
			thread = &report.threads[report.thread_count++];
			thread->task = tasks_identify(&etm->recording.tasks, shares[i].tid,
						      UNKNOWN_TIME, &UNBOUNDED);
			thread->shares = &shares[i];
		}
		thread->share_count++;
		thread->bytes += shares[i].bytes;
		report.bytes += shares[i].bytes;
	}
	qsort(report.threads, report.thread_count, sizeof(*report.threads), compare_threads);
	return report;
}

/* Says how many bytes the units that trace no PID left without a thread. */
static void explain_untraced_pids(const struct report *report, bool capable, const char *advice)
{
	size_t cpus = 0;
	u64 bytes = 0;

	for (size_t i = 0; i < report->unit_count; i++) {
		const struct etm_unit *unit = report->units[i];

		if (etm_pid_register(unit) == ETM_PID_NONE && etm_can_trace_pid(unit) == capable) {
			cpus++;
			bytes += unit->bytes;
		}
	}

	if (cpus && report->etm->recording.aux.per_thread)
		diag_note("the PID is not traced on %zu CPU(s), so their trace goes to the thread that owns the buffer",
			  cpus);
	else if (bytes)
		diag_doubt("%" PRIu64 " bytes have no thread, as the PID is not traced on %zu CPU(s); %s",
			   bytes, cpus, advice);
}

static void explain_pids(const struct report *report)
{
	const struct etm *etm = report->etm;
	bool filled = false;
	u64 strangers = 0;

	for (size_t i = 0; i < report->unit_count; i++)
		filled |= report->units[i]->el1_filled || report->units[i]->el2_filled;
	for (size_t i = 0; i < report->thread_count; i++) {
		const struct thread *thread = &report->threads[i];

		if (task_is_stranger(thread->task))
			strangers += thread->bytes;
	}

	explain_untraced_pids(report, true, "record with -e cs_etm/contextid/");
	explain_untraced_pids(report, false,
			      "perf cannot trace it on such a unit, so record with --per-thread");
	if (etm->counts.no_context)
		diag_doubt("%" PRIu64 " bytes have no thread, as no context packet came with them; outside the root PID namespace the kernel traces none",
			   etm->counts.no_context);
	if (etm->counts.zero_context && !filled)
		diag_doubt("all %" PRIu64 " bytes with a PID have 0: either the CPUs were idle, or the kernel lacks CONFIG_PID_IN_CONTEXTIDR",
			   etm->counts.zero_context);
	if (strangers)
		diag_doubt("%" PRIu64 " bytes are from threads that the recording does not describe",
			   strangers);
}

static void explain(const struct report *report)
{
	const struct etm *etm = report->etm;
	const struct etm_counts *counts = &etm->counts;

	if (!etm->recording.aux.payload_bytes)
		diag_note("the file holds no trace data, so no thread can be found");
	explain_pids(report);
	if (counts->idle)
		diag_note("%" PRIu64 " bytes only synchronise, from times when the filters let no instruction through",
			  counts->idle);
	if (counts->unsynced)
		diag_note("%" PRIu64 " bytes come before a synchronisation packet and cannot be decoded, as when a buffer wraps",
			  counts->unsynced);
	if (counts->overflows)
		diag_note("a trace unit overflowed %" PRIu64 " time(s) and lost trace",
			  counts->overflows);
	if (counts->strange)
		diag_doubt("%" PRIu64 " bytes are from a trace ID or CPU that the recording does not describe",
			   counts->strange);
	if (counts->damaged)
		diag_error(counts->first_damage,
			   "damaged: %" PRIu64 " bytes of trace were skipped after bad packets, the first of them here",
			   counts->damaged);
}

static double share_of(const struct report *report, const struct thread *thread)
{
	return 100.0 * thread->bytes / report->bytes;
}

/* @id in decimal, or @unknown. */
static const char *id_text(s32 id, const char *unknown)
{
	return id == UNKNOWN_ID ? unknown : pool_printf("%" PRIu32, (u32)id);
}

static void print_cpus(const struct thread *thread, const char *separator)
{
	for (size_t i = 0; i < thread->share_count; i++)
		printf("%s%s", i ? separator : "", id_text(thread->shares[i].unit->cpu, "?"));
}

static void print_table(const struct report *report)
{
	const struct etm *etm = report->etm;

	printf("metadata version %u, %" PRIu64 " bytes recorded%s, %" PRIu64 " of them traced execution\n\n",
	       etm->version, etm->recording.aux.payload_bytes,
	       etm->snapshot ? " in snapshots" : "", report->bytes);

	printf("%4s  %-5s  %-8s  %-14s  %12s  %s\n", "cpu", "unit", "trace ID", "PID register",
	       "bytes", "format");
	for (size_t i = 0; i < report->unit_count; i++) {
		const struct etm_unit *unit = report->units[i];

		printf("%4s  %-5s  %-8s  %-14s  %12" PRIu64 "  %s\n", id_text(unit->cpu, "?"),
		       protocol_names[unit->protocol],
		       unit->trace_id ? pool_printf("%#x", unit->trace_id) : "-",
		       register_names[etm_pid_register(unit)], unit->bytes,
		       !unit->bytes ? "-" : unit->formatted ? "formatted" : "unformatted");
	}

	if (report->thread_count)
		printf("\n%8s %8s %12s %6s %*s  %-15s  %s\n", "tid", "pid", "bytes", "share",
		       TEXT_BAR_WIDTH, "", "name", "cpus");
	for (size_t i = 0; i < report->thread_count; i++) {
		const struct thread *thread = &report->threads[i];

		printf("%8s %8s %12" PRIu64 " %5.1f%% %s  %s  ", id_text(thread->task.tid, "-"),
		       id_text(thread->task.pid, "-"), thread->bytes, share_of(report, thread),
		       text_bar((double)thread->bytes / report->threads[0].bytes),
		       text_pad(thread->task.name ?: "-", 15));
		print_cpus(thread, ",");
		putchar('\n');
	}
	diag_print_notes(stdout);
}

static void print_csv(const struct report *report)
{
	puts("tid,pid,name,bytes,share,cpus");
	for (size_t i = 0; i < report->thread_count; i++) {
		const struct thread *thread = &report->threads[i];

		printf("%s,%s,%s,%" PRIu64 ",%.2f,", id_text(thread->task.tid, ""),
		       id_text(thread->task.pid, ""), thread->task.name ?: "", thread->bytes,
		       share_of(report, thread));
		print_cpus(thread, " ");
		putchar('\n');
	}
	diag_print_notes(stderr);
}

/* What precedes item @index of a JSON array that has an item on each line. */
static const char *before_item(size_t index)
{
	return index ? ",\n    " : "\n    ";
}

static void print_json_thread(const struct report *report, const struct thread *thread)
{
	printf("{\"tid\": %s, \"pid\": %s, \"name\": %s, \"bytes\": %" PRIu64 ", \"share\": %.2f, \"cpus\": [",
	       id_text(thread->task.tid, "null"), id_text(thread->task.pid, "null"),
	       thread->task.name ?: "null", thread->bytes, share_of(report, thread));
	for (size_t i = 0; i < thread->share_count; i++)
		printf("%s{\"cpu\": %s, \"bytes\": %" PRIu64 "}", i ? ", " : "",
		       id_text(thread->shares[i].unit->cpu, "null"), thread->shares[i].bytes);
	printf("]}");
}

static void print_json(const struct report *report)
{
	const struct etm *etm = report->etm;
	const struct aux_area *aux = &etm->recording.aux;
	const struct {
		const char *name;
		u64 value;
	} totals[] = {
		{ "version", etm->version },
		{ "recorded_bytes", aux->payload_bytes },
		{ "traced_bytes", report->bytes },
		{ "idle_bytes", etm->counts.idle },
		{ "unsynced_bytes", etm->counts.unsynced },
		{ "damaged_bytes", etm->counts.damaged },
		{ "undescribed_bytes", etm->counts.strange },
		{ "missing_bytes", aux->losses.missing_bytes },
		{ "truncations", aux->losses.truncated },
		{ "overflows", etm->counts.overflows },
		{ "lost_records", etm->recording.lost_records },
	};
	size_t note_count;
	const char *const *notes = diag_notes(&note_count);

	printf("{\n  \"sound\": %s,\n", diag_sound() ? "true" : "false");
	for (size_t i = 0; i < ARRAY_SIZE(totals); i++)
		printf("  \"%s\": %" PRIu64 ",\n", totals[i].name, totals[i].value);

	printf("  \"cpus\": [");
	for (size_t i = 0; i < report->unit_count; i++) {
		const struct etm_unit *unit = report->units[i];

		printf("%s{\"cpu\": %s, \"unit\": \"%s\", \"trace_id\": %s, ",
		       before_item(i), id_text(unit->cpu, "null"), protocol_names[unit->protocol],
		       id_text(unit->trace_id ?: UNKNOWN_ID, "null"));
		printf("\"pid_register\": \"%s\", \"bytes\": %" PRIu64 ", \"formatted\": %s}",
		       register_names[etm_pid_register(unit)], unit->bytes,
		       !unit->bytes ? "null" : unit->formatted ? "true" : "false");
	}
	printf("\n  ],\n  \"threads\": [");
	for (size_t i = 0; i < report->thread_count; i++) {
		fputs(before_item(i), stdout);
		print_json_thread(report, &report->threads[i]);
	}
	printf("\n  ],\n  \"notes\": [");
	for (size_t i = 0; i < note_count; i++)
		printf("%s%s", before_item(i), text_escape(notes[i], FORMAT_JSON));
	printf("\n  ]\n}\n");
}

void etm_command(struct input *input, const struct options *options)
{
	static const struct trace_reader reader = {
		.kind = TRACE_ETM,
		.metadata = etm_read_metadata,
		.hardware_id = etm_read_hardware_id,
	};
	struct etm etm = {
		.recording = {
			.reader = &reader, .context = &etm, .tasks.format = options->format,
		},
	};
	struct report report;

	if (!recording_read(&etm.recording, input))
		return;
	opencsd_load();
	etm_assign_first_ids(&etm);
	aux_decode(&etm.recording.aux, etm_decode, &etm);
	etm_release_decoders(&etm);

	report = gather(&etm);
	explain(&report);
	if (options->format == FORMAT_JSON)
		print_json(&report);
	else if (options->format == FORMAT_CSV)
		print_csv(&report);
	else
		print_table(&report);
}
