// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/mman.h>

#include "diag.h"
#include "sideband.h"

/* Newer than some distributions' headers. */
#define RECORD_AUX_OUTPUT_HW_ID	21
#define MISC_MMAP_BUILD_ID	BIT(14)

#define UPPER_HALF		BIT(63)

#define ATTR_FLAGS		40
#define ATTR_SAMPLE_ID_ALL	BIT(18)
#define ATTR_USE_CLOCKID	BIT(25)

#define SAMPLE_ID_AFTER_ID	(PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define SAMPLE_ID_FIELDS	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | \
				 SAMPLE_ID_AFTER_ID | PERF_SAMPLE_IDENTIFIER)

/* A record, with the sample ID that the kernel appends taken off its body. */
struct sideband {
	const u8 *body;
	size_t size;
	u16 misc;
	u64 offset;
	s32 pid, tid, cpu;
	struct stamp stamp;
};

void sideband_add_event(struct recording *recording, const u8 *attr)
{
	struct event *event = array_push(&recording->events, sizeof(*event));
	u64 flags = load64(attr + ATTR_FLAGS);

	event->type = load32(attr + offsetof(struct perf_event_attr, type));
	event->config = load64(attr + offsetof(struct perf_event_attr, config));
	if (flags & ATTR_SAMPLE_ID_ALL)
		event->sample_type = load64(attr + offsetof(struct perf_event_attr, sample_type));
	if (flags & ATTR_USE_CLOCKID)
		recording->clock.foreign = true;
}

void sideband_add_ids(struct recording *recording, const u8 *ids, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		size_t *index = table_get(&recording->events_by_id, 0, load64(ids + 8 * i),
					  sizeof(*index));

		*index = recording->events.count - 1;
	}
}

void sideband_add_feature(struct recording *recording, u64 feature, const u8 *body, size_t size)
{
	/* Both are strings that follow their length. The CPU's ID is MIDR_EL1. */
	if (feature == FEATURE_CPUID && size > sizeof(u32))
		recording->midr = strtoull(pool_strndup(body + 4, size - 4), NULL, 16);
	if (feature == FEATURE_OSRELEASE && size > sizeof(u32))
		recording->files.kernel_release = pool_strndup(body + 4, size - 4);
}

static size_t size_of_fields(u64 sample_type)
{
	return sizeof(u64) * __builtin_popcountll(sample_type);
}

/* Events may differ in their sample IDs, but never in where the event's ID is. */
static u64 sample_type_of(const struct recording *recording, const struct sideband *record)
{
	const struct event *events = recording->events.items;
	const size_t *index = NULL;
	size_t from_end = 0;

	if (!recording->events.count)
		return 0;
	if (events->sample_type & PERF_SAMPLE_IDENTIFIER)
		from_end = sizeof(u64);
	else if (events->sample_type & PERF_SAMPLE_ID)
		from_end = sizeof(u64) + size_of_fields(events->sample_type & SAMPLE_ID_AFTER_ID);

	if (from_end && from_end <= record->size)
		index = table_find(&recording->events_by_id, 0,
				   load64(record->body + record->size - from_end));
	return events[index ? *index : 0].sample_type;
}

