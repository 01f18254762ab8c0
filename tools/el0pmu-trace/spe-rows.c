// SPDX-License-Identifier: MIT
/* --csv and --json: one row for each record, with every bit of its payloads. */
#include "spe-names.h"
#include "spe.h"

enum column {
	OFFSET, PARTIAL, CPU, PID, TID, COMM, TIMESTAMP, TIME_NS,
	PC, EL, PC_ATTR, OP, OP_DETAILS, OP_SUBCLASS, EVENTS, EVENT_NAMES,
	TOTAL_LAT, ISSUE_LAT, XLAT_LAT,
	DATA_VA, DATA_TAG, DATA_PA, DATA_PA_ATTR, SOURCE, SOURCE_NAME,
	TARGET, TARGET_EL, TARGET_ATTR, PREV_TARGET, PREV_TARGET_EL, PREV_TARGET_ATTR,
	CONTEXT_EL1, CONTEXT_EL2, EXTRA,
	COLUMNS
};

static const struct word column_names[COLUMNS] = {
	WORD("offset"), WORD("partial"), WORD("cpu"), WORD("pid"), WORD("tid"), WORD("comm"),
	WORD("timestamp"), WORD("time_ns"),
	WORD("pc"), WORD("el"), WORD("pc_attr"), WORD("op"), WORD("op_details"),
	WORD("op_subclass"), WORD("events"), WORD("event_names"),
	WORD("total_lat"), WORD("issue_lat"), WORD("xlat_lat"),
	WORD("data_va"), WORD("data_tag"), WORD("data_pa"), WORD("data_pa_attr"),
	WORD("source"), WORD("source_name"),
	WORD("target"), WORD("target_el"), WORD("target_attr"),
	WORD("prev_target"), WORD("prev_target_el"), WORD("prev_target_attr"),
	WORD("context_el1"), WORD("context_el2"), WORD("extra"),
};

/* Generous: 64 bytes a column, and then the three that can be long. */
#define MAX_ROW (64 * COLUMNS + 6 * MAX_THREAD_NAME + SPE_NAMES_SIZE + 40 * SPE_MAX_EXTRA)

struct spe_rows {
	struct output *output;
	bool json;
	bool started;
	struct decimal_start starts[COLUMNS];
};

/* Cells are written in order. One that is skipped is empty, or absent in JSON. */
struct row {
	char *out;
	bool json;
	enum column column;
	struct decimal_start *starts;	/* by column */
};

static __always_inline void begin_cell(struct row *row, enum column column)
{
	if (row->json) {
		row->out = put_string(row->out, column == OFFSET ? "{\"" : ",\"");
		row->out = put_string(put_word(row->out, &column_names[column]), "\":");
	} else {
		memset(row->out, ',', COLUMNS);
		row->out += column - row->column;
		row->column = column;
	}
}

static __always_inline void quote(struct row *row)
{
	if (row->json)
		*row->out++ = '"';
}

static __always_inline char *begin_string(struct row *row, enum column column)
{
	begin_cell(row, column);
	quote(row);
	return row->out;
}

static __always_inline void end_string(struct row *row, char *end)
{
	row->out = end;
	quote(row);
}

static __always_inline void number_cell(struct row *row, enum column column, u64 value)
{
	begin_cell(row, column);
	row->out = put_decimal_like(row->out, value, &row->starts[column]);
}

static __always_inline void id_cell(struct row *row, enum column column, s32 id)
{
	if (id != UNKNOWN_ID)
		number_cell(row, column, (u32)id);
}

static __always_inline void number_field(struct row *row, enum column column,
					 const struct spe_record *record, enum spe_kind field)
{
	if (spe_has(record, field))
		number_cell(row, column, record->payload[field]);
}

/* A string in JSON, where many readers would round a number above 2^53. */
static __always_inline void time_cell(struct row *row, enum column column, u64 value)
{
	end_string(row, put_decimal_like(begin_string(row, column), value, &row->starts[column]));
}

static __always_inline void address_cell(struct row *row, enum column column, u64 address)
{
	end_string(row, put_hex(begin_string(row, column), address));
}

static __always_inline void bits_cell(struct row *row, enum column column, u64 bits,
				      unsigned int size)
{
	end_string(row, put_hex_sized(begin_string(row, column), bits, size));
}

/* Fills three columns: the address, its exception level and its top byte. */
static __always_inline void code_address_cells(struct row *row, enum column first,
					       const struct spe_record *record, enum spe_kind field)
{
	if (!spe_has(record, field))
		return;
	address_cell(row, first, spe_virtual_address(record->payload[field]));
	number_cell(row, first + 1, spe_exception_level(record->payload[field]));
	bits_cell(row, first + 2, record->payload[field] >> 56, 1);
}

static __always_inline void origin_cells(struct row *row, const struct spe_sample *sample)
{
	static const char *const cuts[] = {
		[SPE_NO_START] = "start",
		[SPE_NO_END] = "end",
		[SPE_NO_START | SPE_NO_END] = "both",
	};
	const struct spe_record *record = sample->record;

	number_cell(row, OFFSET, record->offset);
	if (record->flaws)
		end_string(row, put_string(begin_string(row, PARTIAL),
					   record->flaws & SPE_DAMAGED ? "damaged" :
									 cuts[record->flaws]));
	id_cell(row, CPU, sample->cpu);
	id_cell(row, PID, sample->task.pid);
	id_cell(row, TID, sample->task.tid);
	if (sample->task.name) {
		begin_cell(row, COMM);
		row->out = stpcpy(row->out, sample->task.name);
	}
	if (spe_has(record, SPE_TIMESTAMP))
		time_cell(row, TIMESTAMP, record->payload[SPE_TIMESTAMP]);
	if (sample->time != UNKNOWN_TIME)
		time_cell(row, TIME_NS, sample->time);
}

