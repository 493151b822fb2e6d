"""A made-up BMC on loopback, after DMTF's schemas and the habits of real ones.

It prints its port, and logs each path.

usage: redfish.py MACHINE [SECONDS A REPLY]
"""
import base64
import collections
import http.server
import json
import sys
import time

CHASSIS = "/redfish/v1/Chassis"
OLD, NEW = CHASSIS + "/old", CHASSIS + "/new"
DISABLED = {"State": "Disabled"}
asked: collections.Counter = collections.Counter()


def link(path):
    return {"@odata.id": path}


def links(parent, *names):
    return {name: link(f"{parent}/{name}") for name in names}


def members(*paths):
    return {"Members": [link(path) for path in paths]}


def mixed(port):
    """One chassis of the old schemas, and one of the new."""
    return {
        CHASSIS: members(OLD, f"http://localhost:{port}/elsewhere", f"@localhost:{port}/elsewhere")
        | {"Members@odata.nextLink": CHASSIS + "?$skip=3"},
        CHASSIS + "?$skip=3": members(f"http://127.0.0.1:{port}{NEW}", OLD),
        OLD: links(OLD, "Power", "Thermal", "Sensors"),
        OLD + "/Power": {
            "PowerControl": [{"Name": "System", "PowerCapacityWatts": 800, "Status": DISABLED,
                              "PowerConsumedWatts": 300 + int(time.monotonic() / 0.6) % 7}],
            "Voltages": [{"Name": "VRM\t1\n\x1b[2J", "ReadingVolts": 12.1}],
            "PowerSupplies": [{"Name": "PSU", "PowerInputWatts": 170},
                              {"Name": "PSU", "PowerInputWatts": 0, "Status": {"State": "Absent"}}],
        },
        OLD + "/Thermal": {
            "Temperatures": [{"Name": "CPU1", "ReadingCelsius": 41},
                             {"Name": "CPU2", "ReadingCelsius": None},
                             {"Name": "CPU3", "ReadingCelsius": 0, "Status": DISABLED}],
            "Fans": [{"Name": "Fan", "Reading": 40, "ReadingUnits": "Percent"}],
        },
        NEW: links(NEW, "PowerSubsystem", "ThermalSubsystem", "EnvironmentMetrics", "Sensors"),
        NEW + "/EnvironmentMetrics": {"PowerWatts": {"Reading": 374},
                                      "EnergykWh": {"Reading": 36.5},
                                      "FanSpeedsPercent": [{"Reading": 6431}],
                                      "PowerLimitWatts": {"SetPoint": 500, "Reading": 374}},
        NEW + "/PowerSubsystem": links(NEW + "/PowerSubsystem", "PowerSupplies"),
        NEW + "/PowerSubsystem/PowerSupplies": members(NEW + "/Bay1"),
        NEW + "/Bay1": links(NEW + "/Bay1", "Metrics"),
        NEW + "/Bay1/Metrics": {"InputPowerWatts": {"Reading": 390}},
        NEW + "/ThermalSubsystem": links(NEW, "ThermalMetrics", "Fans"),
        NEW + "/ThermalMetrics": {
            "TemperatureReadingsCelsius": [{"DeviceName": "Intake", "Reading": -2.5}]},
        NEW + "/Fans": members(NEW + "/Fans/1"),
        NEW + "/Fans/1": {"SpeedPercent": {"Reading": 45, "SpeedRPM": 2200}},
        NEW + "/Sensors": members(*(f"{NEW}/Sensors/{name}"
                                    for name in ("Ambient", "Energy", "Gone", "Garbage"))),
        NEW + "/Sensors/Ambient": {"Reading": 22.5, "ReadingUnits": "Cel"},
        NEW + "/Sensors/Energy": {"Reading": 468, "ReadingType": "EnergyJoules"},
        NEW + "/Sensors/Garbage": "<html>",
    }


def chassis(name, **resources):
    path = f"{CHASSIS}/{name}"
    found = {path: links(path, *resources)}
    for kind, content in resources.items():
        if kind == "Sensors":
            found |= {f"{path}/Sensors/{each}": content[each] for each in content}
            content = members(*(f"{path}/Sensors/{each}" for each in content))
        if kind == "ThermalSubsystem":
            found[f"{path}/ThermalMetrics"] = content
            content = links(path, "ThermalMetrics")
        found[f"{path}/{kind}"] = content
    return found


