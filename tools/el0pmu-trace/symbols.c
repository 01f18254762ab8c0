// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "objects.h"
#include "symbol-table.h"
#include "symbols.h"

/* How many stretches of older maps may lie between a file's code and its data. */
#define MAX_STEPS_TO_CODE 16

/* From libiberty, whose header each distribution puts somewhere else. It knows Rust too. */
char *cplus_demangle(const char *name, int options);
#define DMGL_PARAMS	1
#define DMGL_ANSI	2

const char *demangle(const char *name)
{
	/* What follows is a version, or "plt". */
	const char *suffix = strchrnul(name, '@');
	char *plain;

	if (!starts_with(name, "_Z") && !starts_with(name, "_R"))
		return name;

	plain = cplus_demangle(pool_strndup(name, suffix - name), DMGL_PARAMS | DMGL_ANSI);
	if (plain)
		name = pool_printf("%s%s", plain, suffix);
	free(plain);
	return name;
}

const char *symbol_name(struct symbol *symbol)
{
	if (!symbol->demangled)
		symbol->name = demangle(symbol->name);
	symbol->demangled = true;
	return symbol->name;
}

const char *symbol_describe(struct symbol_hit hit)
{
	if (!hit.symbol)
		return NULL;
	return pool_printf("%s+0x%" PRIx64, symbol_name(hit.symbol), hit.offset);
}

static FILE *open_list(const char *path, const char **why_not)
{
	const int fd = search_open(path, why_not);

	return fd < 0 ? NULL : must_have(fdopen(fd, "r"));
}

static struct symbols *kallsyms_of(struct search *search)
{
	const char *why_not = NULL;
	struct array paths;

	if (search->kallsyms)
		return search->kallsyms;

	search->kallsyms = pool_alloc(sizeof(*search->kallsyms));
	paths = search_for_kallsyms(search);
	for (size_t i = 0; i < paths.count && !search->kallsyms->sorted.count; i++) {
		const char *path = ((const char **)paths.items)[i];
		FILE *list = open_list(path, &why_not);

		if (!list)
			continue;
		*search->kallsyms = (struct symbols){};
		symbols_read_kallsyms(search->kallsyms, list, search->files->kernel);
		fclose(list);
		why_not = pool_printf("%s does not show the kernel's addresses", path);
	}
	search->kallsyms->why_none = search->kallsyms->sorted.count ? NULL : why_not;
	return search->kallsyms;
}

static void load_elf(struct symbols *symbols, struct search *search, const struct mapped_file *file)
{
	struct object object;

	if (object_open(&object, search, file, &symbols->why_none)) {
		symbols->why_none = NULL;
		symbols_read_elf(symbols, &object, file);
		object_close(&object);
	} else if (!symbols->why_none && *file->path == '/') {
		symbols->why_none = pool_printf("%s%s is not here; see --symfs",
						search->paths->root, file->path);
	} else if (!symbols->why_none && file->kind != FILE_KERNEL) {
		symbols->why_none = pool_printf("%s is not in perf's build-ID cache; see --buildid-dir",
						file->path);
	}
}

static void load_kernel(struct symbols *symbols, struct search *search,
			const struct mapped_file *file)
{
	const char *why_no_image = NULL;

	if (search->paths->vmlinux || !search->paths->kallsyms) {
		load_elf(symbols, search, file);
		if (symbols->sorted.count && symbols->segments.count)
			return;
		why_no_image = symbols->why_none;
	}
	*symbols = *kallsyms_of(search);
	if (!symbols->sorted.count)
		symbols->why_none = why_no_image ?: symbols->why_none ?:
			"the kernel's symbols are not here; see --vmlinux and --kallsyms";
}

static void load_perf_map(struct symbols *symbols, const struct search *search, const char *path)
{
	const char *rooted = pool_printf("%s%s", search->paths->root, path);
	FILE *list = open_list(rooted, &symbols->why_none) ?: open_list(path, &symbols->why_none);

	if (list) {
		symbols->why_none = NULL;
		symbols_read_perf_map(symbols, list);
		fclose(list);
	} else if (!symbols->why_none) {
		symbols->why_none = pool_printf("they ran in anonymous memory, and %s is not here to name it",
						path);
	}
}

