#!/bin/sh
# rapl and hwmon, on made-up sysfs trees.
# shellcheck disable=SC2016,SC2086,SC2317 # jq's variables; $QUICK is a list of words; run_tests calls the functions
# shellcheck source=tests/e2e/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=tests/e2e/run.sh
. "$(dirname "$0")/run.sh"
# shellcheck source=tests/e2e/sensors.sh
. "$(dirname "$0")/sensors.sh"

# device DIRECTORY ATTRIBUTE=VALUE...
device() {
	mkdir -p "$1"
	directory=$1
	shift
	for attribute; do
		echo "${attribute#*=}" >"$directory/${attribute%%=*}"
	done
}

# made_by VENDOR COMMAND...: as on a processor of that vendor.
made_by() {
	printf 'processor\t: 0\nvendor_id\t: %s\n' "$1" >cpuinfo
	shift
	unshare -m sh -c 'mount --bind cpuinfo /proc/cpuinfo && exec "$@"' - "$@"
}

# chip ROOT NUMBER DEVICE ATTRIBUTE=VALUE...: a hardware monitor, linked as in /sys.
chip() {
	home=devices/$3/hwmon/hwmon$2 root=$1
	shift 3
	device "$root/$home" "$@"
	ln -s ../.. "$root/$home/device"
	mkdir -p "$root/class/hwmon"
	ln -s "../../$home" "$root/class/hwmon/"
}

# with_sys COMMAND...: with the sensors and the PCI drivers of the directory sys.
with_sys() {
	mkdir -p sys/bus
	unshare -m sh -c 'mount --bind sys/class /sys/class && mount --bind sys/bus /sys/bus &&
		mount --bind sys/devices /sys/devices && exec "$@"' - "$@"
}

test_rapl_counts_across_a_wrap_and_leaves_out_what_it_cannot_know() {
	range=max_energy_range_uj=262143328850
	device sys/intel-rapl:0 name=package-0 $range energy_uj=262140328850
	device sys/intel-rapl:0:0 name=core $range energy_uj=9000000000
	device sys/intel-rapl:0:1 name=dram $range energy_uj=0
	device sys/intel-rapl-mmio:0 name=package-0 $range energy_uj=5
	device sys/intel-rapl:1 name=psys max_energy_range_uj=1000000 constraint_0_max_power_uw=90000000 energy_uj=5
	printf '[collector rapl]\nargs = sys\n' >run.ini
	exits 0 made_by GenuineIntel lockstep run -o r -i 200ms --tolerance 50ms -c run.ini -- sh -c 'sleep 0.3
		echo 7000000 >new; mv new sys/intel-rapl:0/energy_uj
		echo 1 >new; mv new sys/intel-rapl:0:0/energy_uj; sleep 0.5'
	rows r
	has '^package-0.power W rate$' units
	same "$(grep -c power units)" 4
	json rows 'map((.["rapl.package-0.power"] // 0) * (.["rapl.window_ms"] // 0) / 1000) | add | . > 8.5 and . < 11.5'
	# At 90 W, psys takes 11.1 ms to wrap, and a first or last row may be shorter.
	json rows 'all((.["rapl.package-0/core.power"] // 0) == 0 and .["rapl.package-0/dram.power"] == null and
		(.["rapl.psys.power"] == null or .["rapl.window_ms"] < 11.2))'
	has 'core has empty cells: its counter fell' warnings
	has 'dram has empty cells: its counter stays at 0' warnings
	has 'psys has empty cells: its counter may have wrapped' warnings
}

test_rapl_says_that_amd_counts_one_core() {
	device sys/intel-rapl:0 name=package-0 energy_uj=5
	device sys/intel-rapl:0:0 name=core energy_uj=5
	printf '[collector rapl]\nargs = sys\n' >run.ini
	for vendor in AuthenticAMD HygonGenuine GenuineIntel; do
		exits 0 made_by $vendor lockstep run -o $vendor $QUICK -n 1 -c run.ini
		lockstep table $vendor | head -n 1 | grep -o '[a-z-]*core.power' >>names
	done
	same "$(xargs <names)" 'one-core.power one-core.power core.power'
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
	device sys/hwmon10/device name=power_meter power1_average=4294967295000 power2_average=300000000
	device sys/hwmon11 name=amdgpu fan1_enable=0 fan1_input=1450
	device sys/hwmon12 name=nvme temp1_input=-273150
	printf '[collector hwmon]\nargs = sys\n' >run.ini
	exits 0 lockstep run -o r $QUICK -n 2 -c run.ini
	rows r
	last_readings hwmon
	json last '. == {
		"chip.Core 0": -5.5, "chip.temp2": null, "chip.temp3": null, "chip.VDD": 1.212, "chip.VDD:curr1_input": 2.5,
		"chip.power1": 95.5, "chip.energy1": 7, "chip.fan1": 1800, "chip.fan2": null,
		"power_meter.power1": null, "power_meter.power2": 300, "amdgpu.fan1": 1450, "nvme.temp1": null}'
	has '^chip.Core 0 degrees C gauge$' units
	has '^chip.energy1 J total$' units
	has 'temp2 has empty cells: it reports a fault' warnings
}

