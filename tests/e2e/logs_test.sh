#!/bin/sh
# Logs as people have them, from tests/samples/logs. awk reads the expected values from each log.
# shellcheck disable=SC2016 # the programs are awk's
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"

SAMPLES=$ROOT/tests/samples
export TZ=UTC

# table AS [NAME]: reads that sample, or else the file log, and leaves the long table in out.
table() {
	[ -z "${2:-}" ] || cat "$SAMPLES/logs/$2.txt" >log
	exits "${STATUS:-0}" lockstep table --long --json --as "$1" log
}

# field COLUMN FILTER: the filter applied to each of the column's values, on one line.
field() {
	jq -rs --arg path "$1" "map(select(([.instance, .column] | map(select(. != \"\")) | join(\" \")) == \$path)
		| $2 | tostring) | join(\" \")" out
}

# expect COLUMN FILTER PROGRAM: the program prints what the filter should give, a row on each line.
expect() {
	wanted=$(awk "BEGIN { OFMT = CONVFMT = \"%.15g\" } $3" log | xargs)
	[ -n "$wanted" ] || fail "the program for $1 finds nothing"
	same "$(field "$1" "$2")" "$wanted"
}

values() {
	expect "$1" .value "$2"
}

# The program prints each time in a form that date reads.
times_of() {
	same "$(field "$1" '.time[:19]')" "$(awk "$2" log | date -u -f - +%FT%T | xargs)"
}

is() {
	same "$(field "$1" '"\(.kind):\(.unit)"' | tr ' ' '\n' | sort -u)" "$2"
}

test_sars_history_is_joined_by_time() {
	table sar sar-history
	for column in cswch/s 'all %user'; do
		times_of "$column" 'NR == 1 { day = $4 } $2 == "all" && /^[0-9]/ { print day, $1 }'
		same "$(field "$column" .barrier)" '0 1'
	done
	values cswch/s 'NF == 3 && /^[0-9].*[0-9]$/ { print $3 + 0 }'
	table 'sar -u' sar-no-interval
	values 'all %user' '$2 == "all" && /^[0-9]/ { print $3 + 0 }'
	table sar sar-negative
	values frmpg/s 'NR > 3 { print $2 + 0 }'
	table sar sar-repeated-name
	expect '/dev/sda2 MBfsfree' .barrier '/FILESYSTEM/ { print samples++ }'
	values '/dev/sda2 MBfsfree' '/FILESYSTEM/ { getline; print $2 }'
}

# People take the averages out, and a restart may bring a table that the morning did not have.
test_a_table_that_begins_at_a_restart() {
	printf '%s\n' 'Linux 6.1.0 (h) 2026-03-17 _x86_64_ (2 CPU)' '00:00:01 proc/s' '08:00:01 1' '09:10:00 LINUX RESTART' >log
	for name in proc/s pswpin/s; do
		printf '%s\n' "09:20:01 $name" '12:00:01 2' '23:50:01 3'
	done >>log
	table sar
	times_of pswpin/s 'NR == 1 { day = $4 } on { print day, $1 } /pswpin/ { on = 1 }'
}

# Both logs come from one binary file, which has restarts, a comment, and two tables with a retrans/s.
test_sar_and_sadf_give_one_table() {
	table sar sar-restarts
	[ ! -s err ]
	values 'retrans/s#2' '/atmptf/ { on = 1; next } /^Av/ { on = 0 } on && !/COM/ { print $4 + 0 }'
	expect window_ms .value '$2 == "all" && /^[0-9]/ { print 1000 }'
	mv out wanted
	table 'sadf -d' sar-sadf
	[ ! -s err ]
	cmp wanted out
	values cswch/s '/cswch/ { on = 1; next } /^#|REST/ { on = 0 } on { split($0, f, ";"); print f[5] + 0 }'
	sed '/idle/s/$/[...]/' "$SAMPLES/logs/sar-sadf.txt" >log
	table sadf
	has 'leave -h out' err
	sed 's/^vm/other/' "$SAMPLES/logs/sar-sadf.txt" | cat "$SAMPLES/logs/sar-sadf.txt" - >log
	table sar
	has 'several hosts' err
}

