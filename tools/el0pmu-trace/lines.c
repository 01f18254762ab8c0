// SPDX-License-Identifier: MIT
/*
 * libdw finds the scopes of an address by walking its whole compilation unit,
 * and the unit by a section that clang leaves out. So this indexes the units
 * of a file, and the scopes of each unit that is hit.
 */
#include <dwarf.h>

#include "lines.h"
#include "objects.h"
#include "spans.h"

/* Only a damaged file nests deeper, and would overflow the stack. */
#define MAX_DEPTH 1000

struct name {
	const char *text;
	u32 number;
};

/* A function, or a call that was inlined into its @parent. */
struct scope {
	Dwarf_Die die;
	struct scope *parent;
	const struct name *function;	/* set on first use */
	const struct frame *caller;	/* likewise */
};

/* The scopes or the units, with one entry for each of their ranges. */
struct ranges {
	struct array list;
	struct span_index index;
};

struct range {
	struct span span;
	void *owner;
};

struct unit {
	Dwarf_Die die;
	Dwarf_Die split_die;		/* the same, unless the unit is in a .dwo file */
	const char *folder;
	struct ranges scopes;
};

struct resolver {
	struct search *search;
	struct table names;
	struct table frames;
};

static const struct name no_name;

static const struct name *function_name(struct resolver *resolver, const char *text)
{
	struct name *name;

	if (!text)
		return &no_name;
	name = table_get(&resolver->names, 0, hash_string(text), sizeof(*name));
	if (!name->text)
		*name = (struct name){ demangle(pool_strdup(text)), resolver->names.count };
	return name;
}

static const struct name *source_name(struct resolver *resolver, const struct unit *unit,
				      const char *path)
{
	const char *folder;
	struct name *name;

	if (!path)
		return &no_name;
	/* libdw adds the folder only to the files that lie directly in it. */
	folder = *path == '/' || !unit->folder || starts_with(path, unit->folder) ? "" :
										     unit->folder;
	name = table_get(&resolver->names, hash_string(folder), hash_string(path), sizeof(*name));
	if (!name->text)
		*name = (struct name){
			pool_printf("%s%s%s", folder, *folder ? "/" : "", path),
			resolver->names.count,
		};
	return name;
}

static const struct frame *get_frame(struct resolver *resolver, const struct name *function,
				     const struct name *source, u32 line,
				     const struct frame *caller)
{
	struct frame *frame = table_get(&resolver->frames,
					(u64)function->number << 32 | source->number,
					(u64)line << 32 | (caller ? caller->number : 0),
					sizeof(*frame));

	if (!frame->number)
		*frame = (struct frame){
			function->text, source->text, line, resolver->frames.count, caller,
		};
	return frame;
}

static const char *string_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned int name, Dwarf_Word otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word value;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? otherwise : value;
}

static void add_ranges(struct ranges *ranges, Dwarf_Die *die, void *owner)
{
	struct range range = { .owner = owner };
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		range.span = (struct span){ start, end };
		/* The linker puts the code that it discards at 0. */
		if (start)
			ARRAY_APPEND(&ranges->list, range);
	}
}

static void index_ranges(struct ranges *ranges)
{
	ranges->index = span_index_build(ranges->list.items, ranges->list.count,
					 sizeof(struct range));
}

static void *owner_at(const struct ranges *ranges, u64 address)
{
	const size_t top = span_index_find(&ranges->index, address, ranges->list.count).top;

	return top == NO_SPAN ? NULL : ((const struct range *)ranges->list.items)[top].owner;
}

