// SPDX-License-Identifier: MIT
/* The container: perf's file header, the stream of records, and compression. */
#include <zstd.h>

#include "diag.h"
#include "sideband.h"

#define PIPE_HEADER_SIZE	16
#define FILE_HEADER_SIZE	104
#define RECORD_HEADER_SIZE	sizeof(struct perf_event_header)
#define SECTION_SIZE		16
#define FEATURE_WORDS		4

/* No file is this large, and sums of such numbers cannot wrap. */
#define MAX_OFFSET		BIT(60)
#define UNTIL_THE_END		UINT64_MAX

struct section {
	u64 offset;
	u64 size;
};

struct parser {
	struct recording *recording;
	struct input *input;
	u64 data_end;
	u64 features[FEATURE_WORDS];

	/* perf record -z: one zstd stream runs through all COMPRESSED records. */
	ZSTD_DStream *zstd;
	ZSTD_outBuffer unpacked;
};

static struct section load_section(const u8 *bytes)
{
	return (struct section){
		.offset = MIN(load64(bytes), MAX_OFFSET),
		.size = MIN(load64(bytes + 8), MAX_OFFSET),
	};
}

static bool ends_early(const struct input *input, const char *what)
{
	diag_error(input->offset + input->buffered, "truncated: the file ends in %s", what);
	return false;
}

static bool need(struct input *input, size_t size, const char *what)
{
	return input_peek(input, size) == size || ends_early(input, what);
}

static bool go_to(struct input *input, u64 offset, const char *what)
{
	return input_seek(input, offset) || ends_early(input, what);
}

/* Fills in @record from the header at @bytes. */
static bool parse_header(struct record *record, const u8 *bytes, u64 offset)
{
	u16 size = load16(bytes + offsetof(struct perf_event_header, size));
	u32 type = load32(bytes);

	/* simpleperf numbers its own records from 0x8000. */
	if (size < RECORD_HEADER_SIZE || !type || (type & ~0x80ff)) {
		diag_error(offset, "damaged: not a record (type %" PRIu32 ", size %u)", type, size);
		return false;
	}
	*record = (struct record){
		.type = type,
		.misc = load16(bytes + offsetof(struct perf_event_header, misc)),
		.offset = offset,
		.body = bytes + RECORD_HEADER_SIZE,
		.size = size - RECORD_HEADER_SIZE,
	};
	return true;
}

/* Takes the next record of a section. Its body lasts until the next read. */
static bool next_record(struct input *input, u64 end, struct record *record, bool typed)
{
	u8 header[RECORD_HEADER_SIZE];

	if (!need(input, sizeof(header), "a record's header"))
		return false;
	/* The entries of the build ID section are records with no type. */
	memcpy(header, input->next, sizeof(header));
	if (!typed)
		header[0] = RECORD_BUILD_ID;
	if (!parse_header(record, header, input->offset))
		return false;
	if (sizeof(header) + record->size > end - input->offset) {
		diag_error(input->offset, "damaged: a record runs past the end of its section");
		return false;
	}
	if (!need(input, sizeof(header) + record->size, "a record"))
		return false;
	record->body = input->next + sizeof(header);
	input_consume(input, sizeof(header) + record->size);
	return true;
}

static bool too_short(const struct record *record)
{
	diag_error(record->offset, "damaged: a record of type %" PRIu32 " is too short",
		   record->type);
	return false;
}

static const char *name_of_kind(u32 kind)
{
	return kind == TRACE_SPE ? "Arm SPE" : "CoreSight ETM";
}

static bool on_auxtrace_info(struct recording *recording, const struct record *record)
{
	const char *wanted = name_of_kind(recording->reader->kind);
	u32 kind;

	if (record->size < sizeof(u64))
		return too_short(record);

	kind = load32(record->body);
	if (recording->has_metadata)
		diag_error(record->offset, "damaged: a second description of the trace");
	else if (kind == recording->reader->kind)
		return recording->has_metadata =
			recording->reader->metadata(recording->context, record->body + 8,
						    record->size / 8 - 1, record->offset);
	else if (kind == TRACE_SPE || kind == TRACE_ETM)
		diag_error(record->offset, "this is %s, not %s; use el0pmu-trace %s",
			   name_of_kind(kind), wanted, kind == TRACE_SPE ? "spe" : "etm");
	else
		diag_error(record->offset, "this is another kind of trace (type %" PRIu32 "), not %s",
			   kind, wanted);
	return false;
}

static bool add_buffer(struct parser *parser, struct aux_buffer buffer)
{
	const bool whole = go_to(parser->input, buffer.file_offset + buffer.size, "a trace buffer");

	buffer.size = parser->input->offset - buffer.file_offset;
	aux_add_buffer(&parser->recording->aux, buffer);
	return whole;
}

