/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
/* The event tables that the driver and the library share. */
#ifndef _UAPI_LINUX_EL0PMU_EVENTS_H
#define _UAPI_LINUX_EL0PMU_EVENTS_H

/* Arm's common events, whose presence PMCEID<n>_EL0 reports: X(name, number). */
#define EL0PMU_COMMON_EVENTS(X)						\
	X(sw_incr, 0x0000)						\
	X(l1i_cache_refill, 0x0001)					\
	X(l1i_tlb_refill, 0x0002)					\
	X(l1d_cache_refill, 0x0003)					\
	X(l1d_cache, 0x0004)						\
	X(l1d_tlb_refill, 0x0005)					\
	X(ld_retired, 0x0006)						\
	X(st_retired, 0x0007)						\
	X(inst_retired, 0x0008)						\
	X(exc_taken, 0x0009)						\
	X(exc_return, 0x000a)						\
	X(cid_write_retired, 0x000b)					\
	X(pc_write_retired, 0x000c)					\
	X(br_immed_retired, 0x000d)					\
	X(br_return_retired, 0x000e)					\
	X(unaligned_ldst_retired, 0x000f)				\
	X(br_mis_pred, 0x0010)						\
	X(cpu_cycles, 0x0011)						\
	X(br_pred, 0x0012)						\
	X(mem_access, 0x0013)						\
	X(l1i_cache, 0x0014)						\
	X(l1d_cache_wb, 0x0015)						\
	X(l2d_cache, 0x0016)						\
	X(l2d_cache_refill, 0x0017)					\
	X(l2d_cache_wb, 0x0018)						\
	X(bus_access, 0x0019)						\
	X(memory_error, 0x001a)						\
	X(inst_spec, 0x001b)						\
	X(ttbr_write_retired, 0x001c)					\
	X(bus_cycles, 0x001d)						\
	X(l1d_cache_allocate, 0x001f)					\
	X(l2d_cache_allocate, 0x0020)					\
	X(br_retired, 0x0021)						\
	X(br_mis_pred_retired, 0x0022)					\
	X(stall_frontend, 0x0023)					\
	X(stall_backend, 0x0024)					\
	X(l1d_tlb, 0x0025)						\
	X(l1i_tlb, 0x0026)						\
	X(l2i_cache, 0x0027)						\
	X(l2i_cache_refill, 0x0028)					\
	X(l3d_cache_allocate, 0x0029)					\
	X(l3d_cache_refill, 0x002a)					\
	X(l3d_cache, 0x002b)						\
	X(l3d_cache_wb, 0x002c)						\
	X(l2d_tlb_refill, 0x002d)					\
	X(l2i_tlb_refill, 0x002e)					\
	X(l2d_tlb, 0x002f)						\
	X(l2i_tlb, 0x0030)						\
	X(remote_access, 0x0031)					\
	X(ll_cache, 0x0032)						\
	X(ll_cache_miss, 0x0033)					\
	X(dtlb_walk, 0x0034)						\
	X(itlb_walk, 0x0035)						\
	X(ll_cache_rd, 0x0036)						\
	X(ll_cache_miss_rd, 0x0037)					\
	X(remote_access_rd, 0x0038)					\
	X(l1d_cache_lmiss_rd, 0x0039)					\
	X(op_retired, 0x003a)						\
	X(op_spec, 0x003b)						\
	X(stall, 0x003c)						\
	X(stall_slot_backend, 0x003d)					\
	X(stall_slot_frontend, 0x003e)					\
	X(stall_slot, 0x003f)						\
	X(sample_pop, 0x4000)						\
	X(sample_feed, 0x4001)						\
	X(sample_filtrate, 0x4002)					\
	X(sample_collision, 0x4003)					\
	X(cnt_cycles, 0x4004)						\
	X(stall_backend_mem, 0x4005)					\
	X(l1i_cache_lmiss, 0x4006)					\
	X(l2d_cache_lmiss_rd, 0x4009)					\
	X(l2i_cache_lmiss, 0x400a)					\
	X(l3d_cache_lmiss_rd, 0x400b)					\
	X(trb_wrap, 0x400c)						\
	X(trb_trig, 0x400e)						\
	X(trcextout0, 0x4010)						\
	X(trcextout1, 0x4011)						\
	X(trcextout2, 0x4012)						\
	X(trcextout3, 0x4013)						\
	X(cti_trigout4, 0x4018)						\
	X(cti_trigout5, 0x4019)						\
	X(cti_trigout6, 0x401a)						\
	X(cti_trigout7, 0x401b)						\
	X(ldst_align_lat, 0x4020)					\
	X(ld_align_lat, 0x4021)						\
	X(st_align_lat, 0x4022)						\
	X(mem_access_checked, 0x4024)					\
	X(mem_access_checked_rd, 0x4025)				\
	X(mem_access_checked_wr, 0x4026)

/*
 * perf's generic events: X(suffix of PERF_COUNT_HW_, number, number on a core
 * that lacks the first).
 */
#define EL0PMU_GENERIC_EVENTS(X)					\
	X(CPU_CYCLES, 0x0011, 0x0011)					\
	X(INSTRUCTIONS, 0x0008, 0x0008)					\
	X(CACHE_REFERENCES, 0x0004, 0x0004)				\
	X(CACHE_MISSES, 0x0003, 0x0003)					\
	X(BRANCH_INSTRUCTIONS, 0x0021, 0x000c)				\
	X(BRANCH_MISSES, 0x0010, 0x0010)				\
	X(BUS_CYCLES, 0x001d, 0x001d)					\
	X(STALLED_CYCLES_FRONTEND, 0x0023, 0x0023)			\
	X(STALLED_CYCLES_BACKEND, 0x0024, 0x0024)

/* perf's cache reads: X(suffix of PERF_COUNT_HW_CACHE_, accesses, misses). */
#define EL0PMU_CACHE_EVENTS(X)						\
	X(L1D, 0x0004, 0x0003)						\
	X(L1I, 0x0014, 0x0001)						\
	X(LL, 0x0036, 0x0037)						\
	X(DTLB, 0x0025, 0x0005)						\
	X(ITLB, 0x0026, 0x0002)						\
	X(BPU, 0x0012, 0x0010)

#endif /* _UAPI_LINUX_EL0PMU_EVENTS_H */