def machine(*all_chassis):
    found = {path: content for each in all_chassis for path, content in each.items()}
    return found | {CHASSIS: members(*(next(iter(each)) for each in all_chassis))}


def watts(reading):
    return {"Reading": reading, "ReadingUnits": "W"}


def temperatures(*names):
    return {"TemperatureReadingsCelsius": [
        {"DataSourceUri": f"{CHASSIS}/{name}/Sensors/{name}", "Reading": 50} for name in names]}


def parts(_):
    """As NVIDIA's and Cray's: many chassis, of which some have their power only in Sensors."""
    rails = {f"Rail{i}{kind}": watts(9) for i in range(40) for kind in ("Power", "Voltage")}
    return machine(
        chassis("node", Power={"Voltages": [{"Name": "12V", "ReadingVolts": 12}]},
                Sensors=rails | {"CPUSubsystemPower": watts(300), "SystemPower": watts(900)}),
        chassis("board", ThermalSubsystem=temperatures("gpu0", "gpu1"),
                Sensors={"Temp": {"Reading": 30, "ReadingUnits": "Cel"}}),
        *(chassis(gpu, EnvironmentMetrics={"PowerWatts": {"Reading": 80}},
                  ThermalSubsystem=temperatures(gpu)) for gpu in ("gpu0", "gpu1")))


def crowded(_):
    """The whole machine is listed after many parts that measure nothing."""
    return machine(*(chassis(f"CPLD_{i}", EnvironmentMetrics={"Id": "a"}) for i in range(40)),
                   chassis("Chassis_0", EnvironmentMetrics={"PowerWatts": {"Reading": 900}}))


def spare(_):
    """With readings only in the last places to look."""
    summary = {"TemperatureSummaryCelsius": {"Intake": {"Reading": 24}}}
    supplies = CHASSIS + "/a/PowerSupplies"
    return machine(
        chassis("a", Power={"PowerControl": [{"PowerConsumedWatts": 0}]}, ThermalSubsystem=summary,
                PowerSubsystem={"PowerSupplies": link(supplies)})
        | {supplies: members(supplies + "/1"), supplies + "/1": links(supplies + "/1", "Metrics"),
           supplies + "/1/Metrics": {"InputPowerWatts": {"Reading": 390}}},
        chassis("b", Sensors={"1L0": {"Reading": 12, "ReadingUnits": "V"}, "2L0": watts(70)}))


def plain(power):
    return machine(chassis("1", Power={"PowerControl": [{"Name": "All"} | power]},
                           Thermal={"Temperatures": [{"Name": "Inlet", "ReadingCelsius": 21}]}))


def server(_):
    """Its host is still starting, and it ends its paths in a slash, as HPE's do."""
    is_up = asked[CHASSIS + "/1/Power/"] > 3
    found = plain({"PowerConsumedWatts": 300} if is_up else {})
    return {path + "/": content for path, content in found.items()}


def simple(_):
    return plain({"PowerConsumedWatts": 300})


def stuck(port):
    """Its Thermal stops answering."""
    return simple(port)


MACHINES = (mixed, parts, crowded, spare, server, simple, stuck)
MACHINE = {each.__name__: each for each in MACHINES}[sys.argv[1]]
DELAY = float(sys.argv[2]) if len(sys.argv) > 2 else 0


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        print(self.path, file=sys.stderr, flush=True)
        asked[self.path] += 1
        hangs = MACHINE == stuck and self.path.endswith("Thermal") and asked[self.path] > 3
        time.sleep(1000 if hangs else DELAY)
        resources = MACHINE(self.server.server_port)
        found = resources.get(self.path)
        status = 200 if found else 308 if self.path + "/" in resources else 404
        if self.path == "/redfish/v1/":
            status, found = 200, links("/redfish/v1", "Chassis", "Systems")
        elif self.headers["Authorization"] != "Basic " + base64.b64encode(b"ann:s3cret").decode():
            status = 401
        body = json.dumps(found).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        if status == 308:
            self.send_header("Location", self.path + "/")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


bmc = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(bmc.server_port, flush=True)
bmc.serve_forever()