static __always_inline void operation_cells(struct row *row, const struct spe_record *record)
{
	if (spe_has(record, SPE_OPERATION)) {
		unsigned int class = record->index[SPE_OPERATION];
		u8 subclass = record->payload[SPE_OPERATION];

		end_string(row, put_word(begin_string(row, OP),
					 &spe_operation_names[spe_operation(class, subclass)]));
		end_string(row, spe_put_operation_details(begin_string(row, OP_DETAILS), class,
							  subclass));
		bits_cell(row, OP_SUBCLASS, subclass, 1);
	}
	if (spe_has(record, SPE_EVENTS)) {
		bits_cell(row, EVENTS, record->payload[SPE_EVENTS], record->size[SPE_EVENTS]);
		end_string(row, spe_put_events(begin_string(row, EVENT_NAMES),
					       record->payload[SPE_EVENTS]));
	}
	number_field(row, TOTAL_LAT, record, SPE_TOTAL_LATENCY);
	number_field(row, ISSUE_LAT, record, SPE_ISSUE_LATENCY);
	number_field(row, XLAT_LAT, record, SPE_TRANSLATION_LATENCY);
}

static __always_inline void data_cells(struct row *row, const struct spe_sample *sample)
{
	const struct spe_record *record = sample->record;
	const char *source = NULL;

	if (spe_has(record, SPE_DATA_VA)) {
		address_cell(row, DATA_VA, spe_virtual_address(record->payload[SPE_DATA_VA]));
		bits_cell(row, DATA_TAG, record->payload[SPE_DATA_VA] >> 56, 1);
	}
	if (spe_has(record, SPE_DATA_PA)) {
		address_cell(row, DATA_PA, spe_physical_address(record->payload[SPE_DATA_PA]));
		bits_cell(row, DATA_PA_ATTR, record->payload[SPE_DATA_PA] >> 56, 1);
	}
	if (!spe_has(record, SPE_DATA_SOURCE))
		return;

	bits_cell(row, SOURCE, record->payload[SPE_DATA_SOURCE], record->size[SPE_DATA_SOURCE]);
	if (spe_operation_of(record) == SPE_OPERATION_LOAD)
		source = spe_source_name(sample->midr, record->payload[SPE_DATA_SOURCE]);
	if (source)
		end_string(row, stpcpy(begin_string(row, SOURCE_NAME), source));
}

static __always_inline void extra_cell(struct row *row, const struct spe_record *record)
{
	char *out;

	if (!record->extra_count)
		return;
	out = begin_string(row, EXTRA);
	for (unsigned int i = 0; i < record->extra_count; i++)
		out = put_hex_bytes(put_string(out, i ? " 0x" : "0x"), record->extra[i].bytes,
				    record->extra[i].length);
	end_string(row, out);
}

/* Writes what comes before the first row. */
static char *put_heading(char *out, bool json)
{
	if (json)
		return put_string(out, "[");
	for (int i = 0; i < COLUMNS; i++)
		out = put_string(put_word(out, &column_names[i]), i < COLUMNS - 1 ? "," : "");
	return out;
}

static __always_inline void add_row(struct spe_rows *rows, const struct spe_sample *sample,
				    bool json)
{
	struct row row = { output_reserve(rows->output, MAX_ROW), json, .starts = rows->starts };
	const struct spe_record *record = sample->record;

	if (!rows->started)
		row.out = put_heading(row.out, row.json);
	else if (row.json)
		*row.out++ = ',';
	rows->started = true;
	*row.out++ = '\n';

	origin_cells(&row, sample);
	code_address_cells(&row, PC, record, SPE_PC);
	operation_cells(&row, record);
	data_cells(&row, sample);
	code_address_cells(&row, TARGET, record, SPE_TARGET);
	code_address_cells(&row, PREV_TARGET, record, SPE_PREVIOUS_TARGET);
	number_field(&row, CONTEXT_EL1, record, SPE_CONTEXT_EL1);
	number_field(&row, CONTEXT_EL2, record, SPE_CONTEXT_EL2);
	extra_cell(&row, record);

	if (row.json)
		*row.out++ = '}';
	else
		begin_cell(&row, COLUMNS - 1);
	rows->output->end = row.out;
}

struct spe_rows *spe_rows_new(struct output *output, bool json)
{
	struct spe_rows *rows = pool_alloc(sizeof(*rows));

	rows->output = output;
	rows->json = json;
	return rows;
}

/* Each format gets a copy of the code, in which no cell has to ask for the format. */
void spe_rows_add(struct spe_rows *rows, const struct spe_sample *sample)
{
	if (rows->json)
		add_row(rows, sample, true);
	else
		add_row(rows, sample, false);
}

void spe_rows_finish(struct spe_rows *rows)
{
	char *out = output_reserve(rows->output, MAX_ROW);

	if (!rows->started)
		out = put_heading(out, rows->json);
	rows->output->end = put_string(out, rows->json ? "\n]\n" : "\n");
}