# boot ROOT FIRST SECOND: the same machine, whose drivers numbered its devices in that order.
boot() {
	pci=pci0000:00/0000:00
	chip $1 1$2 $pci:01.1/0000:03:00.0 name=amdgpu temp1_input=1000
	chip $1 1$3 $pci:02.1/0000:83:00.0 name=amdgpu temp1_input=2000
	chip $1 2$2 $pci:03.1/0000:04:00.0/nvme/nvme$2 name=nvme temp1_input=3000
	chip $1 2$3 virtual/nvme-fabrics/ctl/nvme$3 name=nvme temp1_input=4000
	device $1/devices/virtual/nvme-fabrics/ctl/nvme$3 'serial=S4EW  '
	chip $1 3$2 platform/coretemp.0 name=coretemp temp1_input=5000
	chip $1 3$3 platform/coretemp.1 name=coretemp temp1_input=6000
	chip $1 4$2 $pci:14.0/i2c-${2}0/${2}0-0018 name=jc42 temp1_input=7000
	chip $1 4$3 $pci:14.0/i2c-${2}1/${2}1-0018 name=jc42 temp1_input=8000
	chip $1 5$2 $pci:17.0/ata$2/host$2/target$2:0:0/$2:0:0:0 name=drivetemp temp1_input=9000
	chip $1 5$3 $pci:18.0/host$3/port-$3:0/end_device-$3:0/target$3:0:$2/$3:0:$2:0 name=drivetemp temp1_input=10000
	device $1/devices/$pci:18.0/host$3/port-$3:0/end_device-$3:0/target$3:0:$2/$3:0:$2:0 wwid=naa.5000c5
	chip $1 6$2 $pci:19.0/usb$2/$2-4/$2-4:1.0/0003:1B1C:0C10.000$2 name=corsaircpro temp1_input=11000
	chip $1 6$3 $pci:19.0/usb$2/$2-5/$2-5:1.0/0003:1B1C:0C10.000$3 name=corsaircpro temp1_input=12000
	chip $1 7$2 $pci:18.3 name=k10temp temp1_input=13000
}

test_hwmon_gives_a_device_the_same_name_at_every_boot() {
	boot a 1 2
	boot b 2 1
	for root in a b; do
		printf '[collector hwmon]\nargs = %s/class/hwmon\n' $root >run.ini
		exits 0 lockstep run -o run-$root $QUICK -n 1 -c run.ini
		rows run-$root
		last_readings hwmon
		json last 'with_entries(.key |= rtrimstr(".temp1")) == {
			"amdgpu-0000:03:00_0": 1, "amdgpu-0000:83:00_0": 2, "nvme-0000:04:00_0": 3, "nvme-S4EW": 4,
			"coretemp-0": 5, "coretemp-1": 6, "jc42-0000:00:14_0/i2c-0/0018": 7, "jc42-0000:00:14_0/i2c-1/0018": 8,
			"drivetemp-0000:00:17_0/0:0:0": 9, "drivetemp-naa_5000c5": 10,
			"corsaircpro-0000:00:19_0/4/4:1_0/0003:1B1C:0C10": 11,
			"corsaircpro-0000:00:19_0/5/5:1_0/0003:1B1C:0C10": 12, "k10temp": 13}'
	done
}

test_the_default_set_wakes_no_gpu_and_no_disk() {
	chip sys 0 0000:01:00.0 name=xe temp1_input=1000
	device sys/devices/0000:01:00.0/power control=auto runtime_status=suspended autosuspend_delay_ms=100
	chip sys 1 0000:02:00.0 name=amdgpu temp1_input=2000
	device sys/devices/0000:02:00.0/power control=auto runtime_status=active autosuspend_delay_ms=100
	chip sys 2 0000:03:00.0 name=i915 temp1_input=3000
	device sys/devices/0000:03:00.0/power control=on runtime_status=active autosuspend_delay_ms=100
	chip sys 3 0000:04:00.0/nvme/nvme0 name=nvme temp1_input=4000
	ln -s ../.. sys/devices/0000:04:00.0/nvme/nvme0/device
	device sys/devices/0000:04:00.0/power runtime_status=suspended
	chip sys 4 0:0:0:0 name=drivetemp temp1_input=5000
	device sys/bus/pci/drivers/nvidia/0000:05:00.0/power runtime_status=suspended
	mkdir bin
	printf '#!/bin/sh\n: >%s/woken\n' "$PWD" >bin/nvidia-smi
	chmod +x bin/nvidia-smi
	exits 0 with_sys env PATH="$PWD/bin:$BUILD" lockstep run -o r $QUICK -n 25 --observe inotify
	has 'nvidia-smi \(would wake a GPU\)' err
	[ ! -e woken ] || fail "nvidia-smi was run"
	rows r
	lacks 'nvme|drivetemp' r/raw/hwmon.log
	json rows 'all(.["hwmon.xe.temp1"] == null) and .[-1]["hwmon.i915.temp1"] == 3 and
		(map(select(.["hwmon.amdgpu.temp1"] == 2)) | length | . >= 1 and . <= 3)'
	has 'xe has empty cells while it is asleep' warnings
	has 'amdgpu is read only every 1.1 s' warnings

	exits 0 with_sys lockstep run -o named $QUICK -n 3 --observe inotify hwmon
	rows named
	last_readings hwmon
	json last '. == {"xe.temp1": null, "amdgpu.temp1": 2, "i915.temp1": 3, "nvme.temp1": null, "drivetemp.temp1": 5}'
	rm sys/class/hwmon/hwmon[012]
	exits 0 with_sys lockstep run --dry-run
	has 'hwmon \(would wake the disks\)' err
}

run_tests "$@"