test_averages_since_boot_are_no_samples() {
	for as in 'vmstat 1 2' vmstat; do
		table "$as" vmstat-appended
		values cs '$1 == "r" { getline; getline; print $12 }'
		has '2 records are dropped, as averages since boot' err
	done
	STATUS=1 table mpstat mpstat-bare
	has 'but for averages since boot; run the tool with an interval' err
	[ ! -s out ]
}

test_iostats_runs_without_their_banners() {
	for run in 1 2; do
		sed "1d; s/40.00/4$run.00/" "$SAMPLES/logs/iostat-time-lines.txt"
	done >log
	table iostat
	values %user '/avg-cpu/ && reports++ % 3 { getline; print $1 + 0 }'
	has 'lacks.*Linux' err
}

# pages ROWS...: runs of vmstat with so many rows each, and a header over every 21.
pages() {
	for rows; do
		head -n 3 "$SAMPLES/logs/vmstat-appended.txt" | awk -v rows="$rows" 'NR < 3 { header = header $0 "\n"; next }
			{ for (row = 0; row < rows; row++) { if (row % 21 == 0) printf "%s", header; print; $12 = 1000 + row } }'
	done
}

test_a_new_page_is_not_a_new_run() {
	for runs in 50 '30 30' '21 21 21' '42 5 22'; do
		# shellcheck disable=SC2086 # a list
		pages $runs >log
		table vmstat
		values cs '$12 >= 1000 && $1 != "r" { print $12 }'
	done
	# After a reboot the averages differ, so only the count of rows shows where a run starts.
	{ pages 9 && pages 9 | sed 's/ 7  2  3 95/ 99 50 3 47/'; } >log
	table vmstat
	has 'taken for a new page.*command line with its count' err
	table 'vmstat 1 9'
	values cs '$12 >= 1000 && $1 != "r" { print $12 }'
}

test_a_single_report_keeps_its_levels() {
	table top top-once
	values '410:worker RES' '$1 == 410 { print $6 }'
	same "$(field '410:worker %CPU' .value)$(field us .value)" ''
	has 'only levels' err
	for run in 1 2; do
		head -n 3 "$SAMPLES/logs/vmstat-appended.txt" | sed "s/800007/80000$run/"
	done >log
	table vmstat
	values free '/^ *[0-9]/ { print $4 }'
	same "$(field cs .value)" ''
	exits 0 lockstep run -o run -i 500ms -n 2 --tolerance 50ms --stay-awake never poll:vmstat
	exits 0 lockstep table --json run
	json out '.["vmstat.free"] > 0 and .["vmstat.cs"] == null'
	has 'only the rates, which are averages since boot' err
}

test_a_zone_that_the_log_names() {
	program='$1 == "r" { zone = $NF } /^ *[0-9]/ && rows++ { print $(NF - 1), $NF, zone }'
	for zone in CET +08 -03 EDT; do
		sed "s/CET/$zone/" "$SAMPLES/logs/vmstat-zone.txt" >log
		TZ=Asia/Tokyo table 'vmstat -t 1'
		times_of cs "$program"
	done
	sed s/CET/CST/ "$SAMPLES/logs/vmstat-zone.txt" >log
	table 'vmstat -t 1'
	same "$(field cs .time)" null
	has 'in CST.*set TZ' err
	table 'TZ=CST-8 vmstat -t 1'
	times_of cs 'END { print $(NF - 1), $NF, "+08" }'
}

