// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "aarch32.h"
#include "counter.h"
#include "task.h"

#define LOAD_ADDRESS	0x10000

struct program {
	Elf32_Ehdr header;
	Elf32_Phdr segment;
	Elf32_Word code[8];
};

static _Noreturn void exec_program(enum aarch32_action action)
{
	struct program program = {
		.header = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB,
				     EV_CURRENT },
			.e_type = ET_EXEC,
			.e_machine = EM_ARM,
			.e_version = EV_CURRENT,
			.e_entry = LOAD_ADDRESS + offsetof(struct program, code),
			.e_phoff = offsetof(struct program, segment),
			.e_flags = EF_ARM_EABI_VER5,
			.e_ehsize = sizeof(Elf32_Ehdr),
			.e_phentsize = sizeof(Elf32_Phdr),
			.e_phnum = 1,
		},
		.segment = {
			.p_type = PT_LOAD,
			.p_vaddr = LOAD_ADDRESS,
			.p_filesz = sizeof(program),
			.p_memsz = sizeof(program),
			.p_flags = PF_R | PF_X,
			.p_align = LOAD_ADDRESS,
		},
		.code = {
			0xe59f1014,	/*	ldr	r1, 2f */
			0xe2511002,	/* 1:	subs	r1, r1, #2 */
			0x1afffffd,	/*	bne	1b */
			action,
			0xe3a00000,	/*	mov	r0, #0 */
			0xe3a07001,	/*	mov	r7, #__NR_exit */
			0xef000000,	/*	svc	#0 */
			WORK,		/* 2: */
		},
	};
	int fd = memfd_create("aarch32", 0);

	setrlimit(RLIMIT_CORE, &(struct rlimit) {});
	if (write(fd, &program, sizeof(program)) == sizeof(program))
		fexecve(fd, (char *[]) { "aarch32", NULL }, (char *[]) { NULL });
	_exit(127);
}

int aarch32_run(enum aarch32_action action)
{
	pid_t pid = child_fork();

	if (!pid)
		exec_program(action);
	return child_status(pid);
}