static bool take_sample_id(const struct recording *recording, struct sideband *record)
{
	u64 type = sample_type_of(recording, record) & SAMPLE_ID_FIELDS;
	const u8 *field;

	if (record->size < size_of_fields(type))
		return false;
	record->size -= size_of_fields(type);
	field = record->body + record->size;

	if (type & PERF_SAMPLE_TID) {
		record->pid = load32(field);
		record->tid = load32(field + 4);
		field += sizeof(u64);
	}
	if (type & PERF_SAMPLE_TIME) {
		record->stamp.time = load64(field);
		field += sizeof(u64);
	}
	field += size_of_fields(type & (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	if (type & PERF_SAMPLE_CPU)
		record->cpu = load32(field);
	return true;
}

/* The string that fills the body from @start, or NULL if it does not end. */
static const char *string_at(const struct sideband *record, size_t start)
{
	const u8 *string = record->body + start;

	return memchr(string, 0, record->size - start) ? (const char *)string : NULL;
}

static bool from_guest(const struct sideband *record)
{
	int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
}

static struct span span_of(u64 start, u64 length)
{
	return (struct span){ start, start + MIN(length, UINT64_MAX - start) };
}

/* Memory that no file fills. Any code in it was made by a JIT compiler. */
static bool is_anonymous(const char *path)
{
	static const char *const starts[] = {
		"//anon", "/dev/zero", "/anon_hugepage", "/SYSV", "/memfd:", "[anon", "[heap]",
		"[stack",
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++) {
		if (starts_with(path, starts[i]))
			return true;
	}
	return !*path;
}

static void add_code_map(struct recording *recording, s32 pid, struct map map, const char *path,
			 const struct build_id *id)
{
	struct files *files = &recording->files;

	if (starts_with(path, KERNEL_NAME)) {
		map.file = files_get(files, FILE_KERNEL, KERNEL_NAME, id);
		map.file->base_symbol = pool_strdup(path + strlen(KERNEL_NAME));
		/* In place of an offset, the kernel's map has its base symbol's address. */
		map.file->base = *map.file->base_symbol ? map.file_offset : 0;
		map.file_offset = map.span.start - map.file->base;
		files->kernel = map.file;
	} else if (pid == KERNEL_PID) {
		map.file = files_get(files, FILE_MODULE, path, id);
		map.file->base = map.span.start;
		map.file_offset = 0;
	} else if (is_anonymous(path)) {
		char list[32];

		snprintf(list, sizeof(list), "/tmp/perf-%" PRId32 ".map", pid);
		map.file = files_get(files, FILE_JIT, list, &(struct build_id){});
		map.file_offset = map.span.start;
	} else {
		map.file = files_get(files, FILE_USER, path, id);
		if (!strcmp(path, "[vdso]"))
			map.file_offset = 0;
	}
	maps_add(&recording->maps, pid, map);
}

/* @inode tells one shared object from another. It is NULL for a private map. */
static bool add_map(struct recording *recording, const struct sideband *record, size_t path_at,
		    const struct build_id *id, const struct build_id *inode)
{
	const s32 pid = load32(record->body);
	const char *path = string_at(record, path_at);
	struct map map = {
		.stamp = record->stamp,
		.span = span_of(load64(record->body + 8), load64(record->body + 16)),
		.file_offset = load64(record->body + 24),
	};

	if (!path || from_guest(record))
		return path;

	tasks_add_thread(&recording->tasks, pid, pid);
	tasks_add_thread(&recording->tasks, pid, load32(record->body + 4));
	if (recording->wants_maps && !(record->misc & PERF_RECORD_MISC_MMAP_DATA))
		add_code_map(recording, pid, map, path, id);
	if (recording->wants_shared_data) {
		map.file = inode ? files_get(&recording->files, FILE_USER, path, inode) : NULL;
		maps_add(&recording->shared_data, pid, map);
	}
	return true;
}

static bool on_mmap(struct recording *recording, const struct sideband *record)
{
	return add_map(recording, record, 32, &(struct build_id){}, NULL);
}

static bool on_mmap2(struct recording *recording, const struct sideband *record)
{
	struct build_id id = {}, inode = {};

	/* The record has either the build ID, or the device and the inode. */
	if (record->misc & MISC_MMAP_BUILD_ID)
		memcpy(id.bytes, record->body + 36, MIN(record->body[32], sizeof(id.bytes)));
	else
		memcpy(inode.bytes, record->body + 32, 16);
	return add_map(recording, record, 64, &id,
		       load32(record->body + 60) & MAP_SHARED ? &inode : NULL);
}

/* Code that the kernel made as it ran. Like any map, it lasts until another hides it. */
static bool on_kernel_symbol(struct recording *recording, const struct sideband *record)
{
	const char *name = string_at(record, 16);

	if (name && recording->wants_maps &&
	    !(load16(record->body + 14) & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER))
		maps_add(&recording->maps, KERNEL_PID, (struct map){
			.stamp = record->stamp,
			.span = span_of(load64(record->body), load32(record->body + 8)),
			.file = files_get(&recording->files, FILE_ONE_FUNCTION, name,
					  &(struct build_id){}),
		});
	return name;
}

static bool on_comm(struct recording *recording, const struct sideband *record)
{
	const char *name = string_at(record, 8);

	if (!name || strlen(name) > MAX_THREAD_NAME)
		return false;
	tasks_add_name(&recording->tasks, record->stamp, load32(record->body),
		       load32(record->body + 4), name);
	return true;
}

static bool on_fork(struct recording *recording, const struct sideband *record)
{
	s32 pid = load32(record->body), parent_pid = load32(record->body + 4);

	tasks_add_fork(&recording->tasks, record->stamp, pid, load32(record->body + 8),
		       load32(record->body + 12));
	/* perf marks the forks that it makes up for processes that already run. */
	if (pid == parent_pid || record->misc & PERF_RECORD_MISC_FORK_EXEC)
		return true;
	if (recording->wants_maps)
		maps_add_fork(&recording->maps, record->stamp, pid, parent_pid);
	if (recording->wants_shared_data)
		maps_add_fork(&recording->shared_data, record->stamp, pid, parent_pid);
	return true;
}

/* For records whose body starts with the thread that is about to run. */
static bool on_start(struct recording *recording, const struct sideband *record)
{
	tasks_add_switch(&recording->tasks, record->stamp,
			 recording->wants_switches ? record->cpu : UNKNOWN_ID,
			 load32(record->body), load32(record->body + 4));
	return true;
}

static bool on_switch(struct recording *recording, const struct sideband *record)
{
	recording->has_switches = true;
	if (!(record->misc & PERF_RECORD_MISC_SWITCH_OUT))
		tasks_add_switch(&recording->tasks, record->stamp,
				 recording->wants_switches ? record->cpu : UNKNOWN_ID,
				 record->pid, record->tid);
	return true;
}

static bool on_switch_cpu_wide(struct recording *recording, const struct sideband *record)
{
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT)
		on_start(recording, record);
	return on_switch(recording, record);
}

static bool on_lost(struct recording *recording, const struct sideband *record)
{
	recording->lost_records += load64(record->body + 8);
	return true;
}

static bool on_aux(struct recording *recording, const struct sideband *record)
{
	aux_announce(&recording->aux, (struct aux_range){
		.offset = load64(record->body),
		.size = load64(record->body + 8),
		.flags = load64(record->body + 16),
		.cpu = record->cpu,
		.tid = record->tid,
		.stamp = record->stamp,
	});
	return true;
}

static bool on_hardware_id(struct recording *recording, const struct sideband *record)
{
	if (recording->reader->hardware_id)
		recording->reader->hardware_id(recording->context, record->stamp, record->cpu,
					       load64(record->body), record->offset);
	return true;
}

static bool on_attr(struct recording *recording, const struct sideband *record)
{
	u32 size = load32(record->body + offsetof(struct perf_event_attr, size));

	if (size < PERF_ATTR_SIZE_VER0 || size > record->size)
		return false;
	sideband_add_event(recording, record->body);
	sideband_add_ids(recording, record->body + size, (record->size - size) / sizeof(u64));
	return true;
}

static bool on_build_id(struct recording *recording, const struct sideband *record)
{
	const char *path = string_at(record, 28);
	struct build_id id;

	if (!path || from_guest(record))
		return path;

	/* A recorder that found the kernel's image lists it under that file's path. */
	if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL &&
	    *path != '[' && !strstr(basename(path), ".ko")) {
		recording->files.kernel_image = pool_strdup(path);
		path = KERNEL_NAME;
	}
	memcpy(id.bytes, record->body + 4, sizeof(id.bytes));
	files_add_build_id(&recording->files, path, &id);
	return true;
}

