# shellcheck shell=sh
# OpenIPMI's simulated BMC, on loopback. Each sensor reads one byte from its file bmc/NAME.val.

# bmc_set temp|power|volt|fan RAW: watts are twice the raw value.
bmc_set() {
	echo "$2" >bmc/next && mv bmc/next "bmc/$1.val"
}

# Starts it, or starts it again. $PID is then its process, and $BMC is ipmitool's arguments for it.
bmc_start() {
	if [ ! -d bmc ]; then
		mkdir -p bmc/state
		port=$((20000 + TEST_PID % 10000))
		sed "s/19623/$port/" "$ROOT/tests/bmc/lan.conf" >bmc/lan.conf
		for sensor in temp power volt fan; do bmc_set $sensor 50; done
		BMC="-I lan -H 127.0.0.1 -p $port -U sim -P sim"
	fi
	background env -C bmc ipmi_sim -c lan.conf -f "$ROOT/tests/bmc/sim.emu" -s state -n -p \
		</dev/null >bmc/log 2>&1
	within 20 sh -c "ipmitool $BMC -N 1 -R 1 sdr | grep Watts"
}
