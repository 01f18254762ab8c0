// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "search.h"
#include "text.h"

/* The shortest build ID that a linker makes. */
#define SHORTEST_ID 8

#define add_path(list, ...) ARRAY_APPEND(list, pool_printf(__VA_ARGS__))

int search_open(const char *path, const char **why_not)
{
	struct stat status;
	int fd;

	/* Merely opening a device or a FIFO can block or have an effect. */
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return -1;
	fd = open(path, O_RDONLY);
	if (fd < 0)
		*why_not = pool_printf("%s cannot be read: %m", path);
	return fd;
}

/* A recording pads a short ID with zeros, and need not say how long it was. */
static struct array spellings_of(const struct build_id *id)
{
	struct array spellings = {};

	for (size_t size = sizeof(id->bytes); build_id_known(id) && size >= SHORTEST_ID; size--) {
		char *hex = pool_alloc(2 * size + 1);

		put_hex_bytes(hex, id->bytes, size);
		ARRAY_APPEND(&spellings, hex);
		if (id->bytes[size - 1])
			break;
	}
	return spellings;
}

/* perf record and perf archive keep copies of the recorded files in these. */
static struct array caches_of(const struct search_paths *paths)
{
	const char *home = getenv("HOME");
	struct array caches = {};

	if (paths->cache)
		ARRAY_APPEND(&caches, paths->cache);
	if (*paths->root)
		add_path(&caches, "%s/.debug", paths->root);
	if (home)
		add_path(&caches, "%s/.debug", home);
	return caches;
}

/* An entry is a folder that holds @name. In an old cache it is the file itself, for "". */
static void add_cached(struct array *list, const struct search *search, const struct build_id *id,
		       const char *name)
{
	const struct array caches = caches_of(search->paths), spellings = spellings_of(id);

	for (size_t i = 0; i < caches.count * spellings.count; i++) {
		const char *cache = ((const char **)caches.items)[i / spellings.count];
		const char *hex = ((const char **)spellings.items)[i % spellings.count];

		add_path(list, "%s/.build-id/%.2s/%s%s", cache, hex, hex + 2, name);
		if (!strcmp(name, "/kallsyms"))
			add_path(list, "%s/" KERNEL_NAME "/%s%s", cache, hex, name);
	}
}

static void add_kernel_images(struct array *list, const struct search *search, bool has_id)
{
	const char *root = search->paths->root, *release = search->files->kernel_release;

	if (search->paths->vmlinux)
		ARRAY_APPEND(list, search->paths->vmlinux);
	if (search->files->kernel_image)
		add_path(list, "%s%s", root, search->files->kernel_image);
	if (release) {
		add_path(list, "%s/boot/vmlinux-%s", root, release);
		add_path(list, "%s/lib/modules/%s/build/vmlinux", root, release);
		add_path(list, "%s/usr/lib/debug/boot/vmlinux-%s", root, release);
		add_path(list, "%s/usr/lib/debug/boot/vmlinux-%s.debug", root, release);
		add_path(list, "%s/usr/lib/debug/lib/modules/%s/vmlinux", root, release);
	}
	/* Nothing but the ID could show that these are the right kernel. */
	if (has_id) {
		add_path(list, "%s/boot/vmlinux", root);
		add_path(list, "vmlinux");
	}
}

struct array search_for_elf(const struct search *search, const struct mapped_file *file,
			    const struct build_id *id)
{
	const struct array spellings = spellings_of(id);
	const char *root = search->paths->root;
	struct array list = {};

	if (file->kind == FILE_KERNEL)
		add_kernel_images(&list, search, build_id_known(id));
	else if (*file->path == '/')
		add_path(&list, "%s%s", root, file->path);
	add_cached(&list, search, id, starts_with(file->path, "[vdso") ? "/vdso" : "/elf");
	add_cached(&list, search, id, "");
	add_cached(&list, search, id, "/debug");

	/* libdwfl looks for debug files only once it has the file that they belong to. */
	for (size_t i = 0; i < spellings.count; i++) {
		const char *hex = ((const char **)spellings.items)[i];

		add_path(&list, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", root, hex, hex + 2);
	}
	if (*file->path == '/') {
		add_path(&list, "%s/usr/lib/debug%s.debug", root, file->path);
		add_path(&list, "%s/usr/lib/debug%s", root, file->path);
	}
	return list;
}

static bool file_holds(const char *path, const void *bytes, size_t size)
{
	const char *why_not;
	const int fd = search_open(path, &why_not);
	u8 start[4096];
	ssize_t got;

	if (fd < 0)
		return false;
	got = read(fd, start, sizeof(start));
	close(fd);
	return got > 0 && memmem(start, got, bytes, size);
}

/* Whether the recorded kernel is the one that runs here. */
static bool runs_here(const struct search *search, const struct build_id *id)
{
	const char *root = search->paths->root, *release = search->files->kernel_release;

	if (build_id_known(id))
		return file_holds(pool_printf("%s/sys/kernel/notes", root), id, sizeof(*id));
	return release && *release &&
	       file_holds(pool_printf("%s/proc/sys/kernel/osrelease", root),
			  pool_printf("%s\n", release), strlen(release) + 1);
}

struct array search_for_kallsyms(const struct search *search)
{
	const struct search_paths *paths = search->paths;
	const struct mapped_file *kernel = search->files->kernel;
	struct array list = {};

	if (paths->kallsyms)
		ARRAY_APPEND(&list, paths->kallsyms);
	if (paths->recording)
		add_path(&list, "%s/kcore_dir/kallsyms", paths->recording);
	if (!kernel)
		return list;

	/* This one first, as the cached copy may be from a boot with other modules. */
	if (runs_here(search, &kernel->build_id))
		add_path(&list, "%s/proc/kallsyms", paths->root);
	add_cached(&list, search, &kernel->build_id, "/kallsyms");
	add_cached(&list, search, &kernel->build_id, "");
	return list;
}
