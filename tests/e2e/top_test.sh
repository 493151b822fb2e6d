#!/bin/sh
# Drives lockstep top in a tmux of its own, and reads the screen.
# shellcheck disable=SC2317 # run_tests calls the tests
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"

terminal() {
	LC_ALL=C.UTF-8 tmux -u -S "$WORK/tmux" -f /dev/null "$@"
}

# start_top ARGUMENTS [ENVIRONMENT]: both as shell text. Its status will be in the file status.
start_top() {
	rm -f status
	terminal new -d -x 80 -y 24 "sh -c 'echo \$\$ >pid; exec env ${2:-} lockstep top \"\$@\"' top $1 2>top.log; echo \$? >status"
	at_exit 'terminal kill-server'
}

is_on_screen() {
	terminal capture-pane -p >screen
	LC_ALL=C.UTF-8 grep -Eq -- "$1" screen
}

# sees PATTERN...
sees() {
	for pattern; do
		(within 20 is_on_screen "$pattern") || fail "the screen is: $(cat screen)"
	done
}

press() {
	terminal send-keys "$@"
}

# answer KEY TEXT: at the prompt that the key opens.
answer() {
	press "$1" C-u
	press -l "$2"
	press Enter
}

quits_with() {
	press q
	within 10 test -s status
	same "$(cat status)" "$1"
}

made_up() {
	"$BUILD/tools/bench/make_run" run "${1:-700}"
}

live_run() {
	echo level=1 >value
	background lockstep run -o run -i 100ms --tolerance 30ms --stay-awake never "$@" \
		'loop=while :; do echo a=7; sleep 0.07; done' 'probe=poll:cat value'
	RUN=$PID
	within 20 test -S run/control.sock
}

test_every_view_shows_the_pinned_instant() {
	made_up
	start_top 'run --columns vmstat.in'
	sees '\+699.000s  ENDED' '700 of 700 barriers complete'
	answer g 150s
	sees '\+150.000s  PINNED' '151 of 151 barriers complete  build' 'iostat .*◆.* 151 +0$' ' skew  [0-9]+ us' '█'
	press 2
	sees '^ vmstat.in  150 ' '^ +150│.*█$'
	press Left
	sees '\+149.000s' '^ vmstat.in  149 '
	press '>' Right
	sees '\+160.000s' '^ vmstat.in  160 '
	answer c 'iostat.*.%util'
	sees '^ iostat.vda.%util ' '^ iostat.vdb.%util '
	press 3
	sees '^ mpstat .*█' '^ spans +\[build━' '08:02:41.000000 \^'
	answer / 'type == "mark"'
	sees 'mark +build edge=begin' 'mark +idle edge=end'
	lacks 'test edge' screen
	press 5
	sees 'open +build' '▸ iostat'
	press Down Enter
	sees '▾ iostat' 'samples +161 '
	press Home
	sees '[-]1.000s  PINNED'
	press l '?'
	sees ENDED 'return to live' 'Gauges'
	quits_with 0
	same "$(cat top.log)" ''
}

test_a_trigger_finds_one_instant_after_another_in_a_finished_run() {
	made_up
	start_top "run --trigger 'vmstat.in % 300 == 42'"
	sees '\+42.000s  TRIGGERED'
	press n
	sees '\+342.000s  TRIGGERED'
	answer t 'type == "mark" && name == "test"'
	sees '\+499.010s  TRIGGERED'
	answer t 'tipe == "mark"'
	sees 'did you mean type' 'trigger: tipe'
	press Escape
	sees 'trigger: type =='
	answer t 'vmstat.cz > 1'
	sees "no row has had the trigger's column vmstat.cz"
	quits_with 0
}

