// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine.h"
#include "settings.h"

#define MAX_CHANGES	(CPU_SETSIZE + 16)

/* Shared with the cases, so that it outlives one that crashes. */
static struct {
	bool reloaded;
	unsigned int count;
	struct change {
		char path[96];
		char old[32];
	} changes[MAX_CHANGES];
} *undo;

static pid_t main_pid;

static void restore_at_exit(void)
{
	if (getpid() == main_pid)
		settings_restore();
}

static void restore_and_die(int number)
{
	restore_at_exit();
	signal(number, SIG_DFL);
	raise(number);
}

void settings_init(void)
{
	undo = shared_alloc(sizeof(*undo));
	main_pid = getpid();
	atexit(restore_at_exit);
	signal(SIGINT, restore_and_die);
	signal(SIGTERM, restore_and_die);
}

void settings_restore(void)
{
	if (undo->reloaded && !module_is_loaded())
		module_load("");
	undo->reloaded = false;

	while (undo->count) {
		struct change *change = &undo->changes[--undo->count];
		int error = file_write(change->path, change->old);

		if (error)
			fail("cannot restore %s: %s", change->path, strerror(error));
	}
}

static void remember(const char *path)
{
	struct change *change = &undo->changes[undo->count];

	for (unsigned int i = 0; i < undo->count; i++)
		if (!strcmp(undo->changes[i].path, path))
			return;
	REQUIRE(undo->count < MAX_CHANGES);
	snprintf(change->path, sizeof(change->path), "%s", path);
	snprintf(change->old, sizeof(change->old), "%s", file_text(path));
	undo->count++;
}

void setting_change(const char *path, s64 value)
{
	char text[32];
	int error;

	remember(path);
	snprintf(text, sizeof(text), "%lld", value);
	error = file_write(path, text);
	if (error)
		fail("cannot write %s to %s: %s", text, path, strerror(error));
}

void cpu_set_online(int cpu, bool online)
{
	setting_change(cpu_online_path(cpu), online);
}

bool module_is_loaded(void)
{
	return file_exists("/sys/module/" EL0PMU_NAME);
}

/* Returns 0 or an errno. */
int module_try_load(const char *parameters)
{
	int fd = open(machine.module, O_RDONLY);
	int error;

	if (fd < 0)
		fail("cannot read %s: %m", machine.module);
	error = syscall(SYS_finit_module, fd, parameters, 0) ? errno : 0;
	close(fd);
	machine_refresh();
	return error;
}

void module_load(const char *parameters)
{
	int error = module_try_load(parameters);

	if (error)
		fail("cannot load %s: %s", machine.module, strerror(error));
}

/* Returns 0 or an errno. */
int module_try_unload(void)
{
	remember(PARAMETERS "/access_gid");
	remember(PARAMETERS "/global_cycles");
	undo->reloaded = true;
	return syscall(SYS_delete_module, EL0PMU_NAME, O_NONBLOCK) ? errno : 0;
}

/* The kernel may drop the last reference a little after the last close. */
void module_unload(void)
{
	int error;

	for (int waited = 0; (error = module_try_unload()) == EAGAIN && waited < 1000; waited++)
		sleep_ms(10);
	if (error)
		fail("cannot unload the module: %s", strerror(error));
}
