// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "objects.h"

/* Where a kernel module is laid out. To DWARF, address 0 means discarded code. */
#define MODULE_BASE 0x10000

static int find_debug_file(Dwfl_Module *module, void **userdata, const char *name, Dwarf_Addr base,
			   const char *path, const char *debuglink, GElf_Word crc, char **found);

static Dwfl_Callbacks callbacks = {
	.find_debuginfo = find_debug_file,
	.section_address = dwfl_offline_section_address,
};

static struct build_id build_id_of(const struct object *object)
{
	struct build_id id = {};
	const unsigned char *bits;
	GElf_Addr address;
	int size = dwfl_module_build_id(object->module, &bits, &address);

	if (size > 0)
		memcpy(id.bytes, bits, MIN((size_t)size, sizeof(id.bytes)));
	return id;
}

void object_close(struct object *object)
{
	dwfl_end(object->dwfl);
}

static bool is_arm64(struct object *object, const char *path, int fd)
{
	GElf_Ehdr header;
	GElf_Addr bias;

	object->module = dwfl_report_elf(object->dwfl, path, path, fd, object->base, true);
	dwfl_report_end(object->dwfl, NULL, NULL);
	if (!object->module) {
		close(fd);
		return false;
	}
	object->elf = dwfl_module_getelf(object->module, &bias);
	return gelf_getehdr(object->elf, &header) && header.e_machine == EM_AARCH64;
}

/*
 * Opens @path if it can be the file that was recorded. On another host, the
 * same path often holds another build, whose symbols would be wrong.
 */
static bool try_path(struct object *object, const char *path, u64 base,
		     const struct build_id *wanted, const char **why_not)
{
	const int fd = search_open(path, why_not);
	struct build_id found;

	if (fd < 0)
		return false;

	*object = (struct object){ .dwfl = must_have(dwfl_begin(&callbacks)), .base = base };
	if (is_arm64(object, path, fd)) {
		found = build_id_of(object);
		if (!build_id_known(wanted) || !memcmp(&found, wanted, sizeof(found)))
			return true;
		*why_not = pool_printf("%s has another build ID", path);
	} else {
		*why_not = pool_printf("%s is not an arm64 ELF file", path);
	}
	object_close(object);
	return false;
}

Elf_Scn *object_section(const struct object *object, const char *name, GElf_Shdr *header)
{
	Elf_Scn *section = NULL;
	size_t names;

	if (elf_getshdrstrndx(object->elf, &names))
		return NULL;
	while ((section = elf_nextscn(object->elf, section)) && gelf_getshdr(section, header)) {
		if (!strcmp(elf_strptr(object->elf, names, header->sh_name) ?: "", name))
			return section;
	}
	return NULL;
}

/* Another copy of the same build may have kept a section that was stripped from ours. */
static int open_copy_with(const struct object *object, const char *section, char **found)
{
	const struct build_id id = build_id_of(object);
	const char *const *paths = object->candidates.items;
	const char *why_not;
	struct object copy;
	GElf_Shdr header;

	for (size_t i = 0; build_id_known(&id) && i < object->candidates.count; i++) {
		bool has_section;

		if (!try_path(&copy, paths[i], object->base, &id, &why_not))
			continue;
		has_section = object_section(&copy, section, &header);
		object_close(&copy);
		if (has_section) {
			*found = must_have(strdup(paths[i]));
			return open(paths[i], O_RDONLY);
		}
	}
	return -1;
}

static int find_debug_file(Dwfl_Module *module, void **userdata, const char *name, Dwarf_Addr base,
			   const char *path, const char *debuglink, GElf_Word crc, char **found)
{
	const struct object *object = *userdata;
	Dwarf_Addr dwarf_bias;
	int fd;

	/* With the DWARF already open, libdwfl wants the file that dwz split off it. */
	dwfl_module_info(module, NULL, NULL, NULL, &dwarf_bias, NULL, NULL, NULL);
	if (dwarf_bias != (Dwarf_Addr)-1)
		return dwfl_standard_find_debuginfo(module, userdata, name, base, path, debuglink,
						    crc, found);

	fd = open_copy_with(object, ".debug_info", found);
	/* A debuglink leads from where the file was recorded, not from perf's cache. */
	if (fd < 0)
		fd = dwfl_standard_find_debuginfo(module, userdata, name, base,
						  object->recorded_path ?: path, debuglink, crc,
						  found);
	if (fd < 0)
		fd = open_copy_with(object, ".symtab", found);
	/* libdwfl would take any error for the end of its search for symbols. */
	errno = 0;
	return fd;
}

static void prepare_libdwfl(struct search *search)
{
	const char *root = search->paths->root;

	/* Otherwise libdwfl would ask these servers for each debug file that it lacks. */
	unsetenv("DEBUGINFOD_URLS");

	/* Its list of folders has no way to quote a colon. */
	if (strchr(root, ':'))
		root = pool_printf("/proc/self/fd/%d", open(root, O_PATH));
	search->debuginfo_path = pool_printf(":.debug:%s/usr/lib/debug", root);
	callbacks.debuginfo_path = &search->debuginfo_path;
}

bool object_open(struct object *object, struct search *search, const struct mapped_file *file,
		 const char **why_not)
{
	const struct array list = search_for_elf(search, file, &file->build_id);
	const char *const *paths = list.items;
	const char *later_reason;

	if (!search->debuginfo_path)
		prepare_libdwfl(search);

	*why_not = NULL;
	for (size_t i = 0; i < list.count; i++) {
		struct build_id id;
		void **userdata;

		if (!try_path(object, paths[i], file->kind == FILE_MODULE ? MODULE_BASE : 0,
			      &file->build_id, *why_not ? &later_reason : why_not))
			continue;

		id = build_id_of(object);
		object->candidates = build_id_known(&file->build_id) ?
				     list : search_for_elf(search, file, &id);
		if (*file->path == '/')
			object->recorded_path = paths[0];
		dwfl_module_info(object->module, &userdata, NULL, NULL, NULL, NULL, NULL, NULL);
		*userdata = object;
		return true;
	}
	return false;
}
