// SPDX-License-Identifier: MIT
/*
 * libdwfl chooses the best symbol table: the file's own, its debug file's, the
 * compressed one or the dynamic one. It searches them in linear time, though,
 * so we sort a copy, which also lets the file be closed.
 */
#include "objects.h"
#include "symbol-table.h"

/* The instructions that start a PLT entry, and the bits that do not vary in them. */
#define BTI_C		0xd503245f
#define ADRP_X16	0x90000010
#define ADRP_MASK	0x9f00001f
#define LDR_X17_X16	0xf9400211
#define LDR_MASK	0xffc003ff

static void read_segments(struct symbols *symbols, const struct object *object)
{
	GElf_Phdr header;
	u64 end = 0;

	for (int i = 0; gelf_getphdr(object->elf, i, &header); i++) {
		struct segment segment = { header.p_offset, header.p_memsz, header.p_vaddr };

		if (header.p_type != PT_LOAD)
			continue;
		/* A debug file has lost the offsets. Linkers take the first that is aligned. */
		if (header.p_flags & PF_X && header.p_filesz < header.p_memsz && header.p_align)
			segment.offset = end + (header.p_vaddr - end) % header.p_align;
		end = segment.offset + segment.size;
		if (header.p_flags & PF_X)
			ARRAY_APPEND(&symbols->segments, segment);
	}
}

/* A module's map starts with its .text. Only the kernel knows where the rest went. */
static void read_module_text(struct symbols *symbols, const struct object *object)
{
	GElf_Shdr text;

	if (object_section(object, ".text", &text))
		ARRAY_APPEND(&symbols->segments,
			     ((struct segment){ 0, text.sh_size, text.sh_addr }));
}

static void add_symbol(struct symbols *symbols, const char *name, const GElf_Sym *entry,
		       u64 address, Elf_Scn *section)
{
	const int type = GELF_ST_TYPE(entry->st_info), binding = GELF_ST_BIND(entry->st_info);
	struct symbol symbol = { .start = address, .entry = address, .sized = entry->st_size };
	GElf_Shdr header;

	/* "$x" and "$d" only mark where code and data start. */
	if (!*name || *name == '$' || type == STT_SECTION || type == STT_TLS ||
	    !gelf_getshdr(section, &header))
		return;
	/* Functions in assembly often lack a type and a size. */
	symbol.is_code = header.sh_flags & SHF_EXECINSTR;
	if (!symbol.is_code && !(symbol.sized && header.sh_flags & SHF_ALLOC))
		return;

	symbol.end = symbol.sized ? address + entry->st_size : header.sh_addr + header.sh_size;
	symbol.strength = binding == STB_WEAK ? 0 : binding == STB_LOCAL ? 1 : 2;
	symbol.name = pool_strdup(name);
	ARRAY_APPEND(&symbols->sorted, symbol);
}

/* Names each slot of the GOT that a PLT entry may jump through. */
static void read_slots(struct table *slots, struct symbols *symbols,
		       const struct object *object)
{
	GElf_Shdr header, linked = {};
	Elf_Scn *section = object_section(object, ".rela.plt", &header), *names;
	Elf_Data *relocations = elf_getdata(section, NULL);
	GElf_Rela relocation;

	if (!relocations)
		return;
	names = elf_getscn(object->elf, header.sh_link);
	gelf_getshdr(names, &linked);

	for (int i = 0; gelf_getrela(relocations, i, &relocation); i++) {
		const char **name = table_get(slots, 0, relocation.r_offset, sizeof(*name));
		const struct symbol *resolver;
		GElf_Sym target;

		if (GELF_R_TYPE(relocation.r_info) == R_AARCH64_IRELATIVE) {
			resolver = symbol_table_find(symbols, relocation.r_addend);
			*name = resolver ? resolver->name : NULL;
		} else if (gelf_getsym(elf_getdata(names, NULL), GELF_R_SYM(relocation.r_info),
				       &target)) {
			*name = elf_strptr(object->elf, linked.sh_link, target.st_name);
		}
	}
}

/* The slot that the two instructions at @address load, or 0. */
static u64 slot_loaded_by(const u8 *code, u64 address)
{
	const u32 adrp = load32(code), ldr = load32(code + 4);
	const s32 pages = (s32)((adrp >> 5 << 2 | (adrp >> 29 & 3)) << 11) >> 11;

	if ((adrp & ADRP_MASK) != ADRP_X16 || (ldr & LDR_MASK) != LDR_X17_X16)
		return 0;
	return (address & ~UINT64_C(0xfff)) + ((u64)pages << 12) + 8 * (ldr >> 10 & 0xfff);
}

/* Entries differ in size, with BTI and PAC, so each is known by the slot that it uses. */
static void read_plt(struct symbols *symbols, const struct object *object)
{
	GElf_Shdr header;
	Elf_Scn *section = object_section(object, ".plt", &header);
	const Elf_Data *data = elf_getdata(section, NULL);
	struct symbol symbol = { .name = ".plt", .is_code = true };
	struct table slots = {};

	if (!data)
		return;
	read_slots(&slots, symbols, object);
	symbol.start = header.sh_addr;
	symbol.entry = header.sh_addr;
	symbol.end = header.sh_addr + header.sh_size;
	ARRAY_APPEND(&symbols->sorted, symbol);

	symbol.strength = 1;
	for (size_t at = 0; data->d_buf && at + 8 <= data->d_size; at += 4) {
		const u8 *code = (const u8 *)data->d_buf + at;
		const u64 slot = slot_loaded_by(code, header.sh_addr + at);
		const char **name = table_find(&slots, 0, slot);

		if (!name || !*name)
			continue;
		symbol.start = header.sh_addr + at - (at && load32(code - 4) == BTI_C ? 4 : 0);
		symbol.entry = symbol.start;
		symbol.name = pool_printf("%s@plt", *name);
		ARRAY_APPEND(&symbols->sorted, symbol);
	}
	symbol_table_sort(symbols);
}

void symbols_read_elf(struct symbols *symbols, const struct object *object,
		      const struct mapped_file *file)
{
	const int count = dwfl_module_getsymtab(object->module);

	symbols->from_elf = true;
	for (int i = 1; i < count; i++) {
		GElf_Addr address;
		GElf_Word section;
		GElf_Sym entry;
		Elf *elf;
		const char *name = dwfl_module_getsym_info(object->module, i, &entry, &address,
							   &section, &elf, NULL);

		if (!name)
			continue;
		if (file->kind == FILE_KERNEL && file->base && !strcmp(name, file->base_symbol))
			symbol_table_set_base(symbols, address);
		add_symbol(symbols, name, &entry, address, elf_getscn(elf, section));
	}
	symbol_table_sort(symbols);

	if (file->kind == FILE_USER) {
		read_segments(symbols, object);
		read_plt(symbols, object);
	} else if (file->kind == FILE_MODULE) {
		read_module_text(symbols, object);
	} else if (!file->base) {
		symbol_table_set_base(symbols, 0);
	}
}
