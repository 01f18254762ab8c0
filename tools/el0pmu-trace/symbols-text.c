// SPDX-License-Identifier: MIT
/* Symbols that come as lines of text: the kernel's, and a JIT compiler's. */
#include <ctype.h>
#include <stdlib.h>

#include "spans.h"
#include "symbol-table.h"

#define PAGE_BYTES 4096

/* A line of kallsyms is "ADDRESS TYPE NAME", and for a module then "\t[MODULE]". */
struct kallsyms_line {
	u64 address;
	u64 module;		/* a hash of its name */
	const char *name;
	char type;
};

struct jit_line {
	struct span span;
	const char *name;
};

static int compare_addresses(const void *a, const void *b)
{
	return COMPARE(*(const u64 *)a, *(const u64 *)b);
}

static struct array read_kallsyms_lines(FILE *list)
{
	struct array lines = {};
	char *text = NULL, *rest;
	size_t room = 0;

	while (getline(&text, &room, list) > 0) {
		struct kallsyms_line line = { .address = strtoull(text, &rest, 16) };
		size_t length;

		/* Without the right to see addresses, all are 0. */
		if (!line.address || rest[0] != ' ' || !isalpha((u8)rest[1]) || rest[2] != ' ' ||
		    rest[3] == '$' || toupper(rest[1]) == 'A')
			continue;
		length = strcspn(rest + 3, "\t\r\n");
		line.type = rest[1];
		line.name = pool_strndup(rest + 3, length);
		line.module = rest[3 + length] == '\t' ?
			      hash_bytes(rest + 3 + length, strcspn(rest + 3 + length, "]")) : 0;
		ARRAY_APPEND(&lines, line);
	}
	free(text);
	array_sort(&lines, sizeof(struct kallsyms_line), compare_addresses);
	return lines;
}

void symbols_read_kallsyms(struct symbols *symbols, FILE *list, const struct mapped_file *kernel)
{
	const struct array all = read_kallsyms_lines(list);
	const struct kallsyms_line *lines = all.items;
	const u64 recorded_base = kernel ? kernel->base : 0;
	u64 base = 0, end = 0;

	for (size_t i = 0; recorded_base && !base && i < all.count; i++) {
		if (!lines[i].module && !strcmp(lines[i].name, kernel->base_symbol))
			base = lines[i].address;
	}
	if (recorded_base && !base)
		return;
	symbol_table_set_base(symbols, base);
	symbols->has_modules = base == recorded_base;

	/* A symbol ends where the next starts, and the last of a module with its page. */
	for (size_t i = all.count; i--;) {
		const struct kallsyms_line *line = &lines[i], *next = line + 1;
		const int type = toupper(line->type);

		if (i + 1 == all.count || next->module != line->module)
			end = (line->address | (PAGE_BYTES - 1)) + 1;
		else if (next->address != line->address)
			end = next->address;
		if (line->module && !symbols->has_modules)
			continue;
		ARRAY_APPEND(&symbols->sorted, ((struct symbol){
			.start = line->address, .end = end, .entry = line->address,
			.name = line->name, .is_code = type == 'T' || type == 'W',
			.strength = type == 'W' ? 0 : type != line->type ? 1 : 2,
		}));
	}
	symbol_table_sort(symbols);
}

/* A line is "START SIZE NAME". The name may hold spaces. */
static struct array read_jit_lines(FILE *list)
{
	struct array lines = {};
	char *text = NULL, *rest;
	size_t room = 0;

	while (getline(&text, &room, list) > 0) {
		struct jit_line line = { .span.start = strtoull(text, &rest, 16) };

		line.span.end = line.span.start + strtoull(rest, &rest, 16);
		rest += strspn(rest, " \t");
		line.name = pool_strndup(rest, strcspn(rest, "\r\n"));
		if (*line.name)
			ARRAY_APPEND(&lines, line);
	}
	free(text);
	return lines;
}

/* A compiler reuses its memory, and the list has no times, so the later line wins. */
void symbols_read_perf_map(struct symbols *symbols, FILE *list)
{
	const struct array all = read_jit_lines(list);
	const struct jit_line *lines = all.items;
	const struct span_index index = span_index_build(all.items, all.count, sizeof(*lines));

	symbol_table_set_base(symbols, 0);
	for (struct span_hit hit = {}; hit.last != UINT64_MAX;) {
		struct symbol *last = array_floor(&symbols->sorted, sizeof(*last), UINT64_MAX);

		hit = span_index_find(&index, hit.last + 1, all.count);
		if (hit.top == NO_SPAN)
			continue;
		if (last && last->name == lines[hit.top].name && last->end == hit.first)
			last->end = hit.last + 1;
		else
			ARRAY_APPEND(&symbols->sorted, ((struct symbol){
				.start = hit.first, .end = hit.last + 1,
				.entry = lines[hit.top].span.start,
				.name = lines[hit.top].name, .is_code = true,
			}));
	}
}
