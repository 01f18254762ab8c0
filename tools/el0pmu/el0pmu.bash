# SPDX-License-Identifier: MIT
# shellcheck shell=bash
#
# Bash completion for el0pmu(1).

# Completes the last name of a list, from the events that this machine has.
_el0pmu_events() {
	local last=${2##*,} names
	names=$("$1" list 2>/dev/null | awk '$2 ~ /^0x/ { print $1 }')
	mapfile -t COMPREPLY < <(compgen -P "${2%"$last"}" -W "$names" -- "$last")
	compopt -o nospace 2>/dev/null
}

# Succeeds if the cursor is in the user's command, which then completes as itself.
_el0pmu_command() {
	local i next
	for ((i = 2; i <= COMP_CWORD; i++)); do
		case ${COMP_WORDS[i]} in
		-e | --events | -r | --repeat | -o | --output | --confidence | --seconds)
			# Bash splits --events=cycles:u into five words.
			[[ ${COMP_WORDS[i + 1]} != = ]] || ((i++))
			((i++))
			;;
		:) ((i++)) ;;
		--)
			((i++ < COMP_CWORD)) || return 1
			break
			;;
		-*) ;;
		*) break ;;
		esac
	done
	((i <= COMP_CWORD)) || return 1
	# Under --compare, each --vs starts another command.
	for ((next = i; next < COMP_CWORD; next++)); do
		[[ ${COMP_WORDS[next]} != --vs ]] || i=$((next + 1))
	done
	if declare -F _command_offset >/dev/null; then
		_command_offset "$i"
	elif ((i == COMP_CWORD)); then
		mapfile -t COMPREPLY < <(compgen -c -- "$1")
	fi
	return 0
}

_el0pmu() {
	local word=$2 option=$3 choices
	COMPREPLY=()
	[[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}

	case $COMP_CWORD:${COMP_WORDS[1]} in
	1:*) choices="doctor list stat diff run --version" ;;
	*:doctor) choices="--json" ;;
	*:list) choices="--all" ;;
	*:diff)
		case $option in
		-f | --figure) choices="min median mean p99 max total self" ;;
		*)
			[[ $word = -* ]] || return
			choices="--threshold --events --figure --require-all --force"
			;;
		esac
		;;
	*:run)
		_el0pmu_command "$word" && return
		choices="--own-pmu --kernel"
		;;
	*:stat)
		_el0pmu_command "$word" && return
		case $option in
		-e | --events)
			_el0pmu_events "$1" "$word"
			return
			;;
		-r | --repeat | -o | --output | --confidence | --seconds) return ;;
		esac
		choices="--events --topdown --repeat --scale --csv --json --output --compare --confidence --seconds"
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$choices --help" -- "$word")
}

complete -o default -F _el0pmu el0pmu