test_the_hour_that_comes_twice() {
	printf '%s\n' 'Linux 6.1.0 (h) 2026-10-25 _x86_64_ (2 CPU)' >log
	for name in cswch/s proc/s; do
		printf '%s\n' "01:40:00 $name" '02:10:00 1' '02:40:00 2' '02:10:00 3' '02:40:00 4' '03:10:00 5' 'Average: 3'
	done >>log
	table 'TZ=CET-1CEST,M3.5.0,M10.5.0/3 sar'
	times_of proc/s '/^0/ && $2 + 0 && ++rows <= 5 { print "2026-10-25", $1, (rows < 3 ? "+02" : "+01") }'
	same "$(field window_ms .value | tr ' ' '\n' | uniq -c | xargs)" '5 1800000'
}

test_the_tools_own_stamps() {
	table turbostat turbostat-stamps
	times_of PkgWatt '$2 == "-" { print "@" $1 }'
	table 'iostat -t 5' iostat-time-lines
	times_of %user 'NR == 1 { day = $4 } /^Time/ && reports++ { print day, $2 }'
	table iostat iostat-U
	times_of %user '/^[0-9]+$/ && reports++ { print "@" $1 }'
	table dstat dstat-csv-appended
	times_of 'dsk/vda read' '/^"time/ { getline; getline; split($0, f, ","); print "@" f[2] }'
	cut -d , -f 1,3- "$SAMPLES/logs/dstat-csv-appended.txt" | sed 's/^"Cmdline:"/&,"dstat"/' >log
	table dstat
	times_of 'dsk/vda read' '/^"time/ { getline; getline; print "2026-12-25", substr($2, 1, 8) }'
}

test_a_locale_settles_day_and_month() {
	table 'LC_ALL=en_US.UTF-8 sar -u 1' sar-doubtful-date
	times_of 'all %user' 'NR == 1 { day = $4 } $3 == "all" { print day, $1, $2 }'
	table 'LANG=en_US.UTF-8 LC_TIME=en_GB.UTF-8 sar'
	times_of 'all %user' 'NR == 1 { split($4, f, "/") } $3 == "all" { print f[3] "-" f[2] "-" f[1], $1, $2 }'
	table sar
	same "$(field 'all %user' .time)" null
	has 'give the locale in --as' err
}

test_a_date_with_dashes_is_as_doubtful_as_one_with_slashes() {
	for each in 03-04-2026:en_US:2026-03-04 03-04-2026:en_GB:2026-04-03 26-03-17:ja_JP:2026-03-17 17-03-26:nl_NL:2026-03-17; do
		printf '%s\n' Date,Time,watts "${each%%:*},10:00:01,51" >log
		table "LC_ALL=$(echo "$each" | cut -d: -f2) generic"
		same "$(field watts '.time[:10]')" "${each##*:}"
		table generic
		same "$(field watts .time)" null
		has "such as ${each%%:*}, depends on the locale" err
	done
}

test_a_tables_times_in_every_form_and_place() {
	for form in 'time,w:%d %b %Y %T,7' 'time,w:%d-%b-%y %T,7' 'time,w:%F %T UTC,7' 'Date;Time;w:%d.%m.%Y;%T;7' \
		'w,Time,Date:7,%T,%F' '"Date","Time","w":"%d-%b-%Y","%I:%M:%S %p","7"' 'time w:%F %T 7'; do
		{
			echo "${form%%:*}"
			printf '2026-03-17 14:00:0%s\n' 1 2 | date -f - "+${form#*:}"
		} >log
		table generic
		same "$(field w '.time[:19]')" '2026-03-17T14:00:01 2026-03-17T14:00:02'
		[ ! -s err ]
	done
}

test_a_table_under_much_text_is_still_read() {
	printf '%s\n' 'Our disks' 'on Monday' 'at noon' 'all idle' '' 'reads writes' '1.50 2.50' >log
	table generic
	values writes 'END { print $2 + 0 }'
}

test_a_doubtful_date_that_is_not_needed_is_not_told() {
	printf '%s\n' 'Linux 5.14.0 (h) 03/04/2026 _x86_64_ (2 CPU)' '' '# Time UID PID %usr Command' ' 1772618401 0 7 10.00 sh' >log
	table pidstat
	times_of '7:sh %usr' 'END { print "@" $1 }'
	lacks 'time is empty' err
}

