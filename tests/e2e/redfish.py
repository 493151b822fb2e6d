"""A made-up BMC on loopback, after DMTF's schemas. Prints its port, and logs each path."""
import base64
import http.server
import json
import sys
import time

CHASSIS = "/redfish/v1/Chassis"
OLD, NEW = CHASSIS + "/old", CHASSIS + "/new"


def link(path):
    return {"@odata.id": path}


def links(parent, *names):
    return {name: link(f"{parent}/{name}") for name in names}


def members(*paths):
    return {"Members": [link(path) for path in paths]}


def resources(port):
    return {
        "/redfish/v1/": links("/redfish/v1", "Chassis", "Systems"),
        CHASSIS: members(OLD, f"http://localhost:{port}/elsewhere", f"@localhost:{port}/elsewhere")
        | {"Members@odata.nextLink": CHASSIS + "?$skip=3"},
        CHASSIS + "?$skip=3": members(f"http://127.0.0.1:{port}{NEW}", OLD),
        OLD: links(OLD, "Power", "Thermal", "Sensors"),
        OLD + "/Power": {
            "PowerControl": [{"Name": "System", "PowerCapacityWatts": 800,
                              "PowerConsumedWatts": 300 + int(time.monotonic() / 0.6) % 7}],
            "Voltages": [{"Name": "VRM\t1\n\x1b[2J", "ReadingVolts": 12.1}],
            "PowerSupplies": [{"Name": "PSU", "PowerInputWatts": 170},
                              {"Name": "PSU", "PowerInputWatts": 0, "Status": {"State": "Absent"}}],
        },
        OLD + "/Thermal": {
            "Temperatures": [{"Name": "CPU1", "ReadingCelsius": 41},
                             {"Name": "CPU2", "ReadingCelsius": None}],
            "Fans": [{"Name": "Fan", "Reading": 40, "ReadingUnits": "Percent"}],
        },
        NEW: links(NEW, "PowerSubsystem", "ThermalSubsystem", "EnvironmentMetrics", "Sensors"),
        NEW + "/EnvironmentMetrics": {"PowerWatts": {"Reading": 374},
                                      "EnergykWh": {"Reading": 36.5},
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
                                    for name in ("Ambient", "Gone", "Garbage"))),
        NEW + "/Sensors/Ambient": {"Reading": 22.5, "ReadingUnits": "Cel"},
        NEW + "/Sensors/Garbage": "<html>",
    }


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        found = resources(self.server.server_port).get(self.path)
        wanted = "Basic " + base64.b64encode(b"ann:s3cret").decode()
        allowed = self.headers["Authorization"] == wanted
        body = json.dumps(found).encode()
        self.send_response(401 if not allowed else 200 if found else 404)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        print(self.path, file=sys.stderr, flush=True)


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
