// SPDX-License-Identifier: GPL-2.0-only
/*
 * Noticing that the running task has written kernel.perf_user_access.
 *
 * armpmu then clears PMUSERENR_EL0 on every CPU. Before 6.5 no tracepoint
 * fires on the writer's own, so there we listen for writes to procfs. The mark
 * is on the superblock, where it pins nothing and survives a dropped inode.
 */

#include <linux/fsnotify_backend.h>
#include <linux/namei.h>

#include "compat.h"

#ifdef EL0PMU_SYSCTL_NEEDS_LISTENER
#ifdef EL0PMU_HAVE_FSNOTIFY_FLAGS
#define alloc_group(ops)	fsnotify_alloc_group(ops, 0)
#else
#define alloc_group(ops)	fsnotify_alloc_group(ops)
#endif

static struct fsnotify_group *group;
static struct fsnotify_mark mark;
static void (*written)(void);

static int on_write(struct fsnotify_group *listener, u32 mask, const void *data, int data_type,
		    struct inode *dir, const struct qstr *name, u32 cookie,
		    struct fsnotify_iter_info *marks)
{
	written();
	return 0;
}

static void keep_static_mark(struct fsnotify_mark *unused)
{
}

static const struct fsnotify_ops listener_ops = {
	.handle_event = on_write,
	.free_mark = keep_static_mark,
};

/**
 * el0pmu_sysctl_listen() - start listening
 * @callback: runs in the writer, before it returns to EL0
 *
 * Return: 0, also if there is no such file to write, or a negative error.
 */
int el0pmu_sysctl_listen(void (*callback)(void))
{
	struct path path;
	int err;

	if (kern_path("/proc/sys/kernel/perf_user_access", 0, &path))
		return 0;

	written = callback;
	group = alloc_group(&listener_ops);
	err = PTR_ERR_OR_ZERO(group);
	if (err) {
		group = NULL;
		goto put_path;
	}

	fsnotify_init_mark(&mark, group);
	mark.mask = FS_MODIFY;
	err = fsnotify_add_mark(&mark, &path.dentry->d_sb->s_fsnotify_marks, FSNOTIFY_OBJ_TYPE_SB,
				0, NULL);
	if (err)
		el0pmu_sysctl_unlisten();
put_path:
	path_put(&path);
	return err;
}

/**
 * el0pmu_sysctl_unlisten() - stop listening, and wait for running callbacks
 */
void el0pmu_sysctl_unlisten(void)
{
	if (!group)
		return;

	fsnotify_destroy_mark(&mark, group);
	fsnotify_put_mark(&mark);
	fsnotify_wait_marks_destroyed();
	fsnotify_put_group(group);
}
#endif
