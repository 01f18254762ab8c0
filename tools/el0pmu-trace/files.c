// SPDX-License-Identifier: MIT
#include "files.h"

bool build_id_known(const struct build_id *id)
{
	return memcmp(id, &(struct build_id){}, sizeof(*id));
}

int files_compare(const struct mapped_file *a, const struct mapped_file *b)
{
	if (!a || !b)
		return !a - !b;
	return strcmp(a->path, b->path) ?: memcmp(&a->build_id, &b->build_id, sizeof(a->build_id));
}

struct mapped_file *files_get(struct files *files, enum file_kind kind, const char *path,
			      const struct build_id *build_id)
{
	struct mapped_file *file = table_get(&files->by_identity, hash_string(path) + kind,
					     hash_bytes(build_id, sizeof(*build_id)),
					     sizeof(*file));

	if (!file->path) {
		file->path = pool_strdup(path);
		file->kind = kind;
		file->build_id = *build_id;
	}
	return file;
}

void files_add_build_id(struct files *files, const char *path, const struct build_id *build_id)
{
	struct build_id *known = table_get(&files->build_ids, 0, hash_string(path),
					   sizeof(*known));

	*known = *build_id;
}

void files_finish(struct files *files)
{
	struct mapped_file *file;

	for (size_t cursor = 0; (file = table_next(&files->by_identity, &cursor));) {
		const struct build_id *id = table_find(&files->build_ids, 0,
						       hash_string(file->path));

		if (!id || !build_id_known(id) || build_id_known(&file->build_id))
			continue;
		/* Some of a file's maps may carry its ID while others do not. */
		file->same_as = files_get(files, file->kind, file->path, id);
		file->same_as->base = file->base;
		file->same_as->base_symbol = file->base_symbol;
	}
	if (files->kernel && files->kernel->same_as)
		files->kernel = files->kernel->same_as;
}
