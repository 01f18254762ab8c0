/* SPDX-License-Identifier: MIT */
/* Words for what SPE packets encode. They are safe as they are in CSV and JSON. */
#ifndef TRACE_SPE_NAMES_H
#define TRACE_SPE_NAMES_H

#include "spe-record.h"
#include "text.h"

/* Room for the names of all events at once, and more than any other list needs. */
#define SPE_NAMES_SIZE 512

enum spe_operation {
	SPE_OPERATION_LOAD,
	SPE_OPERATION_STORE,
	SPE_OPERATION_BRANCH,
	SPE_OPERATION_OTHER,
	SPE_OPERATION_RESERVED,
	SPE_OPERATION_NONE,	/* the record has no such packet */
	SPE_OPERATIONS
};

extern const struct word spe_operation_names[SPE_OPERATION_NONE];

static inline enum spe_operation spe_operation(unsigned int class, u8 subclass)
{
	static const u8 operations[4][2] = {
		[SPE_CLASS_OTHER] = { SPE_OPERATION_OTHER, SPE_OPERATION_OTHER },
		[SPE_CLASS_MEMORY] = { SPE_OPERATION_LOAD, SPE_OPERATION_STORE },
		[SPE_CLASS_BRANCH] = { SPE_OPERATION_BRANCH, SPE_OPERATION_BRANCH },
		{ SPE_OPERATION_RESERVED, SPE_OPERATION_RESERVED },
	};

	return operations[class][subclass & 1];
}

static inline enum spe_operation spe_operation_of(const struct spe_record *record)
{
	if (!spe_has(record, SPE_OPERATION))
		return SPE_OPERATION_NONE;
	return spe_operation(record->index[SPE_OPERATION], record->payload[SPE_OPERATION]);
}

/* Whether a load or store writes. An atomic one does, even if it counts as a load. */
bool spe_writes(u8 subclass);

/* These write words with spaces between, or nothing. */
char *spe_put_operation_details(char *out, unsigned int class, u8 subclass);
char *spe_put_events(char *out, u64 events);

/* Where a load's data came from. Each CPU has its own codes; NULL if not known. */
const char *spe_source_name(u64 midr, u64 source);
bool spe_knows_sources(u64 midr);

/* The same, in terms that hold for any CPU. */
enum spe_level {
	SPE_LEVEL_L1D,
	SPE_LEVEL_L2,
	SPE_LEVEL_PEER,		/* the cache of another core */
	SPE_LEVEL_LLC,
	SPE_LEVEL_REMOTE,	/* another socket */
	SPE_LEVEL_DRAM,
	SPE_LEVEL_UNKNOWN,
	SPE_LEVELS
};

enum spe_level spe_level_of(const struct spe_record *load, u64 midr);

#endif
