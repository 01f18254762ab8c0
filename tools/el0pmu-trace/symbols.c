// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "diag.h"
#include "symbols.h"
#include "text.h"

/* From the C++ runtime, which OpenCSD needs anyway. */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

struct symbol {
	u64 start;
	u64 end;		/* of its section, if it has no size */
	const char *name;
	bool sized;
	bool global;
};

struct symbols {
	struct array segments;	/* GElf_Phdr */
	struct array sorted;	/* struct symbol */
	u64 base;		/* the address of the kernel's base symbol */
};

static struct build_id read_build_id(Elf *elf, size_t *size)
{
	struct build_id id = {};
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	*size = 0;
	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		Elf_Data *data = header.sh_type == SHT_NOTE ? elf_getdata(section, NULL) : NULL;
		size_t at = 0, name, value;
		GElf_Nhdr note;

		while (data && (at = gelf_getnote(data, at, &note, &name, &value))) {
			const char *bytes = data->d_buf;

			if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof("GNU") &&
			    !memcmp(bytes + name, "GNU", sizeof("GNU"))) {
				*size = MIN(note.n_descsz, sizeof(id.bytes));
				memcpy(id.bytes, bytes + value, *size);
			}
		}
	}
	return id;
}

/*
 * Opens @path if it can be the file that was recorded. On another host, the
 * same path often holds another build, whose symbols would be wrong.
 */
static Elf *open_elf(const char *path, const struct build_id *wanted, const char **why_not)
{
	struct build_id found;
	struct stat status;
	GElf_Ehdr header;
	size_t size;
	Elf *elf;
	int fd;

	/* Merely opening a device or a FIFO can block or have an effect. */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return NULL;
	fd = open(path, O_RDONLY);
	if (fd < 0) {
		*why_not = pool_printf("%s cannot be read: %m", path);
		return NULL;
	}
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	elf_cntl(elf, ELF_C_FDREAD);
	close(fd);

	found = read_build_id(elf, &size);
	if (!gelf_getehdr(elf, &header) || header.e_machine != EM_AARCH64)
		*why_not = pool_printf("%s is not an arm64 ELF file", path);
	else if (wanted && memcmp(&found, wanted, sizeof(found)))
		*why_not = pool_printf("%s has another build ID", path);
	else
		return elf;
	elf_end(elf);
	return NULL;
}

/* The path of a file in a tree that is indexed by build ID. */
static const char *build_id_path(const char *root, const char *tree, const struct build_id *id,
				 size_t size, const char *suffix)
{
	char hex[2 * sizeof(id->bytes) + 1] = "";

	put_hex_bytes(hex, id->bytes, size);
	return pool_printf("%s/%s/.build-id/%.2s/%s%s", root, tree, hex, hex + 2, suffix);
}

static void read_segments(struct symbols *symbols, Elf *elf)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD)
			memcpy(array_push(&symbols->segments, sizeof(segment)), &segment,
			       sizeof(segment));
	}
}

static void add_symbol(struct symbols *symbols, Elf *elf, const GElf_Sym *entry, const char *name)
{
	int type = GELF_ST_TYPE(entry->st_info);
	struct symbol *symbol;
	GElf_Shdr section;

	/* Functions in assembly often lack a type and a size. "$x" only marks code. */
	if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
	    !*name || *name == '$' || !gelf_getshdr(elf_getscn(elf, entry->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR))
		return;

	symbol = array_push(&symbols->sorted, sizeof(*symbol));
	symbol->start = entry->st_value;
	symbol->sized = entry->st_size;
	symbol->end = symbol->sized ? symbol->start + entry->st_size :
				      section.sh_addr + section.sh_size;
	symbol->global = GELF_ST_BIND(entry->st_info) != STB_LOCAL;
	symbol->name = pool_strndup(name, strlen(name));
}

/* Returns whether @elf has a table of this @type. */
static bool read_symbols(struct symbols *symbols, Elf *elf, u32 type, const char *base_symbol)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	GElf_Sym entry;

	while ((section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header)) {
		Elf_Data *data = header.sh_type == type ? elf_getdata(section, NULL) : NULL;

		for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
			const char *name = elf_strptr(elf, header.sh_link, entry.st_name) ?: "";

			if (base_symbol && !strcmp(name, base_symbol))
				symbols->base = entry.st_value;
			add_symbol(symbols, elf, &entry, name);
		}
		if (data)
			return true;
	}
	return false;
}

