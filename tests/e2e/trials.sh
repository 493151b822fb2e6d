# shellcheck shell=sh disable=SC2016,SC2034 # scripts for the cases, which the tests use
# What the tests of lockstep trials share.

FAST='--interval=40ms --tolerance=20ms --stay-awake=never --observe=inotify'
NOTE='echo $LOCKSTEP_CASE$LOCKSTEP_TRIAL >>order'

trials() {
	# shellcheck disable=SC2086 # a list of options
	lockstep trials $FAST "$@"
}

# start_trials ARGUMENT...: sets $PID, and returns once the file `waiting` holds a pid.
start_trials() {
	rm -f waiting
	# shellcheck disable=SC2086 # a list of options
	background env --default-signal=INT,TERM lockstep trials $FAST "$@" 2>log
	within 20 test -s waiting
}