static bool on_time_conv(struct recording *recording, const struct sideband *record)
{
	struct clock *clock = &recording->clock;
	/* Linux 5.10 added four fields, for counters of fewer than 64 bits. */
	bool extended = record->size >= 42, narrow = extended && record->body[41];

	if (load64(record->body) >= 64)
		return false;
	clock->shift = load64(record->body);
	clock->multiplier = !extended || record->body[40] ? load64(record->body + 8) : 0;
	clock->zero = load64(record->body + 16);
	clock->epoch = narrow ? load64(record->body + 24) : 0;
	clock->mask = narrow ? load64(record->body + 32) : UINT64_MAX;
	return true;
}

static bool on_feature(struct recording *recording, const struct sideband *record)
{
	sideband_add_feature(recording, load64(record->body), record->body + 8, record->size - 8);
	return true;
}

static const struct handler {
	const char *name;
	size_t least_size;
	bool (*handle)(struct recording *recording, const struct sideband *record);
} handlers[] = {
	[PERF_RECORD_MMAP]		= { "MMAP", 32, on_mmap },
	[PERF_RECORD_LOST]		= { "LOST", 16, on_lost },
	[PERF_RECORD_COMM]		= { "COMM", 8, on_comm },
	[PERF_RECORD_FORK]		= { "FORK", 16, on_fork },
	[PERF_RECORD_MMAP2]		= { "MMAP2", 64, on_mmap2 },
	[PERF_RECORD_AUX]		= { "AUX", 24, on_aux },
	[PERF_RECORD_ITRACE_START]	= { "ITRACE_START", 8, on_start },
	[PERF_RECORD_SWITCH]		= { "SWITCH", 0, on_switch },
	[PERF_RECORD_SWITCH_CPU_WIDE]	= { "SWITCH_CPU_WIDE", 8, on_switch_cpu_wide },
	[PERF_RECORD_KSYMBOL]		= { "KSYMBOL", 16, on_kernel_symbol },
	[RECORD_AUX_OUTPUT_HW_ID]	= { "AUX_OUTPUT_HW_ID", 8, on_hardware_id },
	[RECORD_HEADER_ATTR]		= { "HEADER_ATTR", PERF_ATTR_SIZE_VER0, on_attr },
	[RECORD_BUILD_ID]		= { "BUILD_ID", 28, on_build_id },
	[RECORD_TIME_CONV]		= { "TIME_CONV", 24, on_time_conv },
	[RECORD_FEATURE]		= { "FEATURE", 8, on_feature },
};

