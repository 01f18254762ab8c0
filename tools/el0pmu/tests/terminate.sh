#!/bin/sh
# SPDX-License-Identifier: MIT
#
# usage: terminate.sh WRAPPER...
#
# Sends SIGTERM to a wrapper once its command has started. If the signal reaches
# the command, that exits with 42.

rm -f /tmp/started
mkfifo /tmp/started
"$@" sh -c 'trap "exit 42" TERM; echo >/tmp/started; while :; do sleep 0.01; done' &
read -r _ </tmp/started
kill $!
wait $!