static bool on_auxtrace(struct parser *parser, const struct record *record)
{
	struct input *input = parser->input;
	struct aux_buffer buffer;

	if (record->size < 36)
		return too_short(record);
	buffer = (struct aux_buffer){
		.size = load64(record->body),
		.offset = load64(record->body + 8),
		.file_offset = input->offset,
		.tid = load32(record->body + 28),
		.cpu = load32(record->body + 32),
	};

	if (buffer.size > MIN(parser->data_end - input->offset, MAX_OFFSET) ||
	    buffer.offset > UINT64_MAX - buffer.size)
		diag_error(record->offset, "damaged: a trace buffer of %" PRIu64 " bytes does not fit",
			   buffer.size);
	else if (parser->zstd && input_peek(input, 4) == 4 &&
		 load32(input->next) == ZSTD_MAGICNUMBER)
		diag_error(input->offset, "the trace itself is compressed; record without -z");
	else
		return add_buffer(parser, buffer);
	return false;
}

/* Handles the records that may also come out of a COMPRESSED record. */
static bool on_plain_record(struct recording *recording, const struct record *record)
{
	switch (record->type) {
	case RECORD_AUXTRACE_INFO:
		return on_auxtrace_info(recording, record);
	case RECORD_AUXTRACE:
		diag_error(record->offset, "the trace itself is compressed; record without -z");
		return false;
	default:
		return sideband_add_record(recording, record);
	}
}

/* Handles the whole records that have been unpacked, and keeps the rest. */
static bool on_unpacked(struct parser *parser, u64 offset)
{
	u8 *next = parser->unpacked.dst, *end = next + parser->unpacked.pos;
	struct record record;

	while ((size_t)(end - next) >= RECORD_HEADER_SIZE) {
		if (!parse_header(&record, next, offset))
			return false;
		if (record.size > (size_t)(end - record.body))
			break;
		if (!on_plain_record(parser->recording, &record))
			return false;
		next += RECORD_HEADER_SIZE + record.size;
	}
	parser->unpacked.pos = end - next;
	memmove(parser->unpacked.dst, next, end - next);
	return true;
}

static bool on_compressed(struct parser *parser, const struct record *record)
{
	ZSTD_inBuffer packed = { record->body, record->size, 0 };
	ZSTD_outBuffer *unpacked = &parser->unpacked;
	bool full;

	if (record->type == RECORD_COMPRESSED2) {
		if (record->size < 8 || load64(record->body) > record->size - 8)
			return too_short(record);
		packed = (ZSTD_inBuffer){ record->body + 8, load64(record->body), 0 };
	}
	if (!parser->zstd) {
		parser->zstd = must_have(ZSTD_createDStream());
		*unpacked = (ZSTD_outBuffer){ pool_alloc(2 * INPUT_WINDOW), 2 * INPUT_WINDOW, 0 };
	}

	do {
		size_t result = ZSTD_decompressStream(parser->zstd, unpacked, &packed);

		if (ZSTD_isError(result)) {
			diag_error(record->offset, "damaged: cannot unpack a compressed record: %s",
				   ZSTD_getErrorName(result));
			return false;
		}
		full = unpacked->pos == unpacked->size;
		if (!on_unpacked(parser, record->offset))
			return false;
	} while (full || packed.pos < packed.size);
	return true;
}

static bool on_record(struct parser *parser, const struct record *record)
{
	switch (record->type) {
	case RECORD_AUXTRACE:
		return on_auxtrace(parser, record);
	case RECORD_COMPRESSED:
	case RECORD_COMPRESSED2:
		return on_compressed(parser, record);
	case RECORD_TRACING_DATA:
		if (record->size < sizeof(u32))
			return too_short(record);
		return go_to(parser->input, parser->input->offset + load32(record->body),
			     "the tracepoint formats");
	default:
		return on_plain_record(parser->recording, record);
	}
}

/* As after "cat a.data b.data", whose second half must not go unnoticed. */
static bool refuse_second_recording(struct input *input)
{
	if (!input_starts_with(input, PERF_MAGIC))
		return false;
	diag_error(input->offset, "a second recording starts here; read each by itself");
	return true;
}

static bool read_records(struct parser *parser)
{
	struct input *input = parser->input;
	struct record record;

	while (input->offset < parser->data_end) {
		if (parser->data_end == UNTIL_THE_END && !input_peek(input, 1))
			break;
		if (refuse_second_recording(input) ||
		    !next_record(input, parser->data_end, &record, true) ||
		    !on_record(parser, &record))
			return false;
	}
	return !parser->unpacked.pos || ends_early(input, "a compressed record");
}

static bool read_ids(struct recording *recording, struct input *input, struct section ids)
{
	if (ids.size && !go_to(input, ids.offset, "the events' IDs"))
		return false;
	for (u64 i = 0; i < ids.size / sizeof(u64); i++) {
		if (!need(input, sizeof(u64), "the events' IDs"))
			return false;
		sideband_add_ids(recording, input->next, 1);
		input_consume(input, sizeof(u64));
	}
	return true;
}

