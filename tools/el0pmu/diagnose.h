/* SPDX-License-Identifier: MIT */
/* Finding the true cause of a failure, for the subcommands' messages. */
#ifndef EL0PMU_DIAGNOSE_H
#define EL0PMU_DIAGNOSE_H

#include "command.h"

/*
 * "el0pmu run" or "el0pmu run --own-pmu" if this process was started by that, or NULL.
 * Call it only when the module is loaded, and before forking.
 */
const char *enclosing_run(void);

/* What may be holding counters, as clauses that each start with "; ". It can be empty. */
const char *counter_suspects(void);
bool watchdog_holds_counter(void);

/* If a command that had read access alone ended with SIGILL, says how to give it more. */
void explain_sigill(const char *command, int status);

#endif