test_the_zone_of_a_date_line_applies_to_the_tools_own_times() {
	echo 'zzz ***Tue Mar 17 10:00:00 CET 2026 Sample interval: 5 seconds' | cat - "$SAMPLES/logs/iostat-time-lines.txt" >log
	table 'iostat -t 5'
	times_of %user 'NR == 2 { day = $4 } /^Time/ && reports++ { print day, $2, "CET" }'
}

test_a_log_that_the_generic_parser_hardly_understands_is_refused() {
	{
		printf '%s\n' 'AAA,interval,1' 'CPU_ALL,CPU Total,User%,Sys%' 'MEM,Memory MB,free'
		for sample in 1 2 3; do
			printf '%s\n' "ZZZZ,T000$sample,10:00:0$sample,17-MAR-2026" "CPU_ALL,T000$sample,5.0,1.0" "MEM,T000$sample,90.5"
		done
	} >log
	STATUS=1 table generic
	[ ! -s out ]
	has 'does not understand [0-9]+ lines.*define a .preset NAME' err
	cat "$SAMPLES/top-b.txt" "$SAMPLES/logs/top-old.txt" | grep -E '^(top|Tasks|%Cpu|MiB)' >log
	STATUS=1 table generic
	has 'so try --as top' err
}

test_a_banners_date_in_words() {
	for form in '%A %d %B %Y' '%Y년 %m월 %d일' '%d %b %Y'; do
		sed "1s/2026-03-17/$(LC_ALL=C date -d 2026-03-17 "+$form")/" "$SAMPLES/logs/sar-history.txt" >log
		table sar
		times_of cswch/s '$2 == "all" && /^[0-9]/ { print "2026-03-17", $1 }'
	done
	sed '1s/2026-03-17/someday/' "$SAMPLES/logs/sar-history.txt" >log
	table sar
	has 'date is not understood' err
}

test_what_a_spreadsheet_does() {
	printf '%s\n' 'Our disks,,' ',,' 'reads,name,time' '5,sda,2026-03-17 10:00:00' '7,sda,2026-03-17 10:00:01' ',,' >log
	table generic
	times_of 'sda reads' 'split($0, f, ",") && f[2] == "sda" { print f[3] }'
	same "$(jq -r .column out | sort -u | xargs)" 'reads window_ms'
	printf '%s\n' 'time,name,reads' '10:00:00,sda,5' '10:00:01,sda,7' 'Total,,12' >log
	table generic
	has '1 line left out' err
	echo 'Total,43.5,3,153.5,0,0' | cat "$SAMPLES/logs/dstat-csv.txt" - >log
	table dstat
	values 'total cpu usage usr' '/^17/ && rows++ { split($0, f, ","); print f[2] }'
	sed 'y/,./;,/; s/;2100;/;2.100;/' "$SAMPLES/logs/dstat-pcp-csv.txt" >log
	STATUS=1 table dstat
	has 'locale' err
	sed '2,$s/\./,/g; s/1800/1.800/g' "$SAMPLES/logs/turbostat-summary.txt" >log
	STATUS=1 table 'turbostat -S'
	has 'locale' err
}

