// SPDX-License-Identifier: MIT
/* What a recording says about each CPU's trace unit. */
#include "diag.h"
#include "etm.h"

#define HEADER_WORDS		3
#define NEWEST_VERSION		2

#define MAGIC_ETMV3		UINT64_C(0x3030303030303030)
#define MAGIC_ETMV4		UINT64_C(0x4040404040404040)
#define MAGIC_ETE		UINT64_C(0x5050505050505050)

#define TRACE_ID_MASK		0x7f

#define ETMCR_CONTEXT_ID	(BIT(14) | BIT(15))
#define ETMIDR_PTM		0x300
#define TRCCONFIGR_CID		BIT(6)
#define TRCCONFIGR_VMID		BIT(7)
#define TRCCONFIGR_VMIDOPT	BIT(15)
#define REQUEST_CONTEXTID1	BIT(14)
#define REQUEST_CONTEXTID2	BIT(15)

/* A PERF_RECORD_AUX_OUTPUT_HW_ID. */
struct hardware_id {
	struct stamp stamp;
	s32 cpu;
	u64 id;
	u64 offset;
};

/* TRCIDR2.CIDSIZE */
static bool can_trace_el1(const struct etm_unit *unit)
{
	return (unit->idr2 >> 5 & 0x1f) == 4;
}

/* TRCIDR2.VMIDSIZE and VMIDOPT. Older units trace only a guest's VMID. */
static bool can_trace_el2(const struct etm_unit *unit)
{
	return (unit->idr2 >> 10 & 0x1f) >= 4 && (unit->idr2 >> 29 & 3);
}

/* perf refuses to on ETMv3 and PTM, whose TRCIDR2 is 0 here. */
bool etm_can_trace_pid(const struct etm_unit *unit)
{
	return can_trace_el1(unit) || can_trace_el2(unit);
}

enum etm_pid_register etm_pid_register(const struct etm_unit *unit)
{
	bool el1, el2;

	if (unit->protocol == ETM_V3 || unit->protocol == ETM_PTM)
		return unit->config & ETMCR_CONTEXT_ID ? ETM_PID_EL1 : ETM_PID_NONE;

	el1 = unit->config & TRCCONFIGR_CID;
	/* VMIDOPT only chooses what the VMID is. By itself it does not turn tracing on. */
	el2 = unit->config & TRCCONFIGR_VMID ||
	      (unit->config & TRCCONFIGR_VMIDOPT && unit->el2_filled);
	/*
	 * The recorder works TRCCONFIGR out for itself, and an older one leaves
	 * out what it does not know. The kernel goes by the event's request.
	 */
	if (!el1 && !el2) {
		el1 = unit->request & REQUEST_CONTEXTID1;
		el2 = unit->request & REQUEST_CONTEXTID2;
	}

	el1 = el1 && can_trace_el1(unit);
	el2 = el2 && can_trace_el2(unit);

	/* Both can be traced while the kernel writes only one. */
	if (el1 && unit->el1_filled && !unit->el2_filled)
		return ETM_PID_EL1;
	return el2 ? ETM_PID_EL2 : el1 ? ETM_PID_EL1 : ETM_PID_NONE;
}

struct etm_unit *etm_unit_of(const struct etm *etm, s32 cpu)
{
	return table_find(&etm->units_by_cpu, 0, cpu);
}

static struct etm_unit *add_unit(struct etm *etm, s32 cpu)
{
	struct etm_unit **slot = array_push(&etm->units, sizeof(*slot));

	*slot = table_add(&etm->units_by_cpu, 0, cpu, sizeof(**slot));
	(*slot)->cpu = cpu;
	return *slot;
}

struct etm_unit *etm_add_unit_of_unknown_cpu(struct etm *etm)
{
	struct etm_unit *unit;

	if (!etm->units.count)
		return NULL;
	unit = add_unit(etm, UNKNOWN_ID);
	*unit = **(struct etm_unit **)etm->units.items;
	unit->cpu = UNKNOWN_ID;
	unit->trace_id = 0;
	unit->bytes = 0;
	return unit;
}

/* How many registers a block has at least, and in version 0 exactly. */
static size_t registers_of(u64 magic)
{
	switch (magic) {
	case MAGIC_ETMV3:
		return 4;
	case MAGIC_ETMV4:
		return 7;
	case MAGIC_ETE:
		return 8;
	default:
		return 0;
	}
}

static void read_registers(struct etm_unit *unit, u64 magic, const u8 *words)
{
	unit->config = load64(words);
	unit->trace_id = load64(words + 8) & TRACE_ID_MASK;
	if (magic == MAGIC_ETMV3) {
		unit->ccer = load64(words + 16);
		unit->idr = load64(words + 24);
		unit->protocol = (unit->idr & ETMIDR_PTM) == ETMIDR_PTM ? ETM_PTM : ETM_V3;
		return;
	}

	unit->idr0 = load64(words + 16);
	unit->idr1 = load64(words + 24);
	unit->idr2 = load64(words + 32);
	unit->idr8 = load64(words + 40);
	unit->protocol = magic == MAGIC_ETE ? ETM_ETE : ETM_V4;
}

