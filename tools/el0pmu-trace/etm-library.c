// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <err.h>
#include <opencsd/ocsd_if_version.h>
#include <stdlib.h>

#include "etm-library.h"
#include "util.h"

struct opencsd ocsd;

static void *must_load(void *result)
{
	if (!result)
		errx(EXIT_FAILURE, "reading ETM trace takes the OpenCSD library: %s", dlerror());
	return result;
}

#define LOAD(name) (ocsd.name = must_load(dlsym(library, "ocsd_" #name)))

void opencsd_load(void)
{
	void *library = must_load(dlopen(pool_printf("libopencsd_c_api.so.%d", OCSD_VER_MAJOR),
					 RTLD_LAZY));

	LOAD(create_dcd_tree);
	LOAD(destroy_dcd_tree);
	LOAD(dt_attach_packet_callback);
	LOAD(dt_create_decoder);
	LOAD(dt_get_decode_stats);
	LOAD(dt_process_data);
	LOAD(err_str);
}
