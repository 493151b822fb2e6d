#!/bin/sh
# Every saved log in tests/samples, through `table --as`. awk reads the expected values from the log.
# shellcheck disable=SC2016 # the programs are awk's
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/../e2e/lib.sh"

SAMPLES=$ROOT/tests/samples
export TZ=UTC

preset_of() {
	case $1 in
	ipmitool*) echo ipmi ;;
	nvidia*) echo nvidia-smi ;;
	*) echo "${1%%[-.]*}" ;;
	esac
}

# For the programs: n() reads a decimal comma, w() thousands separators, and b() a size in bytes.
FUNCTIONS='
function n(x) { sub(/,/, ".", x); return x + 0 }
function w(x) { gsub(/[.,]/, "", x); return x + 0 }
function b(x) { return n(x) * 1024 ^ (match(x, /[kKMG]/) ? index("KMG", toupper(substr(x, RSTART, 1))) : 0) }
function after(key) { s = $0; sub(".*\"" key "\" ?: \"?", "", s); sub(/("|, |}).*/, "", s); return s }
BEGIN { OFMT = CONVFMT = "%.12g" }
{ gsub(/\033\[[0-9;]*m|\r/, ""); sub(/ [AP]M /, " ") }
/^(Average|Durchschn|Summary)/ { next }
'

# reads FILES COLUMN UNIT KIND PROGRAM: the program prints the column's values, a row on each line.
reads() {
	for file in "$SAMPLES"/$1.txt; do
		name=$(basename "$file")
		[ -z "${CHECKED:-}" ] || { echo "$name" >>"$CHECKED" && continue; }
		exits 0 lockstep table --long --json --as "${AS:-$(preset_of "$name")}" "$file"
		lacks 'left out' err
		jq -r --arg path "$2" 'select(([.instance, .column] | map(select(. != "")) | join(" ")) == $path)
			| "\(.value // "")|\(.unit)|\(.kind)"' out |
			awk -F '|' '{ print ($1 == "" ? "" : sprintf("%.12g", $1)) "|" $2 "|" $3 }' >got
		awk "$FUNCTIONS $5" "$file" |
			awk -v rest="|$3|$4" '{ print ($0 == "" ? "" : sprintf("%.12g", $0)) rest }' >wanted
		[ -s wanted ] || fail "the program for $2 finds nothing in $name"
		diff wanted got || fail "$2 in $name"
	done
}

test_vmstat() {
	for files in vmstat-plain vmstat-pty vmstat-SM vmstat-stale-memory vmstat-a 'vmstat-wt*'; do
		reads "$files" cs /s rate '/^ *[0-9]/ && rows++ { print $12 }'
		reads "$files" st % rate '/^ *[0-9]/ && rows++ { print $17 }'
	done
	reads 'vmstat-wt*' gu % rate 'NR > 3 { print $18 }'
	AS='vmstat -S M 1' reads vmstat-SM free MiB gauge 'NR > 3 { print $4 }'
	AS='vmstat -wt 1' reads vmstat-wt.de_DE frei KiB gauge 'NR > 3 { print $4 }'
	AS='vmstat -y 1' reads vmstat-plain bo KiB/s rate 'NR > 2 { print $10 }'
	reads vmstat-d 'vda reads_sectors' sectors total '$1 == "vda" { print $4 }'
	reads vmstat-d 'vda writes_sectors' sectors total '$1 == "vda" { print $8 }'
	reads vmstat-p 'vda writes' '' total 'NR > 1 { print $3 }'
}

test_free() {
	AS='free -s 1' reads free-s 'Mem available' KiB gauge '/^Mem/ { print $7 }'
	reads free-s 'Swap free' '' gauge '/^Swap/ { print $4 }'
	reads free-h 'Mem used' B gauge '/^Mem/ { print b($3) }'
	reads free-h.de_DE 'Speicher gesamt' B gauge '/^Speicher/ { print b($2) }'
	AS='free -wlt -m' reads free-wide 'Mem cache' MiB gauge '/^Mem/ { print $7 }'
}

test_top() {
	reads 'top-b*' id % rate '/ id,/ && frames++ { sub(/ id,.*/, ""); sub(/.* ni,/, ""); print n($0) }'
	reads 'top-b*' load15 '' gauge '/^top/ && frames++ { print n($NF) }'
	reads 'top-b*' '42:my (wor+ %CPU' % rate '$1 == 42 && frames++ { print n($9) }'
	reads top-b '42:my (wor+ TIME+' s total '$1 == 42 && frames++ { print n(substr($11, 3)) }'
	reads top-b 'Mem used' MiB gauge '/^MiB Mem/ && frames++ { print $8 }'
	reads top-scaled 'Swap avail' GiB gauge '/avail Mem/ && frames++ { print $(NF - 2) }'
	reads top-scaled 'Cpu1 us' % rate '/%Cpu1/ && frames++ { sub(/.*Cpu1 *:/, ""); print $1 }'
	reads top-scaled '1:top RES' KiB gauge '$1 == 1 && frames++ { print $6 * 1024 }'
}

test_iostat() {
	for files in iostat-plain 'iostat-t*'; do
		reads "$files" 'vda kB_wrtn' kB count '$1 == "vda" && reports++ { print $7 }'
		reads "$files" %idle % rate '/^ +[0-9]/ && reports++ { print n($6) }'
	done
	for files in iostat-xz 'iostat-xz.*' iostat-pty; do
		reads "$files" 'vda wkB/s' kB/s rate '$1 == "vda" && reports++ { print n($9) }'
		reads "$files" 'vda %util' % rate '$1 == "vda" && reports++ { print n($23) }'
	done
	reads 'iostat-h*' 'vda kB_wrtn/s' kB/s rate '$NF == "vda" && reports++ { print b($3) / 1024 }'
	reads 'iostat-h*' %system % rate '/%$/ && reports++ { print n($3) }'
	reads iostat-xh-iso 'vda w_await' ms rate '/w_await/ { getline; if (reports++) print $5 }'
	reads 'iostat-json*' 'vda wkB/s' kB/s rate '/"vda"/ && reports++ { print after("wkB/s") }'
	reads 'iostat-json*' idle % rate '/avg-cpu/ && reports++ { print after("idle") }'
}

test_mpstat_pidstat_and_sar() {
	reads 'mpstat-all*' '1 %sys' % rate '$2 == 1 { print n($5) }'
	reads mpstat-T 'all %idle' % rate '$2 == "all" { print $NF }'
	reads mpstat-T '1 %usr' % rate '$2 == 1 { print $6 }'
	reads mpstat-A '1 RCU/s' /s rate '/RCU/ { getline; getline; print $NF }'
	reads mpstat-A 'node-0 %usr' % rate '/NODE/ { getline; getline; print $3 }'
	reads mpstat-json '1 sys' % rate '/"cpu": "1", "usr"/ { print after("sys") }'
	reads mpstat-json '0 RCU/s' /s rate '/"RCU"/ && cpus++ % 2 == 0 { print after("value") }'
	reads 'pidstat-h*' '42:my (work) er kB_wr/s' kB/s rate '$3 == 42 { print n($16) }'
	reads 'pidstat-urd*' '42:my (work) er RSS' kB gauge '$3 == 42 && NF == 11 { print $7 }'
	reads 'pidstat-urd*' '42:my (work) er %CPU' % rate '$3 == 42 && NF == 12 { print n($8) }'
	reads pidstat-threads '1:|__pidstat cswch/s' /s rate '/cswch/ { getline; getline; print $5 }'
	reads 'sar-u*' 'all %system' % rate '$2 == "all" { print n($5) }'
	reads 'sar-dev*' 'eth0 txkB/s' kB/s rate '$2 == "eth0" { print $6 }'
	reads sar-A cswch/s /s rate '/cswch/ { getline; print $3 }'
	reads sar-A 'retrans/s#2' /s rate '/atmptf/ { getline; print $4 }'
	reads sar-A '/dev/vda Ifree' '' gauge '$NF == "/dev/vda" { print $6 }'
	reads sar-h '/dev/vda MBfsused' MB gauge '$NF == "/dev/vda" { print b($3) / 1024 ^ 2 }'
	reads sar-h kbcached kB gauge '/kbcached/ { getline; print b($7) / 1024 }'
}

test_perf() {
	for files in 'perf-human*' perf-notcounted; do
		reads "$files" page-faults '' count '/page-faults/ { print /<not/ ? "" : w($2) }'
		reads "$files" task-clock msec count '/task-clock/ { print /<not/ ? "" : n($2) }'
		reads "$files" cycles '' count '/cycles/ { print "" }'
	done
	reads perf-header-repeat cs '' count '$3 == "cs" { print $2 }'
	reads perf-header-repeat window_ms ms gauge '$3 == "cs" { printf "%.3f\n", ($1 - t) * 1000; t = $1 }'
	for files in 'perf-comma*' 'perf-semicolon*'; do
		reads "$files" task-clock msec count \
			'/task-clock/ { sub(/^[^,;]*./, ""); sub(/.msec.*/, ""); print /<not/ ? "" : n($0) }'
		reads "$files" page-faults '' count '/page-f/ { split($0, f, /[,;]/); print /<not/ ? "" : f[2] }'
	done
	reads 'perf-json*' task-clock msec count '/task-c/ { print /<not/ ? "" : n(after("counter-value")) }'
	for files in perf-percpu perf-percpu.en_US; do
		reads "$files" 'CPU1 cpu-clock' msec count '/CPU1.*clock/ { sub(/,/, ""); print $3 }'
	done
	reads perf-percpu-comma 'CPU0 cs' '' count '/CPU0.*,cs,/ { split($0, f, ","); print f[3] }'
	reads perf-percore 'S0-D0-C0 cs' '' count '/C0 .* cs / { print $4 }'
	reads perf-persocket-json 'S0 cs' '' count '/"cs"/ { print after("counter-value") }'
	reads perf-raw-event software/config=3,period=1/ '' count \
		'/software/ && !/summary/ { split($0, f, ","); print f[2] }'
}

test_dstat_collectl_and_atop() {
	reads dstat 'dsk/total writ' B/s rate '{ gsub(/\|/, " ") } NR > 4 { print b($7) }'
	reads dstat 'system csw' /s rate 'NR > 4 { print $NF }'
	reads dstat-pty 'total-cpu-usage idl' % rate 'NR > 3 && NF { sub(/.*\[u/, ""); print $3 }'
	reads dstat-full 'memory-usage free' B gauge '{ gsub(/\|/, " ") } NR > 3 { print b($7) }'
	reads dstat-full 'virtual-memory minpf' /s rate \
		'NR > 3 { split($0, g, "|"); split(g[11], f, " "); print f[2] * (f[2] ~ /k/ ? 1000 : 1) }'
	reads collectl KBWrit KB/s rate 'NR > 3 { print $7 }'
	reads collectl-P '[CPU]Ctx/sec' /s rate 'NR > 2 { print $15 }'
	reads collectl-P-detail '1 [CPU]Sys%' % rate 'NR > 2 { print $17 }'
	reads collectl-brief Cach KB gauge 'NR > 3 { print b($8) / 1024 }'
	reads collectl-detail 'vda writes_KBytes' KB/s rate '$3 == "vda" { print $9 }'
	reads collectl-verbose Physical_Used KB gauge '/Total.*Used/ { getline; print b($2) / 1024 }'
	reads 'atop-*' 'cpu1 idle' ticks count '$1 == "cpu" && $8 == 1 && samples++ { print $12 }'
	reads 'atop-*' 'MEM free' pages gauge '$1 == "MEM" && samples++ { print $9 }'
	reads 'atop-*' 'vda written_sectors' sectors count '$7 == "vda" && samples++ { print $12 }'
	reads atop-P '42:my (work) er user' ticks count '$1 == "PRC" && $7 == 42 && samples++ { print $13 }'
	reads atop-all 'PSI cpu_some_us' us count '$1 == "PSI" && samples++ { print $11 }'
}

test_hardware_and_procfs() {
	for files in ipmitool-sdr ipmitool-sdr-csv ipmitool-sensor; do
		reads "$files" 'Pwr Consumption' Watts gauge '/^Pwr/ { split($0, f, /[|,]/); print f[2] + 0 }'
		reads "$files" 'CPU Temp' 'degrees C' gauge '/degrees/ { split($0, f, /[|,]/); print f[2] + 0 }'
		reads "$files" 'CPU Temp#2' '' gauge '/^CPU/ && !/degrees/ { print "" }'
	done
	reads nvidia-smi-made-up '1 power.draw' W rate \
		'{ split($0, f, ", ") } f[2] == 1 { print f[6] ~ /W$/ ? f[6] + 0 : "" }'
	reads nvidia-smi-dmon-made-up '1 pclk' MHz gauge '$1 == 1 { print $10 }'
	reads turbostat-made-up PkgWatt W rate '$1 == "-" { print $9 }'
	reads turbostat-made-up '3 IRQ' '' count '$2 == 3 { print $6 }'
	reads rapl-made-up 'package-0 power' W rate '$1 == "package-0" { print $3 == "n/a" ? "" : $3 }'
	reads hwmon-made-up 'chip Core 0' 'degrees C' gauge '$2 == "Core" { print $4 }'
	reads redfish-made-up 'new/EnvironmentMetrics EnergykWh' kWh total '$2 == "EnergykWh" { print $3 }'
	reads cgroup 'cpu usage' s total '$2 == "usage" { print $3 }'
	reads procfs 'cpu1 idle' ticks total '$1 == "cpu1" { print $5 }'
	reads procfs 'meminfo Dirty' kB gauge '$1 == "Dirty:" { print $2 }'
	reads procfs 'lo tx_bytes' B total '$1 == "lo:" { print $10 }'
	reads procfs 'vda written_sectors' sectors total '$3 == "vda" { print $10 }'
	reads procfs 'pressure/cpu some_total' us total '$1 == "some" { print substr($5, 7) }'
	reads procfs 'net/snmp/Tcp InSegs' '' total '/^Tcp: [0-9]/ { print $11 }'
	reads procfs 'softirqs/TIMER CPU1' '' total '$1 == "TIMER:" { print $3 }'
	reads procfs 'class/net/lo/statistics rx_bytes' B total '/statistics/ { getline; print }'
}

test_labels_kinds_and_units_follow_the_manuals() {
	reads top-b '42:my (wor+ PR' '' label '$1 == 42 && frames++ { print $3 }'
	reads 'pidstat-h*' '42:my (work) er CPU' '' label '$3 == 42 { print $9 }'
	reads atop-P '42:my (work) er processor' '' label \
		'$1 == "PRC" && $7 == 42 && samples++ { print $19 }'
	reads procfs 'stat btime' '' label '$1 == "btime" { print $2 }'
	reads sar-A pgpgout/s kB/s rate '/pgpgout/ { getline; print $3 }'
	reads nvidia-smi-dmon-made-up '1 sm' % rate '$1 == 1 { print $5 }'
	reads nvidia-smi-dmon-made-up '1 gtemp' 'degrees C' gauge '$1 == 1 { print $3 }'
}

test_every_sample_has_a_check() {
	CHECKED=$PWD/checked
	test_vmstat && test_free && test_top && test_iostat && test_mpstat_pidstat_and_sar
	test_perf && test_dstat_collectl_and_atop && test_hardware_and_procfs
	# These two have tests of their own, below.
	printf '%s\n' ipmitool-bmc-down.txt iostat-xz-idle.txt >>checked
	for file in "$SAMPLES"/*.txt; do
		grep -qxF "$(basename "$file")" checked || fail "nothing checks $file"
	done
}

test_a_bmc_that_is_down_is_named() {
	exits 1 lockstep table --as ipmi "$SAMPLES/ipmitool-bmc-down.txt"
	has 'could not reach the BMC' err
	has 'Unable to establish LAN session' err
	[ ! -s out ]
}

test_an_idle_device_is_zero_and_y_drops_nothing() {
	idle=$SAMPLES/iostat-xz-idle.txt
	busy=$(grep '^vda' "$SAMPLES/iostat-xz.txt" | tail -n 1)
	awk -v busy="$busy" '{ print } /^Device/ && ++reports == 3 { print busy } END { print "" }' "$idle" >log
	for as in iostat 'iostat -dxzy 1'; do
		exits 0 lockstep table --as "$as" "$idle"
		same $(($(wc -l <out) - 1)) "$(grep -c ^Device "$idle")"
		exits 0 lockstep table --as "$as" log --columns iostat.vda.w/s
		same "$(cut -d , -f 6 out | xargs)" "iostat.vda.w/s 0 0 $(echo "$busy" | awk '{ print $8 + 0 }') 0 0"
	done
}

test_what_the_log_can_not_tell_is_said() {
	exits 0 lockstep table --as vmstat "$SAMPLES/vmstat-stale-memory.txt"
	has 'memory columns never change.*stale' err
	has "unit of memory.*-S" err
	has 'since boot.*-y' err
}

test_numbers_that_a_locale_makes_ambiguous_are_refused() {
	sed 's/ 1976 / 1.976 /' "$SAMPLES/vmstat-plain.txt" >log
	exits 0 lockstep table --as vmstat log
	has '1 line left out: the locale' err
	lacks '1\.?976' out
	printf 'faults=1,234\n' >log
	exits 1 lockstep table --as generic log
	has locale err
	exits 0 lockstep table --as 'LC_ALL=en_US.UTF-8 generic' log
	has ',1234$' out
}

test_times_pass_midnight_and_follow_the_zone() {
	sed 's/06:03:39/23:59:58/; s/06:03:40/23:59:59/; s/06:03:41/00:00:00/; s/06:03:42/00:00:01/' \
		"$SAMPLES/sar-u.txt" >log
	exits 0 lockstep table --as sar log
	same "$(tail -n +2 out | cut -d , -f 2,3 | xargs)" \
		'2026-12-25T23:59:59.000000Z,0 2026-12-26T00:00:00.000000Z,1 2026-12-26T00:00:01.000000Z,2'
	sed 's/ AM / PM /' "$SAMPLES/sar-u.en_US.txt" >log
	exits 0 env TZ=EST5 lockstep table --as sar log
	has '^0,2026-12-25T23:04:06' out
	sed 's|12/25/26|03/04/26|' "$SAMPLES/sar-u.txt" >log
	exits 0 lockstep table --as sar log
	has '^2,,2,' out
	has 'day and month.*locale' err
}

test_utf_16_and_standard_input() {
	lockstep table --as free "$SAMPLES/free-h.de_DE.txt" >wanted
	iconv -f UTF-8 -t UTF-16 "$SAMPLES/free-h.de_DE.txt" | lockstep table --as free - >got
	cmp wanted got
}

run_tests "$@"
