"""usage: webdriver.py BROWSER METHOD PATH [JSON]
       webdriver.py BROWSER page EXPRESSION
       webdriver.py BROWSER keys TEXT

Sends one WebDriver request, and prints the answer's value: a text as it is, anything else as JSON.
BROWSER is chromedriver's PORT/session[/ID], or Firefox's Marionette PORT, since Debian has no
geckodriver.
The tests send hundreds of requests, and curl with jq takes three times as long for each.
"""
import json
import socket
import sys

MARIONETTE = {"/url": "Navigate", "/execute/sync": "ExecuteScript", "/actions": "PerformActions"}
# Marionette runs a script apart from the page's own, whose names it would not see.
IN_PAGE = """
    const script = document.createElement('script');
    script.text = `window.answer = (() => { ${arguments[0]} })()`;
    document.head.append(script);
    return window.answer;"""


def ask_chromedriver(stream, method, path, body):
    text = json.dumps(body).encode()
    stream.write(f"{method} {path} HTTP/1.1\r\nHost: 127.0.0.1\r\n".encode() +
                 b"Content-Length: %d\r\n\r\n%s" % (len(text), text))
    stream.flush()
    status, size = stream.readline().split()[1], 0
    while line := stream.readline().strip().lower():
        if line.startswith(b"content-length:"):
            size = int(line.split(b":")[1])
    value = json.loads(stream.read(size))["value"]
    return value if status == b"200" else sys.exit(value["message"])


def receive(stream):
    size = b""
    while (byte := stream.read(1)) not in (b":", b""):
        size += byte
    return json.loads(stream.read(int(size)))


def command(stream, name, body):
    text = json.dumps([0, 1, "WebDriver:" + name, body]).encode()
    stream.write(b"%d:%s" % (len(text), text))
    stream.flush()
    _, _, error, result = receive(stream)
    return sys.exit(error["message"]) if error else result


def ask_marionette(stream, path, body):
    if "script" in body:
        body = {"script": IN_PAGE, "args": [body["script"]]}
    receive(stream)
    command(stream, "NewSession", {})
    value = command(stream, MARIONETTE[path], body)["value"]
    command(stream, "DeleteSession", {})
    return value


def request(method, argument, body="{}"):
    if method == "page":
        return "POST", "/execute/sync", {"script": f"return (async () => {argument})()", "args": []}
    if method == "keys":
        actions = [{"type": edge, "value": key} for key in json.loads(f'"{argument}"')
                   for edge in ("keyDown", "keyUp")]
        return "POST", "/actions", {"actions": [{"type": "key", "id": "keys", "actions": actions}]}
    return method, argument, json.loads(body)


def main(browser, *arguments):
    port, _, session = browser.partition("/")
    method, path, body = request(*arguments)
    stream = socket.create_connection(("127.0.0.1", int(port)), timeout=100).makefile("rwb")
    value = (ask_chromedriver(stream, method, f"/{session}{path}", body) if session else
             ask_marionette(stream, path, body))
    print(value if isinstance(value, str)
          else json.dumps(value, ensure_ascii=False, separators=",:"))


main(*sys.argv[1:])
