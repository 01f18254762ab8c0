# SPDX-License-Identifier: MIT
# Bash completion for el0pmu-trace(1).

_el0pmu_trace()
{
	local current=$2 previous=$3 command='' words='' word

	# Bash makes a word of the "=" in --sort=latency.
	if [[ $current == = ]]; then
		current=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		[[ -z $command && ($word == spe || $word == etm) ]] && command=$word
	done

	case $previous,$command,$current in
	--by,*) words='instruction function line file thread cache-line' ;;
	--sort,*) words='samples latency l1d llc tlb branch' ;;
	--op,*) words='load store branch other' ;;
	--top,* | --line-size,* | --pid,* | --tid,* | --cpu,*) compopt +o default ;;
	--symfs,* | --buildid-dir,*) compopt +o default -o dirnames ;;
	--vmlinux,* | --kallsyms,*) ;;
	*,spe,-*)
		words='--csv --json --packets --raw --by --top --sort --line-size --physical
			--pid --tid --cpu --op --symfs --buildid-dir --vmlinux --kallsyms
			--help --version'
		;;
	*,etm,-*) words='--csv --json --help --version' ;;
	*,,*) words='spe etm --help --version' ;;
	esac
	# With no words, bash offers file names.
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _el0pmu_trace el0pmu-trace