static u64 request_of(const struct recording *recording, u32 pmu_type)
{
	const struct event *events = recording->events.items;

	for (size_t i = 0; i < recording->events.count; i++) {
		if (events[i].type == pmu_type)
			return events[i].config;
	}
	return 0;
}

/* Returns the number of words in the block, or 0 if it is malformed. */
static size_t read_block(struct etm *etm, const u8 *words, size_t count, u64 request)
{
	/* Magic and CPU; from version 1 on, also the number of registers. */
	const size_t head = etm->version ? 3 : 2;
	struct etm_unit *unit;
	u64 magic, cpu, registers;

	if (count < head)
		return 0;
	magic = load64(words);
	cpu = load64(words + 8);
	registers = etm->version ? load64(words + 16) : registers_of(magic);
	if (!registers_of(magic) || registers < registers_of(magic) || registers > count - head ||
	    cpu > INT32_MAX || etm_unit_of(etm, cpu))
		return 0;

	unit = add_unit(etm, cpu);
	unit->request = request;
	read_registers(unit, magic, words + 8 * head);
	return head + registers;
}

bool etm_read_metadata(void *context, const u8 *words, size_t count, u64 offset)
{
	/* The record's header, then the kind of trace. */
	const u64 words_offset = offset + 16;
	struct etm *etm = context;
	size_t at = HEADER_WORDS;
	u64 request;

	if (count < HEADER_WORDS) {
		diag_error(offset, "damaged: the ETM metadata has no header");
		return false;
	}
	if (load64(words) > NEWEST_VERSION) {
		diag_error(words_offset, "ETM metadata version %" PRIu64 " is not supported, only 0 to %d",
			   load64(words), NEWEST_VERSION);
		return false;
	}
	etm->version = load64(words);
	etm->snapshot = load64(words + 16);
	request = request_of(&etm->recording, load32(words + 12));

	for (u32 i = 0, cpus = load32(words + 8); i < cpus; i++) {
		size_t used = read_block(etm, words + 8 * at, count - at, request);

		if (!used) {
			diag_error(words_offset + 8 * at,
				   "damaged: ETM metadata block %" PRIu32 " of %" PRIu32 " is malformed",
				   i + 1, cpus);
			return false;
		}
		at += used;
	}
	return true;
}

/* Since Linux 6.3 the kernel picks trace IDs as tracing starts, for each sink. */
void etm_read_hardware_id(void *context, struct stamp stamp, s32 cpu, u64 id, u64 offset)
{
	struct hardware_id record = { stamp, cpu, id, offset };
	struct etm *etm = context;

	ARRAY_APPEND(&etm->hardware_ids, record);
}

/* Returns whether that changed anything. */
static bool assign_id(struct etm *etm, const struct hardware_id *record)
{
	struct etm_unit *unit = etm_unit_of(etm, record->cpu), **holder;
	const unsigned int major = record->id >> 60, minor = record->id >> 56 & 0xf;
	const u32 sink = minor ? record->id >> 8 : 0;
	const u8 trace_id = record->id & TRACE_ID_MASK;

	if (major || !unit) {
		if (!diag_failed())
			diag_error(record->offset, "a trace ID %s",
				   major ? "of a version that is not supported" :
					   "for a CPU that has no metadata");
		return false;
	}
	if (unit->trace_id == trace_id && unit->sink == sink)
		return false;

	/* IDs can be reused. */
	holder = table_get(&etm->units_by_id, sink, trace_id, sizeof(*holder));
	if (*holder && (*holder)->sink == sink && (*holder)->trace_id == trace_id)
		(*holder)->trace_id = 0;
	*holder = unit;
	unit->trace_id = trace_id;
	unit->sink = sink;
	return true;
}

void etm_assign_first_ids(struct etm *etm)
{
	const struct hardware_id *records = etm->hardware_ids.items;
	struct etm_unit **units = etm->units.items;

	/* The IDs in the metadata are then placeholders. */
	for (size_t i = 0; records && i < etm->units.count; i++)
		units[i]->trace_id = 0;

	/* Backwards, so that the earliest record of each unit and ID has the last word. */
	array_sort(&etm->hardware_ids, sizeof(*records), compare_stamps);
	for (size_t i = etm->hardware_ids.count; i--;)
		assign_id(etm, &records[i]);
}

bool etm_update_ids(struct etm *etm, u64 time)
{
	const struct hardware_id *records = etm->hardware_ids.items;
	const size_t due = array_rank(&etm->hardware_ids, sizeof(*records), time);
	bool changed = false;

	while (etm->hardware_ids_used < due)
		changed |= assign_id(etm, &records[etm->hardware_ids_used++]);
	return changed;
}