/* By address, and among aliases the best name first. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return b->sized - a->sized ?: b->global - a->global ?:
	       (int)strspn(a->name, "_") - (int)strspn(b->name, "_") ?: strcmp(a->name, b->name);
}

/* Sorts, and drops aliases and the labels inside functions. */
static void sort_symbols(struct array *sorted)
{
	struct symbol *all = sorted->items;
	size_t kept = 1;

	if (!sorted->count)
		return;
	qsort(all, sorted->count, sizeof(*all), compare_symbols);
	for (size_t i = 1; i < sorted->count; i++) {
		const struct symbol *last = &all[kept - 1];

		if (all[i].start != last->start && !(last->sized && all[i].start < last->end))
			all[kept++] = all[i];
	}
	sorted->count = kept;
}

static void load(struct symbols *symbols, const struct symbol_paths *paths,
		 const struct mapped_file *file, const struct build_id *wanted)
{
	const char *why_not = NULL, *home = getenv("HOME");
	Elf *elf = NULL, *debug;
	struct build_id id;
	size_t size;

	elf_version(EV_CURRENT);
	if (file->base_symbol && paths->vmlinux)
		elf = open_elf(paths->vmlinux, wanted, &why_not);
	else if (*file->path == '/')
		elf = open_elf(pool_printf("%s%s", paths->root, file->path), wanted, &why_not);
	/* perf record and perf archive keep copies there. */
	if (!elf && wanted && home)
		elf = open_elf(build_id_path(home, ".debug", wanted, sizeof(*wanted), "/elf"),
			       wanted, &why_not);
	if (!elf) {
		if (why_not)
			diag_note("no symbols: %s", why_not);
		else if (file->base_symbol)
			diag_note("no symbols for the kernel: name its ELF image with --vmlinux");
		else if (*file->path == '/')
			diag_note("no symbols: %s%s is not here; see --symfs", paths->root,
				  file->path);
		return;
	}

	read_segments(symbols, elf);
	if (!read_symbols(symbols, elf, SHT_SYMTAB, file->base_symbol)) {
		id = read_build_id(elf, &size);
		debug = open_elf(build_id_path(paths->root, "usr/lib/debug", &id, size, ".debug"),
				 &id, &why_not);
		if (!read_symbols(symbols, debug, SHT_SYMTAB, file->base_symbol))
			read_symbols(symbols, elf, SHT_DYNSYM, file->base_symbol);
		elf_end(debug);
	}
	elf_end(elf);
	sort_symbols(&symbols->sorted);
}

static bool address_of(const struct mapped_file *file, u64 offset, u64 *address)
{
	const GElf_Phdr *segments = file->symbols->segments.items;

	if (file->base_symbol) {
		*address = file->symbols->base + offset;
		return file->symbols->base;
	}
	for (size_t i = 0; i < file->symbols->segments.count; i++) {
		if (offset - segments[i].p_offset < segments[i].p_filesz) {
			*address = segments[i].p_vaddr + offset - segments[i].p_offset;
			return true;
		}
	}
	return false;
}

const char *symbols_describe(const struct symbol_paths *paths, struct mapped_file *file, u64 offset)
{
	const struct symbol *symbol;
	char *demangled = NULL;
	const char *text;
	u64 address;

	if (!file->symbols) {
		file->symbols = pool_alloc(sizeof(*file->symbols));
		load(file->symbols, paths, file,
		     build_id_known(&file->build_id) ? &file->build_id : NULL);
	}
	if (!address_of(file, offset, &address))
		return NULL;
	symbol = array_floor(&file->symbols->sorted, sizeof(*symbol), address);
	if (!symbol || address >= symbol->end)
		return NULL;

	if (!strncmp(symbol->name, "_Z", 2))
		demangled = __cxa_demangle(symbol->name, NULL, NULL, NULL);
	text = pool_printf("%s+0x%" PRIx64, demangled ?: symbol->name, address - symbol->start);
	free(demangled);
	return text;
}
