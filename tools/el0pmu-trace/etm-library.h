/* SPDX-License-Identifier: MIT */
/*
 * OpenCSD is loaded only for ETM trace. Loading it, and the C++ runtime with it,
 * would add a sixth to the time of an SPE summary of the usual size.
 */
#ifndef TRACE_ETM_LIBRARY_H
#define TRACE_ETM_LIBRARY_H

#include <opencsd/c_api/opencsd_c_api.h>

/* ocsd.NAME is the library's ocsd_NAME. */
extern struct opencsd {
	typeof(ocsd_create_dcd_tree) *create_dcd_tree;
	typeof(ocsd_destroy_dcd_tree) *destroy_dcd_tree;
	typeof(ocsd_dt_attach_packet_callback) *dt_attach_packet_callback;
	typeof(ocsd_dt_create_decoder) *dt_create_decoder;
	typeof(ocsd_dt_get_decode_stats) *dt_get_decode_stats;
	typeof(ocsd_dt_process_data) *dt_process_data;
	typeof(ocsd_err_str) *err_str;
} ocsd;

/* Fills in ocsd, or ends the program. */
void opencsd_load(void);

#endif
