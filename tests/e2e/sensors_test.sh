#!/bin/sh
# rapl, hwmon and redfish, on a made-up sysfs tree and a made-up BMC.
# shellcheck disable=SC2016,SC2086,SC2317 # jq's variables; $QUICK is a list of words; run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$(dirname "$0")/run.sh"

# device DIRECTORY ATTRIBUTE=VALUE...
device() {
	mkdir -p "$1"
	directory=$1
	shift
	for attribute; do
		echo "${attribute#*=}" >"$directory/${attribute%%=*}"
	done
}

# rows RUN: as one array in the file rows, with the messages in warnings.
rows() {
	lockstep table "$1" --json 2>warnings | jq -s . >rows
	lockstep table "$1" --long --json 2>/dev/null | jq -r '"\(.instance).\(.column) \(.unit) \(.kind)"' | sort -u >units
}

test_rapl_counts_across_a_wrap_and_leaves_out_what_it_cannot_know() {
	range=max_energy_range_uj=262143328850
	device sys/intel-rapl:0 name=package-0 $range energy_uj=262140328850
	device sys/intel-rapl:0:0 name=core $range energy_uj=9000000000
	device sys/intel-rapl:0:1 name=dram $range energy_uj=0
	device sys/intel-rapl-mmio:0 name=package-0 $range energy_uj=5
	device sys/intel-rapl:1 name=psys max_energy_range_uj=1000000 constraint_0_max_power_uw=90000000 energy_uj=5
	printf '[collector rapl]\nargs = sys\n' >run.ini
	exits 0 lockstep run -o r -i 200ms --tolerance 50ms -c run.ini -- sh -c 'sleep 0.3
		echo 7000000 >new; mv new sys/intel-rapl:0/energy_uj
		echo 1 >new; mv new sys/intel-rapl:0:0/energy_uj; sleep 0.5'
	rows r
	has '^package-0.power W rate$' units
	same "$(grep -c power units)" 4
	json rows 'map((.["rapl.package-0.power"] // 0) * (.["rapl.window_ms"] // 0) / 1000) | add | . > 8.5 and . < 11.5'
	json rows 'all(.["rapl.package-0/core.power"] // 0 == 0 and .["rapl.package-0/dram.power"] == null and
		.["rapl.psys.power"] == null)'
	has 'core has empty cells: its counter fell' warnings
	has 'dram has empty cells: its counter stays at 0' warnings
	has 'psys has empty cells: its counter may have wrapped' warnings
}

test_rapl_that_cannot_be_read_is_an_error() {
	share_programs
	printf '[collector rapl]\nargs = sys\n' >run.ini
	exits 125 lockstep run -c run.ini
	has 'rapl: sys has no zone' err
	device sys/intel-rapl:0 name=package-0 energy_uj=5
	chmod 400 sys/intel-rapl:0/energy_uj
	exits 125 as_nobody lockstep run -c run.ini
	has 'energy_uj: Permission denied.*use sudo' err
	exits 0 lockstep run -o r $QUICK -c run.ini -- sh -c 'echo >sys/intel-rapl:0/energy_uj; sleep 0.4'
	has 'rapl failed.*does not hold a whole number' err
	rows r
	json rows '.[-1]["rapl.package-0.power"] == null'
}

test_hwmon_has_true_units_and_a_failed_sensor_is_missing_alone() {
	device sys/hwmon2 name=chip temp1_input=-5500 'temp1_label=Core 0' temp2_input=127000 temp2_fault=1 \
		temp3_input=0 temp3_enable=0 in0_input=1212 in0_label=VDD curr1_input=2500 curr1_label=VDD \
		power1_average=95500000 energy1_input=7000000 fan1_input=1800 temp1_max=90000
	mkdir sys/hwmon2/fan2_input
	device sys/hwmon10/device name=chip temp1_input=30000
	printf '[collector hwmon]\nargs = sys\n' >run.ini
	exits 0 lockstep run -o r $QUICK -n 2 -c run.ini
	rows r
	json rows '.[-1] | with_entries(select(.key | startswith("hwmon.chip")) | .key |= .[6:]) == {
		"chip.Core 0": -5.5, "chip.temp2": null, "chip.temp3": null, "chip.VDD": 1.212, "chip.VDD:curr1_input": 2.5,
		"chip.power1": 95.5, "chip.energy1": 7, "chip.fan1": 1800, "chip.fan2": null, "chip#2.temp1": 30}'
	has '^chip.Core 0 degrees C gauge$' units
	has '^chip.energy1 J total$' units
	has 'temp2 has empty cells: it reports a fault' warnings
}

test_redfish_reads_old_and_new_resources_and_stays_on_its_host() {
	background /usr/bin/python3 "$ROOT/tests/e2e/redfish.py" >port 2>requests
	within 10 test -s port
	echo ann:s3cret >password
	cat >run.ini <<-EOF
		[collector redfish]
		args = http://127.0.0.1:$(cat port)
		password-file = password
		[collector one]
		preset = redfish
		args = http://ann:s3cret@127.0.0.1:$(cat port)/redfish/v1/Chassis/old/Thermal
		[collector nobody]
		preset = redfish
		args = http://127.0.0.1:$(cat port)
	EOF
	exits 0 lockstep run -o r -i 200ms --tolerance 50ms -n 13 -c run.ini
	has 'nobody failed.*status 401' err
	rows r
	json rows 'map(select(.["redfish.old/Power/System.PowerConsumedWatts"]))[-1] |
		(.["redfish.old/Power/System.PowerConsumedWatts:changes_every"] | . > 0.4 and . < 0.9) and
		(with_entries(select(.key | test("^redfish.*/") and (test("System|changes_every|VRM") | not)) | .key |= .[8:]) == {
		"old/Power/PSU.PowerInputWatts": 170, "old/Power/PSU#2.PowerInputWatts": null,
		"old/Thermal/CPU1.ReadingCelsius": 41, "old/Thermal/CPU2.ReadingCelsius": null, "old/Thermal/Fan.Reading": 40,
		"new/EnvironmentMetrics.PowerWatts": 374, "new/EnvironmentMetrics.EnergykWh": 36.5,
		"new/Bay1/Metrics.InputPowerWatts": 390, "new/ThermalMetrics/Intake.TemperatureReadingsCelsius": -2.5,
		"new/Fans/1.SpeedPercent": 45, "new/Fans/1.SpeedRPM": 2200, "new/Sensors/Ambient.Reading": 22.5})'
	json rows 'any(.["one.old/Thermal/CPU1.ReadingCelsius"] == 41)'
	has 'Fan.Reading % gauge' units
	has 'EnergykWh kWh total' units
	has 'Ambient.Reading degrees C gauge' units
	has 'VRM.*ReadingVolts V gauge' units
	lacks "$(printf '\033')" r/raw/redfish.log
	has 'PowerConsumedWatts changes only about every' warnings
	has 'Garbage: the reply is not a JSON object' warnings
	lacks 'elsewhere|Systems|old/Sensors' requests
	same "$(grep -c 'Sensors/Gone' requests)" 1
	! grep -ra s3cret r err || fail "a secret is stored"
	exits 125 lockstep run redfish
	has "needs the BMC's URL" err
}

run_tests "$@"