bool sideband_add_record(struct recording *recording, const struct record *record)
{
	struct sideband sideband = {
		.body = record->body, .size = record->size, .misc = record->misc,
		.offset = record->offset, .pid = UNKNOWN_ID, .tid = UNKNOWN_ID, .cpu = UNKNOWN_ID,
		.stamp.serial = ++recording->records_read,
	};
	const struct handler *handler;

	if (record->type >= ARRAY_SIZE(handlers) || !handlers[record->type].handle)
		return true;

	handler = &handlers[record->type];
	if ((record->type >= RECORD_HEADER_ATTR || take_sample_id(recording, &sideband)) &&
	    sideband.size >= handler->least_size && handler->handle(recording, &sideband))
		return true;

	diag_error(record->offset, "damaged: a malformed %s record", handler->name);
	return false;
}

void sideband_finish(struct recording *recording)
{
	struct mapped_file *kernel = recording->files.kernel;

	/* perf's map of the kernel leaves out its data and some code. This lies under all. */
	if (kernel)
		maps_add(&recording->maps, KERNEL_PID, (struct map){
			.span = { UPPER_HALF, UINT64_MAX },
			.file_offset = UPPER_HALF - kernel->base,
			.file = kernel,
		});

	tasks_finish(&recording->tasks);
	files_finish(&recording->files);
	maps_finish(&recording->maps);
	maps_finish(&recording->shared_data);
}
