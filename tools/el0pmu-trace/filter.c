// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdlib.h>

#include "filter.h"
#include "spe-names.h"

static bool parse_id(char **text, u64 *id)
{
	if (!isdigit((u8)**text))
		return false;
	*id = strtoull(*text, text, 10);
	return *id <= INT32_MAX;
}

bool filter_parse_ids(struct array *ids, const char *list)
{
	for (char *rest = pool_strdup(list), *item; (item = strsep(&rest, ","));) {
		struct bounds range;

		if (!parse_id(&item, &range.first))
			return false;
		range.last = range.first;
		if (*item == '-') {
			item++;
			if (!parse_id(&item, &range.last))
				return false;
		}
		if (*item || range.last < range.first)
			return false;
		ARRAY_APPEND(ids, range);
	}
	return true;
}

bool filter_parse_operations(u32 *operations, const char *list)
{
	for (char *rest = pool_strdup(list), *item; (item = strsep(&rest, ","));) {
		enum spe_operation operation = 0;

		while (strcmp(item, spe_operation_names[operation].text)) {
			if (++operation == SPE_OPERATION_RESERVED)
				return false;
		}
		*operations |= BIT(operation);
	}
	return true;
}

bool filter_has_id(const struct array *ids, s32 id)
{
	const struct bounds *ranges = ids->items;

	for (size_t i = 0; i < ids->count; i++) {
		if (within(ranges[i], id))
			return true;
	}
	return !ids->count;
}