test_a_live_run_is_pinned_by_a_trigger_and_let_go() {
	live_run
	start_top "run --trigger 'probe.level > 5'"
	sees LIVE '^ locked.* of [1-9][0-9]* barriers' '● loop +live' '● probe +live'
	echo level=9 >next
	mv next value
	sees TRIGGERED
	head -n 2 screen >pinned
	press 2
	sees '^ probe.level  9 '
	lockstep mark --run run --begin later
	sleep 0.5
	press 3
	sees '^ loop .*▒' '^ probe .*·'
	head -n 2 screen | cmp - pinned
	press Left 2
	sees PINNED '^ probe.level  1 '
	press l 1
	sees LIVE 'complete  later'
	kill -KILL "$(lockstep state run --json collectors/loop/pid | jq .value)"
	sees '○ loop +dead'
	kill -KILL "$RUN"
	sees 'CUT OFF' 'has no end'
	quits_with 1
	has 'lockstep recover' top.log
	lockstep recover run
}

test_control_characters_stay_text_in_every_view() {
	live_run --hold none
	name=$(printf 'a\033]2;owned\007\033[2Jb\342\200\256c')
	lockstep mark --run run --begin "$name"
	lockstep mark --run run "$name"
	lockstep mark --run run --begin wide界面
	start_top "run --filter 'type == \"mark\"'"
	terminal resize-window -x 120
	sees 'complete  a%1B\]2;owned%07%1B\[2Jb\?c/wide界面'
	press 3 - - - -
	sees '\[a%1B' '\^a\\x1b'
	press 4
	sees 'mark +a\\x1b\]2;owned\\x07\\x1b\[2Jb\?c'
	press 5
	sees 'last +a\\x1b\]2;owned'
	[ "$(terminal display -p '#{pane_title}')" != owned ] || fail 'a mark has set the title'
	kill "$RUN"
	sees ENDED
	quits_with 0
}

test_it_works_without_colour_or_utf8_and_at_any_size() {
	made_up 200
	start_top run 'LC_ALL=C TERM=vt100'
	sees ENDED '\[1 collectors\]' ' vmstat .*-O-' '#'
	terminal capture-pane -p -e >raw
	lacks "$(printf '[\200-\377]|\033\\[3[0-7]m')" raw
	for size in '200 60' '40 12' '1 1' '20 5' '80 24'; do
		terminal resize-window -x "${size% *}" -y "${size#* }"
		for key in 2 3 4 5 '?' 1; do
			press "$key"
			sleep 0.03
		done
		case $size in
		200*) sees '^ lockstep .{180,}ENDED' ;;
		40*) sees '^ lock.{20,30}ENDED' ;;
		20*) sees 'needs 40x12' ;;
		80*) sees '^ lockstep .{60,70}ENDED' 'q quit' ;;
		esac
	done
	kill "$(cat pid)"
	within 10 test -s status
	same "$(cat status)" 0
}

peak_kib() {
	rm -rf run
	made_up "$1"
	start_top 'run --keep 1m'
	sees ENDED
	press Home
	sees PINNED
	awk '/^VmHWM/ { print $2 }' "/proc/$(cat pid)/status"
	quits_with 0
}

test_monitoring_keeps_the_last_stretch_in_constant_memory() {
	peak_kib 500 >short
	peak_kib 5000 >long
	has '\+49[0-3][0-9]\.[0-9]+s  PINNED' screen
	measured "peak memory of top in KiB: $(cat short) after 500 barriers, $(cat long) after 5000"
	holds "$(cat long) < $(cat short) + 1024"
}

test_it_shows_each_span_and_what_each_instant_rests_on() {
	lockstep run -o run -i 100ms -n 5 --tolerance 50ms --stay-awake never free 'ticker 90'
	start_top run
	sees ENDED ' error +span +lead ' 'free .* [0-9.]+ [um]s +[0-9.]+ [um]s ' \
		'span  [0-9.]+ [um]s   shared: free   write: ticker'
	quits_with 0
}

test_it_refuses_what_it_can_t_do() {
	made_up 5
	exits 2 lockstep top run
	has 'needs a terminal' err
	exits 2 lockstep top run --trigger 'skew >'
	has '^lockstep: --trigger: ' err
	exits 2 lockstep top run --keep 5
	exits 1 lockstep top nowhere
	start_top run TERM=dumb
	within 10 test -s status
	same "$(cat status)" 1
	has "terminal of type 'dumb'" top.log
}

run_tests "$@"