/* Parents come first, so the innermost scope of an address ends up on top. */
static void add_scopes(struct unit *unit, Dwarf_Die *container, struct scope *parent, int depth)
{
	Dwarf_Die die;

	for (int end = depth > MAX_DEPTH || dwarf_child(container, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		const int tag = dwarf_tag(&die);
		struct scope *scope = parent;

		if ((tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
		    (dwarf_hasattr(&die, DW_AT_low_pc) || dwarf_hasattr(&die, DW_AT_ranges))) {
			scope = pool_alloc(sizeof(*scope));
			scope->die = die;
			scope->parent = tag == DW_TAG_subprogram ? NULL : parent;
			add_ranges(&unit->scopes, &die, scope);
		}
		add_scopes(unit, &die, scope, depth + 1);
	}
}

static void describe_scope(struct resolver *resolver, struct unit *unit, struct scope *scope)
{
	Dwarf_Die *die = &scope->die;
	const char *source = NULL;
	Dwarf_Files *sources;
	size_t count;

	if (scope->function)
		return;
	scope->function = function_name(resolver, string_attribute(die, DW_AT_linkage_name) ?:
					string_attribute(die, DW_AT_MIPS_linkage_name) ?:
					string_attribute(die, DW_AT_name));
	if (!scope->parent)
		return;

	describe_scope(resolver, unit, scope->parent);
	if (!dwarf_getsrcfiles(&unit->die, &sources, &count))
		source = dwarf_filesrc(sources, number_attribute(die, DW_AT_call_file, count), NULL,
				       NULL);
	scope->caller = get_frame(resolver, scope->parent->function,
				  source_name(resolver, unit, source),
				  number_attribute(die, DW_AT_call_line, 0), scope->parent->caller);
}

static const struct frame *frame_at(struct resolver *resolver, struct unit *unit,
				    const struct place *place, u64 address)
{
	Dwarf_Line *line = dwarf_getsrc_die(&unit->die, address);
	struct scope *scope, outermost = {};
	struct symbol *symbol;
	int number = 0;

	if (!line)
		return NULL;
	if (!unit->scopes.index.edges.count) {
		add_scopes(unit, &unit->split_die, NULL, 0);
		index_ranges(&unit->scopes);
	}

	scope = owner_at(&unit->scopes, address);
	if (scope) {
		describe_scope(resolver, unit, scope);
	} else {
		/* Assembly has lines, but no functions. */
		symbol = symbols_find_function(resolver->search, place->file, place->offset).symbol;
		outermost.function = function_name(resolver, symbol ? symbol_name(symbol) : NULL);
		scope = &outermost;
	}
	dwarf_lineno(line, &number);
	return get_frame(resolver, scope->function,
			 source_name(resolver, unit, dwarf_linesrc(line, NULL, NULL)), number,
			 scope->caller);
}

static struct ranges index_units(Dwarf *dwarf)
{
	struct ranges units = {};
	Dwarf_Die die, split_die;
	Dwarf_CU *next = NULL;
	u8 type;

	while (dwarf && !dwarf_get_units(dwarf, next, &next, NULL, &type, &die, &split_die)) {
		struct unit *unit;

		if (type != DW_UT_compile && type != DW_UT_skeleton)
			continue;
		unit = pool_alloc(sizeof(*unit));
		unit->die = die;
		unit->split_die = type == DW_UT_skeleton && split_die.addr ? split_die : die;
		unit->folder = string_attribute(&die, DW_AT_comp_dir);
		add_ranges(&units, &die, unit);
	}
	index_ranges(&units);
	return units;
}

/* The @count places are in one file, and in order. */
static void resolve_in_file(struct resolver *resolver, struct place **places, size_t count)
{
	struct mapped_file *file = places[0]->file;
	struct object object = {};
	struct ranges units = {};
	Dwarf_Addr bias = 0;
	const char *why_not;

	for (size_t i = 0; i < count; i++) {
		struct unit *unit;
		u64 address;

		if (i && places[i]->offset == places[i - 1]->offset) {
			places[i]->frame = places[i - 1]->frame;
			continue;
		}
		if (!symbols_elf_address(resolver->search, file, places[i]->offset, &address))
			continue;
		if (!object.dwfl) {
			if (!object_open(&object, resolver->search, file, &why_not))
				return;
			units = index_units(dwfl_module_getdwarf(object.module, &bias));
		}
		unit = owner_at(&units, address - bias);
		if (unit)
			places[i]->frame = frame_at(resolver, unit, places[i], address - bias);
	}
	object_close(&object);
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = *(struct place *const *)left, *b = *(struct place *const *)right;

	return COMPARE((uintptr_t)a->file, (uintptr_t)b->file) ?: COMPARE(a->offset, b->offset);
}

/* One file is open at a time, since a recording can name more than may be open. */
void lines_resolve(struct search *search, struct array *places)
{
	struct resolver resolver = { search };
	struct place **all = places->items;

	array_sort(places, sizeof(*all), compare_places);
	for (size_t start = 0, end = 0; start < places->count; start = end) {
		while (end < places->count && all[end]->file == all[start]->file)
			end++;
		if (all[start]->file)
			resolve_in_file(&resolver, all + start, end - start);
	}
}

const char *place_function(const struct place *place, struct symbol *symbol)
{
	if (place->frame && place->frame->function)
		return place->frame->function;
	return symbol ? symbol_name(symbol) : NULL;
}

const char *frame_describe(const struct frame *frame, bool brief)
{
	const char *source = frame->source ?: "?";

	return pool_printf("%s (%s:%s)", frame->function ?: "?", brief ? basename(source) : source,
			   frame->line ? pool_printf("%" PRIu32, frame->line) : "?");
}