static struct symbols *symbols_of(struct search *search, struct mapped_file *file)
{
	struct symbols *symbols = file->symbols;

	if (symbols)
		return symbols;

	symbols = pool_alloc(sizeof(*symbols));
	if (file->kind == FILE_KERNEL) {
		load_kernel(symbols, search, file);
	} else if (file->kind == FILE_JIT) {
		load_perf_map(symbols, search, file->path);
	} else if (file->kind == FILE_ONE_FUNCTION) {
		symbol_table_set_base(symbols, 0);
		ARRAY_APPEND(&symbols->sorted, ((struct symbol){
			.end = UINT64_MAX, .name = file->path, .is_code = true,
		}));
	} else {
		load_elf(symbols, search, file);
	}
	return file->symbols = symbols;
}

static bool address_of(const struct symbols *symbols, u64 offset, u64 *address)
{
	const struct segment *segments = symbols->segments.items;

	for (size_t i = 0; i < symbols->segments.count; i++) {
		*address = segments[i].address + offset - segments[i].offset;
		if (offset - segments[i].offset < segments[i].size)
			return true;
	}
	return false;
}

bool symbols_elf_address(struct search *search, struct mapped_file *file, u64 offset, u64 *address)
{
	struct symbols *symbols = symbols_of(search, file);

	return symbols->from_elf && address_of(symbols, offset, address);
}

static struct symbol_hit find(struct symbols *symbols, u64 address)
{
	struct symbol *symbol = symbol_table_find(symbols, address);

	return (struct symbol_hit){ symbol, symbol ? address - symbol->entry : 0 };
}

static struct symbol_hit find_in_modules(struct search *search, u64 address)
{
	struct symbols *kallsyms = kallsyms_of(search);

	return kallsyms->has_modules ? find(kallsyms, address) : (struct symbol_hit){};
}

struct symbol_hit symbols_find_function(struct search *search, struct mapped_file *file,
					u64 offset)
{
	struct symbols *symbols = symbols_of(search, file);
	struct symbol_hit hit = {};
	u64 address;

	if (address_of(symbols, offset, &address))
		hit = find(symbols, address);
	if (!hit.symbol && file->kind == FILE_MODULE)
		hit = find_in_modules(search, file->base + offset);
	return hit;
}

const char *symbols_why_none(const struct mapped_file *file)
{
	return file->symbols->why_none ?:
	       pool_printf("no symbol of %s covers their addresses%s", file->path,
			   file->kind != FILE_USER ? "" :
			   "; if it is stripped, install its debug file");
}

/* A file is loaded in one piece, so the map of its code also places its data. */
static struct symbol_hit find_beside(struct search *search, const struct map_answer *code,
				     u64 address)
{
	struct symbols *symbols;
	const struct segment *segment;
	struct symbol_hit hit = {};

	if (code->file->kind == FILE_MODULE) {
		hit = find_in_modules(search, address);
	} else {
		symbols = symbols_of(search, code->file);
		segment = symbols->segments.items;
		if (segment)
			hit = find(symbols,
				   address - code->bias - segment->offset + segment->address);
	}
	return hit.symbol && !hit.symbol->is_code ? hit : (struct symbol_hit){};
}

/* perf records no map of .bss that names its file, and by default none of data at all. */
struct symbol_hit symbols_find_variable(struct search *search, const struct maps *maps, s32 pid,
					u64 address, u64 time)
{
	struct symbol_hit hit = {};

	/* Data mostly follows the code, but some linkers put constants before it. */
	for (int upwards = 0; upwards < 2 && !hit.symbol; upwards++) {
		u64 at = address;

		for (int step = 0; step < MAX_STEPS_TO_CODE; step++) {
			const struct map_answer map = maps_search(maps, pid, at, time);

			if (map.file && map.file->kind != FILE_JIT) {
				hit = find_beside(search, &map, address);
				break;
			}
			at = upwards ? map.addresses.last + 1 : map.addresses.first - 1;
		}
	}
	return hit;
}
