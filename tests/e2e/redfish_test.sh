#!/bin/sh
# redfish, on made-up BMCs.
# shellcheck disable=SC2016,SC2317 # jq's variables; run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/e2e/sensors.sh
. "$(dirname "$0")/sensors.sh"

# start_bmc MACHINE [SECONDS A REPLY]: sets $AT to its address, and writes run.ini.
start_bmc() {
	background /usr/bin/python3 "$ROOT/tests/e2e/redfish.py" "$@" >port 2>requests
	within 10 test -s port
	AT=127.0.0.1:$(cat port)
	echo ann:s3cret >password
	printf '[collector bmc]\npreset = redfish\nargs = http://%s\npassword-file = password\n' "$AT" >run.ini
}

# sample INTERVAL COUNT [COLLECTOR...]
sample() {
	interval=$1 count=$2
	shift 2
	exits 0 lockstep run -o r -i "$interval" --tolerance 50ms -n "$count" -c run.ini "$@"
	rows r
}

# asked_more_than COUNT: those paths, without their common start.
asked_more_than() {
	sort requests | uniq -c | awk -v count="$1" '$1 > count { print $2 }' | sed 's,/redfish/v1/Chassis/,,' | xargs
}

test_old_and_new_resources_are_read_and_no_other_host() {
	start_bmc mixed
	printf '[collector bmc]\npreset = redfish\nargs = http://ann:s3cret@%s\n' "$AT" >run.ini
	sample 200ms 13
	last_readings bmc
	json last '.["old/Power/System.PowerConsumedWatts"] >= 300 and with_entries(select(.key | test("System|VRM") | not)) == {
		"old/Power/PSU.PowerInputWatts": 170, "old/Power/PSU#2.PowerInputWatts": null,
		"old/Thermal/CPU1.ReadingCelsius": 41, "old/Thermal/CPU2.ReadingCelsius": null,
		"old/Thermal/CPU3.ReadingCelsius": null, "old/Thermal/Fan.Reading": 40,
		"new/EnvironmentMetrics.PowerWatts": 374, "new/EnvironmentMetrics.EnergykWh": 36.5,
		"new/EnvironmentMetrics/FanSpeedsPercent.FanSpeedsPercent": null,
		"new/ThermalMetrics/Intake.TemperatureReadingsCelsius": -2.5}'
	json rows '.[-1]["bmc.old/Power/System.PowerConsumedWatts:changes_every"] | . > 0.4 and . < 0.9'
	has 'Fan.Reading % gauge' units
	has 'EnergykWh kWh total' units
	has 'VRM.*ReadingVolts V gauge' units
	lacks "$(printf '\033')" r/raw/bmc.log
	has 'PowerConsumedWatts changes only about every' warnings
	lacks 'elsewhere|Systems|Sensors|Fans|PowerSubsystem' requests
	same "$(asked_more_than 1)" 'new/EnvironmentMetrics new/ThermalMetrics old/Power old/Thermal'
	! grep -ra s3cret r err || fail "a secret is stored"
	exits 125 lockstep run redfish
	has "needs the BMC's URL" err
}

test_all_is_read_below_a_resource_that_is_named() {
	start_bmc mixed
	for resource in Sensors ThermalSubsystem PowerSubsystem; do
		printf '[collector %s]\npreset = redfish\npassword-file = password\nargs = %s\n' \
			"$resource" "http://$AT/redfish/v1/Chassis/new/$resource"
	done >run.ini
	sample 200ms 10
	json rows '.[-1] | .["sensors.new/Sensors/Ambient.Reading"] == 22.5 and
		.["thermalsubsystem.new/Fans/1.SpeedPercent"] == 45 and .["thermalsubsystem.new/Fans/1.SpeedRPM"] == 2200 and
		.["powersubsystem.new/Bay1/Metrics.InputPowerWatts"] == 390'
	has 'Ambient.Reading degrees C gauge' units
	has 'Energy.Reading J total' units
	has 'Garbage: the reply is not a JSON object' warnings
	holds "$(grep -c Sensors/Gone requests) <= 5"
}

test_a_machine_of_many_parts_is_asked_for_the_fewest_resources() {
	start_bmc parts
	sample 200ms 16
	same "$(asked_more_than 8)" 'board/ThermalMetrics gpu0/EnvironmentMetrics gpu1/EnvironmentMetrics node/Sensors/SystemPower'
	lacks 'Rail|Subsystem.*Power|Sensors/Temp' requests
	last_readings bmc
	json last '[.[]] | sort == [50, 50, 80, 80, 900]'
}

test_the_search_goes_on_to_the_last_place() {
	start_bmc spare
	sample 200ms 3
	last_readings bmc
	json last '. == {"a/PowerSupplies/1/Metrics.InputPowerWatts": 390, "b/Sensors/2L0.Reading": 70,
		"a/ThermalMetrics/Intake.TemperatureSummaryCelsius": 24}'
}

test_the_search_begins_with_the_whole_machine() {
	start_bmc crowded
	sample 200ms 1
	same "$(sed -n 4p requests)" /redfish/v1/Chassis/Chassis_0/EnvironmentMetrics
}

test_a_sensor_that_begins_empty_is_asked_again_and_a_redirect_is_remembered() {
	start_bmc server
	sample 200ms 12
	json rows '.[0]["bmc.1/Power/All.PowerConsumedWatts"] == null and .[-1]["bmc.1/Power/All.PowerConsumedWatts"] == 300'
	has 'some rows have no power.*Chassis/1/Power' warnings
	same "$(asked_more_than 1)" '1/Power/ 1/Thermal/'
}

# There is time for three replies in a period, and it has four resources with readings.
test_a_slow_bmc_gives_its_main_power_in_each_row_and_the_rest_in_turn() {
	start_bmc parts 0.1
	sample 400ms 28
	json rows 'map(select(.["bmc.node/Sensors/SystemPower.Reading"] == 900)) | length >= 24'
	json rows '.[-6:] | any(.["bmc.gpu0/EnvironmentMetrics.PowerWatts"] == 80) and
		any(.["bmc.gpu1/EnvironmentMetrics.PowerWatts"] == 80) and
		any(.["bmc.board/ThermalMetrics/gpu1.TemperatureReadingsCelsius"] == 50)'
	has 'takes about 0.[4-6].* s for all its readings.*raise every' warnings
}

test_a_resource_that_hangs_costs_the_others_little() {
	start_bmc stuck
	sample 200ms 20
	json rows 'map(select(.["bmc.1/Power/All.PowerConsumedWatts"] == 300)) | length >= 16'
	json rows '.[-1]["bmc.1/Thermal/Inlet.ReadingCelsius"] == null'
}

test_a_reply_that_comes_after_the_next_barrier_is_in_no_row() {
	start_bmc simple 0.32
	sample 300ms 15 procfs --lock-timeout 500ms
	has '/Power$' requests
	json r/run.json '.collectors[0].samples == 0'
	has 'longer than a period.*raise every' err
}

# The refusal takes longer than a period, as on a BMC that slows down guessing.
test_a_wrong_password_is_sent_once() {
	start_bmc mixed 0.3
	echo ann:mistyped >password
	sample 200ms 20 procfs --lock-timeout 500ms
	same "$(xargs <requests)" '/redfish/v1/ /redfish/v1/Chassis'
	has 'not sent again until password changes' err
}

run_tests "$@"