/* Each entry is a perf_event_attr, then the section that holds its IDs. */
static bool read_events(struct recording *recording, struct input *input, struct section attrs,
			u64 entry_size)
{
	const u64 end = attrs.offset + attrs.size;
	u64 id_bytes = 0;

	for (u64 at = attrs.offset; at + entry_size <= end; at += entry_size) {
		struct section ids;

		if (!go_to(input, at, "the list of events") ||
		    !need(input, entry_size, "the list of events"))
			return false;
		sideband_add_event(recording, input->next);
		ids = load_section(input->next + entry_size - SECTION_SIZE);

		id_bytes += ids.size;
		if (!input_reaches(input, id_bytes)) {
			diag_error(at, "damaged: the events have more IDs than the file can hold");
			return false;
		}
		if (!read_ids(recording, input, ids))
			return false;
	}
	return true;
}

static bool read_feature(struct parser *parser, int feature, struct section section)
{
	const char *what = "the sections after the data";
	const u64 end = section.offset + section.size;
	struct input *input = parser->input;
	struct record record;

	if ((feature == FEATURE_CPUID || feature == FEATURE_OSRELEASE) &&
	    section.size <= INPUT_WINDOW) {
		if (!go_to(input, section.offset, what) || !need(input, section.size, what))
			return false;
		sideband_add_feature(parser->recording, feature, input->next, section.size);
	} else if (feature == FEATURE_BUILD_ID) {
		if (!go_to(input, section.offset, what))
			return false;
		while (input->offset < end) {
			if (!next_record(input, end, &record, false) ||
			    !sideband_add_record(parser->recording, &record))
				return false;
		}
	}
	/* The others are not needed, not even the index of the trace buffers. */
	return end <= input->offset || go_to(input, end, what);
}

static void read_features(struct parser *parser)
{
	const char *what = "the table of sections after the data";
	struct section sections[64 * FEATURE_WORDS] = {};
	struct input *input = parser->input;

	if (!go_to(input, parser->data_end, what))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (!(parser->features[i / 64] & BIT(i % 64)))
			continue;
		if (!need(input, SECTION_SIZE, what))
			return;
		sections[i] = load_section(input->next);
		input_consume(input, SECTION_SIZE);
	}
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++) {
		if (sections[i].size && !read_feature(parser, i, sections[i]))
			return;
	}
	refuse_second_recording(input);
}

static bool read_file(struct parser *parser)
{
	struct input *input = parser->input;
	struct section attrs, data;
	u64 entry_size;
	bool finished, sound;

	if (!need(input, FILE_HEADER_SIZE, "its header"))
		return false;
	entry_size = load64(input->next + 16);
	attrs = load_section(input->next + 24);
	data = load_section(input->next + 40);
	for (int i = 0; i < FEATURE_WORDS; i++)
		parser->features[i] = load64(input->next + 72 + 8 * i);
	input_consume(input, FILE_HEADER_SIZE);

	if (entry_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE || entry_size > INPUT_WINDOW ||
	    data.offset < FILE_HEADER_SIZE) {
		diag_error(PIPE_HEADER_SIZE, "damaged: the header's sections make no sense");
		return false;
	}
	if (!read_events(parser->recording, input, attrs, entry_size))
		return false;

	/* perf writes the data's size, and what follows the data, as it exits. */
	finished = data.size;
	if (finished)
		parser->data_end = data.offset + data.size;
	else
		diag_note("the recorder did not finish this file, so its end may be missing");

	sound = go_to(input, data.offset, "its header") && read_records(parser);
	/* Damage in the data leaves the sections after it usable. */
	if (finished && input_reaches(input, parser->data_end))
		read_features(parser);
	return sound;
}

static bool read_container(struct parser *parser)
{
	struct input *input = parser->input;
	u64 header_size;

	if (input_refuse_empty_or_compressed(input))
		return false;
	if (!input_starts_with(input, PERF_MAGIC)) {
		if (input_starts_with(input, "2ELIFREP"))
			diag_error(0, "big-endian recordings are not supported");
		else
			diag_error(0, "not a perf.data file%s",
				   parser->recording->reader->kind == TRACE_SPE ?
				   "; for a bare SPE buffer, add --raw" : "");
		return false;
	}
	if (!need(input, PIPE_HEADER_SIZE, "its header"))
		return false;

	header_size = load64(input->next + 8);
	if (header_size == PIPE_HEADER_SIZE) {
		input_consume(input, PIPE_HEADER_SIZE);
		return read_records(parser);
	}
	if (header_size >= FILE_HEADER_SIZE && header_size <= INPUT_WINDOW)
		return read_file(parser);
	diag_error(8, "damaged: a header of %" PRIu64 " bytes", header_size);
	return false;
}

bool recording_read(struct recording *recording, struct input *input)
{
	struct parser parser = {
		.recording = recording, .input = input, .data_end = UNTIL_THE_END,
	};

	diag_begin_pass(input->size);
	if (read_container(&parser) && !recording->has_metadata)
		diag_error(MIN(input->offset, parser.data_end), "the recording holds no %s trace",
			   name_of_kind(recording->reader->kind));
	ZSTD_freeDStream(parser.zstd);
	diag_end_pass();

	sideband_finish(recording);
	aux_finish(&recording->aux, input);
	if (recording->lost_records)
		diag_doubt("perf lost %" PRIu64 " record(s), so threads and names may be missing or wrong",
			   recording->lost_records);
	return recording->has_metadata;
}
