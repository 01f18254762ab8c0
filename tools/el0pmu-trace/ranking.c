// SPDX-License-Identifier: MIT
#include "ranking.h"

void ranking_finish(struct ranking *ranking)
{
	array_sort(&ranking->items, ranking->item_size, ranking->compare);
	ranking->items.count = MIN(ranking->items.count, ranking->wanted ?: SIZE_MAX);
}

void ranking_offer(struct ranking *ranking, const void *item)
{
	const size_t size = ranking->item_size;

	if (ranking->trimmed &&
	    ranking->compare(item, (char *)ranking->items.items + (ranking->wanted - 1) * size) > 0)
		return;
	memcpy(array_push(&ranking->items, size), item, size);
	if (ranking->wanted && ranking->items.count / 2 == ranking->wanted) {
		ranking_finish(ranking);
		ranking->trimmed = true;
	}
}
