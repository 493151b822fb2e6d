# shellcheck shell=sh
# Made-up runs in which every number is known. tools/bench/tell_run stores them.

# tell_job DIR FIRST MEGABYTES [TPS [STATUS [LATER]]]: job.sh on 4 CPUs, with these rows, or
# with LATER more before them:
#
#    1-2   nothing yet
#    3-14  compile  two cc1 keep every CPU busy; the meter reads 300 W
#   15-20  write    dd writes MEGABYTES, and its shell is credited with them when it ends
#   21-23  cool     the meter, at 200 W, fails in row 22; lockstep is credited with the shell's I/O
#
# `sleeper` is busy in rows 2 and 20 alone, and waits for a CPU only if MEGABYTES is over 300.
# `app.row` is the row's number, and `app.tps` is TPS plus that.
tell_job() {
	awk -v mb="$3" -v tps="${4:-100}" -v status="${5:-0}" -v later="${6:-0}" '
	function process(pid, name, cpu, waited, rss, written) {
		printf "00:00:%02d 0 %d %.2f 0.00 0.00 %.2f %.2f 1 0.00 0.00 900000 %d 0.10 0.00 %.2f 0.00 0 %s\n",
			number, pid, cpu, waited, cpu, rss, written, name
	}
	function pidstat() {
		print "\n# Time UID PID %usr %system %guest %wait %CPU CPU minflt/s majflt/s VSZ RSS %MEM",
			"kB_rd/s kB_wr/s kB_ccwr/s iodelay Command"
		if (row == 2 || row == 20)
			process(50, "sleeper", 1, mb > 300, 2048, 0)
		process(900, "lockstep", 1, 0, 4096, row == 24 ? mb * 1024 : 0)
		if (row >= 3 && row <= 23)
			process(1000, "job.sh", 1, 0, 1024, row == 20 ? mb * 1024 : 0)
		for (pid = 1001; compiles && pid <= 1002; pid++)
			process(pid, "cc1", 195, 0, 102400, 0)
		if (row >= 15 && row <= 19)
			process(1003, "dd", 20, 0, 307200, mb * 1024 / 5)
		print "@sample pidstat"
	}
	function vmstat() {
		busy = compiles ? 96 + row % 3 : 4 + row % 2
		print compiles ? 6 : 1, 0, 0, 8000000 - row, 2000, 300000, 0, 0, 0, written + 0, 100 + 10 * busy,
			1000 + 20 * busy, busy, 0, 100 - busy, 0, 0
	}
	function iostat() {
		print "Device r/s rkB/s r_await w/s wkB/s w_await aqu-sz %util"
		printf "vda 0.00 0.00 0.00 %.2f %.2f %.2f 0.00 1.00\n\n", written / 512, written, written ? 2.5 : 0
	}
	BEGIN {
		print "@collector vmstat vmstat -n 1\n@collector iostat iostat -dx 1"
		print "@collector pidstat pidstat -h -u -r -d 1\n@collector perf perf stat -a -x , -I 1000"
		print "@collector meter ./meter\n@collector app ./app"
		print "procs -----------memory---------- ---swap-- -----io---- -system-- ------cpu-----"
		print " r  b   swpd   free   buff  cache   si   so    bi    bo   in   cs us sy id wa st"
		vmstat(); print "@startup vmstat"
		banner = "Linux 6.1.0 (told) \t01/15/27 \t_x86_64_\t(4 CPU)"
		print banner "\n"; iostat(); print "@startup iostat"
		print banner "\n@startup pidstat\n@startup perf\n@startup meter"
		print "@startup app"
		for (number = 1; number <= 25 + later; number++) {
			row = number - later
			compiles = row >= 3 && row <= 14
			written = row >= 15 && row <= 19 ? mb * 1024 / 5 : 0
			if (row == 3) print "@workload ./job.sh\n@begin compile"
			if (row == 15) print "@end compile\n@begin write"
			if (row == 21) print "@end write\n@begin cool"
			if (row == 24) print "@end cool\n@exit", status, mb * 1048576
			vmstat(); print "@sample vmstat"
			iostat(); print "@sample iostat"
			pidstat()
			printf "%d.000000000,%d,,cs,1000000000,100.00,,\n", number, 1000 + 20 * busy
			printf "%d.000000000,<not supported>,,cycles,0,100.00,,\n@sample perf\n", number
			print row == 22 ? "@miss meter" : "board=" (compiles ? 300 : 200) "W\n@sample meter"
			print "=== Statistics of the app ===\nrow tps serial"
			print number, tps + row, "123456845\n@sample app\n@row"
		}
	}' | tell_run "$1" told "$2"
}

