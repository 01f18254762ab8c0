// SPDX-License-Identifier: MIT
/*
 * libFuzzer's entry to all of the parsers. The first byte chooses the command,
 * the format and the view.
 */
#include <err.h>
#include <locale.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "commands.h"
#include "diag.h"

#define CHOICE_FORMAT	0x03
#define CHOICE_ETM	0x04
#define CHOICE_RAW	0x08
#define CHOICE_VIEW_SHIFT 4

static void open_as_file(struct input *input, const u8 *data, size_t size)
{
	static int fd = -1;

	if (fd < 0)
		fd = memfd_create("input", 0);
	if (ftruncate(fd, size) || pwrite(fd, data, size, 0) != (ssize_t)size)
		err(EXIT_FAILURE, "cannot store the input");
	input_open(input, fd, true);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	/* No path that an input makes up leads anywhere under this root. */
	struct options options = { .top = 3, .line_size = 64, .paths.root = "/dev/null" };
	struct input input;

	if (!size)
		return 0;
	setlocale(LC_CTYPE, "C.UTF-8");
	options.format = *data & CHOICE_FORMAT;
	options.view = MIN(*data >> CHOICE_VIEW_SHIFT, VIEW_RECORDS);
	if (options.format == FORMAT_PACKETS)
		options.view = VIEW_RECORDS;
	options.raw = *data & CHOICE_RAW;

	open_as_file(&input, data + 1, size - 1);
	diag_begin("input", false);
	if (*data & CHOICE_ETM)
		etm_command(&input, &options);
	else
		spe_command(&input, &options);
	pool_release();
	return 0;
}
