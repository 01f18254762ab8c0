// SPDX-License-Identifier: MIT
/* Unloads a plugin while a thread that has used it lives on, and then exits and forks. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_barrier_t step;

static void *use(void *measure)
{
	((void (*)(void))measure)();
	pthread_barrier_wait(&step);
	pthread_barrier_wait(&step);
	return NULL;
}

int main(int argc, char **argv)
{
	void *plugin = dlopen(argv[argc - 1], RTLD_NOW);
	pthread_t thread;
	int status;

	if (!plugin)
		errx(1, "%s", dlerror());
	pthread_barrier_init(&step, NULL, 2);
	if (pthread_create(&thread, NULL, use, dlsym(plugin, "measure")))
		errx(1, "cannot start a thread");
	pthread_barrier_wait(&step);
	dlclose(plugin);
	pthread_barrier_wait(&step);
	pthread_join(thread, NULL);
	if (!fork())
		_exit(0);
	return wait(&status) < 0 || status;
}