# tell_large DIR: 10 rows of 256 CPUs, of which only number 200 is busy, and of a histogram.
tell_large() {
	awk 'BEGIN {
		print "@collector mpstat mpstat -P ALL 1\n@collector runqlat runqlat 1"
		print "Linux 6.1.0 (told) \t01/15/27 \t_x86_64_\t(256 CPU)\n@startup mpstat\n@startup runqlat"
		for (row = 1; row <= 10; row++) {
			printf "\n00:00:%02d CPU %%usr %%sys %%idle\n", row
			for (cpu = 0; cpu < 256; cpu++) {
				busy = cpu == 200 && row > 5 ? 100 : 0
				printf "00:00:%02d %d %.2f 0.00 %.2f\n", row, cpu, busy, 100 - busy
			}
			print "@sample mpstat\n\n     usecs               : count    distribution"
			for (low = 2; low < 64; low *= 2)
				printf "%10d -> %-10d : %-8d |*       |\n", low, 2 * low - 1, low * row
			print "@sample runqlat\n@row"
		}
	}' | tell_run "$1" told 0
}

# tell_host DIR NUMBER [PREFIX]: 10 rows, in which node NUMBER has a load of NUMBER times the row's.
tell_host() {
	awk -v host="$2" 'BEGIN {
		print "@collector app ./app\n@startup app"
		for (row = 1; row <= 10; row++)
			print "load=" host * row "\n@sample app\n@row"
	}' | tell_run "$1" "${3:-}node$2" 0
}

# tell_build DIR FIRST [MORE [PAUSE [LOST]]]: build.sh, with its tasks and stacks. In seconds:
#
#   0-4  compile  make runs two cc1, of 4 s and of 3 s; the first is in lex() for 3 s, and then in parse()
#   4-6  link     ld runs in relocate() for MORE milliseconds more than 1 s, and waits for the disk for 1 s
#   then          a sleep of PAUSE milliseconds, and LOST of them waiting for the CPU that `backup` has
tell_build() {
	awk -v more="${3:-0}" -v pause="${4:-500}" -v lost="${5:-0}" 'BEGIN {
		linked = 6000 + more; slept = linked + pause; end = slept + lost
		print "@collector app ./app\n@startup app\n@workload ./build.sh\n@begin compile"
		for (row = 1; row <= int(end / 1000); row++) {
			print "row=" row "\n@sample app\n@row"
			if (row == 4) print "@end compile\n@begin link"
			if (row == 6) print "@end link"
		}
		print "@at", end % 1000 / 10
		print "@threads 0 3000 workload cc1 running 6000 workload make child 3000"
		print "@threads 3000 4000 workload cc1 running 1000 workload make child 1000 other backup running 1000"
		print "@threads 4000", linked - 1000, "workload ld running", 1000 + more
		print "@threads", linked - 1000, linked, "workload ld disk 1000"
		print "@threads", linked, end, "workload sleep sleep", pause, "workload sleep cpu", lost
		print "@process 1000 1 workload build.sh 0", end, "0\n@process 1001 1000 workload make 0 4000 0"
		print "@process 1002 1001 workload cc1 0 4000 0\n@process 1003 1001 workload cc1 0 3000 0"
		print "@process 1004 1000 workload ld 4000", linked, 50 * 1048576
		print "@process 1005 1000 workload sleep", linked, end, "0\n@process 77 1 other backup 3000 4000 0"
		print "@step 0 4000 1002 cc1 running\n@step 4000", linked - 1000, "1004 ld running"
		print "@step", linked - 1000, linked, "1004 ld disk\n@step", linked, slept, "1005 sleep sleep"
		if (lost) print "@step", slept, end, "1005 sleep cpu backup"
		print "@stack 0 3000 1002 cc1 main lex\n@stack 3000 4000 1002 cc1 main parse"
		print "@stack 4000", linked - 1000, "1004 ld main <b>relocate</b>"
		print "@exit 0", 50 * 1048576 "\nrow=" row "\n@sample app\n@row"
	}' | tell_run "$1" told "$2"
}

# tell_phases DIR HOST FIRST LOAD PHASE=ROWS...: `app.load` is LOAD in the phase solve, and else 1.
tell_phases() {
	told_as="$1 $2 $3" told_load=$4
	shift 4
	# shellcheck disable=SC2086 # three words
	printf '%s\n' "$@" | awk -F = -v load="$told_load" '
		BEGIN { print "@collector app ./app\n@startup app\n@workload ./solver" }
		{
			print "@begin", $1
			for (row = 0; row < $2; row++)
				print "load=" ($1 == "solve" ? load : 1), "board=" load "W\n@sample app\n@row"
			print "@end", $1
		}
		END { print "@exit 0 0" }' | tell_run $told_as
}