test_stamps_that_were_added() {
	table 'vmstat 1' vmstat-stamped
	values cs 'END { print $14 }'
	times_of cs 'END { print $1, $2 }'
	for form in '%a %b %e %T CET %Y' 'zzz ***%a %b %e %T CET %Y' '%a, %d %b %Y %T +0100' '=== %F %T+01:00 ==='; do
		for minute in 0 1; do
			date -d "2026-03-17 10:0$minute" "+$form"
			head -n 4 "$SAMPLES/logs/vmstat-appended.txt"
		done >log
		table 'vmstat 5 2'
		same "$(field cs '.time[:19]') $(field window_ms .value)" '2026-03-17T09:00:05 2026-03-17T09:01:05 5000 5000'
	done
	table vmstat
	has 'for their true times, give --as the command line' err
	{ echo 'Di 17. Mär 10:00:00 CET 2026' && cat "$SAMPLES/logs/top-old.txt"; } >log
	table top
	times_of us '/^top/ && frames++ { print "2026-03-17", $3, "CET" }'
	awk '/^Inlet/ { print 1773741600 + NR } 1' "$SAMPLES/logs/ipmi-discrete.txt" >log
	table ipmi
	times_of 'PS1 Status' '/^[0-9]+$/ { print "@" $1 }'
	awk '1; /^PS1/ { print 1773741600 + NR }' "$SAMPLES/logs/ipmi-discrete.txt" >log
	table ipmi
	has 'a row late' err
}

test_perf() {
	table perf perf-scaled
	values cpu_atom/instructions/ '/atom/ { split($0, f, ","); print f[2] }'
	values cpu_atom/instructions/:running '/atom/ { split($0, f, ","); print f[6] + 0 }'
	is cpu_atom/instructions/:running rate:%
	has 'counted for only a part of the window' err
	table perf perf-topdown
	for metric in tma_backend_bound tma_bad_speculation; do
		values "$metric" "/$metric/ { print f[split(\$0, f, \";\") - 1] + 0 }"
	done
	lacks 'branch-misses:.*tma' out
	table perf perf-hybrid
	for core in cpu_atom cpu_core; do
		values "$core/tma_backend_bound/" "/Topdown.*$core/ { getline; print f[split(\$0, f, \";\") - 1] + 0 }"
	done
	for minute in 0 1; do
		echo "# started on Tue Mar 17 10:0$minute:00 2026" && cat "$SAMPLES/logs/perf-scaled.txt"
	done >log
	table perf
	times_of cpu_core/instructions/ '/started/ { print $5, $6, $8, $7, "UTC 1 second" }'
}

test_ipmi() {
	STATUS=1 table ipmi ipmi-deactivated
	same "$(field 'Instantaneous power reading' .value)" null
	has deactivated err
	sed 's/deactivated/activated/; s/ 0 Watts/ 220 Watts/' log | cat - log >both && mv both log
	table ipmi
	same "$(field 'Instantaneous power reading' .value)" '220 null'
	sed 's/deactivated/activated/' "$SAMPLES/logs/ipmi-deactivated.txt" >log
	table ipmi
	values 'Instantaneous power reading' '/Instant/ { print $4 }'
	table ipmi ipmi-discrete
	same "$(field 'PS1 Status' .value)" "$(awk -F '|' '/^PS1/ { print $4 }' log | xargs printf '%d\n' | xargs)"
	is 'PS1 Status' label:discrete
}

test_turbostat() {
	table turbostat turbostat-new
	is UMHz0.0 gauge:MHz
	is LLCkRPS rate:1000/s
	is CoreThr total:
	has 'CoreThr.*2025.05.06' err
	for version in 21.05.04:total 2025.02.02:total 2025.05.06:count; do
		echo "turbostat version ${version%:*} - Len Brown" | cat - "$SAMPLES/logs/turbostat-new.txt" >log
		table turbostat
		is CoreThr "${version#*:}:"
		[ ! -s err ]
	done
	table 'turbostat --quiet -S' turbostat-summary
	values PkgWatt 'NR > 1 { print $4 + 0 }'
}

