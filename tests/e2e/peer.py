"""A client written from docs/formats.md alone, for tests."""
import json
import socket
import struct

RUN, COLLECTOR, OUTPUT, SAMPLE, BARRIER = 0, 1, 11, 12, 14
MARK, LOST, CHECKPOINT, END = 18, 20, 21, 22


class Peer:
    def __init__(self, where, hello=True):
        self.socket = socket.socket(socket.AF_INET if isinstance(where, int) else socket.AF_UNIX)
        self.socket.settimeout(30)
        self.socket.connect(("127.0.0.1", where) if isinstance(where, int) else where)
        self.input = self.socket.makefile("rb")
        self.events = []
        if hello:
            assert self.ask(op="hello", protocol=1)["protocol"] == 1

    def send(self, kind, payload):
        self.socket.sendall(struct.pack("<cI", kind, len(payload)) + payload)

    def send_event(self, type, collector=-1, fields=b""):
        self.send(b"E", struct.pack("<HqIqh", type, 1, 24 + len(fields), 1, collector) + fields)

    def read(self):
        """A message, or an event's type, or None at the end."""
        header = self.input.read(5)
        if not header:
            return None
        kind, size = struct.unpack("<cI", header)
        payload = self.input.read(size)
        if kind == b"M":
            return json.loads(payload)
        self.events.append(struct.unpack_from("<H", payload)[0])
        return self.events[-1]

    def ask(self, **message):
        self.send(b"M", json.dumps(message).encode())
        while isinstance(answer := self.read(), int):
            pass
        return answer


def data(payload):
    return struct.pack("<I", len(payload)) + payload
