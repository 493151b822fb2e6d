"""A server on loopback for scrapes. It prints its port, and logs each request's client port.

usage: exporter.py [CERTIFICATE KEY]
"""

import http.server
import ssl
import sys
import time

CREDENTIALS = {"/basic": "Basic YW5uOnMzY3JldA==", "/bearer": "Bearer t0ken"}


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self):
        print(self.path, self.client_address[1], file=sys.stderr, flush=True)
        wanted = CREDENTIALS.get(self.path)
        body = f'# TYPE asked gauge\nasked{{by="me"}} {time.time()}\n'.encode()
        if self.path == "/hangs":
            time.sleep(1000)
        if self.path == "/slow":
            time.sleep(0.03)
        if self.path == "/huge":
            body *= 100000
        if self.path == "/garbage":
            body = bytes(range(256)) * 8
        self.send_response(401 if wanted not in (None, self.headers["Authorization"]) else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
if len(sys.argv) > 1:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[1], sys.argv[2])
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