test_top() {
	table top top-old
	values 'Mem used' '/^Mem/ && frames++ { print $4 + 0 }'
	values 'Mem buffers' '/^Mem/ && frames++ { print $8 + 0 }'
	values us '/^Cpu/ && frames++ { print $2 + 0 }'
	is 'Mem used' gauge:KiB
	sed '/^top - 10:00:03/,$s/^Mem.*/Mem:  7.629G total,  6.500G used,  976.5M free,  195.3M buffers/' log >scaled
	mv scaled log
	table top
	values 'Mem used' '/^Mem/ && frames++ { print $4 * 1024 * 1024 }'
	is 'Mem used' gauge:KiB
	sed 's/10:00:00/10:00:09/; s/MiB/GiB/' "$SAMPLES/logs/top-once.txt" | cat "$SAMPLES/logs/top-once.txt" - >log
	table 'top -b -n 1'
	values 'Mem used' '/B Mem/ { print $8 * ($1 == "GiB" ? 1024 : 1) }'
	table top top-cut
	same "$(field 'Mem used' .value)" null
	has "$(grep -o '[0-9]+' log | wc -l) values left out: cut" err
}

test_dstat_and_dool() {
	table dstat dstat-csv
	values 'total cpu usage usr' 'END { split($0, f, ","); print f[2] }'
	is 'total cpu usage usr' rate:%
	sed 's|"time"|"date/time"|' "$SAMPLES/logs/dstat-csv.txt" >log
	table dstat
	times_of 'total cpu usage usr' 'END { print "2026-03-17", substr($2, 1, 8) }'
	table dstat dstat-csv-appended
	values 'dsk/vda writ' '/^"time/ { getline; getline; split($0, f, ","); print f[11] }'
	is 'dsk/vda writ' rate:B/s
	for version in 1.2.0:B 1.3.1:bit; do
		sed "s/^\"Dstat [0-9.]*/\"dool ${version%:*}/; s/\"dstat /\"dool /" "$SAMPLES/logs/dstat-csv-appended.txt" >log
		table dstat
		is 'dsk/vda writ' "rate:${version#*:}/s"
	done
	table dstat dstat-trimmed
	values 'total-cpu-usage usr' 'END { print $1 }'
	has trimmed err
	for name in dstat-dool dstat-dool-ascii; do
		table dstat "$name"
		written='{ gsub(/\033\[[0-9;]*m/, ""); gsub(/│|\|/, " ") } /^ *[0-9]/ && rows++ { print $7 * BASE ^ ($7 ~ /k/ ? 1 : 2) }'
		values 'dsk/total writ' "BEGIN { BASE = 1000 } $written"
		is 'dsk/total writ' rate:bit/s
		has 'dool --bytes' err
		table 'dool --bytes'
		values 'dsk/total writ' "BEGIN { BASE = 1024 } $written"
		is 'dsk/total writ' rate:B/s
	done
}

test_pcps_dstat_has_other_units() {
	table dstat dstat-pcp-csv
	[ ! -s err ]
	values 'dsk/total writ' 'split($0, f, ",") == 16 && /^[0-9]/ { print f[8] + 0 }'
	is 'dsk/total writ' rate:KiB/s
	is 'net/total recv' rate:B/s
	is 'paging out' rate:pages/s
	is 'memory usage used' gauge:KiB
	tail -n +5 "$SAMPLES/logs/dstat-pcp-csv.txt" >log
	table dstat
	is 'memory usage used' gauge:KiB
}

test_a_new_process_is_in_its_own_sample() {
	for edit in '' 's/^\(.\)[^ ]*/\1/' '/^ [^ ]*  *1 /d'; do
		sed "$edit" "$SAMPLES/logs/nvidia-smi-pmon-gpus.txt" >log
		table nvidia-smi
		expect '0/4200:loader sm' .barrier '/   0   / { sample++ } /loader/ { print sample - 1 }'
		expect '0/4300:tester sm' .barrier '/   0   / { sample++ } /tester/ { print sample - 1 }'
	done
	printf '%s\n' 'time name reads' '10:00:00 old 5' '10:00:01 new 7' '10:00:01 old 6' >log
	table generic
	expect 'new reads' .barrier '/new/ { print substr($1, 7) + 0 }'
	expect 'old reads' .barrier '/old/ { print substr($1, 7) + 0 }'
}

