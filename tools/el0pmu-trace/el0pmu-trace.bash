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
	--sort,*) words='samples latency' ;;
	--top,*) compopt +o default ;;
	--symfs,*) compopt +o default -o dirnames ;;
	--vmlinux,*) ;;
	*,spe,-*)
		words='--csv --json --packets --raw --top --sort --symfs --vmlinux --help --version'
		;;
	*,etm,-*) words='--csv --json --help --version' ;;
	*,,*) words='spe etm --help --version' ;;
	esac
	# With no words, bash offers file names.
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _el0pmu_trace el0pmu-trace
