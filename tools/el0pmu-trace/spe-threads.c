// SPDX-License-Identifier: MIT
#include "diag.h"
#include "spe-threads.h"

/* How the context packets of some records compare with perf's own records. */
struct probe {
	struct spe_threads *threads;
	struct spe_decoder decoder;
	u64 agreed;
	u64 contradicted;
	u64 strangers;		/* contradicted, and of a thread that no record mentions */
};

/* The thread that the context packets name: 0 if it is idle, or else UNKNOWN_ID. */
static s32 context_of(const struct spe_record *record)
{
	/* With both, EL2 has the host's thread and EL1 a guest's. */
	if (spe_has(record, SPE_CONTEXT_EL2) && record->payload[SPE_CONTEXT_EL2])
		return record->payload[SPE_CONTEXT_EL2];
	if (spe_has(record, SPE_CONTEXT_EL1) && record->payload[SPE_CONTEXT_EL1])
		return record->payload[SPE_CONTEXT_EL1];

	/* Zero is the idle thread, but also a kernel that does not fill the register. */
	if (!spe_has(record, SPE_CONTEXT_EL1) && !spe_has(record, SPE_CONTEXT_EL2))
		return UNKNOWN_ID;
	if (spe_has(record, SPE_PC) && !spe_exception_level(record->payload[SPE_PC]))
		return UNKNOWN_ID;
	return 0;
}

/* The thread according to perf's records. */
static s32 recorded_thread(const struct spe_threads *threads, u64 time, struct bounds *times)
{
	if (threads->owner != UNKNOWN_ID)
		return threads->owner;
	return tasks_running(&threads->recording->tasks, threads->cpu, time, times);
}

void spe_threads_begin_fragment(struct spe_threads *threads, const struct fragment *fragment)
{
	threads->cpu = fragment->cpu;
	threads->owner = fragment->tid;
	threads->valid = false;
}

static __attribute__((noinline)) void look_up(struct spe_threads *threads, s32 clue, u64 time)
{
	s32 tid = clue;

	threads->clue = clue;
	threads->times = UNBOUNDED;
	threads->valid = true;
	if (clue == UNKNOWN_ID || (clue ? threads->foreign : threads->owner != UNKNOWN_ID))
		tid = recorded_thread(threads, time, &threads->times);
	/* In a PID namespace, perf's records give 0 for each thread outside it. */
	if (threads->foreign && clue && !tid)
		tid = UNKNOWN_ID;
	threads->task = tasks_identify(&threads->recording->tasks, tid, time, &threads->times);
}

struct task spe_threads_find(struct spe_threads *threads, const struct spe_record *record,
			     u64 time)
{
	const s32 clue = context_of(record);

	if (!threads->valid || threads->clue != clue || !within(threads->times, time))
		look_up(threads, clue, time);
	return threads->task;
}

static void probe_record(void *context, const struct spe_record *record)
{
	struct probe *probe = context;
	const struct recording *recording = probe->threads->recording;
	const u64 time = spe_time(recording, record);
	const s32 tid = context_of(record);
	const s32 recorded = recorded_thread(probe->threads, time, &UNBOUNDED);

	if (record->flaws || tid == UNKNOWN_ID || !tid || recorded == UNKNOWN_ID)
		return;
	if (tid == recorded) {
		probe->agreed++;
		return;
	}
	probe->contradicted++;
	probe->strangers += tasks_identify(&recording->tasks, tid, time, &UNBOUNDED).pid ==
			    UNKNOWN_ID;
}

static void probe_fragment(void *context, struct fragment *fragment)
{
	struct probe *probe = context;

	spe_threads_begin_fragment(probe->threads, fragment);
	spe_decode(&probe->decoder, fragment);
}

/*
 * The kernel puts a thread's outermost ID in the context register, but gives
 * perf's records the IDs of perf's own namespace. One of those can equal another
 * thread's outer ID, so this is decided once for the recording.
 */
void spe_threads_init(struct spe_threads *threads, struct recording *recording)
{
	struct probe probe = { threads, { .on_record = probe_record, .context = &probe } };

	*threads = (struct spe_threads){ .recording = recording };
	if (!recording->has_switches && !recording->aux.per_thread)
		return;

	aux_probe(&recording->aux, probe_fragment, &probe);
	/* The two also differ for a moment around each switch. */
	if (probe.contradicted <= probe.agreed)
		return;

	threads->foreign = probe.strangers;
	if (threads->foreign)
		diag_note("the context packets hold thread IDs from outside perf's PID namespace, as in a container, so threads come from perf's own records");
	else
		diag_doubt("the context packets were followed, but perf's own records name other threads; if perf ran in a container, threads and symbols are wrong");
}