test_iostat_and_pidstat() {
	table 'iostat -y -N -d 1' iostat-wrapped
	values 'vg_main-lv_database tps' '/^vg_main/ { getline; print $1 + 0 }'
	[ ! -s err ]
	table iostat
	has 'as under iostat -y' err
	table iostat iostat-y
	values %user '/avg-cpu/ { getline; print $1 + 0 }'
	table pidstat pidstat-json
	values '410:worker usr' '/"usr"/ { print $6 + 0 }'
	is '410:worker usr' rate:%
}

test_nvidia_smi() {
	table generic nvidia-smi-pmon
	values 'trainer sm' '!/^#/ { print $4 }'
	is 'trainer sm' gauge:%
	is 'trainer pid' label:
	table 'nvidia-smi pmon'
	values '0/4100:trainer sm' '!/^#/ { print $4 }'
	for edit in '' 's/,[^,]*$/,/' '1s/,Note//; s/warm-up//' 's/,warm-up//' 's/warm-up/2nd; try/' 's/^0,/0.0,/'; do
		sed "$edit" "$SAMPLES/logs/nvidia-smi-own-column.txt" >log
		table nvidia-smi
		values '0 power.draw' 'END { print $4 + 0 }'
		[ ! -s err ]
	done
	STATUS=1 table nvidia-smi nvidia-smi-noheader
	has "noheader.*--as 'nvidia-smi --query-gpu=" err
	table 'nvidia-smi --query-gpu=timestamp,utilization.gpu,memory.used,power.draw --format=csv,noheader'
	values power.draw '{ print $7 + 0 }'
}

test_a_refusal_says_what_to_do() {
	STATUS=1 table sar vmstat-appended
	has 'looks like the output of vmstat, so try --as vmstat' err
	grep '^ *[0-9]' "$SAMPLES/logs/vmstat-appended.txt" >log
	STATUS=1 table vmstat
	has 'keep the two lines that vmstat begins with' err
	head -n 3 "$SAMPLES/logs/sar-history.txt" >log
	STATUS=1 table sar
	printf '\226\325\165\041' >log
	STATUS=1 table sar
	has 'binary data; print it with sar' err
	for line in '{"sysstat": {' '<?xml version="1.0"?>' 'vm\t1\t2026-03-17 10:00:00 UTC\tall\t%user\t1.00'; do
		printf '%b\n' "$line" >log
		STATUS=1 table sadf
		has 'use the output of sadf -d' err
	done
	for option in -s -D; do
		LC_ALL=C vmstat "$option" >log
		STATUS=1 table vmstat
		has 'use vmstat with an interval' err
	done
	printf ' time,\n     1.000100000,,,\n' >log
	STATUS=1 table perf
	has 'leave --metric-only out' err
	: >log
	STATUS=1 table sar
	has 'it is empty' err
}

test_one_warning_is_printed_once() {
	exits 0 lockstep run -o run -i 100ms -n 2 --tolerance 50ms --stay-awake never 'a=poll:echo n=1k' 'b=poll:echo m=2k'
	exits 0 lockstep table run run
	same "$(grep -c 'powers of 1000' err)" 1
	has 'run, run: a, b: k, M' err
}

test_a_quoted_command_is_told_so() {
	for section in 'collector x' 'preset x'; do
		printf '[%s]\ncommand = "vmstat -n 1"\n' "$section" >x.ini
		exits 125 lockstep run --dry-run -c x.ini
		has 'x.ini:2: command is shell text, so the quotes.*leave them out' err
	done
	ln -s "$(command -v vmstat)" 'my tool'
	printf '[collector x]\ncommand = "./my tool"\n' >x.ini
	exits 0 lockstep run --dry-run -c x.ini
}

test_every_sample_has_a_check() {
	for file in "$SAMPLES"/logs/*.txt; do
		has "[ /]$(basename "$file" .txt)([ .;]|$)" "$SCRIPT"
	done
}

run_tests "$@"
